"""A generated set whose labels are told apart by a small printed symbol, at any scale."""

import random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from skimage import data

RANKS = ("9", "10", "J", "Q", "K", "A")


def draw_cards(seed: int):
    """Playing cards at any scale, on photos. The three picture cards differ only in a small printed letter."""
    chance, (across, down) = random.Random(seed), (800, 600)
    photo = Image.fromarray(chance.choice((data.astronaut, data.coffee, data.chelsea, data.brick, data.rocket))())
    x, y = chance.uniform(0, 200), chance.uniform(0, 120)
    picture = photo.convert("RGB").resize((across, down), box=(x, y, x + 240, y + 180))
    labels, boxes, height = [], [], 110 * 4 ** chance.random()
    for _ in range(chance.randint(1, 4)):
        rank = chance.choice(RANKS)
        card = _card(rank, chance).rotate(chance.gauss(0, 15), Image.Resampling.BICUBIC, expand=True)
        scale = min(height * chance.uniform(0.85, 1.15) / 350, 0.95 * down / card.height)
        card = card.resize((round(card.width * scale * chance.uniform(0.85, 1)), round(card.height * scale)))
        x, y = chance.randint(0, across - card.width), chance.randint(0, down - card.height)
        box = x / across, y / down, (x + card.width) / across, (y + card.height) / down
        if all(box[0] > b[2] - 0.02 or b[0] > box[2] - 0.02 or box[1] > b[3] or b[1] > box[3] for b in boxes):
            picture.paste(card, (x, y), card)
            labels.append(rank)
            boxes.append(box)
    light = np.array([chance.uniform(0.85, 1) for _ in "rgb"]) * chance.uniform(0.6, 1)
    return (
        Image.fromarray(np.uint8(np.asarray(picture.filter(ImageFilter.GaussianBlur(chance.random()))) * light)),
        labels,
        boxes,
    )


def _card(rank: str, chance: random.Random) -> Image.Image:
    card, ink, corners = Image.new("RGBA", (250, 350)), chance.choice(("black", "#b01020")), chance.choice((3, 4, 9))
    ImageDraw.Draw(card).rounded_rectangle((0, 0, 249, 349), 14, "#f4f2ec")
    art = random.Random(chance.randrange(12))
    for _ in range(2):
        pen = ImageDraw.Draw(card)
        pen.text((26, 34), rank, ink, ImageFont.load_default(40), "mm", stroke_width=1)
        pips = {"9": [(125, 175)], "10": [(125, 100)], "A": [(125, 175)]}.get(rank, [])
        for x, y in pips + ([(x, y) for x in (80, 170) for y in (65, 138)] if rank in ("9", "10") else []):
            pen.regular_polygon((x, y, 22), corners, 45, ink)
        pen.regular_polygon((26, 72, 12), corners, 45, ink)
        for _ in range(0 if pips else 25):
            points = [(art.uniform(52, 198), art.uniform(40, 175)) for _ in range(3)]
            pen.polygon(points, art.choice(("#c02030", "#e0b020", "#203080", "#f4f2ec")), "black")
        card = card.rotate(180)
    return card
