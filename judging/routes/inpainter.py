"""Fills marked areas from their surroundings with scikit-image. It removes specks and text, and reads no prompt."""

import io

import numpy as np
from PIL import Image
from skimage.restoration import inpaint_biharmonic

from judging.pictures import to_png
from judging.routes.calls import Outcome, Reply, Request
from judging.routes.config import Route

MAX_UNKNOWNS = 30_000  # the solver's time and memory grow faster than the area, and its fill has no detail to lose


def send(route: Route, request: Request) -> Reply:
    picture, mask = (Image.open(io.BytesIO(data)) for data in request.pictures)
    marked = mask.getchannel("A").point(lambda alpha: 255 - alpha)
    factor = max(1, int(np.ceil(np.sqrt(np.count_nonzero(np.asarray(marked)) / MAX_UNKNOWNS))))
    hole = np.asarray(marked.reduce(factor)) > 0
    if hole.all():
        return Reply("the whole picture is marked, which leaves nothing to fill it from", Outcome.REFUSED)
    filled = inpaint_biharmonic(np.asarray(picture.reduce(factor)), hole, channel_axis=-1)
    return Reply("", picture=to_png(Image.fromarray(np.rint(filled * 255).astype(np.uint8))))
