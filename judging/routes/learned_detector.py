"""A detector that a project has learned from its own reviews."""

import functools
from collections.abc import Collection
from typing import Any

from PIL import Image

from judging.detections import Detection
from judging.errors import RouteUnavailable
from judging.learning.detector import BACKBONE, CELL, Detector, as_tensor, describe_cells, load_backbone
from judging.routes import loading  # noqa: F401 - it quiets transformers
from judging.routes.classes import chosen_labels
from judging.routes.learned_route import LearnedRoute

MIN_RIVAL_CHANCE = 0.05
GLANCE = 7 * CELL


def detect(
    route: LearnedRoute, picture: Image.Image, min_score: float, labels: Collection[str] = ()
) -> list[Detection]:
    """Given `labels`, only those classes are returned."""
    wanted = chosen_labels(route, labels, known_labels(route))
    return [one for one in detections_by(load(route), picture, min_score) if one.label.casefold() in wanted]


def detections_by(detector: Detector, picture: Image.Image, min_score: float) -> list[Detection]:
    backbone()  # says what to do if it cannot be downloaded
    detections = []
    for label, score, box, chances in detector.detect(picture, min_score):
        others = sorted((name for name in chances if name != label), key=lambda name: -chances[name])[:3]
        rivals = [(n, round(score * chances[n] / chances[label], 4)) for n in others if chances[n] >= MIN_RIVAL_CHANCE]
        x0, y0, x1, y1 = (round(side, 5) for side in box)
        detections.append(Detection(label, round(score, 4), (x0, y0, x1, y1), tuple(rivals)))
    return detections


def describe_picture(picture: Image.Image) -> Any:
    """A vector for the whole picture, from a small copy."""
    cells, whole = describe_cells(backbone(), as_tensor([picture.resize((GLANCE, GLANCE), Image.Resampling.BICUBIC)]))
    return (cells.mean((2, 3)) + whole)[0].cpu().numpy()


def known_labels(route: LearnedRoute) -> set[str]:
    """In lower case."""
    return {label.casefold() for label in load(route).labels}


@functools.lru_cache(maxsize=8)
def load(route: LearnedRoute) -> Detector:
    return Detector.from_bytes(route.read_weights())


def backbone() -> Any:
    try:
        return load_backbone()
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as OSError
        cause = str(error).strip().partition("\n")[0]
        raise RouteUnavailable(
            f"The model {BACKBONE} could not be downloaded or loaded. Check that the worker can reach huggingface.co, "
            f"or copy another machine's Hugging Face cache to it. Then retry. The cause: {cause}"
        ) from error
