"""Writes a project's archive: each table as lines of JSON, and each original file once."""

import json
import shutil
from typing import Any

from django.db.models import Model

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.datasets.files import open_original
from labeler.datasets.models import Mark
from labeler.exchange.archive import tables
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.snapshot import snapshot
from labeler.exchange.job_kinds import EXPORT
from labeler.exchange.models import Waiting
from labeler.exchange.spool import Spool
from labeler.jobs.kinds import kinds_where
from labeler.jobs.models import UNFINISHED, Item
from labeler.projects.models import Project

CHUNK = 2000


def write(selection: Selection, bundle: Bundle) -> None:
    project, options = selection.project, selection.options
    if options.model_dump(include={"tags", "labels", "filters", "split"}, exclude_defaults=True):
        raise Refused("An archive holds the whole project, so it takes no filter and no split.")
    users: set[int] = set()
    files = Spool()
    with snapshot():
        counts = {
            model._meta.label: _write_table(model, project, bundle, users, files) for model in tables.archived_models()
        }
        selection.exported.update(images=counts["datasets.Image"], marks=counts[Mark._meta.label])
        waiting = Waiting.objects.filter(project=project).values("item").distinct()
        selection.left_out["annotation files that are still waiting for images"] = waiting.count()
        selection.left_out["jobs' unfinished items"] = (
            Item.objects.filter(job__project=project, state__in=UNFINISHED).exclude(job__kind=EXPORT.name).count()
        )
    for sha256, _ in files:
        selection.on_image()
        with open_original(sha256) as source, bundle.open(tables.original_file(sha256)) as target:
            shutil.copyfileobj(source, target)
    names = dict(User.objects.filter(pk__in=users).order_by("pk").values_list("pk", "username"))
    bundle.record |= {"kind": tables.KIND, "version": tables.VERSION, "marks": "all", "rows": counts, "users": names}


def _write_table(model: type[Model], project: Project, bundle: Bundle, users: set[int], files: Spool) -> int:
    """The first line names the columns."""
    columns, label = tables.columns_of(model), model._meta.label
    names = [column.attname for column in columns]
    of_users = [place for place, column in enumerate(columns) if tables.table_named_by(column) == tables.USERS]
    of_file = names.index(tables.FILES[label]) if label in tables.FILES else None
    rows, count = tables.rows_of(model, project), 0
    if label == "jobs.Job":  # or each archive would differ from the last by the job that made it
        rows = rows.filter(kind__in=kinds_where(lambda kind: kind.changes_project))
    with bundle.open(tables.table_file(label)) as file:
        file.write(_line(names))
        for row in rows.values_list(*names).iterator(CHUNK):
            file.write(_line(row))
            users.update(row[place] for place in of_users if row[place])
            if of_file is not None and row[of_file] and row[of_file] not in files:
                files.add(row[of_file])
            count += 1
    return count


def _line(values: Any) -> bytes:
    return json.dumps(values, ensure_ascii=False, default=str).encode() + b"\n"
