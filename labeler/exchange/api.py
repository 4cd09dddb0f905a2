"""Imports and exports, through the API."""

import io
from typing import Annotated, Any

from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from pydantic import Field, InstanceOf, WithJsonSchema, create_model
from rest_framework.request import Request

from judging.errors import Refused
from labeler.api import Body, Page, Query, Resource, RowId, endpoint
from labeler.certificates.records import revocation_notice
from labeler.datasets.resources import ImageFilter
from labeler.exchange.exports import preview_exports, write_exports
from labeler.exchange.formats import WRITERS
from labeler.exchange.imports import start_imports
from labeler.exchange.imports.report_imports import report_of
from labeler.exchange.job_kinds import DRY_RUN, IMPORT
from labeler.exchange.options import ExportOptions, ImportOptions
from labeler.jobs.api import JobResource, describe_job
from labeler.jobs.models import UNFINISHED
from labeler.projects.access import Member
from labeler.projects.models import Role

File = Annotated[InstanceOf[UploadedFile], WithJsonSchema({"type": "string", "format": "binary"})]
MEDIA = {"png": "image/png", "json": "application/json", "jsonl": "application/jsonl"}


class NewImport(ImportOptions):
    file: list[File] = Field(min_length=1, description="Images, annotation files, zips and tars, in any order.")
    # Browsers and Django both strip the folders from a file's own name, so they travel beside it.
    name: list[str] = Field([], description="Each file's path, such as `a/1.jpg`, if it is more than its name.")
    folder: str = Field(
        "",
        pattern=r"^[^/\x00]{0,255}$",
        description="The name of the folder that they are all from. Files of no known format are then only skipped.",
    )
    more: bool = Field(False, description="More files follow, in a request that names this `job`.")
    job: RowId | None = Field(None, description="An import of yours to add to. Its options stay as they were.")


class FormatResource(Resource):
    name: str
    title: str
    role: Role = Field(description="The lowest that may export in it.")
    has_image_file: bool = Field(description="Whether one image can be fetched in it directly.")


class ReportResource(Resource):
    added: int = Field(description="Images.")
    known: int = Field(description="Images that the project already had.")
    splits: dict[str, int]
    formats: dict[str, dict[str, int]] = Field(description="The files, images and marks that each brought.")
    labels: dict[str, int]
    readings: dict[str, int] = Field(description="Each choice that was made in reading, and in how many files.")
    left_out: dict[str, int]
    failed: int = Field(description="The job's items say why.")
    skipped: int
    advice: list[str]


class PreviewResource(Resource):
    images: int
    marks: int
    splits: dict[str, int] = Field(
        description="Images by stored split. Those with none, or to be dealt, are under an empty name."
    )
    left_out: int = Field(description="Images that meet the filter, but are rejected or not reviewed enough.")
    risks: list[str] = Field(description="What would mislead a trainer.")
    is_estimate: bool = Field(description="Over 20,000 images meet the filter, so the counts are from a sample.")


def _export_fields(*names: str) -> dict[str, Any]:
    return {name: (field.annotation, field) for name, field in ExportOptions.model_fields.items() if name in names}


NewExport = create_model(
    "NewExport",
    __base__=Body,
    format=(str, Field(json_schema_extra={"enum": list(WRITERS)})),
    filter=(ImageFilter, Field(default_factory=ImageFilter)),
    **_export_fields(*ExportOptions.model_fields.keys() - {"format", "filters"}),
)
_IMPORT_FIELDS: dict[str, Any] = {name: (field.annotation, field) for name, field in ImportOptions.model_fields.items()}
OtherOptions = create_model("OtherImportOptions", __base__=Body, **_IMPORT_FIELDS)
ImageExportQuery = create_model("ImageExportQuery", __base__=Query, **_export_fields("marks", "tags", "labels"))


