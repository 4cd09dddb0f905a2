"""Restores an archive as a new project. Only the operator may: an archive names users, roles and their verdicts."""

import hashlib
import itertools
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import BigIntegerField, F, Field, JSONField, Max, Model
from django.db.models.functions import Cast, Substr

from judging.errors import Refused
from labeler.accounts.models import User
from labeler.accounts.users import get_or_add_user
from labeler.datasets.files import store_original
from labeler.datasets.label_counts import add_counts, miscounts
from labeler.datasets.models import Annotation, Image, Mark, Review
from labeler.datasets.recount_marks import recount_marks
from labeler.exchange.archive import tables
from labeler.exchange.archive.upgrade_rows import upgrade_rows
from labeler.exchange.exports.bundle import CHECKSUMS, MANIFEST
from labeler.exchange.exports.number_images import OWN_IDS
from labeler.exchange.imports.unpack_archives import READ_ERRORS
from labeler.projects.find_projects import get_or_add_project
from labeler.projects.models import Project
from labeler.statements import insert_rows

Root = Path | zipfile.Path
Row = dict[str, Any]
CHUNK = 2000
MAX_MANIFEST_BYTES = 2**24
IS_NEWER = "The archive was made by a newer Truemark. Upgrade this one first."
CERTIFICATES = "certificates.Certificate"
# A draft is the editor's own state, with ids that only it can find. It is good so long as these stay as they were.
DRAFTS, IN_DRAFTS = "review.Draft", ("datasets.Mark", "datasets.Annotation")


@dataclass
class Restored:
    project: Project
    new_users: list[str]
    known_users: list[str]
    lost_drafts: int = 0


def find_archive(path: Path) -> Root | None:
    """The archive's top, if the path is one: a folder or a zip, perhaps with one more folder round it."""
    with suppress(*READ_ERRORS, ValueError, AttributeError, RuntimeError):
        root: Root = zipfile.Path(path) if zipfile.is_zipfile(path) else path
        inner: list[Root] = [root / entry.name for entry in root.iterdir() if entry.name != "__MACOSX"]
        for top in [root, *inner] if len(inner) == 1 else [root]:
            if (top / MANIFEST).is_file() and _manifest(top).get("kind") == tables.KIND:
                return top
    return None


def _manifest(root: Root) -> Any:
    with (root / MANIFEST).open("rb") as file:
        return json.loads(file.read(MAX_MANIFEST_BYTES))


def restore_archive(root: Root, name: str, *, dry_run: bool = False) -> Restored:
    """All of it or nothing."""
    manifest = _manifest(root)
    models = {model._meta.label: model for model in tables.archived_models()}
    if manifest["version"] > tables.VERSION or manifest["rows"].keys() - models.keys():
        raise Refused(IS_NEWER)
    _check_files(root, keep=not dry_run)
    with transaction.atomic():
        project, is_new = get_or_add_project(name)
        if not is_new:
            raise Refused(f"An archive is restored as a new project, and there is already one named {name!r}.")
        known = set(User.objects.filter(username__in=manifest["users"].values()).values_list("username", flat=True))
        restored = Restored(project, sorted(set(manifest["users"].values()) - known), sorted(known))
        users = {int(pk): get_or_add_user(username).pk for pk, username in manifest["users"].items()}
        Loader(root, [models[label] for label in manifest["rows"]], users, restored).load()
        connection.check_constraints()
        transaction.set_rollback(dry_run)
    return restored


def _check_files(root: Root, *, keep: bool) -> None:
    name = CHECKSUMS
    try:
        with (root / CHECKSUMS).open("rb") as lines:
            for line in lines:
                checksum, name = line.decode().rstrip("\r\n").split("  ", 1)
                if ".." in name or name.startswith("/"):
                    raise ValueError("its path points outside the archive")
                with (root / name).open("rb") as file:
                    if hashlib.file_digest(file, "sha256").hexdigest() != checksum:  # type: ignore[arg-type]
                        raise ValueError("it has changed since the archive was made")
                    if keep and name == tables.original_file(checksum):
                        file.seek(0)
                        store_original(file)
    except (*READ_ERRORS, KeyError, ValueError) as error:
        cause = "it is missing" if isinstance(error, FileNotFoundError | KeyError) else error
        raise Refused(f"The archive is damaged at {name}: {cause}.") from None


