"""Removes the stored files that erasing has left behind, unless something else still uses the same bytes."""

import itertools
from collections.abc import Iterator, Sequence

from django.apps import apps
from django.core.files.storage import default_storage
from django.db.models import QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from pydantic import BaseModel

from labeler.datasets.files import derived_prefix, original_name
from labeler.datasets.models import LinkedFile
from labeler.exchange.archive.tables import FILES
from labeler.jobs.models import UNFINISHED, Item

CHUNK = 5000


class Doomed(BaseModel):
    pictures: list[str] = []  # hashes
    originals: list[str] = []  # the hashes of other files, such as label files and weights
    names: list[str] = []  # of any other stored files

    def __add__(self, other: "Doomed") -> "Doomed":
        return Doomed(**{name: [*files, *getattr(other, name)] for name, files in self})


def remove_files(doomed: Doomed) -> None:
    """Removes the doomed files that nothing else uses. Running it again does no harm."""
    # An import that has stored a picture, and has yet to make its image, needs it. Any import may read a file again.
    pictures = _unused(doomed.pictures, Item.objects.filter(state__in=UNFINISHED))
    originals = _unused(doomed.originals, Item.objects.all())
    for sha256 in (*pictures, *originals):
        default_storage.delete(original_name(sha256))
        default_storage.delete(f"damaged/{sha256}")
    for name in itertools.chain(doomed.names, _derived_from([*pictures, *originals])):
        default_storage.delete(name)
    LinkedFile.objects.filter(pk__in=pictures).delete()


def _unused(hashes: Sequence[str], items: QuerySet[Item]) -> list[str]:
    used: set[str] = set()
    uses = [(apps.get_model(label)._base_manager.all(), column) for label, column in FILES.items()]
    for rows, column in (*uses, (items.annotate(file=Cast(KT("payload__sha256"), TextField())), "file")):
        for start in range(0, len(hashes), CHUNK):
            used.update(rows.filter(**{f"{column}__in": hashes[start : start + CHUNK]}).values_list(column, flat=True))
    return [sha256 for sha256 in hashes if sha256 not in used]


def _derived_from(hashes: Sequence[str]) -> Iterator[str]:
    for folder, prefixes in itertools.groupby(sorted(map(derived_prefix, hashes)), lambda one: one.rpartition("/")[0]):
        starts = tuple(prefixes)
        try:
            names = [f"{folder}/{name}" for name in default_storage.listdir(folder)[1]]
        except FileNotFoundError:
            continue
        yield from (name for name in names if name.startswith(starts))
