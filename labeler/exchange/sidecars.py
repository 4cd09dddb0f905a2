"""JSON files that lie beside the image that they are about."""

import functools
import unicodedata
from pathlib import Path, PurePosixPath

from judging.errors import Refused
from labeler.datasets.images import stem_of
from labeler.datasets.models import Image
from labeler.projects.models import Project

ENDINGS = (".annotations.json", ".strap.json", ".json")


def subject_of(name: str) -> str:
    """`a/1.jpg.strap.json` is about `a/1.jpg`, and `a/1.json` about `a/1`."""
    ending = next((ending for ending in ENDINGS if name.lower().endswith(ending)), PurePosixPath(name).suffix)
    return name[: len(name) - len(ending)]


def sidecars_beside(image: Path) -> list[Path]:
    found = _sidecars_in(image.parent, image.parent.stat().st_mtime_ns)
    return [path for subject in (image.name, image.stem) for path in found.get(_key(subject), [])]


def image_of(project: Project, name: str) -> Image:
    subject = subject_of(name)
    if image := project.images.filter(name=subject).first():
        return image
    near = list(project.images.filter(stem__in=[stem_of(subject), subject.casefold()]).order_by("name"))
    # The closest spelling wins: the whole name in another case, then the name without its suffix.
    matches = (
        [image for image in near if image.name.casefold() == subject.casefold()]
        or [image for image in near if image.name.removesuffix(PurePosixPath(image.name).suffix) == subject]
        or [image for image in near if image.stem == subject.casefold()]
    )
    if not matches:
        raise Refused(f"there is no image named {subject} or {subject}.* for it to belong to")
    if len(matches) > 1:
        names = " and ".join(image.name for image in matches)
        raise Refused(f"it could belong to {names}; name it like {matches[0].name}{name[len(subject) :]}")
    return matches[0]


@functools.lru_cache(maxsize=1)  # `truemark import p *.jpg` asks about one folder thousands of times
def _sidecars_in(folder: Path, changed: int) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*.[jJ][sS][oO][nN]")):
        found.setdefault(_key(subject_of(path.name)), []).append(path)
    return found


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
