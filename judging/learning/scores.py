"""How well a detector's boxes match people's, and the score from which its boxes are worth showing."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from pydantic import BaseModel, Field

from judging.detections import Detection
from judging.geometry import fractions_to_pixel_xywh
from judging.learning.examples import Example, count_labels

LOWEST_SCORE = 0.03  # worth asking a detector for, to measure it
THRESHOLDS = np.arange(15, 71) / 100
USUAL_THRESHOLD = 0.45


class LabelScores(BaseModel):
    objects: int
    ap50: float = Field(description="Average precision, where a box is right at an IoU of 0.5.")
    ap: float = Field(description="COCO's average precision, over IoUs from 0.5 to 0.95.")
    precision: float = Field(description="The share of its boxes that are right, at its threshold.")
    recall: float = Field(description="The share of the objects that it finds, at its threshold.")


class Scores(LabelScores):
    """`ap50` and `ap` are means over the labels."""

    images: int
    threshold: float
    labels: dict[str, LabelScores]

    def is_worse_than(self, other: "Scores") -> bool:
        """By more than chance would give with so few objects."""
        return bool(other.ap50 - self.ap50 > max(0.02, min(self.objects, other.objects) ** -0.5))


def score(examples: Sequence[Example], found: Sequence[Sequence[Detection]], threshold: float | None = None) -> Scores:
    """By pycocotools. With no `threshold`, it chooses the one that needs the fewest corrections."""
    counts = count_labels(examples)
    names = sorted({*counts, *(one.label for each in found for one in each)})
    evaluation = _evaluate(examples, found, names)
    precisions = evaluation.eval["precision"][:, :, :, 0, 0]  # by IoU, recall and label
    marks = np.array(
        [
            (image["category_id"], *mark)
            for image in filter(None, evaluation.evalImgs)
            for *mark, is_ignored in zip(
                image["dtScores"], image["dtMatches"][0] > 0, image["dtIgnore"][0], strict=True
            )
            if not is_ignored
        ]
    ).reshape(-1, 3)
    threshold = _best_threshold(marks, counts.total()) if threshold is None else threshold

    def figures(places: list[int]) -> dict[str, Any]:
        right = marks[np.isin(marks[:, 0], places) & (marks[:, 1] >= threshold), 2]
        objects, present = sum(counts[names[place]] for place in places), [p for p in places if counts[names[p]]]
        shares = {"precision": right.sum() / max(1, len(right)), "recall": right.sum() / objects}
        return {
            "objects": objects,
            "ap50": precisions[0][:, present].mean(),
            "ap": precisions[..., present].mean(),
            **shares,
        }

    labels = {name: LabelScores(**figures([place])) for place, name in enumerate(names) if counts[name]}
    return Scores(**figures(list(range(len(names)))), images=len(examples), threshold=threshold, labels=labels)


def _best_threshold(marks: Any, objects: int) -> float:
    """The middle of those that come near the best F1. On few objects that is luck, so it leans to the usual one."""
    shown = marks[:, 1] >= THRESHOLDS[:, None]
    f1 = 2 * (shown @ marks[:, 2]) / (shown.sum(1) + objects)
    best = float(np.median(THRESHOLDS[f1 >= f1.max() - 0.02]))
    return round((best * objects + USUAL_THRESHOLD * 15) / (objects + 15), 2)


def _evaluate(examples: Sequence[Example], found: Sequence[Sequence[Detection]], names: list[str]) -> Any:
    def as_coco(boxes: list[tuple[int, str, Any, dict[str, Any]]]) -> COCO:
        coco = COCO()
        annotations = [
            {"id": pk, "image_id": image, "category_id": names.index(label), "area": 1, "iscrowd": 0, **more}
            | {"bbox": list(fractions_to_pixel_xywh(box, examples[image].size))}
            for pk, (image, label, box, more) in enumerate(boxes, start=1)
        ]
        ids = {"images": len(examples), "categories": len(names)}
        dataset: Any = {key: [{"id": pk} for pk in range(count)] for key, count in ids.items()}
        coco.dataset = dataset | {"annotations": annotations}
        coco.createIndex()
        return coco

    truths: list[Any] = [
        (n, *pair, {}) for n, one in enumerate(examples) for pair in zip(one.labels, one.boxes, strict=True)
    ]
    truths += [(n, name, box, {"iscrowd": 1}) for n, one in enumerate(examples) for box in one.crowds for name in names]
    guesses = [(n, one.label, one.box, {"score": one.score}) for n, each in enumerate(found) for one in each]
    with contextlib.redirect_stdout(io.StringIO()):
        evaluation = COCOeval(as_coco(truths), as_coco(guesses), "bbox")
        evaluation.params.areaRng, evaluation.params.maxDets = [[0, 10**12]], [1000]
        evaluation.evaluate()
        evaluation.accumulate()
    return evaluation
