"""Clips, their coverage and the catalogue, for scripts and for the page that steps through a clip."""

from typing import Annotated, Literal

from django.shortcuts import get_object_or_404
from pydantic import Field
from rest_framework.request import Request

from judging.errors import Refused
from judging.geometry import Box
from judging.rle import PixelMask
from judging.rpx.coverage import Status
from judging.rpx.layout import MAX_SCENE, ClipKey
from judging.rpx.mapping import MAX_TEXT, PLACEHOLDER
from labeler.api import Body, Page, PageQuery, Resource, each, endpoint, page_of
from labeler.clips.catalogue import add_object, delete_object, edit_object
from labeler.clips.coverage import scan_clip, start_gap_queue
from labeler.clips.decide_clips import start_accepting, start_rejecting
from labeler.clips.frames import regions_by_frame
from labeler.clips.identities import give_identity, identity_of
from labeler.clips.import_clips import rename_clip
from labeler.clips.models import Clip, Frame
from labeler.clips.tracks import Tracks
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Role

Name = Annotated[str, Field(min_length=1, max_length=MAX_TEXT, pattern=r"\S")]
Phase = Literal["0", "1", "2", "ego"]


class CatalogueObjectFields(Body):
    name: Name
    colors: list[Name] = Field([], description="The first one is in the prompt.")
    materials: list[Name] = []
    functions: list[Name] = []
    categories: list[Name] = []


class NewCatalogueObject(CatalogueObjectFields):
    source_id: str = Field("", max_length=MAX_TEXT, description="What clips refer to it by. Left out, one is made.")


class CatalogueObjectResource(Resource):
    id: int
    source_id: str
    name: str
    prompt: str = Field(description="Empty while it has no colour.")
    colors: list[str]
    materials: list[str]
    functions: list[str]
    categories: list[str]


class ClipName(Body):
    scene: str = Field(min_length=1, max_length=MAX_SCENE)
    phase: Phase
    revision: str = Field("", max_length=MAX_TEXT)


class ClipResource(Resource):
    id: int
    scene: str
    phase: Phase
    revision: str


class ClipIndexResource(Resource):
    index: int = Field(description="0 stands for marks that belong to no index.")
    source_id: str = Field(description="The object's id in the catalogue, `unknown`, or empty with no identity.")
    prompt: str
    state: Status
    is_gap: bool
    frames: list[str] = Field(description="Those in which it shows.")


class ClipCoverageResource(ClipResource):
    frames_checked: int
    indices: list[ClipIndexResource]


class ClipIdentity(Body):
    source_id: str | None = Field(
        description="An object's id in the catalogue, `unknown` for a placeholder, or null for what was imported."
    )


class ClipRegionResource(Resource):
    index: int
    label: str
    box: Box
    mask: PixelMask


class ClipFrameResource(Resource):
    number: int
    name: str
    image: int | None = Field(description="Null if only its mask was imported.")
    regions: list[ClipRegionResource]


class FrameQuery(PageQuery):
    first: int = Field(0, ge=0, lt=2**31, description="The lowest frame number.")


@endpoint("GET", Role.VIEWER)
def list_catalogue(request: Request, member: Member, query: PageQuery) -> Page[CatalogueObjectResource]:
    """The catalogue's objects, with their prompts."""
    return page_of(request, query, member.project.catalogue.all(), ["source_id"], each(CatalogueObjectResource.of))


@endpoint("POST", Role.LEAD, status=201)
def add_catalogue_object(request: Request, member: Member, body: NewCatalogueObject) -> CatalogueObjectResource:
    """Add an object to the catalogue."""
    return CatalogueObjectResource.of(add_object(member.project, **body.model_dump()))


@endpoint("PUT", Role.LEAD)
def put_catalogue_object(
    request: Request, member: Member, object_id: int, body: CatalogueObjectFields
) -> CatalogueObjectResource:
    """Set an object's name and attributes. A later import leaves those that this changes."""
    row = get_object_or_404(member.project.catalogue, pk=object_id)
    edit_object(row, **body.model_dump())
    return CatalogueObjectResource.of(row)


