"""SAM 2: a box or clicks in, a pixel mask out. The slow part, the embedding, depends on the picture alone."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from judging.geometry import Box, Size
from judging.routes.config import Route
from judging.routes.loading import device, is_halved, load_pretrained

Pixels = NDArray[np.bool_]
Click = tuple[float, float, bool]  # x, y, and whether the spot belongs to the object


def embed(route: Route, picture: Image.Image) -> Any:
    processor, model = load(route)
    pixels = processor(images=picture, return_tensors="pt")["pixel_values"].to(model.device)
    with torch.inference_mode(), torch.autocast(device().type, torch.bfloat16, enabled=is_halved(route)):
        return [level.half().float() for level in model.get_image_embeddings(pixels)]  # as `save_embedding` rounds it


def save_embedding(embedding: Any, path: Path) -> None:
    torch.save([level.half().cpu() for level in embedding], path)


def load_embedding(path: Path) -> Any:
    return [level.float() for level in torch.load(path, map_location=device(), weights_only=True)]


def segment(route: Route, embedding: Any, size: Size, box: Box | None, clicks: Sequence[Click] = ()) -> Pixels:
    """The object's pixels. Where the model overrules the last click, the region under that is added or removed."""
    mask = _pixels(_candidates(route, embedding, box, clicks)[0], size)
    if not clicks:
        return mask
    x, y, belongs = clicks[-1]
    spot = min(int(y * size.height), size.height - 1), min(int(x * size.width), size.width - 1)
    if mask[spot] == belongs:
        return mask
    regions = (_pixels(logits, size) for logits in _candidates(route, embedding, None, [(x, y, True)]))
    smallest = min((region for region in regions if region[spot]), key=np.count_nonzero, default=np.zeros_like(mask))
    return mask | smallest if belongs else mask & ~smallest


def _candidates(route: Route, embedding: Any, box: Box | None, clicks: Sequence[Click]) -> Any:
    """Low-resolution logits, the best first."""
    processor, model = load(route)
    # The model sees the picture stretched to a square, so fractions map to it and back with no padding to undo.
    side = float(processor.image_processor.size["height"])
    prompts = {}
    if box:
        prompts["input_boxes"] = torch.tensor([[box]], device=model.device) * side
    if clicks:
        prompts["input_points"] = torch.tensor([[[click[:2] for click in clicks]]], device=model.device) * side
        prompts["input_labels"] = torch.tensor([[[int(click[2]) for click in clicks]]], device=model.device)
    with torch.inference_mode():
        # One click is ambiguous (a sleeve, a shirt, a person), so the model offers three and rates them.
        outputs = model(image_embeddings=embedding, multimask_output=not box and len(clicks) == 1, **prompts)
    return outputs.pred_masks[0, 0, outputs.iou_scores[0, 0].argsort(descending=True)]


def _pixels(logits: Any, size: Size) -> Pixels:
    full = torch.nn.functional.interpolate(logits[None, None], (size.height, size.width), mode="bilinear")
    return np.asarray((full[0, 0] > 0).cpu(), dtype=bool)


@functools.lru_cache(maxsize=1)
def load(route: Route) -> tuple[Any, Any]:
    return load_pretrained(route, "Sam2Processor", "Sam2Model")
