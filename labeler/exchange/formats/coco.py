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
from labeler.datasets import models
from labeler.exchange.bundle import Bundle, to_json
from labeler.exchange.selection import Selection

UNLABELLED = 1_000_000  # where the ids of marks with no label start, clear of those of labels


class _List:
    """Writes the entries of a JSON array one by one."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.count = file, 0

    def add(self, entry: dict[str, Any]) -> None:
        self.file.write((b",\n" if self.count else b"\n") + to_json(entry))
        self.count += 1


def _category(row: models.Mark) -> tuple[int, str]:
    """An id is the name's number in the project, so it is the same in every export."""
    if row.label and row.label.name:
        return row.label.current.number, row.label.current.name
    return (UNLABELLED + row.tag.number, row.tag.name) if row.tag and row.tag.name else (UNLABELLED, UNNAMED)


def write(selection: Selection, bundle: Bundle) -> None:
    categories: dict[int, str] = {}
    with bundle.open("annotations.json") as file, tempfile.TemporaryFile() as spool:
        file.write(b'{"info": %s, "licenses": [], "images": [' % to_json({"description": selection.project.name}))
        images, annotations = _List(file), _List(spool)
        for chosen in selection:
            image = chosen.image
            images.add({"id": image.pk, "file_name": image.name, "width": image.width, "height": image.height})
            bundle.losses["inventories' scene fields"] += chosen.scene not in (None, empty_scene())
            for row, mark in zip(chosen.rows, chosen.marks, strict=True):
                if mark.shape not in ("box", "polygon") and not mark.mask:
                    bundle.losses[f"{mark.shape} marks"] += 1
                    continue
                bundle.losses["objects' STRAP details"] += mark.strap is not None
                category, name = _category(row)
                categories[category] = name
                ids = {"id": row.pk, "image_id": image.pk, "category_id": category}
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
        listed = [{"id": pk, "name": name, "supercategory": ""} for pk, name in sorted(categories.items())]
        file.write(b'\n], "categories": %s}\n' % to_json(listed))


def _region(mark: Mark, size: Size) -> dict[str, Any]:
    assert mark.bounds is not None
    box = geometry.fractions_to_pixel_xywh(mark.mask.bounds if mark.mask and mark.shape != "box" else mark.bounds, size)
    outlines = [] if mark.box else pixel_outlines(mark, size)
    return {
        "bbox": box,
        "area": round(box[2] * box[3], 6) if mark.box and not mark.mask else pixel_area(mark, size),
        "segmentation": mark.mask.to_coco() if mark.mask else outlines,
        # STRAP's single entry for many that cannot be told apart is what COCO calls a crowd.
        "iscrowd": int(mark.strap is not None and mark.strap["count"] >= MIN_CROWD),
    }
