"""Whether a project has a kind of work that most have not, so that pages can leave its terms out."""

from labeler.datasets.models import Annotation
from labeler.projects.models import Project


def has_inventories(project: Project) -> bool:
    """STRAP's, imported or made by a model. No index helps, so this is for pages that count the project anyway."""
    return Annotation.objects.filter(image__project=project, scene__isnull=False).exists()


def has_findings(project: Project) -> bool:
    """Only inventories and answers to questions can break a rule."""
    return project.images.exclude(findings="").exists()
