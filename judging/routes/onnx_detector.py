"""A team's own detector, as Ultralytics exports it to ONNX. The file holds its class names and its input size."""

import ast
import functools
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from PIL import Image
from torchvision import ops

from judging import geometry
from judging.detections import Detection
from judging.errors import RouteUnavailable
from judging.routes.classes import chosen_labels
from judging.routes.config import Route

PADDING = 114  # these three are Ultralytics' own defaults
SAME_OBJECT_IOU = 0.7
MOST_BOXES = 300


@dataclass(frozen=True)
class Exported:
    session: Any
    names: dict[int, str]
    size: tuple[int, int]  # across, down
    has_chosen: bool  # its rows are final boxes, and not one for each place in the picture


def detect(route: Route, picture: Image.Image, min_score: float, labels: Collection[str] = ()) -> list[Detection]:
    """Given `labels`, only those classes are returned."""
    model, wanted = load(route), chosen_labels(route, labels, known_labels(route))
    scale = min(model.size[0] / picture.width, model.size[1] / picture.height)
    size = [max(1, round(side * scale)) for side in picture.size]
    corner = [round((whole - part) / 2 - 0.1) for whole, part in zip(model.size, size, strict=True)]
    # Without antialiasing, as in its training.
    pixels = torch.nn.functional.interpolate(
        torch.tensor(np.asarray(picture)).permute(2, 0, 1)[None], size[::-1], mode="bilinear"
    )
    [given] = model.session.get_inputs()
    batch = given.shape[0] if isinstance(given.shape[0], int) else 1
    padded = np.full((batch, 3, *model.size[::-1]), PADDING / 255, np.float16 if "16" in given.type else np.float32)
    padded[:, :, corner[1] : corner[1] + size[1], corner[0] : corner[0] + size[0]] = pixels.numpy() / 255
    rows = torch.tensor(model.session.run(None, {given.name: padded})[0][0]).float()
    rows = rows[rows[:, 4] >= min_score, :6] if model.has_chosen else _chosen(rows.T, len(model.names), min_score)
    detections = []
    for *corners, score, index in rows.tolist():
        box = geometry.clipped([round((at - corner[n % 2]) / size[n % 2], 5) for n, at in enumerate(corners)])
        if score and geometry.area(box) > 0 and (label := model.names[int(index)]).casefold() in wanted:
            detections.append(Detection(label, round(score, 4), box))
    return detections


def _chosen(rows: Any, classes: int, min_score: float) -> Any:
    """From a centre, a size and each class's score, to the corners, score and class of each object's best box."""
    scores, indices = rows[:, 4 : 4 + classes].max(1)
    rows = torch.column_stack([ops.box_convert(rows[:, :4], "cxcywh", "xyxy"), scores, indices])[scores >= min_score]
    return rows[ops.batched_nms(rows[:, :4], rows[:, 4], rows[:, 5].long(), SAME_OBJECT_IOU)[:MOST_BOXES]]


def known_labels(route: Route) -> set[str]:
    """In lower case."""
    return {name.casefold() for name in load(route).names.values()}


def load(route: Route) -> Exported:
    try:
        path = Path(route.model).expanduser()
        return _load(path, path.stat().st_mtime_ns)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise RouteUnavailable(f"The route {route.name} cannot use {route.model}: {error}") from error


@functools.lru_cache(maxsize=2)
def _load(path: Path, changed: int) -> Exported:
    providers = [one for one in onnxruntime.get_available_providers() if one.startswith(("CUDA", "CPU"))]
    session = onnxruntime.InferenceSession(path, providers=providers)
    about = session.get_modelmeta().custom_metadata_map
    if not {"names", "imgsz"} <= about.keys():
        raise ValueError("it has no class names. Export it with `yolo export format=onnx`.")
    if about.get("task", "detect") not in ("detect", "segment", "pose") or "RTDETR" in about.get(
        "description", ""
    ).upper().replace("-", ""):
        raise ValueError("only YOLO models that give upright boxes are read.")
    down, across = ast.literal_eval(about["imgsz"])
    has_chosen = about.get("end2end") == "True" or bool(ast.literal_eval(about.get("args", "{}")).get("nms"))
    return Exported(session, ast.literal_eval(about["names"]), (across, down), has_chosen)
