"""Edits a picture through a mask."""

import io
import math

import numpy as np
from PIL import Image

from judging.errors import Refused
from judging.geometry import Size
from judging.pictures import read_picture, to_png
from judging.routes.calls import Reply, Request
from judging.routes.model import Model

MAX_STRETCH = 0.02


def repair(model: Model, picture: Image.Image, mask: Image.Image, prompt: str, take: int = 1) -> Image.Image:
    """Has the model edit the picture, and pastes in only where the mask is clear. To a model it is only a hint."""
    kept = mask.getchannel("A")
    if kept.getextrema()[0] != 0:
        raise Refused("no area is marked, so there is nothing to repair")
    sent, canvas = _fitted(model, picture)
    # Shrinking must not lose a speck, so any pixel that is partly marked counts as marked.
    shrunk = kept.convert("F").resize(sent.size, Image.Resampling.BOX)
    margins = ((0, canvas.height - sent.height), (0, canvas.width - sent.width))
    alpha = np.pad(np.where(np.asarray(shrunk) < 254.999, np.uint8(0), np.uint8(255)), margins, constant_values=255)
    sent_mask = Image.new("RGBA", canvas)
    sent_mask.putalpha(Image.fromarray(alpha))
    padded = Image.fromarray(np.pad(np.asarray(sent.convert("RGB")), (*margins, (0, 0)), mode="edge"))

    def read(reply: Reply) -> Image.Image:
        return read_picture(io.BytesIO(reply.picture or b"")).pixels

    edited = model.call(Request(prompt, (to_png(padded), to_png(sent_mask)), task="edit", take=take), read)
    across, down = edited.width / canvas.width, edited.height / canvas.height
    # A local fill is only rounded to a coarser grid. Asking a service again would cost as much, and give the same.
    if not model.route.is_local and abs(across / down - 1) > MAX_STRETCH:
        raise Refused(
            f"{model.route.name} was sent {canvas.width}x{canvas.height} pixels and returned {edited.width}x"
            f"{edited.height}, which would not line up. Set its `edit_sizes` to those that the model returns."
        )
    part = 0, 0, min(edited.width, sent.width * across), min(edited.height, sent.height * down)
    return Image.composite(picture, edited.resize(picture.size, Image.Resampling.LANCZOS, part), kept)


def _fitted(model: Model, picture: Image.Image) -> tuple[Image.Image, Size]:
    """The picture as it is sent, and the canvas whose top left it fills: that of the model's sizes nearest in shape."""
    if not model.route.edit_sizes:
        sent = model.sized(picture)
        return sent, Size(*sent.size)
    shape = picture.width / picture.height
    canvas = Size(*min(model.route.edit_sizes, key=lambda size: abs(math.log(size[0] / size[1] / shape))))
    scale = min(canvas.width / picture.width, canvas.height / picture.height)
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    return picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2), canvas
