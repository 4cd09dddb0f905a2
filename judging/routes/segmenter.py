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


def segment(
    route: Route, embedding: Any, size: Size, box: Box | None, clicks: Sequence[Click] = ()
) -> NDArray[np.bool_]:
    processor, model = load(route)
    # The model sees the picture stretched to a square, so fractions map to it and back with no padding to undo.
    side = processor.image_processor.size["height"]
    prompts = {}
    if box:
        prompts["input_boxes"] = torch.tensor([[box]], device=model.device) * float(side)
    if clicks:
        prompts["input_points"] = torch.tensor([[[click[:2] for click in clicks]]], device=model.device) * float(side)
        prompts["input_labels"] = torch.tensor([[[int(click[2]) for click in clicks]]], device=model.device)
    with torch.inference_mode():
        # One click is ambiguous (a sleeve, a shirt, a person), so the model offers three and rates them.
        outputs = model(image_embeddings=embedding, multimask_output=not box and len(clicks) == 1, **prompts)
        best = outputs.pred_masks[0, 0, outputs.iou_scores[0, 0].argmax()]
        full = torch.nn.functional.interpolate(best[None, None], (size.height, size.width), mode="bilinear")
    return np.asarray((full[0, 0] > 0).cpu(), dtype=bool)


@functools.lru_cache(maxsize=1)
def load(route: Route) -> tuple[Any, Any]:
    return load_pretrained(route, "Sam2Processor", "Sam2Model")
