"""Zips, tars and compressed files. Members are named as if the archive had been unpacked where it lies."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from judging.errors import Refused
from judging.text import encoding_of
from labeler.exchange.imports.find_files import Source, is_system_file, refused_source

MAX_FILES = 5_000_000
MAX_EXPANSION = 200  # times the archive's size; photos barely compress and JSON about twentyfold
FREE_EXPANSION = 2**30
MAX_NESTING = 2  # a zipped folder may hold tars
UTF8_NAMES, ENCRYPTED = 0x800, 0x1
DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\0": lzma.open,
}
READ_ERRORS = (OSError, EOFError, NotImplementedError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError)
Member = tuple[str, IO[bytes] | str]  # its name, and its content or why it has none


@dataclass
class Allowance:
    """What an archive may still unpack to, with any archives inside it."""

    size: int
    files: int = 0
    unpacked: int = 0
    encodings: set[str] = field(default_factory=set)  # of the names that did not say theirs

    def spend(self, files: int = 0, size: int = 0) -> None:
        self.check(files, size)
        self.files, self.unpacked = self.files + files, self.unpacked + size

    def check(self, files: int, size: int) -> None:
        if self.files + files > MAX_FILES:
            raise Refused(f"the archive has over {MAX_FILES:,} files")
        if self.unpacked + size > max(FREE_EXPANSION, self.size * MAX_EXPANSION):
            raise Refused(f"the archive would unpack to over {MAX_EXPANSION} times its size")


def is_archive(name: str, start: bytes) -> bool:
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        # Office documents are zips too, and their thumbnails are nobody's data.
        return not re.search(r"\.(docx|xlsx|pptx|od[tsp]|npz|pth?)$", name.lower())
    return _is_tar(start) or start.startswith(tuple(DECOMPRESSORS))


def sources_in_archive(archive: Source, allowance: Allowance, encoding: str) -> Iterator[Source]:
    """Each can be read until the next is asked for."""
    folder, _, own_name = archive.name.replace("\\", "/").rpartition("/")
    with archive.open() as file, tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "member"  # a tar cannot be read twice, and its members have to be
        for member, content in _members(file, own_name, allowance, encoding):
            name = f"{folder}/{member}" if folder else member
            if is_system_file(name):
                continue
            if isinstance(content, str):
                yield refused_source(name, content)
                continue
            allowance.spend(files=1)
            try:
                with content, copy.open("wb") as target:
                    while chunk := content.read(2**20):
                        allowance.spend(size=len(chunk))
                        target.write(chunk)
            except READ_ERRORS as error:
                yield refused_source(name, f"it is damaged in {own_name}: {error}")
            else:
                yield Source(name, lambda: copy.open("rb"), copy.stat().st_size, within=own_name.partition(".")[0])


def _members(file: IO[bytes], name: str, allowance: Allowance, encoding: str) -> Iterator[Member]:
    start = _start(file)
    if start.startswith(b"PK") and not _is_tar(start):
        yield from _in_zip(file, allowance, encoding)
        return
    decompress = next((opener for magic, opener in DECOMPRESSORS.items() if start.startswith(magic)), None)
    plain = decompress(file) if decompress and not _is_tar(start) else file
    if _is_tar(_start(plain)):
        yield from _in_tar(plain, allowance)
    else:
        yield name.rpartition(".")[0] or name, plain


def _in_zip(file: IO[bytes], allowance: Allowance, encoding: str) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        allowance.check(len(members), sum(member.file_size for member in members))
        for member in members:
            name = member.filename
            if not member.flag_bits & UTF8_NAMES and not name.isascii():  # which Python has read as code page 437
                written = name.encode("cp437")
                name = written.decode(used := encoding_of(written, encoding or "cp437"), errors="replace")
                allowance.encodings.add(used)
            if member.flag_bits & ENCRYPTED:
                yield name, "the zip has a password; unpack it and import the folder"
            elif not name.endswith(("/", "\\")):
                try:
                    yield name, archive.open(member)
                except READ_ERRORS as error:
                    yield name, f"it cannot be unpacked: {error}"


def _in_tar(file: IO[bytes], allowance: Allowance) -> Iterator[Member]:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        while member := archive.next():
            allowance.check(1, member.size)
            name = member.name.removeprefix("./")
            if member.isfile() and not is_system_file(name) and (content := archive.extractfile(member)):
                yield name, content
                continue
            allowance.spend(1, member.size)
            if not member.isdir():
                yield name, "a link or a device in a tar is not followed; pack the file itself"


def _start(file: IO[bytes]) -> bytes:
    start = file.read(tarfile.BLOCKSIZE)
    file.seek(0)
    return start


def _is_tar(start: bytes) -> bool:
    return start[257:262] == b"ustar"
