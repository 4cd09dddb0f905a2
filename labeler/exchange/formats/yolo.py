"""YOLO: a text file an image, with a line an object, in fractions. A list of classes names their numbers."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import PurePosixPath

import yaml

from judging import geometry
from judging.canvas import Canvas, foreign_mark, number
from judging.errors import Refused
from judging.geometry import Size
from judging.marks import Mark
from judging.masks import has_area
from judging.outlines import outline_of
from judging.pictures import SUFFIXES
from labeler.datasets.labels import add_labels
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_pictures import picture_suffix
from labeler.exchange.formats.class_lists import ClassList, class_list_for
from labeler.exchange.formats.coco_objects import is_crowd
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.options import SPLITS
from labeler.exchange.spool import Spool
from labeler.jobs.models import Job

MAX_NUMBERED = 1000
LINE = re.compile(r"(^|\r)\W{0,3}\d+(\.0*)?([ \t,;]+[-+]?[\d.,]+([eE][-+]?\d+)?){3}", re.MULTILINE)


def recognises(document: Document) -> bool:
    is_blank = document.size < 100 and not document.text_start.strip()
    return document.suffix == ".txt" and (is_blank or LINE.search(document.text_start[:1000]) is not None)


def read(document: Document) -> Iterator[Entry]:
    document.require_small()
    numbered = enumerate(map(str.strip, document.lines()), start=1)
    lines = [(f"line {place}", line) for place, line in numbered if line and not line.startswith("#")]

    def marks(image: Image) -> list[Mark]:
        classes = class_list_for(document) if lines else ClassList()
        if classes is None:
            document.left_out["class names: no data.yaml or classes.txt came with it, so its labels are numbers"] = 1
        found = marks_of(lines, lambda line: [_read_line(line, classes, Canvas(image.size))])
        if classes is None and not document.options.dry_run:
            _add_numbers(document.job, document.job.created, max(int(mark.label or 0) for mark in found))
        return found

    yield Entry([subject_of(document.file_name)], marks, is_sidecar=True)


@functools.lru_cache(
    maxsize=MAX_NUMBERED
)  # every label file asks. A deleted job's id can come again, but not its time.
def _add_numbers(job: Job, started: datetime, highest: int) -> None:
    """As labels, in order and with no gaps, so that an export keeps the numbers."""
    if highest < MAX_NUMBERED:
        add_labels(job.project, map(str, range(highest + 1)))


def _read_line(line: str, classes: ClassList | None, canvas: Canvas) -> Mark:
    fields = re.split(r",?[\s;]+" if re.search(r"[\s;]", line) else ",", line.rstrip(";,"))
    index, *values = (number(field, "a value") for field in fields)
    if not index.is_integer() or index < 0 or (classes and index not in classes.names):
        raise Refused(f"there is no class {index:g}" + (f" among the {len(classes.names)} names" if classes else ""))
    label = classes.names[int(index)] if classes else int(index)
    extra = {}
    if classes and classes.keypoints and len(values) > 5:
        count, each = classes.keypoints
        if len(values) - 4 - count * each not in (0, 1) or each not in (2, 3):
            raise Refused(f"it has {len(values)} numbers, which is not a box and {count} keypoints")
        points = [values[start : start + each] for start in range(4, 4 + count * each, each)]
        extra["keypoints"] = [v for x, y, *seen in points for v in (*canvas.pixels([x, y]), *(seen or [2]))]
        values = values[:4] + values[4 + count * each :]
    if len(values) < 4:
        raise Refused(f"it has {len(values)} numbers after its class, and a box needs four")
    score = values.pop() if len(values) % 2 else None
    if max(values) > 2:
        raise Refused(f"{max(values):g} is not a fraction of the image; YOLO's numbers run from 0 to 1")
    pixels = canvas.pixels(values)
    if len(values) > 4:
        outline = canvas.points(list(zip(pixels[::2], pixels[1::2], strict=True)))
        return foreign_mark("polygon", label, points=outline, score=score)
    x, y, width, height = pixels
    box = canvas.box_from_xywh([x - width / 2, y - height / 2, width, height])
    return foreign_mark("box", label, box=box, score=score, extra=extra)


def write_boxes(selection: Selection, bundle: Bundle) -> None:
    def box(mark: Mark, size: Size) -> list[float]:
        assert mark.bounds is not None
        bundle.losses["polygons and pixel masks, written as boxes"] += bool(mark.mask or not mark.box)
        x0, y0, x1, y1 = mark.box or (mark.mask.bounds if mark.mask else mark.bounds)
        return [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0]

    _write(selection, bundle, box)


def write_polygons(selection: Selection, bundle: Bundle) -> None:
    def outline(mark: Mark, size: Size) -> list[float]:
        if mark.mask and (corners := outline_of(mark.mask.to_array())):
            bundle.losses["pixel masks, traced as one outline each"] += 1
            return [value for x, y in corners for value in (x / size.width, y / size.height)]
        assert mark.bounds is not None
        bundle.losses["boxes, written as their four corners"] += len(mark.points) < 3
        return [
            value for point in (mark.points[2:] and mark.points) or geometry.corners(mark.bounds) for value in point
        ]

    _write(selection, bundle, outline)


def _write(selection: Selection, bundle: Bundle, values_of: Callable[[Mark, Size], list[float]]) -> None:
    taken, paths = Spool(), Spool()
    for chosen in selection:
        stem, suffix = _file_name(chosen.image, chosen.split if selection.options.has_parts else "", taken)
        paths.add(chosen.split or "train", f"images/{stem}{suffix}")
        lines = []
        for row, mark in chosen:
            if not has_area(mark):
                bundle.losses[f"{mark.shape} marks"] += 1
            elif is_crowd(mark):
                bundle.losses["crowds"] += 1
            else:
                values = (f"{value:.8f}".rstrip("0").rstrip(".") for value in values_of(mark, chosen.image.size))
                lines.append(f"{selection.classes.index_of(row)} {' '.join(values)}\n")
                bundle.losses["marks' scores, tags, colours, extra fields and STRAP details"] += bool(
                    mark.score is not None or mark.tag or mark.color or mark.extra or mark.strap
                )
        bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
        bundle.write(f"labels/{stem}.txt", "".join(lines).encode())
        bundle.write_image(f"images/{stem}{suffix}", chosen.image)
    names = selection.classes.names
    parts = _parts(dict(paths), bundle) if selection.splits else {"train": "images", "val": "images"}
    data = parts | {"nc": len(names), "names": dict(enumerate(names))}
    bundle.write("data.yaml", yaml.safe_dump(data, allow_unicode=True, sort_keys=False).encode())


def _parts(paths: dict[str, list[str]], bundle: Bundle) -> dict[str, str]:
    """Each split's folder, if it has one to itself. Otherwise a list of its images, so that no file has to move."""
    parts = {}
    for split in [split for split in SPLITS if split in paths or split == "train"]:
        own = paths.get(split, [])
        folder = "/".join(posixpath.commonpath(map(posixpath.dirname, own)).split("/")[:2]) if own else "images"
        others = (path for other in paths if other != split for path in paths[other])
        if any(path.startswith(f"{folder}/") for path in others):
            bundle.write(folder := f"{split}.txt", "".join(f"./{path}\n" for path in own).encode())
        parts[split] = folder
    return {"train": "", "val": parts["train"]} | parts  # Ultralytics wants both


def _file_name(image: Image, split: str, taken: Spool) -> tuple[str, str]:
    """Loaders find a label file by swapping the last `images` in the path and the suffix, so both must be free."""
    path = PurePosixPath(image.name)
    suffix = path.suffix if path.suffix.lower() in SUFFIXES else ""
    folders = [folder for folder in path.parts[:-1] if folder not in ("images", "labels")]
    stem = plain = "/".join(filter(None, [split, *folders, path.name.removesuffix(suffix)]))
    tries = 0
    while stem.casefold() in taken:
        tries += 1
        stem = f"{plain}_{suffix[1:]}{tries if tries > 1 else ''}"
    taken.add(stem.casefold())
    return stem, picture_suffix(image)
