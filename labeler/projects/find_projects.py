"""Projects by name. "Street Scenes" and "street-scenes" name the same one."""

from django.db import transaction
from django.utils.text import slugify

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.projects.models import Project, Role

MAX_NAME = 100


def slug_of(name: str) -> str:
    return slugify(name.replace(".", "-").replace("/", "-"), allow_unicode=True)


def project_named(name: str) -> Project | None:
    """Finds a project by its name now, or by an earlier one."""
    slug = slug_of(name)
    return Project.objects.filter(slug=slug).first() or Project.objects.filter(former_slugs__slug=slug).first()


def is_called(project: Project, name: str) -> bool:
    """Whether the project has or had this name, since the operator's settings do not follow a rename."""
    return slug_of(name) == project.slug or project.former_slugs.filter(slug=slug_of(name)).exists()


def find_project(name: str) -> Project:
    if project := project_named(name):
        return project
    known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)[:20])
    raise Refused(
        f"There is no project {name!r}. " + (f"There are: {known}." if known else "Import some images first.")
    )


def _checked_slug(name: str) -> str:
    slug = slug_of(name)
    if not slug or max(len(name), len(slug)) > MAX_NAME:
        raise Refused(f"A project's name needs a letter or a digit, and has at most {MAX_NAME} characters.")
    return slug


def get_or_add_project(name: str) -> tuple[Project, bool]:
    slug = _checked_slug(name)
    if project := project_named(name):
        return project, False
    return Project.objects.get_or_create(slug=slug, defaults={"name": name.strip()})


@transaction.atomic
def rename_project(project: Project, name: str) -> None:
    """Renames it. Its earlier names still lead to it, so no other project can take one."""
    slug, old = _checked_slug(name), Project.objects.select_for_update(no_key=True).get(pk=project.pk).slug
    if project_named(name) not in (None, project):
        raise Refused(f"The name “{name}” is taken. Choose another.")
    project.former_slugs.create(slug=old)
    project.former_slugs.filter(slug=slug).delete()
    project.name, project.slug = name.strip(), slug
    project.save(update_fields=["name", "slug"])


@transaction.atomic
def start_project(name: str, owner: User) -> Project:
    project, is_new = get_or_add_project(name)
    if not is_new:
        raise Refused(f"The name “{name}” is taken. Choose another.")
    project.memberships.create(user=owner, role=Role.OWNER)
    return project
