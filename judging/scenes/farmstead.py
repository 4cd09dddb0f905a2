"""An isometric farmstead. How many animals, or trees, stand on its highest or lowest level?"""

import functools
import itertools
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal

from PIL import Image

from judging.geometry import Box, Point, Size
from judging.questions.counting import Counting, Task
from judging.questions.programs import AtExtremum, Count, Entity, Has
from judging.scenes import farm_art
from judging.scenes.drawing import Sprite, cloud, finished, is_clear, make_sprite, new_canvas
from judging.scenes.terrain import CROPS, FAMILIES, Terrain, Tile, sample_levels

TASK = Task(
    "illustrations", "isometric_farmstead", "terrain_level_object_count", "illustrations_isometric_farmstead_v0"
)
Variant = tuple[Literal["highest", "lowest"], str]
VARIANTS: tuple[Variant, ...] = (
    ("highest", "domestic_animal"),
    ("lowest", "tree"),
    ("highest", "tree"),
    ("lowest", "domestic_animal"),
)

WORDS = {"domestic_animal": "farm animal", "tree": "tree"}
CANVASES = {"wide": Size(1320, 860), "standard": Size(1200, 900)}
PALETTES = {  # the sky's top and bottom, and the grass of each level: the higher, the lighter
    "spring": ("#b5ddf5", "#f0f8fb", ("#6fb35f", "#98cd6c", "#c4e58b")),
    "summer": ("#a6d4f2", "#fbf6e4", ("#7cb057", "#a9c964", "#d6e388")),
    "evening": ("#c9cdf0", "#fdebd9", ("#6aab72", "#95c67e", "#c5df9a")),
}
ART_HALF_TILE = 40  # the size of tile that the sprites were drawn for
GAP = 4  # pixels that are kept clear round everything, so that nothing is ever hidden


class Crowded(Exception):
    """This layout has no room for what must stand on it."""


@dataclass
class Farm:
    terrain: Terrain
    random: Random
    patches: dict[Tile, str] = field(default_factory=dict)
    standing: list[tuple[Point, Sprite]] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    used: set[Tile] = field(default_factory=set)
    barn: list[Tile] = field(default_factory=list)

    def add_entity(self, object_type: str, level: int) -> None:
        subtype, is_mirrored = self.random.choice(list(farm_art.SUBTYPES[object_type])), self.random.random() < 0.5
        sprite = _sprite(object_type, subtype, self.terrain.half, is_mirrored)
        for [tile] in self._free_areas(level, 1, 1):
            is_in_doubt = self.terrain.is_under_a_step(tile) or self.terrain.is_on_a_back_rim(tile)
            if not is_in_doubt and (box := self._stand(sprite, self.terrain.on(tile), level)):
                self.used.add(tile)
                kind = {"id": f"entity_{len(self.entities)}", "object_type": object_type, "subtype": subtype}
                where = {"tile_ids": [_tile_id(tile)], "level": level, "bbox": box, "is_mirrored": is_mirrored}
                self.entities.append(kind | where)
                return
        raise Crowded

    def add_barn(self) -> None:
        sprite = make_sprite(farm_art.barn, self.terrain.half / ART_HALF_TILE * 1.25)
        for tiles in self._free_areas(0, 2, 2):
            if self._stand(sprite, self.terrain.on(tiles[0], 1, 1), 0):
                self.barn = tiles
                self.used.update(tiles)
                return

    def add_patch(self, level: int) -> None:
        for tiles in self._free_areas(level, *self.random.sample([2, 3], 2))[:1]:
            self.patches |= dict.fromkeys(tiles, self.random.choice(list(CROPS)))
            self.used.update(tiles)

    def _free_areas(self, level: int, columns: int, rows: int) -> list[list[Tile]]:
        free = {tile for tile, own in self.terrain.levels.items() if own == level} - self.used
        areas = [list(itertools.product(range(c, c + columns), range(r, r + rows))) for c, r in sorted(free)]
        self.random.shuffle(areas)
        return [area for area in areas if free.issuperset(area)]

    def _stand(self, sprite: Sprite, foot: Point, level: int) -> Box | None:
        """Only clear of everything else, and where no higher ground shows behind it or in front."""
        box, taken = sprite.box_at(foot), (other.box_at(at) for at, other in self.standing)
        if box[1] < GAP or not is_clear(box, taken, GAP) or self.terrain.highest_within(box) > level:
            return None
        self.standing.append((foot, sprite))
        return box


