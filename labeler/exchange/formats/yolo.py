"""YOLO: a text file an image, with a line an object, in fractions. A list of classes names their numbers."""

import functools
import math
import posixpath
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

import yaml

from judging import geometry
from judging.canvas import Canvas, foreign_mark
from judging.errors import Refused
from judging.geometry import Size
from judging.keypoints import as_skeleton
from judging.marks import Mark
from judging.masks import has_area
from judging.pictures import SUFFIXES
from judging.shapes.rotated import inside_image
from labeler.datasets.labels import add_labels
from labeler.datasets.models import Image
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_pictures import free_stem
from labeler.exchange.formats import shapes, yolo_lines
from labeler.exchange.formats.class_lists import ClassList, class_list_for, require_sound_lists
from labeler.exchange.formats.coco_objects import is_crowd
from labeler.exchange.formats.text_lines import are_numbers, fields_of, first_lines, placed_lines
from labeler.exchange.formats.written_shapes import four_corners, note_losses, plain_number, traced, upright_box
from labeler.exchange.formats.yolo_lines import Columns
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.entries import Entry, marks_of
from labeler.exchange.imports.find_files import subject_of
from labeler.exchange.options import SPLITS
from labeler.exchange.spool import Spool
from labeler.jobs.models import Job

MAX_NUMBERED = 1000
Values = Callable[[Mark, Size, str], list[float]]  # of a mark, given its class name


def recognises(document: Document) -> bool:
    is_blank = document.suffix == ".txt" and document.size < 100 and not document.text_start.strip()
    lines = first_lines(document)
    if lines and lines[0].lower().endswith(tuple(SUFFIXES)):  # a file about many images
        return False
    return is_blank or any(len(row := fields_of(line)) > 3 and are_numbers(row[:4]) for line in lines)


def read(document: Document) -> Iterator[Entry]:
    if re.search(r"(^|/)(gt/gt|det/det)\.txt$", document.name):
        raise Refused("it looks like MOT's tracks, which are not read; export them from CVAT as CVAT XML or COCO")
    lines = placed_lines(document)

    def marks(image: Image) -> list[Mark]:
        if not lines:
            return []
        if (classes := class_list_for(document)) is None:
            require_sound_lists(document)
            document.left_out["class names: no data.yaml or classes.txt came with it, so its labels are numbers"] = 1
        columns = yolo_lines.columns_for(document, classes.keypoints if classes else None)
        canvas = Canvas(image.size, in_fractions=document.options.coordinates != "pixels")
        found = marks_of(lines, lambda line: [_read_line(line, columns, classes, canvas, document)])
        if classes is None and not document.options.dry_run:
            _add_numbers(document.job, document.job.created, max(int(mark.label or 0) for mark in found))
        return found

    yield Entry([subject_of(document.file_name)], marks, is_sidecar=True)


@functools.lru_cache(maxsize=MAX_NUMBERED)  # every file asks. A deleted job's id can come again, but not its time.
def _add_numbers(job: Job, started: datetime, highest: int) -> None:
    """As labels, in order and with no gaps, so that an export keeps the numbers."""
    if highest < MAX_NUMBERED:
        add_labels(job.project, map(str, range(highest + 1)))


