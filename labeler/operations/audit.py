"""Checks stored files against their hashes, and the state columns against the rows that they are derived from."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Count, QuerySet, Sum

from judging.errors import Refused
from labeler.datasets.bucket_objects import is_in_bucket, open_object
from labeler.datasets.files import ORIGINALS, content_hash, original_name
from labeler.datasets.label_counts import add_counts, miscounts
from labeler.datasets.models import Image, LinkedFile, State, Tally
from labeler.datasets.state import lock_image, refresh_state
from labeler.datasets.tallies import tally
from labeler.exchange.archive.tables import FILES
from labeler.exchange.exports.snapshot import snapshot
from labeler.operations.originals import is_intact, names_under, promised_hash
from labeler.projects.models import Project
from labeler.storage import StorageFailed

BATCH = 1000
SHOWN_COLUMNS = 5


@dataclass(frozen=True)
class Problem:
    subject: str
    cause: str
    is_repaired: bool = False


@dataclass
class Audit:
    """Finds problems in files and states. It may run while people work, and changes nothing unless it `repairs`."""

    repairs: bool = False
    on_step: Callable[[], None] = lambda: None
    checked: Counter[str] = field(default_factory=Counter)

    def files(self) -> Iterator[Problem]:
        causes = dict(self._damaged_files()) | dict(self._changed_links())
        unused = dict(causes)
        for subject, sha256 in _uses():
            self.on_step()
            if sha256 in causes:
                unused.pop(sha256, None)
                yield Problem(subject, causes[sha256])
            elif (
                not default_storage.exists(original_name(sha256)) and not LinkedFile.objects.filter(pk=sha256).exists()
            ):
                yield Problem(subject, f"its file, {original_name(sha256)}, is missing")
        yield from (Problem("a stored file", cause) for cause in unused.values())

    def states(self) -> Iterator[Problem]:
        for image_id, project, name in _rows(Image.with_deleted.all(), "project__slug", "name"):
            self._count("images")
            if wrong := self._wrong_columns(image_id):
                more = f"; and {len(wrong) - SHOWN_COLUMNS:,} more" * (len(wrong) > SHOWN_COLUMNS)
                yield Problem(f"{project}: {name}", "; ".join(wrong[:SHOWN_COLUMNS]) + more, self.repairs)
        for project in Project.objects.order_by("pk"):
            yield from self._wrong_tallies(project)
            yield from self._wrong_label_counts(project)

    def _damaged_files(self) -> Iterator[tuple[str, str]]:
        for name in names_under(default_storage, ORIGINALS):
            self._count("files")
            try:
                if not is_intact(default_storage, name):
                    yield promised_hash(name), f"its file, {name}, does not match its hash{self._set_aside(name)}"
            except OSError as error:
                yield promised_hash(name), f"its file, {name}, cannot be read: {error.strerror or error}"

    def _set_aside(self, name: str) -> str:
        """Moves a damaged file away if repairing, since one that is there keeps its replacement out."""
        if not self.repairs:
            return ""
        with default_storage.open(name) as file:
            aside = default_storage.save(f"damaged/{promised_hash(name)}", file)
        default_storage.delete(name)
        return f", and was moved to {aside}"

    def _changed_links(self) -> Iterator[tuple[str, str]]:
        for sha256, path in _rows(LinkedFile.objects.all(), "path"):
            if default_storage.exists(original_name(sha256)):  # it was copied in later, and the copy is what is used
                continue
            self._count("files")
            try:
                with open_object(path, sha256) if is_in_bucket(path) else Path(path).open("rb") as file:
                    if content_hash(file) != sha256:
                        yield sha256, f"{path} was registered in place, and has been changed since"
            except (Refused, StorageFailed) as cause:
                yield sha256, str(cause).rstrip(".")
            except OSError as error:
                yield sha256, f"{path} was registered in place, and cannot be read: {error.strerror}"

    @transaction.atomic
    def _wrong_columns(self, image_id: int) -> list[str]:
        """Runs the one writer of state and sees what it changes, so that the audit has no rules of its own."""
        try:
            image = lock_image(image_id, even_deleted=True)
        except Image.DoesNotExist:
            return []
        stored = _columns(image)
        refresh_state(image)
        derived = _columns(image)
        transaction.set_rollback(not self.repairs)
        return [f"{key} is {stored[key]!r}, not {value!r}" for key, value in derived.items() if stored[key] != value]

    def _wrong_tallies(self, project: Project) -> Iterator[Problem]:
        """Compares the counts of states with the images, in one query so that reviews cannot come between."""
        tallies = Tally.objects.filter(project=project)
        images = project.images.order_by().values_list("state").annotate(n=Count("pk"))
        left = tallies.values_list("old").annotate(n=Sum("images"))
        entered = tallies.values_list("new").annotate(n=-Sum("images"))
        short: Counter[str] = Counter()
        for state, count in images.union(left, entered, all=True):
            short[state] += int(count)
        for state in State.values:
            if by := short[state]:
                if self.repairs:
                    tally(project.pk, old="" if by > 0 else state, new=state if by > 0 else "", images=abs(by))
                cause = f"its count of {state} images is {abs(by):,} too {'low' if by > 0 else 'high'}"
                yield Problem(project.slug, cause, self.repairs)

    def _wrong_label_counts(self, project: Project) -> Iterator[Problem]:
        with snapshot():
            short = miscounts(project.pk)
        if short and self.repairs:
            add_counts(project.pk, short)
        if short:
            yield Problem(project.slug, "its counts of marks by label are wrong", self.repairs)

    def _count(self, what: str) -> None:
        self.checked[what] += 1
        self.on_step()


def _columns(image: Image) -> dict[str, Any]:
    tables: dict[str, QuerySet[Any]] = {
        "the image": Image.with_deleted.filter(pk=image.pk),
        "mark {id}": image.marks.all(),
        "verdict {id}": image.verdicts.all(),
    }
    return {
        f"{subject.format(**row)}'s {column}": value
        for subject, rows in tables.items()
        for row in rows.order_by("pk").values()
        for column, value in row.items()
    }


def _uses() -> Iterator[tuple[str, str]]:
    """Everything that needs a stored file, with that file's hash."""
    for _, project, name, sha256 in _rows(
        Image.with_deleted.filter(is_erased=False), "project__slug", "name", "sha256"
    ):
        yield f"{project}: {name}", sha256
    for label in sorted(FILES.keys() - {Image._meta.label}):
        model, column = apps.get_model(label), FILES[label]
        for pk, sha256 in _rows(model.objects.exclude(**{column: ""}), column):
            yield f"{model._meta.verbose_name} {pk}'s {column}", sha256


def _rows(rows: QuerySet[Any], *columns: str) -> Iterator[tuple[Any, ...]]:
    """Yields rows a batch at a time, so that no cursor stays open for the hours that a large audit takes."""
    ordered = page = rows.order_by("pk").values_list("pk", *columns)
    while batch := list(page[:BATCH]):
        yield from batch
        page = ordered.filter(pk__gt=batch[-1][0])
