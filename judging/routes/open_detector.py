"""Detectors that are told in words what to look for: OWL-ViT, OWLv2, Grounding DINO."""

import functools
from collections.abc import Collection
from typing import Any

import torch
from PIL import Image

from judging import geometry
from judging.detections import Detection
from judging.routes.config import Route
from judging.routes.loading import load_pretrained


def detect(route: Route, picture: Image.Image, min_score: float, labels: Collection[str]) -> list[Detection]:
    processor, model = load(route)
    names = [list(labels)]
    inputs = processor(text=names, images=picture, truncation=True, return_tensors="pt")
    with torch.inference_mode():
        outputs = model(**inputs.to(model.device))
    [found] = processor.post_process_grounded_object_detection(
        outputs, threshold=min_score, target_sizes=[(picture.height, picture.width)], text_labels=names
    )
    boxes = (found["boxes"].cpu() / torch.tensor(picture.size * 2)).tolist()
    detections = (
        Detection(label, round(score, 4), geometry.clipped([round(value, 5) for value in box]))
        for label, score, box in zip(found["text_labels"], found["scores"].tolist(), boxes, strict=True)
    )
    return [detection for detection in detections if geometry.area(detection.box) > 0]


@functools.lru_cache(maxsize=1)
def load(route: Route) -> tuple[Any, Any]:
    return load_pretrained(route, "AutoProcessor", "AutoModelForZeroShotObjectDetection")
