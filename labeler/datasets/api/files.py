"""Image files. They need a member's session or token, like everything else."""

import re
from pathlib import PurePosixPath
from typing import IO

from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from rest_framework.request import Request

from labeler.api import endpoint
from labeler.datasets import files
from labeler.datasets.models import Mark
from labeler.projects.access import Member
from labeler.projects.models import Role

TILE_NAME = re.compile(r"tile-([0-9]{1,2})-([0-9]{1,3})-([0-9]{1,3})")


@endpoint("GET", Role.VIEWER, media=["image/jpeg", "application/octet-stream"])
def get_image_file(request: Request, member: Member, image_id: int, variant: str) -> FileResponse:
    """Fetch an image's file.

    `variant` is `original`, or an upright JPEG: `full`, `preview` (2048 px) or `thumbnail` (480 px).

    A huge picture also has tiles of 512 px, as `tile-LEVEL-COLUMN-ROW`. Level 0 has every pixel, and each further one
    half as many a side. While a worker is still converting a huge picture, the answer is 409: ask again.
    """
    image = get_object_or_404(member.project.images, pk=image_id)
    if variant == "original":
        return FileResponse(
            files.open_original(image.sha256),
            as_attachment=True,
            filename=PurePosixPath(image.name).name,
            content_type="application/octet-stream",
        )
    if numbers := TILE_NAME.fullmatch(variant):
        try:
            return _jpeg(files.open_tile(image, *map(int, numbers.groups())))
        except IndexError:
            raise Http404 from None
    if variant not in files.LONGEST_SIDE:
        raise Http404
    return _jpeg(files.open_variant(image, variant))


@endpoint("GET", Role.VIEWER, media=["image/jpeg"])
def get_mark_crop(request: Request, member: Member, mark_id: int) -> FileResponse:
    """Fetch a JPEG round one mark."""
    visible = Mark.objects.filter(image__project=member.project, is_current=True)
    mark = get_object_or_404(visible.select_related("image"), pk=mark_id)
    return _jpeg(files.open_crop(mark.image, mark.to_mark().bounds or (0, 0, 1, 1)))


def _jpeg(file: IO[bytes]) -> FileResponse:
    return FileResponse(file, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})
