from truemark.shapes import JobItem


class TruemarkError(Exception):
    """Whatever goes wrong with a server."""


class Unreachable(TruemarkError):
    """No answer came. A request that changes something may or may not have been acted on."""


class ApiError(TruemarkError):
    """The server refused or failed. The message is its own."""

    def __init__(self, message: str, status: int = 0, code: str = "") -> None:
        super().__init__(message)
        self.status, self.code = status, code


class NotAllowed(ApiError):
    """The token is not valid, or its limits or its person's role do not allow this."""


class NotFound(ApiError):
    """There is no such thing, or it is in a project that you are not in."""


class Conflict(ApiError):
    """Someone else's review or lease is in the way."""


class JobFailed(TruemarkError):
    """A job was cancelled, or some of its items failed. What it did do stays done."""

    def __init__(self, message: str, items: list[JobItem] | None = None) -> None:
        super().__init__(message)
        self.items = items or []  # the first few that failed


BY_STATUS = {401: NotAllowed, 403: NotAllowed, 404: NotFound, 409: Conflict}
