"""Where an image's files are served."""

from django.urls import reverse

from labeler.datasets.models import Image
from labeler.projects.models import Project


def file_url(project: Project, image: Image, variant: str) -> str:
    # The hash keeps a browser from showing a cached picture of another install that had the same ids.
    return f"{reverse('api-image-file', args=[project.slug, image.pk, variant])}?v={image.sha256[:12]}"
