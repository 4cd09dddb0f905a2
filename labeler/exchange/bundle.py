"""The folder that an export is written to, with its record of what it holds."""

import hashlib
import json
import shutil
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

MANIFEST, CHECKSUMS, VERDICTS = OWN_FILES = "manifest.json", "SHA256SUMS", "verdicts.jsonl"


def to_json(value: Any, indent: int | None = None) -> bytes:
    return json.dumps(value, ensure_ascii=False, indent=indent).encode()


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.losses: Counter[str] = Counter()  # what the format could not hold
        self._checksums: dict[str, str] = {}

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            yield file
        self._checksums[name] = _checksum(path)

    def write_json(self, name: str, value: Any) -> None:
        with self.open(name) as file:
            file.write(to_json(value, indent=2) + b"\n")

    def finish(self, manifest: dict[str, Any]) -> None:
        self._remove_stale_files(manifest)
        self.write_json(MANIFEST, manifest)
        lines = (f"{checksum}  {name}\n" for name, checksum in sorted(self._checksums.items()))
        (self.folder / CHECKSUMS).write_bytes("".join(lines).encode())

    def write_zip(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            for name in sorted([*self._checksums, CHECKSUMS]):
                member = zipfile.ZipInfo(name)  # with no date, so that the same data gives the same bytes
                member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
                member.file_size = (self.folder / name).stat().st_size
                with (self.folder / name).open("rb") as source, archive.open(member, "w") as target:
                    shutil.copyfileobj(source, target)

    def _remove_stale_files(self, manifest: dict[str, Any]) -> None:
        """An earlier export to this folder may hold an image that has since been rejected."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            earlier = json.loads((self.folder / MANIFEST).read_bytes())
            if (earlier["project"], earlier["format"]) != (manifest["project"], manifest["format"]):
                return
            for line in (self.folder / CHECKSUMS).read_bytes().decode().split("\n")[:-1]:
                checksum, name = line.split("  ", 1)
                path = (self.folder / name).resolve()
                is_stale = name not in self._checksums and path.is_relative_to(self.folder.resolve())
                if is_stale and path.is_file() and _checksum(path) == checksum:  # never a file that someone edited
                    path.unlink()


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
