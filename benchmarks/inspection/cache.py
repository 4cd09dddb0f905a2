"""Keeps the backbone's work on disk, so that seeds and reruns share it. None of it depends on a label."""

import hashlib

import numpy as np
import torch

from judging.inspection import describe_maps
from judging.likeness.describe import describe_boxes


def keep_maps_in(folder):
    describe = describe_maps.describe_map

    def cached(picture):
        path = folder / f"{hashlib.sha256(picture.tobytes()).hexdigest()}.npy"
        if not path.exists():
            np.save(path.with_suffix(".part.npy"), describe(picture).cpu().numpy())
            path.with_suffix(".part.npy").rename(path)
        return torch.from_numpy(np.load(path))

    folder.mkdir(parents=True, exist_ok=True)
    describe_maps.describe_map = cached


def vectors_of(example, folder):
    """A row for each of its boxes. Only boxes that no earlier run has met are described."""
    if not example.boxes:
        return []
    picture = example.load()
    path = folder / f"{hashlib.sha256(picture.tobytes()).hexdigest()}.npz"
    known = (
        dict(zip(map(tuple, np.load(path)["boxes"]), np.load(path)["vectors"], strict=True)) if path.exists() else {}
    )
    if new := [box for box in dict.fromkeys(example.boxes) if box not in known]:
        known |= zip(new, describe_boxes(picture, new).astype(np.half), strict=True)
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(path, boxes=list(known), vectors=list(known.values()))
    return [known[box] for box in example.boxes]
