"""Where a clip's files lie: `scenes/<scene>/<0|1|2|ego>/`, as tars or unpacked in place."""

import contextlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from judging.errors import Refused

EGO = "ego"
PHASES = {"0": "Clutter", "1": "Interaction", "2": "Clean", EGO: "Egocentric"}
FRAMES_TAR, MASKS_TAR, MAPPING_TAR = "rgb.tar", "labels/masks/v1.tar", "labels/sam2_meta/v1.tar"
MAPPING_MEMBER = "sam2/mask_to_object.json"
MAX_SCENE = 50  # characters, so that any name fits a file system's 255 bytes

_FOLDER = r"(?P<folder>(?:(?!labels/)[^/]+/)*?)"
_FRAME = r"(?P<frame>[0-9]{1,9})"
_VERSION = r"(?:v1/)?"  # a desktop unpacks v1.tar into a folder of that name
FRAME = re.compile(rf"{_FOLDER}(?:rgb/)?rgb/{_FRAME}\.\w+", re.IGNORECASE)
MASK = re.compile(rf"{_FOLDER}(?:labels/masks/{_VERSION})?sam2/masks/{_FRAME}\.png", re.IGNORECASE)
MAPPING = re.compile(rf"{_FOLDER}(?:labels/sam2_meta/{_VERSION})?(?:sam2/)?mask_to_object\.json", re.IGNORECASE)


def checked_scene(scene: str) -> str:
    """Refuses a name that an export could not make a folder of."""
    if not scene.strip(". ") or len(scene) > MAX_SCENE or not scene.isprintable() or set(scene) & set("/\\"):
        raise Refused(f"{scene!r:.60} cannot name a scene, which takes 1 to {MAX_SCENE} characters and no slash")
    return scene


SceneName = Annotated[str, AfterValidator(checked_scene)]


class ClipKey(NamedTuple):
    scene: str
    phase: str  # one of PHASES

    def __str__(self) -> str:
        return f"{self.scene}/{self.phase}"

    @property
    def folder(self) -> str:
        return f"scenes/{self}/"

    @property
    def order(self) -> tuple[str, bool, str]:
        """By scene, kind and phase, as RPX sorts its rows."""
        return self.scene, self.phase != EGO, self.phase

    @property
    def columns(self) -> dict[str, str | int | None]:
        is_ego = self.phase == EGO
        return {"scene_id": self.scene, "kind": EGO if is_ego else "mos", "phase": None if is_ego else int(self.phase)}


@dataclass(frozen=True)
class Place:
    """What a file's name says. The scene and the phase are empty where its folders do not tell."""

    folder: str
    scene: str
    phase: str
    frame: str

    @property
    def key(self) -> ClipKey | None:
        return ClipKey(self.scene, self.phase) if self.scene and self.phase else None


def place_of(pattern: re.Pattern[str], name: str) -> Place | None:
    if not (match := pattern.fullmatch(name)):
        return None
    outer, inner, _ = f"//{match['folder']}".split("/")[-3:]
    scene, phase = (outer, inner.lower()) if inner.lower() in PHASES else (inner, "")
    return Place(match["folder"], scene, phase, match.groupdict().get("frame", ""))


def mask_member(frame: str) -> str:
    return f"sam2/masks/{frame}.png"


def is_clip_folder(folder: Path) -> bool:
    return any((folder / name).exists() for name in (FRAMES_TAR, MASKS_TAR, "labels/masks/sam2", "labels/sam2_meta"))


def leading_folders(folder: Path) -> str:
    """What to put before names that are relative to this folder.

    Every clip's frames have the same names, so one that is imported by itself needs the folders above it.
    """
    with contextlib.suppress(OSError):  # whoever reads the folder will report it
        folder = folder.resolve()
        for clip in (folder, *folder.parents[:4]):
            if clip.name.lower() in PHASES and clip.parent.name and is_clip_folder(clip):
                return f"scenes/{folder.relative_to(clip.parent.parent).as_posix()}/"
        if any(is_clip_folder(folder / phase) for phase in PHASES):
            return f"scenes/{folder.name}/"
        if folder.name == "scenes" and any(is_clip_folder(clip) for clip in folder.glob("*/*")):
            return "scenes/"
        if (folder / "labels/sam2_meta").exists():
            return f"{folder.name}/"
    return ""
