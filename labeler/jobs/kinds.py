"""Kinds of job, and what an item's function may return or raise. Each app registers its own, in `job_kinds.py`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from labeler.jobs.models import Job, Lane
from labeler.projects.models import Role


@dataclass(frozen=True)
class JobKind:
    """`function` does an item's slow work outside any transaction, and returns a second function that stores the
    result. That one runs in the transaction that marks the item done, so a result is stored exactly once.
    """

    name: str  # as stored in `Job.kind`
    function: str  # a dotted path, so that only a process that runs the kind imports it
    lane: Lane = Lane.FILES  # for items that name none
    holds_images: bool = False  # queues do not hand out an image while one of its items is unfinished
    adds_images: bool = False  # an empty queue may yet fill
    runs_models: bool = False
    is_listed: bool = True  # on the jobs page and the overview
    controller: Role = Role.LEAD  # the role that may cancel and retry it
    is_personal: bool = False  # whoever started it may do so too
    changes_project: bool = True  # so an archive keeps its record
    is_undoable: bool = False  # its items pass their job to `change_image` or `add_image`
    undo_function: str = ""  # a dotted path, if it is undone in a way of its own. It takes the job and a user.
    past_cancelling: str = ""  # a key in the payload of an item that has to finish what it has begun
    takes_deleted: bool = False  # its items still run on an image that has been deleted
    template: str = "jobs/job.html"  # its page, which may extend that one


_KINDS: dict[str, JobKind] = {}


def register(kind: JobKind) -> JobKind:
    if _KINDS.setdefault(kind.name, kind) != kind:
        raise ValueError(f"Two kinds of job are named {kind.name}.")
    return kind


def kind_of(job: Job) -> JobKind:
    return _KINDS[job.kind]


def kinds_where(holds: Callable[[JobKind], bool]) -> list[str]:
    """The names of the kinds of which `holds` is true, for a query."""
    return [name for name, kind in _KINDS.items() if holds(kind)]


@dataclass(frozen=True)
class NextStep:
    """The item has more to do, perhaps in another lane. What it has stored so far stays stored."""

    outcome: str
    lane: str
    payload: dict[str, Any]


Store = Callable[[], str | NextStep]  # the text is a few words on the outcome


class Skipped(Exception):
    """There was nothing to do for this item, and that is no failure. The message says why."""


class Later(Exception):
    """Puts the item off for so many seconds, while its worker goes on to others."""

    def __init__(self, reason: str, seconds: float, *, is_setback: bool = True) -> None:
        super().__init__(reason)
        self.seconds, self.is_setback = seconds, is_setback


class StopJob(Exception):
    """No item of this job can go on. The message says what to do about it."""
