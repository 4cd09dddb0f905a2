"""The folder that an export is written to, with its record of what it holds."""

import copy
import hashlib
import json
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from pydantic_core import to_json as to_json

from judging.errors import Refused
from judging.pictures import SUFFIXES
from labeler.datasets.models import Image
from labeler.exchange.exports.write_pictures import write_picture
from labeler.exchange.spool import Spool
from labeler.projects.find_projects import project_named

MANIFEST, CHECKSUMS = "manifest.json", "SHA256SUMS"
CONVERTED = "image files' own types, depths, colours or transparency; they are written as people saw them"


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.losses: Counter[str] = Counter()  # what the format could not hold
        self.record: dict[str, Any] = {}  # what else the format wants in the manifest
        self.warnings: list[str] = []
        self._prefix = ""
        self._checksums = Spool()

    def within(self, folder: str) -> Self:
        part = copy.copy(self)
        part._prefix += f"{folder}/"
        return part

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        name = self._prefix + name
        if name in self._checksums:
            raise Refused(f"Two files of this export would be named {name}. Export them apart, by a filter on names.")
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            yield file
        self._checksums.add(name, checksum_of(path))

    def write(self, name: str, data: bytes) -> None:
        with self.open(name) as file:
            file.write(data)

    def write_json(self, name: str, value: Any) -> None:
        self.write(name, to_json(value, indent=2) + b"\n")

    def write_image(self, name: str, image: Image) -> None:
        """Its name ends as `picture_name` says."""
        with self.open(name) as target:
            is_copy = write_picture(image, target)
        if not is_copy:
            is_turned = image.orientation != 1
            self.losses["EXIF orientations, applied to the image files" if is_turned else CONVERTED] += 1

    def checksum(self, name: str) -> str:
        return checksum_of(self.folder / (self._prefix + name))

    def finish(self, manifest: dict[str, Any]) -> None:
        self._remove_stale_files(manifest)
        self.write_json(MANIFEST, manifest)
        with (self.folder / CHECKSUMS).open("wb") as file:
            file.writelines(f"{checksum}  {name}\n".encode() for name, [checksum] in self._checksums)

    def names(self) -> Iterator[str]:
        return (name for name, _ in self._checksums)

    def write_zip(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name in (CHECKSUMS, *self.names()):
                member = zipfile.ZipInfo(name)  # with no date, so that the same data gives the same bytes
                is_packed = Path(name).suffix.lower() in SUFFIXES or name.startswith("files/")
                member.compress_type = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
                member._compresslevel = 1  # type: ignore[attr-defined]  # far faster, for somewhat more bytes
                member.create_system, member.external_attr = 3, 0o644 << 16
                member.file_size = (self.folder / name).stat().st_size
                with (self.folder / name).open("rb") as source, archive.open(member, "w") as target:
                    shutil.copyfileobj(source, target)

    def _remove_stale_files(self, manifest: dict[str, Any]) -> None:
        """An earlier export to this folder may hold an image that has since been rejected."""
        with suppress(OSError, ValueError, KeyError, TypeError), (self.folder / CHECKSUMS).open("rb") as lines:
            earlier = json.loads((self.folder / MANIFEST).read_bytes())
            names = earlier["project"], manifest["project"]  # which differ if it has been renamed since
            is_same = names[0] == names[1] or project_named(names[0]) == project_named(names[1]) is not None
            if not is_same or earlier["format"] != manifest["format"]:
                return
            for line in lines:
                checksum, name = line.decode().removesuffix("\n").split("  ", 1)
                path = (self.folder / name).resolve()
                is_stale = name not in self._checksums and path.is_relative_to(self.folder.resolve())
                if is_stale and path.is_file() and checksum_of(path) == checksum:  # never a file that someone edited
                    path.unlink()


def checksum_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