@endpoint("DELETE", Role.LEAD)
def delete_catalogue_object(request: Request, member: Member, object_id: int) -> None:
    """Delete an object that is in no clip."""
    delete_object(get_object_or_404(member.project.catalogue, pk=object_id))


@endpoint("GET", Role.VIEWER)
def list_clips(request: Request, member: Member, query: PageQuery) -> Page[ClipResource]:
    """The clips, by scene and phase."""
    return page_of(request, query, member.project.clips.all(), ["name"], each(ClipResource.of))


@endpoint("GET", Role.VIEWER)
def get_clip(request: Request, member: Member, clip_id: int) -> ClipCoverageResource:
    """A clip, with the identity and the coverage of each mask index."""
    return _with_coverage(get_object_or_404(member.project.clips, pk=clip_id))


@endpoint("PUT", Role.LEAD)
def name_clip(request: Request, member: Member, clip_id: int, body: ClipName) -> ClipResource:
    """Set a clip's scene, phase and source revision."""
    clip = get_object_or_404(member.project.clips, pk=clip_id)
    rename_clip(clip, ClipKey(body.scene, body.phase), body.revision)
    return ClipResource.of(clip)


@endpoint("GET", Role.VIEWER)
def list_clip_frames(request: Request, member: Member, clip_id: int, query: FrameQuery) -> Page[ClipFrameResource]:
    """A clip's frames in order, with the mask of each mark that is not rejected."""
    clip = get_object_or_404(member.project.clips, pk=clip_id)

    def describe(frames: list[Frame]) -> list[ClipFrameResource]:
        regions = regions_by_frame(Tracks(clip), frames)
        return [
            ClipFrameResource.of(
                frame, image=frame.image_id, regions=list(map(ClipRegionResource.of, regions[frame.number]))
            )
            for frame in frames
        ]

    frames = clip.frames.filter(number__gte=query.first).select_related("image")
    return page_of(request, query, frames, ["number"], describe)


@endpoint("PUT", Role.REVIEWER)
def identify_index(
    request: Request, member: Member, clip_id: int, index: int, body: ClipIdentity
) -> ClipCoverageResource:
    """Give a mask index its identity, for the whole clip."""
    clip = get_object_or_404(member.project.clips, pk=clip_id)
    identity = PLACEHOLDER if body.source_id == PLACEHOLDER.id else None
    if body.source_id not in (None, PLACEHOLDER.id):
        if (row := member.project.catalogue.filter(source_id=body.source_id).first()) is None:
            raise Refused(f"The catalogue has no object with the id {body.source_id!r:.60}.")
        identity = identity_of(row)
    give_identity(clip, index, identity, member.user)
    return _with_coverage(clip)


@endpoint("POST", Role.REVIEWER, status=202)
def reject_index(request: Request, member: Member, clip_id: int, index: int) -> JobResource:
    """Reject a mask index on every frame, since it is no object."""
    return describe_job(start_rejecting(get_object_or_404(member.project.clips, pk=clip_id), index, member.user))


@endpoint("POST", Role.LEAD, status=202)
def accept_clip(request: Request, member: Member, clip_id: int) -> JobResource:
    """Accept a clip's undecided masks."""
    return describe_job(start_accepting(get_object_or_404(member.project.clips, pk=clip_id), member.user))


@endpoint("POST", Role.LEAD, status=202)
def queue_coverage_gaps(request: Request, member: Member) -> JobResource:
    """Put each frame that shows an index with no identity in the queue "Coverage gaps"."""
    return describe_job(start_gap_queue(member.project, member.user))


def _with_coverage(clip: Clip) -> ClipCoverageResource:
    scan = scan_clip(clip)
    prompts = {source_id: row.prompt for source_id, row in scan.tracks.objects.items()}
    indices = [
        ClipIndexResource.of(
            index, prompt=prompts.get(index.source_id, ""), state=index.status, is_gap=index.status.is_gap
        )
        for index in scan.coverage.indices
    ]
    return ClipCoverageResource.of(clip, frames_checked=scan.coverage.frames, indices=indices)
