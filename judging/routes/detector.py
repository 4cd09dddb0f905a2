"""Detectors that run in this process through transformers. Torch is imported only when one is loaded."""

import functools
from collections.abc import Collection
from typing import Any

from PIL import Image

from judging import geometry
from judging.detections import Detection
from judging.routes import DetectorRoute, RouteUnavailable

MIN_RIVAL_SCORE = 0.02
MAX_RIVALS = 3
MAX_ASPECT = 5 / 3
MIN_SIDE = 32
NO_CLASS = "n/a"  # the name of the gaps in COCO's numbering


def detect(
    route: DetectorRoute, picture: Image.Image, min_score: float, labels: Collection[str] = ()
) -> list[Detection]:
    """Given `labels` in lower case, only those classes are returned."""
    processor, model = load(route.model)
    known = {label.casefold() for label in model.config.id2label.values()} - {NO_CLASS}
    if unknown := set(labels) - known:
        raise RouteUnavailable(f"{route.title} does not know “{min(unknown)}”. It knows: {', '.join(sorted(known))}.")
    import torch

    short_side = route.short_side or processor.size["shortest_edge"]
    inputs = processor(images=_scaled(picture, short_side), do_resize=False, return_tensors="pt")
    with torch.inference_mode():
        outputs = model(**inputs.to(model.device))
    # The last class is "no object". Reading the logits ourselves keeps the runners-up.
    scores, classes = outputs.logits[0].softmax(-1)[:, :-1].topk(MAX_RIVALS + 1)
    detections = []
    for best, indices, (x, y, width, height) in zip(
        scores.tolist(), classes.tolist(), outputs.pred_boxes[0].tolist(), strict=True
    ):
        (label, score), *rivals = zip((model.config.id2label[index] for index in indices), best, strict=True)
        box = geometry.clipped([round(v, 5) for v in geometry.grown((x, y, x, y), width / 2, height / 2)])
        if score >= min_score and geometry.area(box) > 0 and label.casefold() in (labels or known):
            likely = tuple(r for r in rivals if r[1] >= MIN_RIVAL_SCORE and r[0].casefold() in known)
            detections.append(Detection(label, round(score, 4), box, likely))
    return detections


def _scaled(picture: Image.Image, short_side: int) -> Image.Image:
    """Resize here, where a 24-megapixel photo is cheap to shrink and a thin strip keeps some height."""
    scale = min(short_side / min(picture.size), short_side * MAX_ASPECT / max(picture.size))
    size = max(MIN_SIDE, round(picture.width * scale)), max(MIN_SIDE, round(picture.height * scale))
    return picture.resize(size, Image.Resampling.BILINEAR)


@functools.lru_cache(maxsize=2)
def load(name: str) -> tuple[Any, Any]:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise RouteUnavailable(
            f"Local models need {error.name}, which is not installed. Install Truemark with its `local` extra "
            "(`make install` does), then retry."
        ) from error

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()

    def read(**options: bool) -> tuple[Any, Any]:
        return (
            transformers.AutoImageProcessor.from_pretrained(name, **options),
            transformers.AutoModelForObjectDetection.from_pretrained(name, **options),
        )

    try:
        try:
            # The copy on disk first, so that a machine with no network does not wait for one.
            processor, model = read(local_files_only=True)
        except OSError:
            processor, model = read()
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as OSError
        raise RouteUnavailable(
            f"The model {name} could not be downloaded or loaded. Check that the worker can reach "
            "huggingface.co, or set TRUEMARK_DETR_MODEL to a folder that holds the model and restart. Then "
            f"retry. The cause: {str(error).strip().partition(chr(10))[0]}"
        ) from error
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return processor, model.to(device).eval()