@dataclass
class Loader:
    """Rows keep their ids if those are free. Otherwise a table's ids all move up by one amount, and stay in order."""

    root: Root
    models: list[type[Model]]
    users: dict[int, int]
    restored: Restored
    shifts: dict[str, int] = field(default_factory=dict)

    def load(self) -> None:
        project = self.restored.project
        [described] = self._rows(Project)
        if described["slug"] != project.slug:
            described["name"] = project.name
        for column in tables.columns_of(Project):
            if column.attname in described.keys() - {"id", "slug"}:
                setattr(project, column.attname, column.to_python(described[column.attname]))
        project.save()
        others = [model for model in self.models if model is not Project]
        self.shifts = {model._meta.label: self._make_room(model) for model in others}
        self.shifts[Project._meta.label] = project.pk - described["id"]
        for model in others:
            if model._meta.label == DRAFTS and (
                any(self.shifts[label] for label in IN_DRAFTS) or self._is_taken(model)
            ):
                self.restored.lost_drafts = sum(1 for _ in self._rows(model))
            else:
                self._insert(model)
        project.jobs.update(final_counts=None)  # of items, which an archive does not hold
        if shift := self.shifts["datasets.Image"]:  # a model's results may use the ids of an earlier COCO export
            project.images.filter(coco_id=None).update(coco_id=F("pk") - shift + OWN_IDS)
        if Image in others and "split" not in next(self._rows(Image), {"split": ""}):
            upgrade_rows(project.images.all(), Annotation.objects.all(), Mark.objects.all())
        add_counts(project.pk, miscounts(project.pk))
        recount_marks(project.images.filter(mark_count=0), Mark.objects.all())
        # The first release named a review's certificate only in its judge's name.
        reviews = Review.objects.filter(image__project=project, certificate=None)
        reviews.filter(action__in=[Review.Action.CERTIFY, Review.Action.REVOKE]).update(
            certificate=Cast(Substr("judge", len("certificate ") + 1), BigIntegerField())
        )

    def _rows(self, model: type[Model]) -> Iterator[Row]:
        with (self.root / tables.table_file(model._meta.label)).open("rb") as file:
            names = json.loads(next(file))
            if set(names) - {column.attname for column in tables.columns_of(model)}:
                raise Refused(IS_NEWER)
            yield from (dict(zip(names, json.loads(line), strict=True)) for line in file)

    def _chunks(self, model: type[Model]) -> Iterator[list[Row]]:
        rows = self._rows(model)
        return iter(lambda: list(itertools.islice(rows, CHUNK)), [])

    def _is_taken(self, model: type[Model]) -> bool:
        rows = model._base_manager
        return rows.exists() and any(rows.filter(pk__in=[r["id"] for r in rs]).exists() for rs in self._chunks(model))

    def _make_room(self, model: type[Model]) -> int:
        if model._meta.pk.is_relation or not tables.table_named_by(model._meta.pk):
            return 0
        ids = (row["id"] for row in self._rows(model))
        if (first := next(ids, None)) is None:
            return 0
        last, table = max(ids, default=first), connection.ops.quote_name(model._meta.db_table)
        with connection.cursor() as cursor:
            if is_postgresql := connection.vendor == "postgresql":  # on SQLite the transaction keeps others out
                cursor.execute(f"LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE")
            top = model._base_manager.aggregate(top=Max("pk"))["top"] or 0
            shift: int = top + 1 - first if self._is_taken(model) else 0
            if is_postgresql:
                sequence = "pg_get_serial_sequence(%s, 'id')"
                cursor.execute(
                    f"SELECT setval({sequence}, GREATEST(nextval({sequence}), %s))", [table, table, last + shift]
                )
        return shift

    def _insert(self, model: type[Model]) -> None:
        """Saving models would stamp the rows with the time. Columns added since the archive get their defaults."""
        for rows in self._chunks(model):
            columns = [(c, tables.table_named_by(c)) for c in tables.columns_of(model) if c.attname in rows[0]]
            values = [[self._value(row[column.attname], column, target) for column, target in columns] for row in rows]
            insert_rows(model, [column.attname for column, _ in columns], values)

    def _value(self, value: Any, column: "Field[Any, Any]", target: str) -> Any:
        if value and target == tables.USERS:
            value = self.users[value]
        elif value and target:
            shift = self.shifts[target]
            return [pk + shift for pk in value] if isinstance(value, list) else value + shift
        elif column.name == "judge":
            return self._judge(value)
        elif isinstance(column, JSONField) and (keys := tables.IDS_UNDER_KEYS.get(str(column))):
            return [self._moved(one, keys) for one in value] if isinstance(value, list) else self._moved(value, keys)
        return value

    def _moved(self, content: Row, keys: dict[str, str]) -> Row:
        ids = {key: content[key] + self.shifts[target] for key, target in keys.items() if content.get(key)}
        return content | ids | ({"judge": self._judge(content["judge"])} if ids and "judge" in content else {})

    def _judge(self, name: str) -> str:
        """A certificate judges under its id."""
        named = re.fullmatch(r"certificate (\d+)", name)
        return f"certificate {int(named[1]) + self.shifts.get(CERTIFICATES, 0)}" if named else name
