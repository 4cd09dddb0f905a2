"""Adding and listing images."""

import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from django.db.models import QuerySet

from judging.errors import Refused
from judging.pictures import SUFFIXES, Header, Picture
from labeler.datasets.models import Image
from labeler.datasets.tallies import tally
from labeler.projects.models import Project

MAX_NAME_BYTES = 1000
MAX_PART_BYTES = 230  # leaves room for an export's suffix within a file system's 255
NAME_IS_TAKEN = "the project has a different image of this name; rename the file or put it in a folder"


def clean_name(path: str) -> str:
    """A relative path in the one spelling that we store. An export writes to it, so it may not climb."""
    parts = [part for part in unicodedata.normalize("NFC", path).replace("\\", "/").split("/") if part not in ("", ".")]
    name = "/".join(parts)
    if not parts or ".." in parts or PureWindowsPath(name).drive:
        raise Refused("its path points outside what was imported")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise Refused("its name has a control character or is not valid Unicode; rename the file")
    if len(name.encode()) > MAX_NAME_BYTES or any(len(part.encode()) > MAX_PART_BYTES for part in parts):
        raise Refused(f"its name is over {MAX_PART_BYTES} bytes, or its path over {MAX_NAME_BYTES}")
    return name


def stem_of(name: str) -> str:
    """`a/Cat.JPG` gives `cat`. Only an image's suffix goes, so `x.rgb` is a stem too."""
    path = PurePosixPath(name.casefold())
    return path.stem if path.suffix in SUFFIXES else path.name


def add_image(project: Project, name: str, sha256: str, picture: Picture, job: int | None = None) -> tuple[Image, bool]:
    """Adds an image, and says whether it is new. The same bytes under the same name change nothing."""
    image, is_new = project.images.get_or_create(
        name=name, defaults=image_fields(name, sha256, picture.header) | {"job_id": job}
    )
    if image.sha256 != sha256:
        raise Refused(NAME_IS_TAKEN)
    tally(project.pk, "", image.state, is_new)
    return image, is_new


def image_fields(name: str, sha256: str, header: Header) -> dict[str, Any]:
    return {
        "stem": stem_of(name),
        "sha256": sha256,
        "format": header.format,
        "width": header.size.width,
        "height": header.size.height,
        "orientation": header.orientation,
        "shuffle": zlib.crc32(f"{name}{sha256}".encode()) >> 1,
    }


def in_name_order(images: QuerySet[Image], size: int = 500) -> Iterator[list[Image]]:
    """Batches by keyset, so that memory and each query's cost stay flat however many there are."""
    after = ""
    while batch := list(images.filter(name__gt=after).order_by("name")[:size]):
        yield batch
        after = batch[-1].name
