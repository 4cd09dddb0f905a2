"""The refusals that the API answers with status 409."""

from judging.errors import Refused


class Conflict(Refused):
    """The request was sound, but someone else's work or lease is in its way."""


class Deleted(Conflict):
    """The image was deleted while someone, or a job, was at work on it."""
