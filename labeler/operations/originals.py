"""Walks the stored originals, whose names are their hashes."""

from collections.abc import Iterator

from django.core.files.storage import Storage

from labeler.datasets.files import content_hash


def names_under(storage: Storage, folder: str) -> Iterator[str]:
    try:
        folders, files = storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in sorted(files))
    for name in sorted(folders):
        yield from names_under(storage, f"{folder}/{name}")


def promised_hash(name: str) -> str:
    return name.rpartition("/")[2]


def is_intact(storage: Storage, name: str) -> bool:
    with storage.open(name) as file:
        return content_hash(file) == promised_hash(name)
