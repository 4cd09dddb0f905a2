"""fx annotation files. A mark is accepted or refused just as the fx engine does it."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, StrictBool, StrictStr, ValidationError

from judging.errors import Refused, explain
from judging.marks import Fraction, Mark
from judging.shapes import SHAPES
from judging.strap.convert import holds_an_object

KIND = "fx-annotations-v1"
GEOMETRY_FIELD = {"point": "at", "points": "points", "box": "box"}


class _Fields(BaseModel):
    """The fields that the engine checks, even those that the mark's shape does not use."""

    shape: Literal["point", "points", "box"] | None = None
    at: tuple[Fraction, Fraction] | None = None
    points: list[tuple[Fraction, Fraction]] | None = None
    closed: StrictBool | None = None
    box: tuple[Fraction, Fraction, Fraction, Fraction] | None = None
    label: StrictStr | None = None
    color: StrictStr | None = None
    tag: StrictStr | None = None


def read_marks(document: Any) -> list[Mark]:
    if not isinstance(document, dict) or document.get("kind") != KIND:
        raise Refused(f'an fx file is an object with "kind": "{KIND}"')
    if unknown := document.keys() - {"kind", "annotations"}:
        raise Refused(f"an fx file holds only `kind` and `annotations`, not `{min(unknown)}`")
    if not isinstance(document.get("annotations"), list):
        raise Refused("`annotations` must be a list of marks")
    marks = []
    for number, value in enumerate(document["annotations"], start=1):
        try:
            marks.append(read_mark(value))
        except Refused as error:
            raise Refused(f"mark {number}: {error}") from None
    return marks


def write_marks(marks: Iterable[Mark]) -> dict[str, Any]:
    return {"kind": KIND, "annotations": [write_mark(mark) for mark in marks]}


def read_mark(value: Any) -> Mark:
    if not isinstance(value, dict):
        raise Refused("a mark is a JSON object")
    _check_value(value, "mark")
    try:
        fields = _Fields.model_validate(value)
        return _to_mark(fields, {k: v for k, v in value.items() if k not in ("shape", "label", "color", "tag")})
    except ValidationError as error:
        raise Refused(explain(error)) from None


def _to_mark(fields: _Fields, extra: dict[str, Any]) -> Mark:
    known: dict[str, Any] = {"label": fields.label, "color": fields.color, "tag": fields.tag}
    if fields.shape and extra.pop(GEOMETRY_FIELD[fields.shape], None) is None:
        raise Refused(f"a {fields.shape} mark needs `{GEOMETRY_FIELD[fields.shape]}`")
    for shape, kind in reversed(SHAPES.items()):
        if (place := kind.from_fx(fields, extra)) is not None:
            known |= {"shape": shape, **place}
            break
    # To fx these three are extra fields like any other, so one that is not in our form stays one.
    if type(extra.get("score")) in (int, float) and 0 <= extra["score"] <= 1:
        known["score"] = extra.pop("score")
    if holds_an_object(extra.get("strap")):
        known["strap"] = extra.pop("strap")
    mask = extra.get("mask")
    if (
        fields.shape
        and isinstance(mask, dict)
        and mask.keys() == {"size", "counts"}
        and isinstance(mask["counts"], str)
    ):
        known["mask"] = extra.pop("mask")
    return Mark(**known, extra=extra)


def write_mark(mark: Mark) -> dict[str, Any]:
    written = mark.kind.to_fx(mark)
    for name in ("label", "tag", "color", "score", "strap"):
        if (value := getattr(mark, name)) is not None:
            written[name] = value
    if mark.mask:
        written["mask"] = mark.mask.to_coco()
    return written | {name: mark.extra[name] for name in sorted(mark.extra) if name not in written}


def check_writable(mark: Mark) -> None:
    """Refuse a mark whose extra fields would be lost in an fx file, or would change its meaning there."""
    own = {"shape", "label", "color", "tag"} | write_mark(mark.model_copy(update={"extra": {}})).keys()
    if taken := own & mark.extra.keys():
        raise Refused(f"`{min(taken)}` is one of the mark's own fields, so it cannot be an extra field")
    read = read_mark(write_mark(mark))
    if read.shape != mark.shape:
        name = min(mark.extra.keys() - read.extra.keys())
        raise Refused(f"its extra field `{name}` would make this {mark.shape} a {read.shape} in an fx file")


def _check_value(value: Any, place: str) -> None:
    if isinstance(value, dict):
        if len(value) == 1 and _is_reserved(*next(iter(value.items()))):
            raise Refused(f"{place}: fx reserves an object that holds only `{next(iter(value))}` in this form")
        for key, item in value.items():
            _check_value(item, f"{place}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _check_value(item, f"{place}[{index}]")
    elif isinstance(value, float) and not math.isfinite(value):
        raise Refused(f"{place}: {value} is not a JSON number")
    elif isinstance(value, int) and not (abs(value) < 10**21 and Decimal(str(float(value))) == value):
        raise Refused(f"{place}: fx reads numbers as doubles, and none is exactly {value}; write it as text")


def _is_reserved(key: str, value: Any) -> bool:
    match key, value:
        case ("missing", True) | ("failed", str()) | ("collection", list()) | ("pending", _):
            return True
        case "file", str():
            return re.fullmatch("[0-9a-f]{64}", value) is not None
    return False
