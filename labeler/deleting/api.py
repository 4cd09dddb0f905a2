"""The bin, erasing, and undoing jobs."""

from datetime import datetime

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field
from rest_framework.request import Request

from judging.errors import Refused
from labeler.api import Body, Page, PageQuery, Query, Resource, RowId, each, endpoint, page_of
from labeler.datasets.files import open_variant
from labeler.datasets.models import Image
from labeler.datasets.resources import ImageChoice, Words
from labeler.deleting.bin_images import bin_of, start_deleting, start_restoring
from labeler.deleting.erase_images import start_erasing
from labeler.deleting.undo_jobs import start_undoing
from labeler.jobs.api import JobResource, describe_job
from labeler.projects.access import Member
from labeler.projects.models import Project, Role

CHOOSE = 'Give `image_ids` or a `filter`. For every image, give `"filter": {}`.'


class BinFilter(Query):
    name_contains: Words | None = Field(None, description="A part of its name, in any case.")
    job: RowId | None = Field(None, description="The job that deleted it.")

    def among(self, project: Project) -> QuerySet[Image]:
        return bin_of(project, self.name_contains or "", self.job)


class BinQuery(BinFilter, PageQuery):
    pass


class BinChoice(Body):
    filter: BinFilter | None = None
    image_ids: list[RowId] | None = Field(None, max_length=10_000, description="Only these, if they meet the filter.")

    def among(self, project: Project) -> QuerySet[Image]:
        if self.filter is None and self.image_ids is None:
            raise Refused(CHOOSE)
        images = (self.filter or BinFilter()).among(project)
        return images if self.image_ids is None else images.filter(pk__in=self.image_ids)


class DeletedImage(Resource):
    id: int
    name: str
    sha256: str
    deleted: datetime
    job: int | None = Field(description="The job that deleted it.")
    thumbnail: str = Field(description="A path.")


@endpoint("GET", Role.LEAD)
def list_deleted_images(request: Request, member: Member, query: BinQuery) -> Page[DeletedImage]:
    """List the images in the bin, newest first."""

    def describe(image: Image) -> DeletedImage:
        thumbnail = reverse("api-bin-thumbnail", args=[member.project.slug, image.pk])
        return DeletedImage.of(image, job=image.bin_job_id, thumbnail=thumbnail)

    return page_of(request, query, query.among(member.project), ["-pk"], each(describe))


@endpoint("GET", Role.LEAD, media=["image/jpeg"])
def get_deleted_thumbnail(request: Request, member: Member, deleted_id: int) -> FileResponse:
    """Fetch the thumbnail of an image in the bin."""
    file = open_variant(get_object_or_404(bin_of(member.project), pk=deleted_id), "thumbnail")
    return FileResponse(file, content_type="image/jpeg", headers={"Cache-Control": "private, no-store"})


@endpoint("POST", Role.LEAD, status=202)
def delete_images(request: Request, member: Member, body: ImageChoice) -> JobResource:
    """Move images to the bin, as a job.

    They are then in no queue, count, list or new export, and their names are free.
    """
    if body.filter is None and body.image_ids is None:
        raise Refused(CHOOSE)
    return describe_job(start_deleting(member.project, body.among(member.project), member.user))


@endpoint("POST", Role.LEAD, status=202)
def restore_images(request: Request, member: Member, body: BinChoice) -> JobResource:
    """Bring images back from the bin, as a job.

    One whose name another image has taken stays, and is a skipped item.
    """
    return describe_job(start_restoring(member.project, body.among(member.project), member.user))


@endpoint("POST", Role.OWNER, status=202)
def erase_images(request: Request, member: Member, body: BinChoice) -> JobResource:
    """Erase images that are in the bin, for good, as a job.

    Their takes go with them, and so does every stored export that may hold them.
    """
    return describe_job(start_erasing(member.project, body.among(member.project), member.user))


@endpoint("POST", Role.LEAD, status=202)
def undo_job(request: Request, member: Member, job_id: int) -> JobResource:
    """Undo an import, a model run or a bulk action, as a job of its own.

    An image that someone has worked on since is left alone, and is a skipped item.
    """
    return describe_job(start_undoing(get_object_or_404(member.project.jobs, pk=job_id), member.user))
