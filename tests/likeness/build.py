"""Pictures whose objects are patches of colour, and a stand-in model that sees only colour."""

import sys
from types import SimpleNamespace

import numpy as np
from PIL import Image

from labeler.likeness import embed_images
from tests.build import box, encoded, make_image

COLOURS = {"red": (220, 30, 30), "rose": (220, 70, 70), "green": (30, 200, 30), "blue": (30, 30, 220)}


def patches(project, name, *objects, ground="white"):
    """Each object is "colour label"."""
    picture, marks = Image.new("RGB", (200, 120), ground), []
    for place, (colour, label) in enumerate(map(str.split, objects)):
        picture.paste(COLOURS[colour], (40 * place + 4, 30, 40 * place + 36, 90))
        marks.append(box(label, (0.2 * place + 0.02, 0.25, 0.2 * place + 0.18, 0.75)))
    return make_image(project, name, marks, data=encoded(picture))


def colour_vector(picture):
    return (np.asarray(picture).mean((0, 1)) - 100) @ np.random.default_rng(0).standard_normal((3, 300))


def see_colours(monkeypatch):
    """Returns the list of boxes that the model is asked about."""
    asked = []

    def describe_boxes(picture, boxes):
        asked.extend(boxes)
        return [colour_vector(picture.crop(tuple(np.multiply(one, picture.size * 2)))) for one in boxes]

    model = SimpleNamespace(describe_boxes=describe_boxes, describe_pictures=lambda some: [*map(colour_vector, some)])
    monkeypatch.setitem(sys.modules, "judging.likeness.describe", model)
    monkeypatch.setattr(embed_images, "learned_back_end", lambda: None)
    return asked


def mark_of(image, place=0):
    return image.marks.get(is_current=True, position=place)


def places(marks):
    return [f"{mark.image.name}{mark.position}" for mark in marks]
