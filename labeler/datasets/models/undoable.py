"""What undoing a job takes back. The rows stay, since versions refer to them, but nothing else reads them."""

from typing import ClassVar, Self, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)


class NotUndone(models.Manager[Row]):
    def get_queryset(self) -> models.QuerySet[Row]:
        return super().get_queryset().filter(is_undone=False)


class Undoable(models.Model):
    """A row that undoing its job hides. The default and related managers leave it out, as does `select`."""

    # The job that added it. A review's verdicts have none of their own. Checking this key would slow imports.
    job = models.ForeignKey(
        "jobs.Job", models.SET_NULL, null=True, related_name="+", db_index=False, db_constraint=False
    )
    is_undone = models.BooleanField(default=False, db_default=False)

    objects: ClassVar[NotUndone[Self]] = NotUndone()
    with_undone: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


def by_job(name: str) -> models.Index:
    return models.Index(fields=["job"], condition=models.Q(job__isnull=False), name=f"{name}_by_job")
