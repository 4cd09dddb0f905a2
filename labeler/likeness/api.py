"""Search by likeness and by words, and deciding what was found."""

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.errors import Refused
from labeler.api import Body, Query, Resource, RowId, endpoint
from labeler.datasets.filters import filter_images
from labeler.datasets.models import Image, Mark
from labeler.datasets.resources import (
    ImageFilter,
    ImageResource,
    StoredMarkResource,
    Words,
    describe_image,
    describe_mark,
)
from labeler.jobs.api import JobResource, describe_job
from labeler.likeness import search
from labeler.likeness.decide_marks import MOST_MARKS, MarkAction, decide_marks
from labeler.likeness.filter_results import Showing, marks_shown
from labeler.likeness.models import IMAGES, MARKS
from labeler.likeness.prepare_search import embedding_now, is_behind, start_embedding
from labeler.likeness.search_by_words import MOST_LETTERS, images_by_words, space_of_words, words_route
from labeler.pipelines.clicks import SegmentWaiting
from labeler.projects.access import Member
from labeler.projects.models import Role

NOT_EMBEDDED = "This {} has not been prepared for search yet. POST to `search/` first."


class MarksWanted(Query):
    count: int = Field(48, ge=1, le=MOST_MARKS)
    show: Showing = Field(Showing.STANDING, description="`standing` is undecided or accepted.")
    label: Words | None = None
    other_than: Words | None = Field(None, description="Leaves out this label.")


class ImagesWanted(ImageFilter):
    count: int = Field(48, ge=1, le=MOST_MARKS)


class WordsWanted(ImagesWanted):
    words: Words = Field(max_length=MOST_LETTERS, description="What the image shows, in any common language.")


class AlikeMark(Resource):
    mark: StoredMarkResource
    likeness: float = Field(description="The cosine of the two vectors. 1 is the same look.")


class AlikeMarks(Resource):
    results: list[AlikeMark]


class OddMarks(Resource):
    results: list[StoredMarkResource]


class AlikeImage(Resource):
    image: ImageResource
    likeness: float = Field(description="The cosine of the two vectors. With words, only its order means anything.")


class AlikeImages(Resource):
    results: list[AlikeImage]


class Readiness(Resource):
    is_prepared: bool
    is_behind: bool = Field(description="Marks or images have come since, and are not found yet.")
    job: int | None = Field(description="The one that is preparing it now.")


class SearchState(Resource):
    likeness: Readiness
    words: Readiness


class Preparation(Body):
    words: bool = Field(False, description="Prepare search by words, in place of search by likeness.")


class MarksToDecide(Body):
    mark_ids: list[RowId] = Field(min_length=1, max_length=MOST_MARKS)
    action: MarkAction
    label: str = Field("", description="Needed for `relabel`.")


class LeftAlone(Resource):
    mark: int
    reason: str


class MarksDecided(Resource):
    job: int = Field(description="It has ended already. Undoing it takes the decisions back.")
    decided: int
    left: list[LeftAlone]


@endpoint("GET", Role.VIEWER)
def get_search(request: Request, member: Member) -> SearchState:
    """Say whether the project is prepared for each kind of search."""
    project = member.project
    kinds = {
        "likeness": (list(project.spaces.filter(name__in=[MARKS, IMAGES])), embedding_now(project)),
        "words": (list(filter(None, [space_of_words(project)])), embedding_now(project, words_route(project))),
    }
    states = {
        name: Readiness(is_prepared=bool(spaces), is_behind=any(map(is_behind, spaces)), job=item and item.job_id)
        for name, (spaces, item) in kinds.items()
    }
    return SearchState(**states)


@endpoint("POST", Role.LEAD, status=202)
def prepare_search(request: Request, member: Member, body: Preparation) -> JobResource:
    """Embed the marks and images that are new, as a job."""
    route = words_route(member.project) if body.words else None
    return describe_job(start_embedding(member.project, member.user, route))


@endpoint("GET", Role.VIEWER)
def list_similar_marks(request: Request, member: Member, mark_id: int, query: MarksWanted) -> AlikeMarks:
    """List the marks that look most like this one."""
    project = member.project
    get_object_or_404(Mark, pk=mark_id, image__project=project, image__binned=0, is_current=True)
    among = marks_shown(project, query.show, query.label, query.other_than)
    found = search.similar_marks(project, mark_id, query.count, among)
    if not found and search.vector_of_mark(project, mark_id) is None:
        raise Refused(NOT_EMBEDDED.format("mark"))
    return AlikeMarks(results=[AlikeMark(mark=describe_mark(mark), likeness=likeness) for mark, likeness in found])


@endpoint("GET", Role.VIEWER)
def list_odd_marks(request: Request, member: Member, query: MarksWanted) -> OddMarks:
    """List the marks that look least like the others of their label."""
    among = marks_shown(member.project, query.show, query.label, query.other_than)
    return OddMarks(results=list(map(describe_mark, search.oddest_marks(member.project, query.count, among))))


@endpoint("GET", Role.VIEWER)
def list_similar_images(request: Request, member: Member, image_id: int, query: ImagesWanted) -> AlikeImages:
    """List the images that look most like this one, among those that meet the filter."""
    project = member.project
    if search.vector_of_image(project, get_object_or_404(project.images, pk=image_id).pk) is None:
        raise Refused(NOT_EMBEDDED.format("image"))
    return _images(search.similar_images(project, image_id, query.count, filter_images(project, query.filters())))


@endpoint("GET", Role.VIEWER, statuses={SegmentWaiting: 202})
def search_images(request: Request, member: Member, query: WordsWanted) -> AlikeImages | SegmentWaiting:
    """List the images that best fit some words, among those that meet the filter.

    202 means "ask again": the first search waits for the model to load.
    """
    found = images_by_words(member, query.words, query.count, filter_images(member.project, query.filters()))
    return SegmentWaiting() if found is None else _images(found)


@endpoint("POST", Role.REVIEWER)
def decide_many_marks(request: Request, member: Member, body: MarksToDecide) -> MarksDecided:
    """Accept, reject or relabel many marks at once.

    Those on images that someone has open, or that are assigned to others, await approval or are reviewed blind, are
    left alone.
    """
    decided = decide_marks(member, body.mark_ids, body.action, body.label)
    left = [LeftAlone(mark=pk, reason=reason) for pk, reason in decided.left.items()]
    return MarksDecided(job=decided.job.pk, decided=decided.count, left=left)


def _images(found: list[tuple[Image, float]]) -> AlikeImages:
    return AlikeImages(results=[AlikeImage(image=describe_image(image), likeness=like) for image, like in found])
