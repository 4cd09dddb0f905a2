"""What an archive holds. A new model is in it by default, so long as its foreign keys lead to a project.

Every later version has to restore every archive. A new table needs nothing, and nor does a new column with a default.
After any other change to a table, raise `VERSION`, and have `Loader._rows` bring older rows up to it.
"""

from collections import deque
from typing import Any

from django.apps import apps
from django.db.models import Field, Model, QuerySet

from labeler.projects.models import Project

KIND, VERSION = "truemark-project", 1
USERS = "accounts.User"
# Secrets, and work that only means something to the install that it is running on.
LEFT_OUT = {"projects.Invitation", "jobs.Item", "events.Event", "exchange.Waiting", "exchange.Staged"}
LEFT_OUT |= {"datasets.LabelTally", "versions.Comparison", "versions.Difference"}  # which are worked out again
LEFT_OUT |= {"likeness.Space", "likeness.Vector", "likeness.Fingerprint", "likeness.Copy"}  # a cache
LEFT_OUT |= {"projects.FormerSlug"}  # which lead to the project that the archive was made from
LEFT_OUT |= {"webhooks.Webhook", "webhooks.Delivery"}
# Columns that hold a row's id, or a list of them, without being foreign keys. 0 stands for none.
IDS = {
    "datasets.Annotation.kept": "datasets.Mark",
    "datasets.Image.version": "datasets.Review",
    "datasets.Review.version": "datasets.Review",
    "datasets.Score.witnesses": "datasets.Mark",
    "review.Attempt.key_version": "datasets.Review",
    "review.CropAttempt.key_version": "datasets.Review",
    "review.Draft.version": "datasets.Review",
    "review.Lease.marks": "datasets.Mark",
    "review.Lease.version": "datasets.Review",
    "review.Queue.since": "datasets.Review",
    "review.Skip.version": "datasets.Review",
    "versions.Version.label_ids": "datasets.Label",
    "versions.VersionImage.annotation": "datasets.Annotation",
    "versions.VersionImage.marks": "datasets.Mark",
    "versions.VersionImage.revoked": "datasets.Verdict",
    "versions.VersionImage.verdicts": "datasets.Verdict",
}
# JSON columns with an id under some key, in an object or in each of a list of them.
IDS_UNDER_KEYS = {
    "jobs.Job.settings": {"undoes": "jobs.Job"},
    "review.Queue.filters": {"import_job": "jobs.Job"},
    "versions.Version.certificates": {"id": "certificates.Certificate"},
    "versions.Version.filters": {"import_job": "jobs.Job"},
}
# Columns that hold the hash of a stored original.
FILES = {
    "datasets.Image": "sha256",
    "pipelines.Call": "picture",
    "pipelines.LearnedModel": "weights",
    "clips.Frame": "mask",
}


def archived_models() -> list[type[Model]]:
    ours = (model for model in apps.get_models(include_auto_created=True) if model.__module__.startswith("labeler."))
    held = (model for model in ours if model._meta.label not in LEFT_OUT and _way_to_project(model) is not None)
    return sorted(held, key=lambda model: model._meta.label)


def rows_of(model: type[Model], project: Project) -> QuerySet[Any]:
    return model._base_manager.filter(**{f"{_way_to_project(model)}pk": project.pk}).order_by("pk")


def columns_of(model: type[Model]) -> list["Field[Any, Any]"]:
    return list(model._meta.concrete_fields)


def table_named_by(column: "Field[Any, Any]") -> str:
    """The model whose ids this column holds, if any."""
    if isinstance(column.related_model, type):
        return str(column.related_model._meta.label)
    label = column.model._meta.label
    is_serial = column.primary_key and column.get_internal_type().endswith("AutoField")
    return label if is_serial else IDS.get(f"{label}.{column.name}", "")


def table_file(label: str) -> str:
    return f"tables/{label}.rows"


def original_file(sha256: str) -> str:
    return f"files/{sha256[:2]}/{sha256}.original"


def _way_to_project(start: type[Model]) -> str | None:
    ways = deque([(start, "")])
    while ways:
        model, way = ways.popleft()
        if model is Project:
            return way
        for column in columns_of(model):
            if isinstance(column.related_model, type) and not column.null and column.related_model is not model:
                ways.append((column.related_model, f"{way}{column.name}__"))
    return None
