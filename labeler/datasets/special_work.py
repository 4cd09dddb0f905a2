"""Whether a project has a kind of work that most have not, so that pages can leave its terms out."""

from labeler.datasets.models import Annotation
from labeler.projects.models import Project


def has_inventories(project: Project) -> bool:
    """Whether it has STRAP inventories. No index helps, so this is for pages that count the project anyway."""
    return Annotation.objects.filter(image__project=project, scene__isnull=False).exists()


def has_findings(project: Project) -> bool:
    """Whether any image breaks a rule, which only inventories and answers to questions can."""
    return project.images.exclude(findings="").exists()