@endpoint("POST", Role.LEAD, status=202)
def start_import(request: Request, member: Member, form: NewImport) -> JobResource:
    """Import files, as a job.

    Formats are recognised by their content. Importing the same again changes nothing.
    """
    names = form.name or [file.name or "" for file in form.file]
    if len(names) != len(form.file):
        raise Refused("Send either no `name`, or one for each `file`.")
    own = member.project.jobs.filter(kind__in=[IMPORT.name, DRY_RUN.name], user=member.user)
    job = start_imports.import_uploads(
        member.project,
        member.user,
        zip(names, form.file, strict=True),
        job=get_object_or_404(own, pk=form.job) if form.job else None,
        more=form.more,
        folder=form.folder,
        **form.model_dump(include=set(ImportOptions.model_fields)),
    )
    return describe_job(job)


@endpoint("POST", Role.LEAD, status=202)
def abandon_import(request: Request, member: Member, job_id: int) -> JobResource:
    """Say that the `more` files of an import will not come.

    It reads those that have come and ends as failed, as it would by itself after 30 minutes.
    """
    job = get_object_or_404(member.project.jobs, pk=job_id)
    start_imports.stop_waiting(job)
    return describe_job(job)


@endpoint("POST", Role.LEAD, status=202)
def confirm_import(request: Request, member: Member, job_id: int, body: OtherOptions) -> JobResource:
    """Import the files of a dry run or an import that has ended, with no second upload.

    Options that are given replace the job's own, to read its files another way.
    """
    job = get_object_or_404(member.project.jobs, pk=job_id)
    return describe_job(start_imports.import_again(job, member.user, **body.model_dump(exclude_unset=True)))


@endpoint("GET", Role.VIEWER)
def import_report(request: Request, member: Member, import_job_id: int) -> ReportResource:
    """Say what came of an import or a dry run that has ended."""
    job = get_object_or_404(member.project.jobs, pk=import_job_id, settings__has_key="dry_run")
    if job.items.filter(state__in=UNFINISHED).exists():
        raise Refused("Wait for it to end.")
    return ReportResource.of(report_of(job))


@endpoint("GET", Role.VIEWER)
def list_formats(request: Request, member: Member) -> Page[FormatResource]:
    """List the formats of exports."""
    formats = [FormatResource.of(w, name=name, has_image_file=bool(w.image_file)) for name, w in WRITERS.items()]
    return Page(results=formats, next=None)


@endpoint("POST", Role.VIEWER, status=202)
def start_export(request: Request, member: Member, body: NewExport) -> JobResource:
    """Export to a zip, as a job."""
    options = dict(body)
    name, filters = options.pop("format"), options.pop("filter").filters()
    member.require(write_exports.writer_of(name).role)
    return describe_job(write_exports.start_export(member.project, member.user, name, filters=filters, **options))


@endpoint("POST", Role.VIEWER)
def preview_export(request: Request, member: Member, body: NewExport) -> PreviewResource:
    """Say what an export would hold and what is risky about it, without starting it."""
    options = dict(body)
    filters = options.pop("filter").filters()
    return PreviewResource.of(
        preview_exports.preview_export(member.project, ExportOptions.read(filters=filters, **options))
    )


@endpoint("GET", Role.VIEWER, media=["application/zip"])
def download_export(request: Request, member: Member, job_id: int) -> FileResponse:
    """Fetch the zip of an export that is done.

    A `Warning` header says if a certificate that it cites has been revoked since.
    """
    name, file = write_exports.open_export(member, job_id)
    notice = revocation_notice(member.project, member.project.jobs.get(pk=job_id).created)
    headers = {"Warning": f'299 - "{notice}"'} if notice else {}
    return FileResponse(file, as_attachment=True, filename=name, content_type="application/zip", headers=headers)


@endpoint("GET", Role.VIEWER, media=list(MEDIA.values()))
def export_image(
    request: Request,
    member: Member,
    image_id: int,
    format_name: str,
    query: ImageExportQuery,
) -> FileResponse:
    """Fetch one image's JSON or mask at once.

    It is the file that an export would hold: `coco`, `fx`, `strap`, `jsonl`, `instance-masks`, `class-masks` or
    `edit-masks`. An image that an export would leave out is refused, with the reason.
    """
    image = get_object_or_404(member.project.images, pk=image_id)
    member.require(write_exports.writer_of(format_name).role)
    name, content = write_exports.export_image(image, ExportOptions.read(format=format_name, **dict(query)))
    return FileResponse(io.BytesIO(content), filename=name, content_type=MEDIA[name.rpartition(".")[2]])
