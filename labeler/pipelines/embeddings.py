"""Masks from a segmenter. Its embedding of a picture is computed once, and shared by the workers on this machine."""

import functools
import hashlib
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from PIL import Image as Pillow

from judging import geometry
from judging.geometry import Box, Point, Size
from judging.pyramids import Window, is_huge
from judging.rle import PixelMask
from judging.routes.config import Route
from judging.routes.model import back_end
from judging.routes.tiling import window_around
from labeler.datasets.files import PREVIEW_SIDE, load_picture, pyramid_of
from labeler.datasets.models import Image

MAX_STORED = 200  # each is 8 MB
Click = tuple[float, float, bool]


@dataclass(frozen=True)
class View:
    """The part of a picture that a segmenter sees."""

    sha256: str
    window: Window
    image: Image = field(compare=False)

    @property
    def size(self) -> Size:
        return Size(self.window[2] - self.window[0], self.window[3] - self.window[1])

    def pixels(self) -> Pillow.Image:
        if is_huge(self.image.size):
            return pyramid_of(self.image).cut(self.window, min(max(self.size), PREVIEW_SIDE))
        return load_picture(self.sha256).pixels

    def place_of(self, x: float, y: float) -> Point:
        """From fractions of the picture to fractions of the view."""
        left, top, _, _ = self.window
        return (x * self.image.width - left) / self.size.width, (y * self.image.height - top) / self.size.height


def view_of(image: Image, box: Box | None = None, clicks: Sequence[Click] = ()) -> View:
    """Clicks alone say nothing of their object's size, so they get the whole picture."""
    extent = geometry.bounds([box[:2], box[2:], *(click[:2] for click in clicks)]) if box else (0, 0, 1, 1)
    return View(image.sha256, window_around(extent, image.size), image)


def find_mask(route: Route, image: Image, box: Box | None, clicks: Sequence[Click] = ()) -> PixelMask:
    view = view_of(image, box, clicks)
    own_box = box and (*view.place_of(*box[:2]), *view.place_of(*box[2:]))
    own_clicks = [(*view.place_of(x, y), belongs) for x, y, belongs in clicks]
    pixels = back_end(route).segment(route, embedding_of(route, view), view.size, own_box, own_clicks)
    return PixelMask.from_part(pixels, view.window[0], view.window[1], image.size)


def embeddings_folder() -> Path:
    return Path(settings.DATA_DIR, "embeddings")


@functools.lru_cache(maxsize=4)
def embedding_of(route: Route, view: View) -> Any:
    segmenter, folder = back_end(route), embeddings_folder()
    path = folder / f"{hashlib.sha256(f'{route.model} {view.sha256} {view.window}'.encode()).hexdigest()}.pt"
    with suppress(FileNotFoundError):
        return segmenter.load_embedding(path)
    embedding = segmenter.embed(route, view.pixels())
    folder.mkdir(exist_ok=True)
    partial = folder / f"{uuid.uuid4()}.partial"
    segmenter.save_embedding(embedding, partial)
    partial.replace(path)
    with suppress(FileNotFoundError):  # another worker is tidying up too
        for old in sorted(folder.iterdir(), key=lambda file: file.stat().st_mtime)[:-MAX_STORED]:
            old.unlink()
    return embedding
