"""A client for a Truemark server's API. It needs no Django and no data folder. See docs/api.md.

project = Truemark("https://truemark.example.com", token).project("street")
project.upload("photos").wait()
"""

from truemark.client import Project, Truemark
from truemark.errors import ApiError, Conflict, JobFailed, NotAllowed, NotFound, TruemarkError, Unreachable
from truemark.jobs import Job
from truemark.shapes import Annotation, Image, JobItem, Mark, NewMark, Version

__all__ = [
    "Annotation",
    "ApiError",
    "Conflict",
    "Image",
    "Job",
    "JobFailed",
    "JobItem",
    "Mark",
    "NewMark",
    "NotAllowed",
    "NotFound",
    "Project",
    "Truemark",
    "TruemarkError",
    "Unreachable",
    "Version",
]
