"""A detector that Truemark learned. This file needs nothing else of Truemark, and is downloaded with each model.

    pip install torch torchvision transformers pillow
    python detector.py model.safetensors photo.jpg

A frozen DINOv2 describes each 14-pixel cell of the picture. A small head, which is what was learned, finds boxes in
those cells. Then each box is cropped and looked at again, since a close-up tells similar labels apart better.
"""

import functools
import itertools
import json
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
import transformers
from PIL import Image, ImageOps
from torch import nn
from torch.nn import functional
from torchvision import ops

BACKBONE = "facebook/dinov2-small"
CELL = 14  # pixels a side, for each of the backbone's patches
STRIDE = CELL // 2  # pixels between the places at which the head answers
LAYERS = (3, 6, 9, 12)
DETAIL_LAYER, DETAILS = 9, 8  # where a close-up's details are described, and how many are kept for a label
WIDTH = 384  # of each layer's features
ONE_PASS = 1400  # the most cells that go through the backbone together; a larger picture is tiled
TILE, OVERLAP = 32, 6  # in cells
MOST_CELLS = 60_000  # in one picture, which bounds the time that it takes
MOST_BOXES = 1000
SAME_OBJECT = 0.5  # the IoU from which two boxes are taken for one, whatever their labels
CLOSE_UP_CELLS = 650  # for each pass, the cells spent on second looks
CONTEXT = 1.15  # a close-up's side, over its box's
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Found(NamedTuple):
    label: str
    score: float
    box: tuple[float, float, float, float]  # x0, y0, x1, y1 in fractions of the picture
    chances: dict[str, float]  # of each label, if there is an object here


@dataclass(frozen=True)
class Sizing:
    """How large a picture is made before the backbone sees it."""

    zoom: float
    fits_area: bool  # every picture gets the same area; otherwise every pixel keeps the same size
    close_up: int  # cells a side

    def scale(self, size: tuple[int, int]) -> float:
        side = math.sqrt(size[0] * size[1])
        return min(self.zoom / side if self.fits_area else self.zoom, CELL * math.sqrt(MOST_CELLS) / side)

    def cells(self, size: tuple[int, int]) -> tuple[int, int]:
        across, down = (max(1, round(side * self.scale(size) / CELL)) for side in size)
        return across, down


@functools.cache
def load_backbone() -> Any:
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    try:  # the copy on disk first, so that a machine with no network does not wait for one
        backbone = transformers.AutoModel.from_pretrained(BACKBONE, local_files_only=True)
    except OSError:
        backbone = transformers.AutoModel.from_pretrained(BACKBONE)
    # bfloat16 takes about half the time on a processor that has it, and barely changes the features.
    is_half = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    if is_half:
        backbone.set_attn_implementation("eager")  # the fused kind does not use those instructions
    return backbone.to(device, torch.bfloat16 if is_half else torch.float32).eval().requires_grad_(False)


def as_tensor(pictures: Sequence[Image.Image]) -> Any:
    return torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)


def normalised(pixels: Any) -> Any:
    mean, spread = (torch.tensor(values, device=pixels.device).view(3, 1, 1) for values in (MEAN, SPREAD))
    return (pixels / 255 - mean) / spread


