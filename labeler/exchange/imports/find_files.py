"""Finds the files in the paths that were given to import."""

import contextlib
import functools
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from judging.errors import Refused
from judging.pictures import SUFFIXES
from judging.rpx.layout import leading_folders
from labeler.exchange.spool import Spool

SYSTEM_FILES = re.compile(r"(^|/)(__MACOSX(/|$)|\.[^/.]|(thumbs\.db|desktop\.ini)$)", re.IGNORECASE)
SIDECAR_ENDING = re.compile(r"(\.annotations|\.strap)?\.json$|\.xml$|\.txt$", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], IO[bytes]]
    size: int = 0
    chosen: bool = False  # named by the user, as against found in a folder
    within: str = ""  # the name of the folder that was imported
    path: Path | None = None  # on this machine
    link: tuple[str, str] | None = None  # the address and the ETag of an object in a bucket


def refused_source(name: str, cause: str) -> Source:
    def refuse() -> IO[bytes]:
        raise Refused(cause)

    return Source(name, refuse)


def is_system_file(name: str) -> bool:
    """Hidden files, and what macOS and Windows leave in folders."""
    return SYSTEM_FILES.search(name.replace("\\", "/")) is not None


def subject_of(name: str) -> str:
    """`1.jpg.strap.json` is about `1.jpg`, and `1.txt` about `1`."""
    return name[: found.start()] if (found := SIDECAR_ENDING.search(name)) else name.rpartition(".")[0] or name


def sources_in_paths(paths: Sequence[Path]) -> Iterator[Source]:
    given = list(dict.fromkeys(Path(os.path.normpath(path.absolute())) for path in paths))
    beside = [file for path in given if path.suffix.lower() in SUFFIXES and path.is_file() for file in _sidecars(path)]
    roots = {path: path if path.is_dir() else path.parent for path in (*given, *beside)}
    if len(set(roots.values())) > 1 and _repeat_a_name(roots):
        # `a/1.jpg b/1.jpg` are two images, so they keep the folders that tell them apart.
        roots = dict.fromkeys(roots, Path(os.path.commonpath(list(roots.values()))))
    chosen = set(given)
    clashing = _zips_that_clash(given)
    for path, root in roots.items():
        for source in _in_path(path, root, chosen=path in chosen):
            # `train.zip val.zip` may each hold a `1.jpg`, and then each is unpacked in a folder of its name.
            yield replace(source, name=f"{source.name[:-4]}/{path.name}") if path in clashing else source


def _zips_that_clash(paths: list[Path]) -> list[Path]:
    zips = [path for path in paths if path.suffix.lower() == ".zip" and path.is_file()]
    seen: set[str] = set()
    for path in zips if len(zips) > 1 else ():
        with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            images = {name for name in archive.namelist() if name.lower().endswith(tuple(SUFFIXES))}
            if images & seen:
                return zips
            seen |= images
    return []


def _repeat_a_name(roots: dict[Path, Path]) -> bool:
    seen = Spool()
    for path, root in roots.items():
        for source in _in_path(path, root):
            if (name := ascii(source.name)) in seen:
                return True
            seen.add(name)
    return False


def _in_path(path: Path, root: Path, *, chosen: bool = False) -> Iterator[Source]:
    if path.is_dir():
        yield from _in_folder(path, root, ())
    else:
        yield _file(path, root, chosen=chosen)


def _in_folder(folder: Path, root: Path, above: tuple[Path, ...]) -> Iterator[Source]:
    if folder.resolve() in above:  # a link back to a folder that holds it
        return
    try:
        names = sorted(entry.name for entry in os.scandir(folder) if not is_system_file(entry.name))
    except OSError as error:
        yield refused_source(str(folder), f"the folder cannot be read: {error.strerror}")
        return
    for entry in (folder / name for name in names):
        if entry.is_dir():
            yield from _in_folder(entry, root, (*above, folder.resolve()))
        else:
            yield _file(entry, root, chosen=False)


def _file(path: Path, root: Path, *, chosen: bool) -> Source:
    if not path.is_file():
        return refused_source(str(path), "not an ordinary file" if path.exists() else "no such file or folder")
    name = _leading_folders(root, root.stat().st_mtime_ns) + path.relative_to(root).as_posix()
    return Source(name, lambda: path.open("rb"), path.stat().st_size, chosen, root.name, path)


@functools.lru_cache(maxsize=1)
def _leading_folders(root: Path, changed: int) -> str:
    """Every fx run's files have the same names, and so have every RPX clip's, so these keep their folders."""
    is_run = all((root / name).is_file() for name in ("events.jsonl", "plan.json"))
    return f"{root.name}/" if is_run else leading_folders(root)


def _sidecars(image: Path) -> list[Path]:
    found = _sidecars_in(image.parent, image.parent.stat().st_mtime_ns)
    return [path for subject in (image.name, image.stem) for path in found.get(_key(subject), [])]


@functools.lru_cache(maxsize=1)  # `truemark import p *.jpg` asks about one folder thousands of times
def _sidecars_in(folder: Path, changed: int) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(path for path in folder.iterdir() if SIDECAR_ENDING.search(path.name)):
        found.setdefault(_key(subject_of(path.name)), []).append(path)
    return found


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
