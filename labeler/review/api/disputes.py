"""Rounds of blind reviews that disagree."""

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.errors import Refused
from judging.strap.inventory import Scene
from labeler.api import Body, Page, PageQuery, Resource, RowId, each, endpoint, page_of
from labeler.datasets.models import State
from labeler.datasets.resources import ImageResource, StoredMarkResource, describe_image, describe_mark
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.review.api.annotations import VerdictResource, describe_verdict
from labeler.review.differences import Difference, mark_differences, scene_differences
from labeler.review.opinions import Answer, Matter, Opinion, compare, load_opinions, settle
from labeler.review.resources import StoredReview, describe_review


class FieldValue(Resource):
    """What one opinion says on a field that the opinions differ on, in words."""

    field: str
    value: str


class OpinionResource(Resource):
    review: int
    judge: str
    image_verdict: VerdictResource | None
    scene: Scene | None
    answer: str
    differences: list[FieldValue] = Field(description="In the scene.")


class MatterAnswer(Resource):
    mark: StoredMarkResource = Field(description="As the reviewer left it.")
    verdict: VerdictResource | None
    differences: list[FieldValue]


class MatterResource(Resource):
    """One mark that was handed out or added."""

    number: int
    original: StoredMarkResource | None = Field(description="Null if a reviewer added it.")
    is_agreed: bool
    answers: list[MatterAnswer | None] = Field(description="One for each opinion. Null where it lacks the mark.")


class Dispute(Resource):
    image: ImageResource
    opinions: list[OpinionResource]
    matters: list[MatterResource]


class Settlement(Body):
    """An opinion is named by the id of its review."""

    seen: list[RowId] = Field(description="Every opinion, in the order given. If they have changed, the answer is 409.")
    follow: RowId = Field(description="The opinion that stands, except where `choices` names another.")
    choices: dict[int, RowId] = Field({}, description="From a matter's number to the opinion that stands on it.")


@endpoint("GET", Role.VIEWER)
def list_disputes(request: Request, member: Member, query: PageQuery) -> Page[ImageResource]:
    """List the images that wait for a lead."""
    disputed = member.project.images.filter(state=State.DISPUTED).prefetch_related("tags")
    return page_of(request, query, disputed, ["name"], each(describe_image))


@endpoint("GET", Role.LEAD)
def get_dispute(request: Request, member: Member, image_id: int) -> Dispute:
    """Compare the opinions on a disputed image."""
    image = get_object_or_404(member.project.images, pk=image_id)
    if image.state != State.DISPUTED:
        raise Refused(f"{image.name} is not in dispute.")
    opinions = load_opinions(image)
    return Dispute(
        image=describe_image(image),
        opinions=list(map(_opinion, opinions, scene_differences(opinions))),
        matters=[_matter(number, matter) for number, matter in enumerate(compare(image, opinions))],
    )


@endpoint("POST", Role.LEAD)
def settle_dispute(request: Request, member: Member, image_id: int, body: Settlement) -> StoredReview:
    """Settle a dispute by choosing among its opinions.

    To decide otherwise than any of them, lease the image and submit a review.
    """
    image = get_object_or_404(member.project.images, pk=image_id)
    if strangers := {body.follow, *body.choices.values()} - set(body.seen):
        raise Refused(f"The opinion {min(strangers)} is not in `seen`.")
    choices = {number: body.seen.index(review) for number, review in body.choices.items()}
    review = settle(image.pk, member.user, body.seen, body.seen.index(body.follow), choices)
    return describe_review(review)


def _opinion(opinion: Opinion, differences: list[Difference]) -> OpinionResource:
    review, verdict = opinion.review, opinion.verdicts.on_image()
    return OpinionResource.of(
        review.annotation,
        review=review.pk,
        judge=review.judge,
        differences=differences,
        image_verdict=verdict and describe_verdict(verdict),
    )


def _matter(number: int, matter: Matter) -> MatterResource:
    original = matter.original and describe_mark(matter.original)
    return MatterResource.of(
        matter, number=number, original=original, answers=list(map(_answer, matter.answers, mark_differences(matter)))
    )


def _answer(answer: Answer | None, differences: list[Difference]) -> MatterAnswer | None:
    if answer is None:
        return None
    verdict = describe_verdict(answer.verdict) if answer.verdict else None
    return MatterAnswer(
        mark=describe_mark(answer.row, decision=verdict and verdict.decision),
        verdict=verdict,
        differences=[FieldValue.of(one) for one in differences],
    )
