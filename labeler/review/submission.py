"""What a reviewer sends, and the marks that it amounts to."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BeforeValidator, Field, ValidationError

from judging import fx
from judging.errors import Refused, explain
from judging.marks import MAX_MARKS, Mark
from judging.questions.answers import MAX_ANSWER
from judging.strap.convert import details_to_object, under_parents, unused_ids
from judging.strap.inventory import Scene
from judging.strap.repair import described, follow_fix
from labeler.api import Body, RowId
from labeler.datasets import models
from labeler.datasets.labels import parents_in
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

    @property
    def rejects_image(self) -> bool:
        return self.image is not None and self.image.decision == Decision.REJECT


@dataclass(frozen=True)
class Entry:
    """One mark as the submission leaves it."""

    key: str
    row: models.Mark | None  # what it was made from
    new: Mark | None  # if it was fixed or added
    verdict: MarkVerdict | None

    @property
    def is_new(self) -> bool:
        return self.new is not None

    @property
    def value(self) -> Mark:
        if self.new:
            return self.new
        assert self.row
        return self.row.to_mark()


def resolve(submission: Submission, base: models.Annotation | None) -> list[Entry]:
    rows = {str(row.pk): row for row in base.marks_as_read} if base else {}
    if unknown := (submission.fixes.keys() | (submission.verdicts.keys() - submission.added.keys())) - rows.keys():
        raise Refused(f"There is no mark {min(unknown)} in this item.")
    if taken := submission.added.keys() & rows.keys():
        raise Refused(f"An added mark has the key {min(taken)}, which is another mark's id.")

    entries = [_entry(submission, key, row, _fixed(key, row, submission.fixes.get(key))) for key, row in rows.items()]
    added = submission.added
    if added and base and base.scene is not None:
        ids = unused_ids([*(entry.value for entry in entries), *added.values()])
        added = {key: described(mark, ids) for key, mark in added.items()}
    entries += [_entry(submission, key, None, _checked(key, mark)) for key, mark in added.items()]
    return _with_levels(entries, base.image.project_id) if base and any(map(_is_named_anew, entries)) else entries


def _is_named_anew(entry: Entry) -> bool:
    """Whether it is an inventory's object that was added or relabelled."""
    return bool(entry.new and entry.new.strap) and (entry.row is None or entry.row.to_mark().label != entry.value.label)


def _with_levels(entries: list[Entry], project_id: int) -> list[Entry]:
    parents = parents_in(project_id)
    return [replace(one, new=under_parents(one.value, parents)) if _is_named_anew(one) else one for one in entries]


def _entry(submission: Submission, key: str, row: models.Mark | None, new: Mark | None) -> Entry:
    # Nobody fixes or draws a mark to leave it undecided.
    return Entry(key, row, new, submission.verdicts.get(key, MarkVerdict(decision=Decision.ACCEPT) if new else None))


def _fixed(key: str, row: models.Mark, fields: dict[str, Any] | None) -> Mark | None:
    """The mark with these fields, or None if they change nothing."""
    if not fields:
        return None
    old = row.to_mark()
    try:
        new = Mark.model_validate(dict(old) | fields)
    except ValidationError as error:
        raise Refused(f"Mark {key}: {explain(error)}") from None
    new = follow_fix(old, _checked(key, new))
    return None if new == old else new


def _checked(key: str, mark: Mark) -> Mark:
    """Refuses a mark that could not be exported, while its author can still correct it."""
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
