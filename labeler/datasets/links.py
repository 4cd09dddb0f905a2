"""Where an image's files are served."""

from django.urls import reverse

from judging.pyramids import is_huge
from labeler.datasets.models import Image
from labeler.projects.models import Project


def file_url(project: Project, image: Image, variant: str) -> str:
    # The hash keeps a browser from showing a cached picture of another install that had the same ids.
    return f"{reverse('api-image-file', args=[project.slug, image.pk, variant])}?v={image.sha256[:12]}"


def tiles_url(project: Project, image: Image) -> str | None:
    """With places for a tile's numbers. It says no more about an image than its preview's address, so gold is safe."""
    if not is_huge(image.size):
        return None
    return file_url(project, image, "tile").replace("/tile/?", "/tile-{level}-{column}-{row}/?")
