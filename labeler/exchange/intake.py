"""Sorts incoming files by content, stores them, and makes a job item of each."""

import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import PurePosixPath
from typing import IO

from judging import pictures
from judging.errors import Refused
from labeler.datasets.files import store_original
from labeler.datasets.images import clean_name
from labeler.exchange.bundle import OWN_FILES
from labeler.exchange.sources import Source, sources_in_zip
from labeler.jobs.models import Item

MAX_IMAGE_BYTES = 2**30
MAX_JSON_BYTES = 64 * 2**20
READ_ERRORS = (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Stage(IntEnum):
    """Marks come last, so that their images are there by then."""

    ARCHIVE = 0
    IMAGE = 1
    MARKS = 2


def take_in(sources: Iterable[Source], *, in_archive: bool = False) -> Iterator[Item]:
    """One bad file becomes one failed item, and the rest go on."""
    for source in sources:
        shown = source.name.encode(errors="replace").decode().replace("\0", "?")
        try:
            with source.open() as file:
                if not is_zip(file, source.name):
                    yield _item(source, file)
                elif in_archive:
                    raise Refused("a zip inside a zip is not unpacked; import it by itself")
                else:
                    yield from take_in(sources_in_zip(file, source.name, source.size), in_archive=True)
        except Refused as cause:
            yield _failed(shown, str(cause))
        except READ_ERRORS as error:
            yield _failed(shown, f"it could not be read or stored: {getattr(error, 'strerror', None) or error}")


def is_zip(file: IO[bytes], name: str) -> bool:
    start = file.read(4)
    file.seek(0)
    # Office documents are zips too, and their thumbnails are nobody's data.
    return start in (b"PK\x03\x04", b"PK\x05\x06") and not re.search(
        r"\.(docx|xlsx|pptx|od[tsp]|npz|pt)$", name.lower()
    )


def _item(source: Source, file: IO[bytes]) -> Item:
    name = clean_name(source.name)
    path = PurePosixPath(name)
    suffix = path.suffix.lower()
    if source.size == 0 and (suffix in {".json", ".zip", *pictures.SUFFIXES} or source.chosen):
        raise Refused("the file is empty")
    if suffix in pictures.SUFFIXES or pictures.is_picture(file):
        stage, limit = Stage.IMAGE, MAX_IMAGE_BYTES
    elif path.name in OWN_FILES and not source.chosen:
        return Item(name=name, state=Item.State.SKIPPED, outcome="part of an export's record, not of its marks")
    elif suffix == ".json":
        stage, limit = Stage.MARKS, MAX_JSON_BYTES
    elif suffix == ".zip":
        raise Refused("not a zip, or its start is damaged")
    elif source.chosen:
        raise Refused("not an image, a zip, or an fx or STRAP .json file")
    else:
        return Item(name=name, state=Item.State.SKIPPED, outcome="not an image, a zip or a .json file")
    if source.size > limit:
        raise Refused(f"the file is over the limit of {limit // 2**20:,} MiB")
    return Item(name=name, stage=stage, payload={"sha256": store_original(file)})


def _failed(name: str, cause: str) -> Item:
    return Item(name=name, stage=Stage.IMAGE, payload={"refused": cause}, state=Item.State.FAILED, outcome=cause)
