"""Detectors with a fixed list of classes: DETR and its descendants."""

import functools
import itertools
from collections.abc import Collection
from typing import Any

import torch
from PIL import Image

from judging.detections import Detection, centred_box
from judging.routes.classes import chosen_labels
from judging.routes.config import Route
from judging.routes.loading import is_halved, load_pretrained
from judging.taxonomy import COCO_NAMES, usual_names

MIN_RIVAL_SCORE = 0.02
MAX_RIVALS = 3
MAX_ASPECT = 5 / 3
MIN_SIDE = 32
NO_CLASS = "n/a"  # the name of the gaps in COCO's numbering


def detect(route: Route, picture: Image.Image, min_score: float, labels: Collection[str] = ()) -> list[Detection]:
    """Given `labels`, only those classes are returned."""
    processor, model = load(route)
    known = known_labels(route)
    wanted = chosen_labels(
        route, [n if n.casefold() in known else COCO_NAMES.get(n.casefold(), n) for n in labels], known
    )
    if short_side := processor.size.get("shortest_edge"):
        inputs = processor(
            images=_scaled(picture, route.short_side or short_side), do_resize=False, return_tensors="pt"
        )
    else:
        inputs = processor(images=picture, return_tensors="pt")
    with torch.inference_mode():
        outputs = model(**inputs.to(model.device))
    # Reading the logits ourselves keeps the runners-up. DETR has a last class for "no object"; later ones have none.
    logits = outputs.logits[0].float()
    chances = logits.softmax(-1)[:, :-1] if logits.shape[-1] > model.config.num_labels else logits.sigmoid()
    scores, classes = chances.topk(min(MAX_RIVALS + 1, chances.shape[-1]))
    detections = []
    for best, indices, centred in zip(scores.tolist(), classes.tolist(), outputs.pred_boxes[0].tolist(), strict=True):
        (label, score), *rivals = zip((model.config.id2label[index] for index in indices), best, strict=True)
        if score >= min_score and label.casefold() in wanted and (box := centred_box(*centred)):
            likely = tuple(r for r in rivals if r[1] >= MIN_RIVAL_SCORE and r[0].casefold() in known)
            detections.append(Detection(label, round(score, 4), box, likely))
    return detections


def known_labels(route: Route) -> set[str]:
    """In lower case."""
    return {label.casefold() for label in load(route)[1].config.id2label.values()} - {NO_CLASS}


def _scaled(picture: Image.Image, short_side: int) -> Image.Image:
    """Resize here, where a 24-megapixel photo is cheap to shrink and a thin strip keeps some height."""
    scale = min(short_side / min(picture.size), short_side * MAX_ASPECT / max(picture.size))
    size = max(MIN_SIDE, round(picture.width * scale)), max(MIN_SIDE, round(picture.height * scale))
    return picture.resize(size, Image.Resampling.BILINEAR)


def load(route: Route) -> tuple[Any, Any]:
    return _load(route.model_copy(update={"short_side": None}))  # a pass at another size shares the weights


@functools.lru_cache(maxsize=2)
def _load(route: Route) -> tuple[Any, Any]:
    processor, model = load_pretrained(route, "AutoImageProcessor", "AutoModelForObjectDetection")
    names = usual_names(model.config.id2label.values())
    model.config.id2label = {index: names[label] for index, label in model.config.id2label.items()}
    if model.config.model_type == "detr":
        _speed_up(model.model, halved=is_halved(route))
    return processor, model


def _speed_up(detr: Any, *, halved: bool) -> None:
    """The backbone is most of the work. The decoder stays in full precision, since it places the boxes."""
    for parent in list(detr.backbone.modules()):
        for (_, conv), (name, norm) in itertools.pairwise(list(parent.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and "FrozenBatchNorm" in type(norm).__name__:
                statistics = norm.running_mean, norm.running_var, 1e-5, norm.weight, norm.bias
                conv.weight, conv.bias = torch.nn.utils.fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                setattr(parent, name, torch.nn.Identity())
    network, dtype = detr.backbone.model, torch.bfloat16 if halved else torch.float32
    network.to(dtype, memory_format=torch.channels_last)
    network.register_forward_pre_hook(lambda _, given: (given[0].to(dtype, memory_format=torch.channels_last),))
    detr.input_projection.register_forward_pre_hook(lambda _, given: (given[0].float(),))
