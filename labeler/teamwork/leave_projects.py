"""What follows when someone can no longer review in a project, however that came about."""

from django.db.models import Model, QuerySet

from labeler.projects.models import Membership, Role
from labeler.teamwork.assign_work import take_work_back
from labeler.teamwork.models import Notice


def after_role_change(instance: Membership, created: bool, **_: object) -> None:
    if not (created or Role(instance.role).includes(Role.REVIEWER) or instance.user.is_superuser):
        take_work_back(instance.user, instance.project_id)


def after_removal(instance: Membership, origin: Model | QuerySet[Model] | None, **_: object) -> None:
    """Takes their work and notices back, unless the membership goes with its whole project."""
    is_by_itself = isinstance(origin, Membership) or getattr(origin, "model", None) is Membership
    if is_by_itself and not instance.user.is_superuser:
        take_work_back(instance.user, instance.project_id)
        Notice.objects.filter(user=instance.user, project=instance.project_id).delete()
