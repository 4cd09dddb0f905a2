from __future__ import annotations

from typing import TYPE_CHECKING, Any

from judging.shapes.kind import ShapeKind

if TYPE_CHECKING:
    from judging.marks import Mark


class NoteKind(ShapeKind):
    """Text about the whole image. It is the one shape with no place."""

    has_area = False

    def check(self, mark: Mark) -> None:
        if mark.points or mark.mask:
            raise ValueError(f"a note takes no {'points' if mark.points else 'mask'}")

    def to_fx(self, mark: Mark) -> dict[str, Any]:
        return {}

    def from_fx(self, fields: Any, extra: dict[str, Any]) -> dict[str, Any] | None:
        return None if fields.shape else {}
