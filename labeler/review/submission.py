"""What a reviewer sends, and the marks that it amounts to."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BeforeValidator, Field, ValidationError

from judging import fx
from judging.errors import Refused, explain
from judging.marks import MAX_MARKS, Mark
from judging.questions.answers import MAX_ANSWER
from judging.strap.convert import details_to_object, unused_ids
from judging.strap.inventory import Scene
from judging.strap.repair import described, follow_fix
from labeler.api import Body, RowId
from labeler.datasets import models
from labeler.datasets.models import Decision, Reason


class MarkVerdict(Body):
    decision: Decision
    reason: Reason | Literal[""] = ""
    comment: str = ""


class Criterion(Body):
    criterion: str
    passed: bool


class ImageVerdict(Body):
    decision: Decision
    comment: str = ""
    criteria: list[Criterion] = []
    evidence: list[Mark] = Field([], max_length=MAX_MARKS)


def _spelled_out(value: Any) -> Any:
    return {"decision": value} if isinstance(value, str) else value


class Submission(Body):
    """Marks are keyed by id. An added mark has any key that is not an id, and `verdicts` may use it too."""

    verdicts: dict[str, Annotated[MarkVerdict, BeforeValidator(_spelled_out, MarkVerdict | Decision)]] = {}
    fixes: dict[str, dict[str, Any]] = {}  # only the fields that change
    added: dict[str, Mark] = {}
    scene: Scene | None = None
    answer: str | None = Field(None, max_length=MAX_ANSWER)  # to the image's question; null keeps the one that it has
    image: Annotated[ImageVerdict, BeforeValidator(_spelled_out, ImageVerdict | Decision)] | None = None
    annotation: RowId | None = None  # the one that the keys refer to, if not the one that was handed out
    draft: UUID | None = None


@dataclass(frozen=True)
class Entry:
    """One mark as the submission leaves it."""

    key: str
    value: Mark
    row: models.Mark | None  # what it was made from
    is_new: bool
    verdict: MarkVerdict | None


def resolve(submission: Submission, base: models.Annotation | None) -> list[Entry]:
    rows = {str(row.pk): row for row in base.marks_as_read} if base else {}
    if unknown := (submission.fixes.keys() | (submission.verdicts.keys() - submission.added.keys())) - rows.keys():
        raise Refused(f"There is no mark {min(unknown)} in this item.")
    if taken := submission.added.keys() & rows.keys():
        raise Refused(f"An added mark has the key {min(taken)}, which is another mark's id.")

    entries = []
    for key, row in rows.items():
        old = row.to_mark()
        new = _fixed(key, old, submission.fixes[key]) if submission.fixes.get(key) else old
        entries.append(_entry(submission, key, new, row, is_new=new != old))
    ids = unused_ids([*(entry.value for entry in entries), *submission.added.values()])
    is_inventory = base is not None and base.scene is not None
    for key, mark in submission.added.items():
        value = _checked(key, described(mark, ids) if is_inventory else mark)
        entries.append(_entry(submission, key, value, None, is_new=True))
    return entries


def _entry(submission: Submission, key: str, value: Mark, row: models.Mark | None, *, is_new: bool) -> Entry:
    # Nobody fixes or draws a mark to leave it undecided.
    verdict = submission.verdicts.get(key, MarkVerdict(decision=Decision.ACCEPT) if is_new else None)
    return Entry(key, value, row, is_new, verdict)


def _fixed(key: str, old: Mark, fields: dict[str, Any]) -> Mark:
    try:
        new = Mark.model_validate(dict(old) | fields)
    except ValidationError as error:
        raise Refused(f"Mark {key}: {explain(error)}") from None
    return follow_fix(old, _checked(key, new))


def _checked(key: str, mark: Mark) -> Mark:
    """Whatever is stored must also export, so it is refused now, while its author can correct it."""
    try:
        if mark.strap is not None:
            if mark.bounds is None:
                raise Refused("a note cannot be an inventory object")
            details_to_object(mark.strap, "", mark.bounds)
        fx.check_writable(mark)
    except ValidationError as error:
        raise Refused(f"Mark {key}: {explain(error)}") from None
    except Refused as error:
        raise Refused(f"Mark {key}: {error}") from None
    return mark
