"""A team's own detector, as a Python function that takes a picture and gives labelled boxes."""

import pkgutil
from collections.abc import Callable, Collection, Iterable
from typing import Any

from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from judging import geometry
from judging.detections import Detection
from judging.errors import Refused, RouteUnavailable, explain
from judging.json_text import check_storable
from judging.routes.config import Route


class Answer(BaseModel):
    label: str = Field(min_length=1)
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]  # x0, y0, x1, y1 in pixels
    score: float = Field(1, ge=0, le=1)


def detect(route: Route, picture: Image.Image, min_score: float, labels: Collection[str] = ()) -> list[Detection]:
    """Given `labels`, only those classes are returned."""
    given, wanted = load(route)(picture.copy()), {label.casefold() for label in labels}
    try:
        answers = TypeAdapter(list[Answer]).validate_python(given)
    except ValidationError as error:
        raise Refused(f"{route.name} should give dicts with `label`, `box` and `score`: {explain(error)}") from None
    if answers and max(picture.size) > 4 and all(max(one.box) <= 1 for one in answers):
        raise Refused(f"{route.name} gave boxes in fractions, it seems. Give x0, y0, x1, y1 in pixels.")
    detections = []
    for one in answers:
        check_storable(one.label)
        box = geometry.clipped([at / picture.size[place % 2] for place, at in enumerate(one.box)])
        if box[0] >= box[2] or box[1] >= box[3]:
            raise Refused(f"{route.name} gave the box {one.box}, which is not x0, y0, x1, y1 inside the picture.")
        if one.score >= min_score and (not wanted or one.label.casefold() in wanted):
            detections.append(Detection(one.label, one.score, box))
    return detections


def load(route: Route) -> Callable[[Image.Image], Iterable[dict[str, Any]]]:
    try:
        function: Callable[[Image.Image], Iterable[dict[str, Any]]] = pkgutil.resolve_name(route.model)
    except (ImportError, AttributeError, ValueError) as error:
        raise RouteUnavailable(f"The function of {route.name} ({route.model}) cannot be imported: {error}") from error
    return function