def describe_cells(backbone: Any, pixels: Any) -> tuple[Any, Any]:
    """The features of each cell, as a map with its channels last in memory, and those of each whole picture."""
    states = backbone(normalised(pixels.to(backbone.device)), output_hidden_states=True).hidden_states
    tokens = torch.cat([functional.layer_norm(states[layer].float(), (WIDTH,)) for layer in LAYERS], -1)
    return tokens[:, 1:].unflatten(1, (pixels.shape[2] // CELL, -1)).permute(0, 3, 1, 2), tokens[:, 0]


def close_up(picture: Image.Image, box: Sequence[float], cells: int) -> Image.Image:
    """The box, in pixels, with a little of its surroundings, stretched to a square."""
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    across, down = (max(2, (box[axis + 2] - box[axis]) * CONTEXT / 2) for axis in (0, 1))
    window = round(x - across), round(y - down), round(x + across), round(y + down)
    return picture.crop(window).resize((cells * CELL, cells * CELL), Image.Resampling.BICUBIC)


def describe_close_ups(backbone: Any, close_ups: Sequence[Image.Image]) -> tuple[Any, Any]:
    """For each, one vector for all of it, and one for each of its cells."""
    vectors, details = [], []
    together = max(1, ONE_PASS * CELL**2 // close_ups[0].width ** 2)
    for start in range(0, len(close_ups), together):
        cells, whole = describe_cells(backbone, as_tensor(close_ups[start : start + together]))
        edge = cells.shape[2] // 4
        middle = cells[:, :, edge:-edge, edge:-edge]
        vectors.append(torch.cat([whole, cells.mean((2, 3)), middle.mean((2, 3)), cells.amax((2, 3))], 1))
        details.append(cells.split(WIDTH, 1)[LAYERS.index(DETAIL_LAYER)].flatten(2).mT.clone())
    return torch.cat(vectors), torch.cat(details)


class SecondLook(nn.Module):  # type: ignore[misc]
    """Names a close-up by its overall look, and by details that give a label away, such as a printed letter."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.register_buffer("usual_cell", torch.zeros(WIDTH))
        self.register_buffer("details", torch.zeros(DETAILS * labels, WIDTH))
        self.name = nn.Linear(4 * len(LAYERS) * WIDTH + DETAILS * labels, labels)
        for weights in self.name.parameters():
            nn.init.zeros_(weights)

    def showing(self, cells: Any, details: Any) -> Any:
        """How well each close-up's likest cell matches each of the details."""
        return torch.stack([(functional.normalize(one - self.usual_cell) @ details.T).amax(0) for one in cells])

    def forward(self, vectors: Any, cells: Any) -> Any:
        return self.name(torch.cat([vectors, self.showing(cells, self.details)], 1))


def _block(inputs: int, outputs: int, size: int = 3, **options: int) -> Any:
    padding = options.get("dilation", 1) * (size // 2)
    convolution = nn.Conv2d(inputs, outputs, size, bias=False, **{"padding": padding, **options})
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Head(nn.Module):  # type: ignore[misc]
    """At each place: whether an object is centred near it, the distances to that object's sides, and its label."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        wide, fine = 96, 32
        self.narrow = _block(len(LAYERS) * WIDTH, wide, 1)
        self.context = nn.ModuleList(_block(wide, wide, dilation=reach) for reach in (1, 2))
        self.name = nn.Conv2d(wide, labels, 1)
        self.split = nn.Conv2d(wide, 4 * fine, 1)
        self.edges = _block(3, fine, STRIDE + 4, stride=STRIDE, padding=2)  # the backbone's cells blur them
        self.fine = _block(fine, fine)
        self.place = nn.Conv2d(fine, 5, 3, padding=1)
        nn.init.normal_(self.place.weight, std=0.01)
        self.place.bias.data = torch.tensor([-4.0, 1, 1, 1, 1])

    def forward(self, cells: Any, pixels: Any) -> tuple[Any, Any, Any]:
        """Logits of being an object, boxes in pixels, and logits of the labels, each with a row for a place."""
        coarse = functional.dropout2d(self.narrow(cells), 0.1, self.training)
        for block in self.context:
            coarse = coarse + block(coarse)
        fine = functional.pixel_shuffle(self.split(coarse), 2) + self.edges(normalised(pixels))
        answers = self.place(fine + self.fine(fine)).flatten(2).mT
        names = functional.interpolate(self.name(coarse), scale_factor=2, mode="bilinear").flatten(2).mT
        centres, reaches = places(*fine.shape[2:]).to(cells.device), STRIDE * answers[..., 1:].clamp(max=6).exp()
        return answers[..., 0], torch.cat([centres - reaches[..., :2], centres + reaches[..., 2:]], -1), names


@functools.lru_cache(maxsize=8)
def places(rows: int, columns: int) -> Any:
    """The x and y, in pixels, at which the head answers."""
    with torch.inference_mode(False):
        return (torch.cartesian_prod(torch.arange(rows), torch.arange(columns)).flip(1) + 0.5) * STRIDE


class Detector(nn.Module):  # type: ignore[misc]
    def __init__(self, labels: Sequence[str], sizing: Sizing, threshold: float = 0.5) -> None:
        super().__init__()
        self.labels, self.sizing, self.threshold = list(labels), sizing, threshold
        self.head = Head(len(labels)).to(memory_format=torch.channels_last)
        self.second_look = SecondLook(len(labels))

    def to_bytes(self) -> bytes:
        about = {"format": 1, "labels": self.labels, "sizing": asdict(self.sizing), "threshold": self.threshold}
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        return bytes(safetensors.torch.save(weights, {"truemark": json.dumps(about)}))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Detector":
        header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        about = json.loads(header["__metadata__"]["truemark"])
        detector = cls(about["labels"], Sizing(**about["sizing"]), about["threshold"])
        detector.load_state_dict(safetensors.torch.load(content))
        detector.eval()
        return detector

    def detect(self, picture: Image.Image, min_score: float | None = None) -> list[Found]:
        """In an upright RGB picture, the surest first. By default, those that reach the model's own threshold."""
        with torch.no_grad():
            return self._detect(load_backbone(), picture, self.threshold if min_score is None else min_score)

    def _detect(self, backbone: Any, picture: Image.Image, min_score: float) -> list[Found]:
        self.to(backbone.device).eval()
        across, down = self.sizing.cells(picture.size)
        pixels = as_tensor([picture.resize((across * CELL, down * CELL), Image.Resampling.BICUBIC)])
        parts = [self._in_tile(backbone, pixels.to(backbone.device), *tile) for tile in tiles(across, down)]
        sureness, boxes, chances = _merged(*(torch.cat(part) for part in zip(*parts, strict=True)))
        boxes = (boxes / boxes.new_tensor([across, down] * 2) / CELL).clamp(0, 1)
        if len(self.labels) > 1:
            chances = self._looked_again(backbone, picture, boxes, sureness, chances, len(parts))
        best, labels = chances.max(1)
        scores = sureness * best.sqrt()
        found = [
            Found(self.labels[label], score, tuple(box), dict(zip(self.labels, each, strict=True)))
            for label, score, box, each in zip(*(t.tolist() for t in (labels, scores, boxes, chances)), strict=True)
            if score >= min_score and box[0] < box[2] and box[1] < box[3]
        ]
        return sorted(found, key=lambda one: -one.score)

    def _in_tile(self, backbone: Any, pixels: Any, window: Sequence[int], core: Sequence[float]) -> tuple[Any, ...]:
        """Each place's answer, for boxes whose centre is in the tile's core."""
        left, top, right, bottom = window
        tile = pixels[:, :, top:bottom, left:right]
        logits, boxes, names = (answer[0] for answer in self.head(describe_cells(backbone, tile)[0], tile))
        boxes = boxes + boxes.new_tensor([left, top] * 2)
        centres, edges = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes.new_tensor(core)
        kept = (logits.sigmoid() > 0.02) & (centres >= edges[:2]).all(1) & (centres < edges[2:]).all(1)
        return logits[kept].sigmoid(), boxes[kept], names[kept].softmax(1)

    def _looked_again(self, backbone: Any, picture: Any, boxes: Any, sureness: Any, chances: Any, passes: int) -> Any:
        """Close-ups are dear, so they go to the boxes that are likeliest to be objects with the wrong label."""
        worth = sureness * (1.1 - chances.amax(1))
        affordable = max(4, passes * CLOSE_UP_CELLS // self.sizing.close_up**2)
        chosen = worth.argsort(descending=True)[:affordable]
        if not len(chosen := chosen[sureness[chosen] > 0.1]):
            return chances
        in_pixels = (boxes[chosen] * boxes.new_tensor(picture.size * 2)).tolist()
        seen = describe_close_ups(backbone, [close_up(picture, box, self.sizing.close_up) for box in in_pixels])
        chances[chosen] = (self.second_look(*seen) + (chances[chosen] + 0.01).log() / 2).softmax(1)
        return chances


def tiles(across: int, down: int) -> Iterator[tuple[tuple[int, ...], tuple[float, ...]]]:
    """Windows that cover a picture of so many cells, each with its core, in pixels. Cores barely overlap."""
    side = max(across, down) if across * down <= ONE_PASS else TILE

    def spans(length: int) -> Iterator[tuple[int, int, float, float]]:
        count = max(1, math.ceil((length - OVERLAP) / (side - OVERLAP)))
        size = math.ceil((length + (count - 1) * OVERLAP) / count)
        for index in range(count):
            start = round(index * (length - size) / max(1, count - 1))
            low = start + OVERLAP / 2 - 1 if index else -math.inf
            high = start + size - OVERLAP / 2 + 1 if index < count - 1 else math.inf
            yield start * CELL, (start + size) * CELL, low * CELL, high * CELL

    for (left, right, x0, x1), (top, bottom, y0, y1) in itertools.product(spans(across), spans(down)):
        yield (left, top, right, bottom), (x0, y0, x1, y1)


def _merged(sureness: Any, boxes: Any, chances: Any) -> tuple[Any, Any, Any]:
    """Many places answer for one object. The surest is kept, and those that agree with it vote on its box and label."""
    order = sureness.argsort(descending=True)[: 20 * MOST_BOXES]
    sureness, boxes, chances = sureness[order], boxes[order], chances[order]
    kept = ops.nms(boxes, sureness, SAME_OBJECT)[:MOST_BOXES]
    votes = (ops.box_iou(boxes[kept], boxes) > 0.6) * sureness**2
    votes = votes / votes.sum(1, keepdim=True)
    return sureness[kept], votes @ boxes, votes @ chances


if __name__ == "__main__":
    model = Detector.from_bytes(Path(sys.argv[1]).read_bytes())
    for path in sys.argv[2:]:
        for one in model.detect(ImageOps.exif_transpose(Image.open(path)).convert("RGB")):
            print(json.dumps({"image": path, "label": one.label, "score": one.score, "box": one.box}))
