"""COCO: one file, in pixels of the upright image. It is streamed, so memory does not grow with the project."""

import shutil
import tempfile
from typing import IO, Any

from judging import geometry
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import pixel_area, pixel_outlines
from judging.strap.convert import UNNAMED
from judging.strap.inventory import empty_scene
from judging.strap.rules import MIN_CROWD
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Label
from labeler.exchange.bundle import Bundle, to_json
from labeler.exchange.selection import Selection


class _List:
    """Writes the entries of a JSON array one by one."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def add(self, entry: dict[str, Any]) -> None:
        self.file.write((b",\n" if self.count else b"\n") + to_json(entry))
        self.count += 1


class _Categories:
    """A label's id is its number in the project, so it is the same in every export."""

    def __init__(self, selection: Selection) -> None:
        self._ids = {label.name: label.number for label in current_labels(selection.project)}
        self._last = Label.objects.filter(project=selection.project).count()
        self.used: dict[int, str] = {}

    def id_of(self, mark: Mark) -> int:
        name = mark.label or mark.tag or UNNAMED
        if name not in self._ids:
            self._last = self._ids[name] = self._last + 1
        self.used[self._ids[name]] = name
        return self._ids[name]


def write(selection: Selection, bundle: Bundle) -> None:
    categories = _Categories(selection)
    with bundle.open("annotations.json") as file, tempfile.TemporaryFile() as spool:
        file.write(b'{"info": %s, "licenses": [], "images": [' % to_json({"description": selection.project.name}))
        images, annotations = _List(file), _List(spool)
        for chosen in selection:
            image = chosen.image
            images.add({"id": image.pk, "file_name": image.name, "width": image.width, "height": image.height})
            bundle.losses["inventories' scene fields"] += chosen.scene not in (None, empty_scene())
            for row, mark in zip(chosen.rows, chosen.marks, strict=True):
                if mark.shape not in ("box", "polygon"):
                    bundle.losses[f"{mark.shape} marks"] += 1
                    continue
                bundle.losses["objects' STRAP details"] += mark.strap is not None
                ids = {"id": row.pk, "image_id": image.pk, "category_id": categories.id_of(mark)}
                known = {
                    "score": mark.score,
                    "judge_score": row.judge_score,
                    "tag": mark.tag,
                    "color": mark.color,
                }
                known_too = {name: value for name, value in known.items() if value is not None}
                annotations.add(
                    ids | _region(mark, image.size) | known_too | ({"attributes": mark.extra} if mark.extra else {})
                )
        file.write(b'\n], "annotations": [')
        spool.seek(0)
        shutil.copyfileobj(spool, file)
        listed = [{"id": pk, "name": name, "supercategory": ""} for pk, name in sorted(categories.used.items())]
        file.write(b'\n], "categories": %s}\n' % to_json(listed))


def _region(mark: Mark, size: Size) -> dict[str, Any]:
    assert mark.bounds is not None
    box = geometry.fractions_to_pixel_xywh(mark.bounds, size)
    return {
        "bbox": box,
        "area": round(box[2] * box[3], 6) if mark.box else pixel_area(mark, size),
        "segmentation": [] if mark.box else pixel_outlines(mark, size),
        # STRAP's single entry for many that cannot be told apart is what COCO calls a crowd.
        "iscrowd": int(mark.strap is not None and mark.strap["count"] >= MIN_CROWD),
    }
