"""Image files. They need a member's session or token, like everything else."""

from pathlib import PurePosixPath
from typing import IO

from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from rest_framework.decorators import api_view
from rest_framework.request import Request

from judging.marks import Mark as MarkValue
from judging.masks import edit_mask
from judging.pictures import to_png
from labeler.datasets import files
from labeler.datasets.models import Image, Kind, Mark, Verdict
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role


def file_url(project: Project, image: Image, variant: str) -> str:
    # The hash keeps a browser from showing a cached picture of another install that had the same ids.
    return f"{reverse('api-image-file', args=[project.slug, image.pk, variant])}?v={image.sha256[:12]}"


@api_view(["GET"])
@project_view(Role.VIEWER)
def image_file(request: Request, member: Member, image_id: int, variant: str) -> FileResponse:
    image = get_object_or_404(member.project.images, pk=image_id)
    if variant == "original":
        return FileResponse(
            files.open_original(image.sha256),
            as_attachment=True,
            filename=PurePosixPath(image.name).name,
            content_type="application/octet-stream",
        )
    if variant not in files.LONGEST_SIDE:
        raise Http404
    return _jpeg(files.open_variant(image, variant))


@api_view(["GET"])
@project_view(Role.VIEWER)
def mark_crop(request: Request, member: Member, mark_id: int) -> FileResponse:
    visible = Mark.objects.filter(image__project=member.project, is_current=True)
    mark = get_object_or_404(visible.select_related("image"), pk=mark_id)
    return _jpeg(files.open_crop(mark.image, mark.to_mark().bounds or (0, 0, 1, 1)))


@api_view(["GET"])
@project_view(Role.VIEWER)
def repair_mask(request: Request, member: Member, verdict_id: int) -> HttpResponse:
    """Transparent where the verdict's evidence says that the image fails."""
    visible = Verdict.objects.filter(image__project=member.project).exclude(advisory=True, judge_kind=Kind.PERSON)
    verdict = get_object_or_404(visible.select_related("image"), pk=verdict_id)
    mask = edit_mask(map(MarkValue.model_validate, verdict.evidence), verdict.image.size, request.GET.getlist("tag"))
    return HttpResponse(to_png(mask), content_type="image/png")


def _jpeg(file: IO[bytes]) -> FileResponse:
    return FileResponse(file, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})
