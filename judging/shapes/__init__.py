"""What differs between shapes. A new shape is one module here and one entry in `SHAPES`."""

from judging.shapes.box import BoxKind
from judging.shapes.kind import ShapeKind
from judging.shapes.line import LineKind
from judging.shapes.note import NoteKind
from judging.shapes.point import PointKind
from judging.shapes.polygon import PolygonKind
from judging.shapes.rotated import RotatedKind
from judging.shapes.skeleton import SkeletonKind

__all__ = ["SHAPES", "ShapeKind"]

SHAPES: dict[str, ShapeKind] = {
    "point": PointKind(),
    "line": LineKind(),
    "polygon": PolygonKind(),
    "box": BoxKind(),
    "note": NoteKind(),
    "rotated": RotatedKind(),
    "skeleton": SkeletonKind(),
}
