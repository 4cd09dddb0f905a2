"""Count/filter programs. They run over a recorded scene, never over pixels, and give the entities that count."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel

Entity = dict[str, Any]  # has an `id` and a `bbox` in pixels
SceneIr = Mapping[str, Any]  # has `entities`, and `tiles` where there is terrain


class Has(BaseModel):
    """The attribute is the value, or is a list that holds it."""

    attribute: str
    value: str

    def holds(self, entity: Entity, scene: SceneIr) -> bool:
        given = entity.get(self.attribute)
        return self.value in (given if isinstance(given, list) else [given])


class AtExtremum(BaseModel):
    """The entity's base tile is on the terrain's highest or lowest level, whether or not anything else is."""

    mode: Literal["highest", "lowest"]

    def level(self, scene: SceneIr) -> int:
        return int((max if self.mode == "highest" else min)(tile["level"] for tile in scene["tiles"]))

    def holds(self, entity: Entity, scene: SceneIr) -> bool:
        [base] = (tile for tile in scene["tiles"] if tile["id"] in entity["tile_ids"])
        return bool(base["level"] == self.level(scene))


class Count(BaseModel):
    filter: list[Has | AtExtremum]

    def witnesses(self, scene: SceneIr) -> list[Entity]:
        return [entity for entity in scene["entities"] if all(test.holds(entity, scene) for test in self.filter)]