def make_scene(seed: int, variant: Variant, count: int) -> tuple[Counting, Image.Image]:
    random, (mode, object_type) = Random(seed), variant
    profile, palette, family = (random.choice(list(names)) for names in (CANVASES, PALETTES, FAMILIES))
    top = random.choice([1, 2, 2])
    # How many of each class stand on each level. Every other number is drawn without regard to the answer.
    numbers = {
        (name, level): random.randint(1, 2 if 0 < level < top else 4) for name in WORDS for level in range(top + 1)
    }
    numbers[object_type, top if mode == "highest" else 0] = count
    farm = _lay_out(random, CANVASES[profile], family, top, numbers)

    terrain, extremum = farm.terrain, AtExtremum(mode=mode)
    tiles = [
        {"id": _tile_id(tile), "column": tile[0], "row": tile[1], "level": level, "patch": farm.patches.get(tile)}
        for tile, level in terrain.levels.items()
    ]
    scene: dict[str, Any] = {"tiles": tiles, "entities": farm.entities}
    scene["object_counts_by_level"] = {
        str(level): {
            name: sum((e["object_type"], e["level"]) == (name, level) for e in farm.entities) for name in WORDS
        }
        for level in range(top + 1)
    }
    question = Counting(
        TASK,
        f"{mode}_terrain_object_count",
        seed,
        scene,
        program=Count(filter=[Has(attribute="object_type", value=object_type), extremum]),
        slots={"object": WORDS[object_type], "objects": f"{WORDS[object_type]}s"},
        operands={"target_object_type": object_type, "target_level": extremum.level(scene), "extremum_mode": mode},
        render={
            "seed": seed,
            "canvas_profile": profile,
            "canvas_size": terrain.size,
            "palette": palette,
            "layout_family": family,
            "barn_tile_ids": [_tile_id(tile) for tile in farm.barn],
            "active_level_range": [0, top],
            "projection": {
                "kind": "isometric",
                "origin": terrain.origin,
                "tile_size": [2 * terrain.half, terrain.half],
                "level_height": terrain.rise,
            },
        },
    )
    return question, _draw(farm, palette)


def _lay_out(random: Random, size: Size, family: str, top: int, numbers: dict[tuple[str, int], int]) -> Farm:
    while True:
        farm = Farm(Terrain(sample_levels(random, family, top), size), random)
        farm.add_barn()
        try:
            # From the top down and trees first, which is from the least room to the most.
            for (name, level), number in reversed(numbers.items()):
                for _ in range(number):
                    farm.add_entity(name, level)
        except Crowded:
            continue
        for level in (0, 0, random.randint(1, top)):
            farm.add_patch(level)
        return farm


def _draw(farm: Farm, palette: str) -> Image.Image:
    (top, bottom, grass), size, random = PALETTES[palette], farm.terrain.size, farm.random
    pen = new_canvas(size, top, bottom, size.height)
    for share in (0.1, 0.9):
        cloud(pen.at((size.width * (share + random.uniform(-0.03, 0.03)), random.uniform(70, 150)), 1.2))
    farm.terrain.draw(pen, grass, farm.patches, random)
    for foot, sprite in farm.standing:
        sprite.stand(pen, foot)
    return finished(pen)


@functools.cache
def _sprite(object_type: str, subtype: str, half_tile: int, is_mirrored: bool) -> Sprite:
    return make_sprite(farm_art.SUBTYPES[object_type][subtype], half_tile / ART_HALF_TILE, is_mirrored)


def _tile_id(tile: Tile) -> str:
    return f"tile_{tile[0]}_{tile[1]}"
