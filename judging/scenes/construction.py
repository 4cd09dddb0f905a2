"""A construction site. How many workers wear a hard hat, or a vest, of one colour?"""

from random import Random
from typing import Any

from PIL import Image

from judging.geometry import Box, Point, Size
from judging.questions.counting import Counting, Task
from judging.questions.programs import Count, Entity, Has
from judging.scenes import site_art
from judging.scenes.drawing import Pen, Sprite, darker, finished, is_clear, lighter, make_sprite, new_canvas

TASK = Task("illustrations", "construction_site", "worker_attribute_count", "illustrations_construction_site_v1")
VARIANTS = ("hard_hat_color", "vest_color")

COLOURS = {
    "red": "#dc2626",
    "orange": "#fb7f14",
    "yellow": "#fde021",
    "green": "#1fa64a",
    "blue": "#1f6ff0",
    "purple": "#9a3fd6",
    "white": "#ffffff",
}
# What someone could take for one another, also with red-green colour blindness. Beside the colour that is asked
# for, its look-alikes are left out.
LOOK_ALIKES = [{"red", "orange"}, {"orange", "yellow"}, {"red", "green"}, {"orange", "green"}, {"blue", "purple"}]
WORN = {"hard_hat_color": list(COLOURS), "vest_color": [name for name in COLOURS if name != "white"]}
SKINS = ("#f6d3b3", "#e5b48b", "#c68d62", "#9a6643", "#7a4f35")
SHIRTS = ("#555b66", "#7b818b", "#40454f")  # all greys, so that nothing but the vest colours a worker's body
TROUSERS = ("#3c4658", "#55504a", "#6b6455")
PAINTS = ("#e0a93a", "#4f9a9a", "#d9d6cd")
CANVASES = {"landscape": Size(1200, 800), "square": Size(1000, 1000), "portrait": Size(860, 1160)}
PALETTES = {  # the sky's top, its horizon, and the ground
    "noon": ("#8cc4ee", "#e3f1fa", "#dcc7a1"),
    "morning": ("#a9c8ec", "#fdebd6", "#d9bf9c"),
    "overcast": ("#b4c2d2", "#e9eef2", "#cdc3b2"),
}
SIGNS = ("SAFETY FIRST", "SITE ENTRANCE", "NO PUBLIC ACCESS")
GAP = 9  # pixels that are kept clear round everything, so that nothing is ever hidden
TRIES = 400


def make_scene(seed: int, attribute: str, count: int) -> tuple[Counting, Image.Image]:
    random = Random(seed)
    profile, palette, sign = random.choice(list(CANVASES)), random.choice(list(PALETTES)), random.choice(SIGNS)
    size, colour = CANVASES[profile], random.choice(WORN[attribute])
    horizon = round(size.height * 0.3)
    things = [*_machines(random), *_crew(random, attribute, colour, count), *_materials(random)]
    sprites = [_sprite(thing) for thing in things]
    while (feet := _spread(random, sprites, (0, horizon - 30, *size))) is None:
        pass

    top, haze, soil = PALETTES[palette]
    pen = new_canvas(size, top, haze, horizon)
    site_art.backdrop(pen, size.width, horizon, haze, sign, random)
    _ground(pen, size, horizon, soil, random)
    entities: list[Entity] = []
    for foot, thing, sprite in sorted(zip(feet, things, sprites, strict=True), key=lambda placed: placed[0][::-1]):
        sprite.stand(pen, foot)
        entities.append(thing | {"id": f"entity_{len(entities)}", "foot": foot, "bbox": sprite.box_at(foot)})
    question = Counting(
        TASK,
        f"{attribute}_worker_count",
        seed,
        scene={"entities": entities},
        program=Count(filter=[Has(attribute="object_type", value="worker"), Has(attribute=attribute, value=colour)]),
        slots={"color": colour},
        operands={"target_attribute": attribute, "target_attribute_value": colour, "target_hex": COLOURS[colour]},
        render={
            "seed": seed,
            "canvas_profile": profile,
            "canvas_size": size,
            "palette": palette,
            "context_text": [{"text": sign, "font": "Aileron Regular", "size": 16}],
        },
    )
    return question, finished(pen)


def _crew(random: Random, attribute: str, colour: str, count: int) -> list[Entity]:
    [other_item] = set(VARIANTS) - {attribute}
    unlike = [name for name in WORN[attribute] if name != colour and {name, colour} not in LOOK_ALIKES]
    worn = [colour] * count + random.choices(unlike, k=random.randint(9, 13) - count)
    crew = [
        {
            "object_type": "worker",
            attribute: name,
            other_item: random.choice(WORN[other_item]),
            "style": _stance(random, 0.98, 1.08)
            | {
                "skin": random.choice(SKINS),
                "shirt": random.choice(SHIRTS),
                "trousers": random.choice(TROUSERS),
                "pose": random.choice(list(site_art.POSES)),
            },
        }
        for name in worn
    ]
    if colour in WORN[other_item]:
        crew[-1][other_item] = colour  # so that looking for the colour alone gives a wrong answer
    return crew


def _machines(random: Random) -> list[Entity]:
    names = random.sample(list(site_art.MACHINES), 2)
    return [{"object_type": n, "style": _stance(random, 1.15, 1.25) | {"paint": random.choice(PAINTS)}} for n in names]


def _materials(random: Random) -> list[Entity]:
    names = [*random.sample(list(site_art.MATERIALS), 5), "cone", "cone"]
    return [{"object_type": name, "style": _stance(random, 0.95, 1.1)} for name in names]


def _stance(random: Random, least: float, most: float) -> dict[str, Any]:
    return {"scale": round(random.uniform(least, most), 2), "is_mirrored": random.random() < 0.5}


def _sprite(thing: Entity) -> Sprite:
    if thing["object_type"] != "worker":
        return make_sprite((site_art.MACHINES | site_art.MATERIALS)[thing["object_type"]], **thing["style"])
    hard_hat, vest = COLOURS[thing["hard_hat_color"]], COLOURS[thing["vest_color"]]
    return make_sprite(site_art.worker, hard_hat=hard_hat, vest=vest, **thing["style"])


def _spread(random: Random, sprites: list[Sprite], yard: Box) -> list[Point] | None:
    """Where each one stands, or None if the first ones left no room for the rest."""
    feet: list[Point] = []
    taken: list[Box] = []
    for sprite in sprites:
        left, top, right, _ = sprite.box_at((0, 0))
        for _ in range(TRIES):
            x = random.randint(round(yard[0] - left) + GAP, round(yard[2] - right) - GAP)
            y = random.randint(round(yard[1] - min(top, -50)) + 3 * GAP, round(yard[3]) - 2 * GAP)
            if is_clear(box := sprite.box_at((x, y)), taken, GAP):
                feet.append((x, y))
                taken.append(box)
                break
        else:
            return None
    return feet


def _ground(pen: Pen, size: Size, horizon: int, soil: str, random: Random) -> None:
    pen.box((0, horizon, *size), soil)
    for _ in range(14):
        x, y, reach = random.uniform(0, size.width), random.uniform(horizon + 50, size.height), random.uniform(70, 190)
        pen.oval(x, y, reach, reach / 5, random.choice([lighter(soil, 0.13), darker(soil, 0.035)]))
    pen.box((0, horizon, size.width, horizon + 7), darker(soil, 0.12))
    for _ in range(130):
        x, y, reach = random.uniform(0, size.width), random.uniform(horizon + 14, size.height), random.uniform(1.5, 4)
        pen.oval(x, y, reach, reach / 2, darker(soil, 0.14))