def _read_line(line: str, columns: Columns, classes: ClassList | None, canvas: Canvas, document: Document) -> Mark:
    index, *values = yolo_lines.values_in(line)
    if not index.is_integer() or index < 0 or (classes and index not in classes.names):
        raise Refused(f"there is no class {index:g}" + (f" among the {len(classes.names)} names" if classes else ""))
    label = classes.names[int(index)] if classes else int(index)
    parts = _parts_of(values, columns, canvas, document)
    details: dict[str, Any] = {"score": parts.get("score", [None])[0]}
    if "track" in parts:
        details["extra"] = {"track_id": int(parts["track"][0])}
    if "rotated" in parts:
        return shapes.quad_mark(label, parts["rotated"], canvas, **details)
    if outline := parts.get("polygon"):
        points = canvas.points(list(zip(outline[::2], outline[1::2], strict=True)))
        return foreign_mark("polygon", label, points=points, **details)
    corners = shapes.corners_of(parts["box"], "cxcywh" if document.options.boxes == "auto" else document.options.boxes)
    if flat := parts.get("keypoints"):
        points_given = [flat[start : start + columns.each] for start in range(0, len(flat), columns.each)]
        triples = [value for x, y, *seen in points_given for value in (x, y, *(seen or [2 * (x > 0 or y > 0)]))]
        joints = classes.joints.get(int(index), []) if classes else []
        keypoints = shapes.keypoints_from(triples, joints, canvas, document)
        return foreign_mark("skeleton", label, box=canvas.box(corners), keypoints=keypoints, **details)
    angle = parts.get("angle", [0])[0]
    degrees = angle if document.options.angles == "degrees" else math.degrees(angle)
    return shapes.turned_mark(label, corners, degrees, canvas, **details)


def _parts_of(values: list[float], columns: Columns, canvas: Canvas, document: Document) -> yolo_lines.Parts:
    if len(values) < 4:
        raise Refused(f"it has {len(values)} numbers after its class, and a box needs four")
    if (parts := columns.split(values)) is None:
        raise Refused(f"its {len(values)} numbers do not fit {columns}; say what they are with --yolo-columns")
    places = [value for name in ("box", "polygon", "rotated") for value in parts.get(name, ())]
    if canvas.in_fractions and (largest := max(places)) >= 2:
        fix = "--coordinates pixels" if max(values[:4]) >= 2 else "--yolo-columns, and --kpt-shape for keypoints"
        raise Refused(
            f"{largest:g} is not a fraction of the image; YOLO's numbers run from 0 to 1. If it is meant, use {fix}"
        )
    if not (document.options.yolo_columns or 0 <= parts.get("score", [0])[0] <= 1):
        raise Refused(
            f"{parts['score'][0]:g} is no score; say what it is with --yolo-columns, such as box,angle or box,score"
        )
    if not ((track := parts.get("track", [0.0])[0]).is_integer() and track >= -1):
        raise Refused(f"{track:g} is no track id; say what it is with --yolo-columns, such as box,angle")
    if len(values) > 4:
        document.notes[f"long lines read as {columns}; --yolo-columns gives another reading"] = 1
    return parts


def write_boxes(selection: Selection, bundle: Bundle) -> None:
    _write(selection, bundle, lambda mark, size, name: _box(mark, bundle))


def _box(mark: Mark, bundle: Bundle) -> list[float]:
    x0, y0, x1, y1 = upright_box(mark, bundle.losses) or (0, 0, 0, 0)
    return [(x0 + x1) / 2, (y0 + y1) / 2, x1 - x0, y1 - y0]


def write_polygons(selection: Selection, bundle: Bundle) -> None:
    def outline(mark: Mark, size: Size, name: str) -> list[float]:
        if mark.mask and (corners := traced(mark.mask)):
            bundle.losses["pixel masks, traced as one outline each"] += 1
            return [value for x, y in corners for value in (x / size.width, y / size.height)]
        assert mark.bounds is not None
        bundle.losses["boxes, written as their four corners"] += len(mark.points) < 3
        points = inside_image(mark.points) if mark.kind.may_overhang else mark.points
        return [value for point in (points[2:] and points) or geometry.corners(mark.bounds) for value in point]

    _write(selection, bundle, outline)


def write_rotated(selection: Selection, bundle: Bundle) -> None:
    def corners(mark: Mark, size: Size, name: str) -> list[float]:
        values = [value for point in four_corners(mark, size, bundle.losses) or () for value in point]
        if min(values) >= -0.01 and max(values) <= 1.01:
            return values
        bundle.losses["corners outside the image, moved to its edge since Ultralytics would drop the image"] += 1
        return [min(1.0, max(0.0, value)) for value in values]

    _write(selection, bundle, corners)


