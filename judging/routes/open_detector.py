"""Detectors that are told in words what to look for: OWL-ViT, OWLv2, Grounding DINO."""

import functools
from collections.abc import Collection, Iterator
from typing import Any

import torch
from PIL import Image

from judging import geometry
from judging.detections import Detection
from judging.errors import RouteUnavailable
from judging.routes.config import Route
from judging.routes.loading import load_pretrained

Found = Iterator[tuple[str, float, list[float]]]  # each one's label, score, and box in fractions


def detect(route: Route, picture: Image.Image, min_score: float, labels: Collection[str]) -> list[Detection]:
    find = _by_tokens if hasattr(load(route)[1].config, "max_text_len") else _by_phrases
    with torch.inference_mode():
        detections = [
            Detection(label, round(score, 4), geometry.clipped([round(value, 5) for value in box]))
            for label, score, box in find(route, picture, min_score, list(labels))
        ]
    return [detection for detection in detections if geometry.area(detection.box) > 0]


def _by_phrases(route: Route, picture: Image.Image, min_score: float, labels: list[str]) -> Found:
    processor, model = load(route)
    outputs = model(**processor(text=[labels], images=picture, truncation=True, return_tensors="pt").to(model.device))
    [found] = processor.post_process_grounded_object_detection(
        outputs, threshold=min_score, target_sizes=[(picture.height, picture.width)], text_labels=[labels]
    )
    boxes = (found["boxes"].cpu() / torch.tensor(picture.size * 2)).tolist()
    yield from zip(found["text_labels"], found["scores"].tolist(), boxes, strict=True)


def _by_tokens(route: Route, picture: Image.Image, min_score: float, labels: list[str]) -> Found:
    """Grounding DINO scores each token of one text. Its own reading joins the high ones, which gives "fork" for
    "forklift", or two labels at once. Here a label scores as its best token does.
    """
    processor, model = load(route)
    tokenizer, phrases = processor.tokenizer, [label.lower().replace(".", " ") for label in labels]
    inputs = processor(text=" ".join(f"{phrase}." for phrase in phrases), images=picture, return_tensors="pt")
    if inputs["input_ids"].shape[1] > (most := model.config.max_text_len):
        raise RouteUnavailable(f"{route.name} reads at most {most} tokens of labels. Give it fewer at a time.")
    outputs = model(**inputs.to(model.device))
    chances, start, columns = outputs.logits[0].float().sigmoid(), 1, []  # the first token only marks the start
    for phrase in phrases:
        end = start + len(tokenizer.tokenize(f"{phrase}."))
        columns.append(chances[:, start : max(start + 1, end - 1)].amax(-1))
        start = end
    scores, best = torch.stack(columns, -1).max(-1)
    for score, index, (x, y, width, height) in zip(
        scores.tolist(), best.tolist(), outputs.pred_boxes[0].tolist(), strict=True
    ):
        if score > min_score:
            yield labels[index], score, [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


@functools.lru_cache(maxsize=1)
def load(route: Route) -> tuple[Any, Any]:
    return load_pretrained(route, "AutoProcessor", "AutoModelForZeroShotObjectDetection")
