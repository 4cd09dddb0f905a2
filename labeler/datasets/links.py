"""Where an image's files are served."""

from judging.pyramids import is_huge
from labeler.datasets.image_urls import image_url
from labeler.datasets.models import Image
from labeler.projects.models import Project


def file_url(project: Project, image: Image, variant: str) -> str:
    # The hash keeps a browser from showing a cached picture of another install that had the same ids.
    return f"{image_url('api-image-file', project.slug, variant)(image.pk)}?v={image.sha256[:12]}"


def tiles_url(project: Project, image: Image) -> str | None:
    """With places for a tile's numbers. It says no more about an image than its preview's address, so gold is safe."""
    if not is_huge(image.size):
        return None
    return file_url(project, image, "tile").replace("/tile/?", "/tile-{level}-{column}-{row}/?")
