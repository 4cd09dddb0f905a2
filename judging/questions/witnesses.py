"""Trace's twelve annotation types. A row holds witnesses in pixels, and we hold them as marks."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from judging import geometry
from judging.errors import Refused
from judging.geometry import Point, Size
from judging.marks import Mark, ModelShape

Form = Literal["one", "set", "sequence", "map", "set_map"]
Witness = tuple[Point, ...]  # a point, a segment's ends, or a box's top left and bottom right corners
Groups = dict[str, list[Witness]]  # by key. A type that is no map has one group.

LABEL = "witness"  # of the marks in that one group; in a map, a mark's label is its key
DECIMALS = 3
MAX_PIXEL = 1e12  # also keeps out NaN, and integers too large for a float


class WitnessType(NamedTuple):
    name: str
    shape: ModelShape
    form: Form

    @property
    def is_map(self) -> bool:
        return self.form in ("map", "set_map")

    @property
    def is_single(self) -> bool:
        """A group holds one witness, and not a list."""
        return self.form in ("one", "map")

    def read(self, value: Any) -> Groups:
        if self.is_map and not isinstance(value, dict):
            raise Refused(f"a {self.name} is a JSON object, and {value!r:.60} is not")
        groups = {}
        for key, group in (value if self.is_map else {LABEL: value}).items():
            if not self.is_single and not isinstance(group, list):
                raise Refused(f"a {self.name} has a list where {group!r:.60} is")
            groups[key] = [self._witness(item) for item in ([group] if self.is_single else group)]
        return groups

    def write(self, groups: Groups) -> Any:
        """Where one witness is wanted and there are more or fewer, they stay a list, which scores 0."""
        written = {key: [self._numbers(witness) for witness in group] for key, group in groups.items()}
        values = {key: group[0] if self.is_single and len(group) == 1 else group for key, group in written.items()}
        return values if self.is_map else values.get(LABEL, [])

    def pixels_to_marks(self, groups: Groups, size: Size) -> list[Mark]:
        marks = []
        for key, group in groups.items():
            for witness in group:
                x0, y0, x1, y1 = geometry.clipped(
                    [value / side for value, side in zip((*witness[0], *witness[-1]), size * 2, strict=True)]
                )
                points = ((x0, y0), (x1, y1))[: len(witness)]
                where: dict[str, Any] = {"box": (x0, y0, x1, y1)} if self.shape == "box" else {"points": points}
                marks.append(Mark(shape=self.shape, label=key, **where))
        return marks

    def marks_to_pixels(self, marks: Iterable[Mark], size: Size) -> Groups:
        groups: Groups = {} if self.is_map else {LABEL: []}
        for mark in filter(self.holds, marks):
            points = (mark.box[:2], mark.box[2:]) if mark.box else mark.points
            key = (mark.label or "") if self.is_map else LABEL
            groups.setdefault(key, []).append(tuple(geometry.fractions_to_pixels(points, size)))
        return groups

    def holds(self, mark: Mark) -> bool:
        """A note, or a mark of another shape, is no witness."""
        return mark.shape == self.shape and len(mark.points) <= 2

    def _witness(self, item: Any) -> Witness:
        if self.shape == "point" and _are_numbers(item, 2):
            return ((item[0], item[1]),)
        if self.shape == "box" and _are_numbers(item, 4):
            box = geometry.in_order(item)
            if not geometry.area(box):
                raise Refused(f"the box {item} has no area")
            return box[:2], box[2:]
        is_pair = isinstance(item, list) and len(item) == 2
        if self.shape == "line" and is_pair and all(_are_numbers(end, 2) for end in item):
            return tuple((x, y) for x, y in item)
        example = {"point": "[x, y]", "box": "[x0, y0, x1, y1]", "line": "[[x0, y0], [x1, y1]]"}[self.shape]
        raise Refused(f"{item!r:.60} should be {example}")

    def _numbers(self, witness: Witness) -> list[Any]:
        points = [[round(x, DECIMALS), round(y, DECIMALS)] for x, y in witness]
        if self.shape == "line":
            return points
        return [value for point in points for value in point]


def _are_numbers(item: Any, count: int) -> bool:
    is_list = isinstance(item, list) and len(item) == count
    return is_list and all(type(value) in (int, float) and abs(value) < MAX_PIXEL for value in item)


_FORMS: tuple[Form, ...] = ("one", "set", "sequence", "map", "set_map")
_UNITS: tuple[tuple[str, ModelShape, tuple[Form, ...]], ...] = (
    ("bbox", "box", _FORMS),
    ("point", "point", _FORMS),
    ("segment", "line", ("one", "set")),
)
TYPES = {
    (name := unit if form == "one" else f"{unit}_{form}"): WitnessType(name, shape, form)
    for unit, shape, forms in _UNITS
    for form in forms
}
