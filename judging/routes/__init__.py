"""Routes: named, configured ways to call one model. One module per back end."""

import os
from dataclasses import dataclass

DEFAULT_ROUTE = "detr"


class RouteUnavailable(Exception):
    """The model cannot be called at all, whatever the image. The message says what to do about it."""


@dataclass(frozen=True)
class DetectorRoute:
    name: str
    title: str
    model: str  # a Hugging Face name, or a folder
    min_score: float
    short_side: int | None = None  # pixels that the model sees; None is the model's own choice


def detector_routes() -> dict[str, DetectorRoute]:
    detr = os.environ.get("TRUEMARK_DETR_MODEL") or "facebook/detr-resnet-50"
    routes = [
        DetectorRoute("detr", "DETR", detr, min_score=0.7),
        DetectorRoute("detr-fast", "DETR, twice as fast", detr, min_score=0.7, short_side=512),
    ]
    return {route.name: route for route in routes}
