"""What the numbers on a YOLO line are. Six could be a triangle or a tracked box, so the whole import decides."""

import functools
import itertools
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from judging.canvas import number
from judging.errors import Refused
from judging.geometry import Point
from labeler.exchange.formats.text_lines import fields_of
from labeler.exchange.imports.documents import Document
from labeler.exchange.imports.stages import Stage
from labeler.jobs.models import Item, Job

SIZES = {"box": 4, "rotated": 8, "score": 1, "track": 1, "angle": 1, "polygon": 0, "keypoints": 0}
SLACK = 0.05  # of the image
# Lines, before their length alone is taken to mean keypoints. More if it is a triangle's or a quadrilateral's.
SURE_FROM, MOST = 3, 12
Parts = dict[str, list[float]]


class Columns(NamedTuple):
    names: str  # such as "box,score,track"
    joints: int = 0  # how many keypoints
    each: int = 0  # the numbers that a keypoint has
    is_weak: bool = False  # polygons of one length could look the same

    def split(self, values: list[float]) -> Parts | None:
        """A tracker leaves the id off what it has not matched, a plain box may be among any lines, and so on."""
        forms = [self.names, self.names.removesuffix(",track"), "box"]
        if self.names == "polygon":
            forms += ["polygon,score", "box,score"]
        if self.names == "box,keypoints":
            forms += ["box,keypoints,score", "box,keypoints,score,track"]
        for names in (form.split(",") for form in forms):
            sizes = SIZES | {"keypoints": self.joints * self.each}
            rest = len(values) - sum(sizes[name] for name in names)
            if (rest >= 6 and rest % 2 == 0) if "polygon" in names else rest == 0:
                remaining = iter(values)
                return {name: [next(remaining) for _ in range(sizes[name] or rest)] for name in names}
        return None

    @property
    def lines_needed(self) -> int:
        return 0 if not self.is_weak else SURE_FROM if self.joints * self.each > 4 else MOST

    def __str__(self) -> str:
        return self.names + f" ({self.joints} of {self.each} numbers each)" * bool(self.joints)


POLYGON = Columns("polygon")


def values_in(line: str) -> list[float]:
    return [number(field, "a value") for field in fields_of(line)]


def _candidates(length: int) -> Iterator[Columns]:
    """The likeliest first."""
    yield from map(Columns, ("box,score", "box,track", "box,score,track"))
    for each, is_weak in ((3, False), (3, True), (2, True)):
        if is_weak and each == 3:  # the corners of a box near the middle pass for these too
            yield from map(Columns, ("rotated", "rotated,score", "rotated,score,track"))
        for tail in ("", ",score", ",score,track"):
            count, rest = divmod(length - 4 - tail.count(","), each)
            if count > 0 and not rest:
                yield Columns(f"box,keypoints{tail}", count, each, is_weak)
    yield from map(Columns, ("polygon", "polygon,track", "polygon,score,track"))


def _crosses_itself(values: list[float]) -> bool:
    """Whether they make an outline that nobody would draw. Its first few sides are enough to show it."""
    points = list(zip(values[:24:2], values[1:24:2], strict=False))

    def splits(a: Point, b: Point, c: Point, d: Point) -> bool:
        turns = [(b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]) for x, y in (c, d)]
        return turns[0] * turns[1] < 0

    sides = itertools.combinations(itertools.pairwise(points), 2)
    return any(splits(*one, *other) and splits(*other, *one) for one, other in sides)


def _fits(columns: Columns, values: list[float]) -> bool:
    if (parts := columns.split(values)) is None:
        return False
    is_sound = (
        all(0 <= score <= 1 for score in parts.get("score", ()))
        and all(track >= 0 and track.is_integer() for track in parts.get("track", ()))
        and all(-SLACK <= value <= 1 + SLACK for value in parts.get("polygon", ()))
    )
    if corners := parts.get("rotated"):
        gaps = (corners[axis] + corners[axis + 4] - corners[axis + 2] - corners[axis + 6] for axis in (0, 1))
        return is_sound and max(map(abs, gaps)) < 1e-4 and max(map(abs, corners)) < 2
    if not (is_sound and "box" in parts):
        return is_sound
    x, y, width, height = parts["box"]
    if min(width, height, x - width / 2, y - height / 2, 1 - x - width / 2, 1 - y - height / 2) < -SLACK:
        return False
    flat = parts.get("keypoints", [])
    points = [flat[start : start + columns.each] for start in range(0, len(flat), columns.each or 1)]
    if not columns.is_weak:
        return all(seen in (0, 1, 2) for _, _, seen in points)
    return all(
        (px, py) == (0, 0) or (abs(px - x) <= width * 0.6 and abs(py - y) <= height * 0.6) for px, py, *_ in points
    )


def survey(document: Document) -> str:
    """The readings that fit all of a file's long lines. It is made as the file arrives, and kept with its item."""
    fitting: list[Columns] | None = None
    count, is_turned = 0, False
    for line in document.text_start.splitlines()[:200]:
        try:
            values = values_in(line)[1:]
        except Refused:
            continue
        if len(values) > 4 and (own := [one for one in _candidates(len(values)) if _fits(one, values)]):
            fitting = own if fitting is None else [one for one in fitting if one in own]
            count += MOST if len(values) > 9 and any(one.is_weak for one in own) and _crosses_itself(values) else 1
            is_turned = is_turned or (values[0] != values[2] and values[1] != values[3])
    return "" if fitting is None else json.dumps([min(count, MOST), is_turned, fitting])


def columns_for(document: Document, keypoints: tuple[int, int] | None) -> Columns:
    """As the import's options say, or its data.yaml's `keypoints`, or else as all of its lines allow."""
    options = document.options
    count, each = map(int, re.findall(r"\d+", options.kpt_shape)) if options.kpt_shape else keypoints or (0, 0)
    if "keypoints" in options.yolo_columns and not count:
        raise Refused("its keypoints need a `kpt_shape` in data.yaml, or --kpt-shape, such as 17,3")
    if options.yolo_columns or count:
        names = options.yolo_columns or "box,keypoints"
        return Columns(names, count, each) if "keypoints" in names else Columns(names)
    return _of_import(document.job, document.job.created)


@functools.lru_cache(maxsize=4)  # every label file asks. A deleted job's id can come again, but not its time.
def _of_import(job: Job, started: datetime) -> Columns:
    files = job.items.filter(state__in=Item.State.values, stage=Stage.MARKS, payload__format="yolo")
    fitting: list[Columns] | None = None
    lines, is_turned = 0, False
    for payload in files.values_list("payload", flat=True).iterator():
        if payload.get("survey"):
            count, turned, listed = json.loads(payload["survey"])
            own = [Columns(*one) for one in listed]
            fitting = own if fitting is None else [one for one in fitting if one in own]
            lines, is_turned = lines + count, is_turned or turned
    likely = (one for one in fitting or () if lines >= one.lines_needed and (is_turned or "rotated" not in one.names))
    return next(likely, POLYGON)
