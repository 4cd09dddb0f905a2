"""A leased item and a stored review, as the API answers with them. `items.py` fills them in."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from judging.marks import Mark
from judging.strap.inventory import Scene
from labeler.api import Resource
from labeler.datasets.models import Decision, Kind, Review, State
from labeler.datasets.resources import MarkFields, OptionalReason
from labeler.review.submission import Criterion


class VerdictFields(Resource):
    decision: Decision
    judge: str
    judge_kind: Kind
    score: float | None = Field(description="Higher is likelier right.")
    comment: str


class ItemMarkVerdict(VerdictFields):
    reason: OptionalReason


class ItemImageVerdict(VerdictFields):
    criteria: list[Criterion]
    evidence: list[Mark]


class ItemAdvice(ItemImageVerdict):
    subject: Literal["image", "annotation"] = Field(description="The picture itself, or its marks as a whole.")


class ItemImage(Resource):
    id: int
    name: str
    width: int
    height: int
    state: State
    version: int
    preview: str = Field(description="The path of an upright JPEG of at most 2048 px.")
    full: str = Field(description="The path of an upright JPEG at full size.")
    tiles: str | None = Field(description="For a huge picture, its tiles' path, with {level}, {column} and {row}.")
    history: str = Field(description="The path of its history page.")
    verdict: ItemImageVerdict | None
    advice: list[ItemAdvice]


class ItemAnnotation(Resource):
    id: int
    author: str
    author_kind: Kind


class ItemMark(MarkFields):
    paint: str = Field(description="The colour to draw it in, as #rrggbb.")
    verdict: ItemMarkVerdict | None
    advice: list[ItemMarkVerdict]
    replaces: list[int] = Field(description="Where the item has drafts, the earlier marks that it descends from.")


class Finding(Resource):
    """A STRAP rule that is broken."""

    mark: str | None = Field(description="The mark's id, or its key in `added`.")
    rule: str
    field: str
    message: str


class CheckedSubmission(Resource):
    findings: list[Finding]
    objects: dict[str, dict[str, Any]] = Field(description="The STRAP details of each new or fixed mark, by key.")


class DraftResource(Resource):
    id: UUID
    revision: int
    version: int = Field(description="The image's, when the draft was made.")
    saved: datetime
    work: dict[str, Any]


class ItemWitness(Resource):
    type: str = Field(description="One of Trace's annotation types.")
    shape: str
    form: str
    wanted: str = Field(description="What the prompt says to mark.")


class ItemQuestion(Resource):
    text: str = Field(description="The prompt, less its lines on the format of a response.")
    prompt: str
    answer_type: str
    is_count: bool = Field(description="Whether the answer is the number of its witnesses.")
    witness: ItemWitness


class ItemResource(Resource):
    """One image to review, under a lease."""

    lease: int
    expires: datetime
    is_blind: bool = Field(description="Whether the review is one of several opinions.")
    image: ItemImage
    annotation: ItemAnnotation | None
    marks: list[ItemMark]
    scene: Scene | None
    question: ItemQuestion | None
    answer: str
    findings: list[Finding]
    rework: ItemImageVerdict | None = Field(description="Why it was sent back.")
    drafts: list[DraftResource]
    approves: list[str] = Field(description="Whose work your submission would approve, if any.")
    open_threads: int = Field(description="How many of the threads that you may read on it are not resolved.")


class StoredReview(Resource):
    review: int
    annotation: int = Field(description="The marks with the fixes applied.")


def describe_review(review: Review) -> StoredReview:
    return StoredReview(review=review.pk, annotation=review.annotation_id)
