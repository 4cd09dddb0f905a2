"""Finds the files in what was given to import: paths, folders and zips."""

import contextlib
import functools
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from judging.errors import Refused
from labeler.exchange.sidecars import sidecars_beside

MAX_ARCHIVE_FILES = 1_000_000
MAX_EXPANSION = 200  # times the archive's size; photos barely compress and JSON about twentyfold
FREE_EXPANSION = 2**30
UTF8_NAMES, ENCRYPTED = 0x800, 0x1
SYSTEM_FILES = re.compile(r"(^|/)(__MACOSX(/|$)|\.[^/.]|(thumbs\.db|desktop\.ini)$)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], IO[bytes]]
    size: int = 0
    chosen: bool = False  # named by the user, as against found in a folder


def refused_source(name: str, cause: str) -> Source:
    def refuse() -> IO[bytes]:
        raise Refused(cause)

    return Source(name, refuse)


def is_system_file(name: str) -> bool:
    """Hidden files, and what macOS and Windows leave in folders."""
    return SYSTEM_FILES.search(name.replace("\\", "/")) is not None


def sources_in_paths(paths: Sequence[Path]) -> Iterator[Source]:
    given = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in paths))
    beside = [sidecar for path in given if path.is_file() for sidecar in sidecars_beside(path)]
    roots = {path: path if path.is_dir() else path.parent for path in (*given, *beside)}
    if len(set(roots.values())) > 1:
        names = Counter(source.name for path, root in roots.items() for source in _in_path(path, root))
        if max(names.values(), default=0) > 1:
            # `a/1.jpg b/1.jpg` are two images, so they keep the folders that tell them apart.
            roots = dict.fromkeys(roots, Path(os.path.commonpath(list(roots.values()))))
    for path, root in roots.items():
        yield from _in_path(path, root)


def _in_path(path: Path, root: Path) -> Iterator[Source]:
    if path.is_dir():
        yield from _in_folder(path, root, ())
    else:
        yield _file(path, root, chosen=True)


def _in_folder(folder: Path, root: Path, above: tuple[Path, ...]) -> Iterator[Source]:
    if folder.resolve() in above:  # a link back to a folder that holds it
        return
    try:
        entries = sorted(entry for entry in folder.iterdir() if not is_system_file(entry.name))
    except OSError as error:
        yield refused_source(str(folder), f"the folder cannot be read: {error.strerror}")
        return
    for entry in entries:
        if entry.is_dir():
            yield from _in_folder(entry, root, (*above, folder.resolve()))
        else:
            yield _file(entry, root, chosen=False)


def _file(path: Path, root: Path, *, chosen: bool) -> Source:
    if not path.is_file():
        return refused_source(str(path), "not an ordinary file" if path.exists() else "no such file or folder")
    return Source(path.relative_to(root).as_posix(), lambda: path.open("rb"), path.stat().st_size, chosen)


def sources_in_zip(file: IO[bytes], name: str, size: int) -> Iterator[Source]:
    """Members are named as if the zip had been unpacked where it lies."""
    folder = str(PurePosixPath(name).parent)
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if len(members) > MAX_ARCHIVE_FILES:
            raise Refused(f"the zip has over {MAX_ARCHIVE_FILES:,} files")
        if sum(member.file_size for member in members) > max(FREE_EXPANSION, size * MAX_EXPANSION):
            raise Refused(f"the zip would unpack to over {MAX_EXPANSION} times its size")
        for member in members:
            path = f"{folder}/{_member_name(member)}".removeprefix("./")
            if path.endswith(("/", "\\")) or is_system_file(path):
                continue
            if member.flag_bits & ENCRYPTED:
                yield refused_source(path, "the zip has a password; unpack it and import the folder")
            else:
                yield Source(path, functools.partial(archive.open, member), member.file_size)


def _member_name(member: zipfile.ZipInfo) -> str:
    # macOS writes UTF-8 names without saying so, and Python then reads them as code page 437.
    if not member.flag_bits & UTF8_NAMES:
        with contextlib.suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename
