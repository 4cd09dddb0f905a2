"""A segmenter's embedding of an image is computed once, and shared by the workers on this machine."""

import functools
import hashlib
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings

from judging.routes.config import Route
from judging.routes.model import back_end
from labeler.datasets.files import load_picture

MAX_STORED = 200  # each is 8 MB


def embeddings_folder() -> Path:
    return Path(settings.DATA_DIR, "embeddings")


@functools.lru_cache(maxsize=4)
def embedding_of(route: Route, sha256: str) -> Any:
    segmenter, folder = back_end(route), embeddings_folder()
    path = folder / f"{hashlib.sha256(f'{route.model} {sha256}'.encode()).hexdigest()}.pt"
    with suppress(FileNotFoundError):
        return segmenter.load_embedding(path)
    embedding = segmenter.embed(route, load_picture(sha256).pixels)
    folder.mkdir(exist_ok=True)
    partial = folder / f"{uuid.uuid4()}.partial"
    segmenter.save_embedding(embedding, partial)
    partial.replace(path)
    with suppress(FileNotFoundError):  # another worker is tidying up too
        for old in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-MAX_STORED]:
            old.unlink()
    return embedding
