"""A vision-language model writes a whole STRAP inventory in one pass."""

from importlib.resources import files
from typing import Any

from PIL import Image

from judging import geometry
from judging.geometry import Size
from judging.marks import Mark
from judging.routes.coordinates import REVERSED, explain_convention, to_fractions
from judging.routes.dialects import Schema, inlined
from judging.routes.model import Model
from judging.strap.convert import inventory_to_marks
from judging.strap.inventory import KEY_ORDER, Inventory, Scene, read_inventory

INSTRUCTIONS = files(__package__).joinpath("inventory_prompt.txt").read_text(encoding="utf-8")


def take_inventory(
    model: Model, picture: Image.Image, *, feedback: str = "", take: int = 1
) -> tuple[list[Mark], Scene]:
    sent, convention = model.sized(picture), model.route.coordinates
    size = Size(*sent.size)

    def read(reply: Any) -> tuple[list[Mark], Scene]:
        repaired = []
        for entry in reply["objects"]:
            anchor, (first, second) = (
                to_fractions(entry["location"][key], convention, size) for key in ("anchor_point", "bounding_box")
            )
            box = geometry.bounds([first, second])
            repaired.append(box != (*first, *second))
            entry["location"] = {"anchor_point": list(anchor[0]), "bounding_box": list(box)}
        marks, scene = inventory_to_marks(read_inventory(reply))
        return [mark.changed(extra=REVERSED) if was else mark for mark, was in zip(marks, repaired, strict=True)], scene

    prompt = INSTRUCTIONS.format(convention=explain_convention(convention, [size]))
    return model.ask(f"{prompt}\n{feedback}".strip(), [sent], _schema(), read, take)


def _schema() -> Schema:
    """STRAP's, but with positions in whatever unit the route declares. They are checked once converted."""
    schema = Inventory.model_json_schema()
    for position in schema["$defs"]["Location"]["properties"].values():
        position["items"] = {"type": "number"}
        del position["description"]
    schema["properties"] = {name: schema["properties"][name] for name in KEY_ORDER}
    return inlined(schema)