def write_poses(selection: Selection, bundle: Bundle) -> None:
    """Every line needs the same number of keypoints, so a shorter skeleton and a bare box are padded."""
    joints = selection.classes.joints
    if not (count := max(map(len, joints.values()), default=0)):
        count = 1
        bundle.warnings.append("The project has no skeletons, so every box has one keypoint, which is absent.")

    def pose(mark: Mark, size: Size, name: str) -> list[float]:
        values = shapes.keypoint_values(as_skeleton(mark, size, joints.get(name, ())), joints.get(name, ()), size)
        shares = [value / (*size, 1)[place % 3] for place, value in enumerate(values)]
        return _box(mark, bundle) + shares + [0] * (3 * count - len(shares))

    def describe(names: list[str]) -> dict[str, Any]:
        named = {number: joints[name] for number, name in enumerate(names) if name in joints}
        mirrors = {tuple(_mirrored(own) + list(range(len(own), count))) for own in named.values()}
        flips = (
            {"flip_idx": list(mirror)} if len(mirrors) == 1 and list(mirror := mirrors.pop()) != sorted(mirror) else {}
        )
        return {"kpt_shape": [count, 3], **flips, "kpt_names": named}

    _write(selection, bundle, pose, describe)


def _mirrored(names: list[str]) -> list[int]:
    """The place of each keypoint's other side, for training on flipped images."""
    others = [name.replace("left", "right") if "left" in name else name.replace("right", "left") for name in names]
    return [names.index(other) if other in names else place for place, other in enumerate(others)]


def _write(
    selection: Selection,
    bundle: Bundle,
    values_of: Values,
    describe: Callable[[list[str]], dict[str, Any]] | None = None,
) -> None:
    taken, paths, classes = Spool(), Spool(), selection.classes
    for chosen in selection:
        part = f"{chosen.split or 'train'}/" if selection.options.has_parts else ""
        stem, suffix = free_stem(chosen.image, taken, part)
        paths.add(chosen.split or "train", f"images/{stem}{suffix}")
        lines = []
        for row, mark in chosen:
            if not has_area(mark):
                bundle.losses[f"{mark.shape} marks"] += 1
            elif is_crowd(mark):
                bundle.losses["crowds"] += 1
            else:
                values = (plain_number(value, 8) for value in values_of(mark, chosen.image.size, classes.name_of(row)))
                lines.append(f"{classes.index_of(row)} {' '.join(values)}\n")
                note_losses(mark, bundle.losses, keeps_keypoints=describe is not None)
        bundle.losses["inventories' scene fields"] += chosen.has_scene_fields
        bundle.write(f"labels/{stem}.txt", "".join(lines).encode())
        bundle.write_image(f"images/{stem}{suffix}", chosen.image)
    parts = _parts(dict(paths), bundle) if selection.splits else {"train": "images", "val": "images"}
    data = (
        parts
        | {"nc": len(classes.names), "names": dict(enumerate(classes.names))}
        | (describe(classes.names) if describe else {})
    )
    bundle.write("data.yaml", yaml.safe_dump(data, allow_unicode=True, sort_keys=False).encode())


def _parts(paths: dict[str, list[str]], bundle: Bundle) -> dict[str, str]:
    """Each split's folder, if it has one to itself. Otherwise a list of its images, so that no file has to move."""
    parts = {}
    for split in [split for split in SPLITS if split in paths or split == "train"]:
        own = paths.get(split, [])
        folder = "/".join(posixpath.commonpath(list(map(posixpath.dirname, own))).split("/")[:2]) if own else "images"
        others = (path for other in paths if other != split for path in paths[other])
        if any(path.startswith(f"{folder}/") for path in others):
            bundle.write(folder := f"{split}.txt", "".join(f"./{path}\n" for path in own).encode())
        parts[split] = folder
    return {"train": "", "val": parts["train"]} | parts  # Ultralytics wants both
