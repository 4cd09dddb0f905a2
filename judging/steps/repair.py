"""Edits a picture through a mask."""

import io

import numpy as np
from PIL import Image

from judging.errors import Refused
from judging.pictures import read_picture, to_png
from judging.routes.calls import Reply, Request
from judging.routes.model import Model


def repair(model: Model, picture: Image.Image, mask: Image.Image, prompt: str, take: int = 1) -> Image.Image:
    """Every pixel where the mask is opaque stays as it was. To a model the mask is only a hint, so we paste."""
    kept = mask.getchannel("A")
    if kept.getextrema()[0] != 0:
        raise Refused("no area is marked, so there is nothing to repair")
    sent = model.sized(picture)
    # Shrinking must not lose a speck, so any pixel that is partly marked counts as marked.
    shrunk = kept.convert("F").resize(sent.size, Image.Resampling.BOX)
    sent_mask = Image.new("RGBA", sent.size)
    sent_mask.putalpha(Image.fromarray(np.where(np.asarray(shrunk) < 254.999, np.uint8(0), np.uint8(255))))

    def read(reply: Reply) -> Image.Image:
        edited = read_picture(io.BytesIO(reply.picture or b"")).pixels
        return Image.composite(picture, edited.resize(picture.size, Image.Resampling.LANCZOS), kept)

    return model.call(Request(prompt, (to_png(sent), to_png(sent_mask)), task="edit", take=take), read)
