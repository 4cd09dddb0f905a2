"""SigLIP or CLIP: pictures and words become vectors that lie close together when the words fit the picture."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from judging.routes.config import Route
from judging.routes.loading import device, is_halved, load_pretrained


def embed_pictures(route: Route, pictures: Sequence[Image.Image]) -> NDArray[np.float32]:
    processor, model = load(route)
    return _unit_vectors(route, model.get_image_features, processor(images=list(pictures), return_tensors="pt"))


def embed_words(route: Route, words: str) -> NDArray[np.float32]:
    processor, model = load(route)
    # SigLIP learned from lower-case text that was padded to its full length, and does badly on any other.
    length = model.config.text_config.max_position_embeddings
    inputs = processor(
        text=[words.lower()], padding="max_length", max_length=length, truncation=True, return_tensors="pt"
    )
    vector: NDArray[np.float32] = _unit_vectors(route, model.get_text_features, inputs)[0]
    return vector


def _unit_vectors(route: Route, encode: Any, inputs: Any) -> NDArray[np.float32]:
    with torch.inference_mode(), torch.autocast(device().type, torch.bfloat16, enabled=is_halved(route)):
        vectors = encode(**inputs.to(device())).pooler_output
    return np.asarray(torch.nn.functional.normalize(vectors.float()).cpu())


@functools.lru_cache(maxsize=1)
def load(route: Route) -> tuple[Any, Any]:
    return load_pretrained(route, "AutoProcessor", "AutoModel")
