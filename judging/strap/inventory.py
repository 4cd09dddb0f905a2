"""The inventory as types. Every field is required and no other is allowed, as in STRAP's schema."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from judging.errors import Refused, explain

SALIENT = 0.5
# As in STRAP's schema. Objects come before what refers to them, which helps a model that writes from the top down.
KEY_ORDER = ("image_summary", "scene_context", "objects", "interactions", "global_text", "uncertain_or_ambiguous_items")


def _whole(value: Any) -> Any:
    # JSON Schema counts 3.0 as an integer, and data-frame libraries write ids that way.
    return int(value) if isinstance(value, float) and value.is_integer() else value


Id = Annotated[int, BeforeValidator(_whole)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Unit = Annotated[float, Field(ge=0, le=1)]
Legibility = Literal["clear", "partial", "uncertain"]
Visibility = Literal["fully_visible", "mostly_visible", "partially_visible", "small_or_distant", "occluded"]
Relation = Literal["worn_on", "carried_on", "carried_in_hand", "mounted_on", "attached_to", "tied_to", "held_by"]


class Record(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", serialize_by_alias=True)


class Rendition(Record):
    medium: str = Field(description="What the likeness is made as, such as a poster or a figurine.")
    depicts: str = Field(description="What it is a likeness of.")


class Level(Record):
    label: str
    confidence: Unit


class Hierarchy(Record):
    coarser_levels: list[Level] = Field(description="Wider classes, the closest first.")
    basic_confidence: Unit = Field(title="Confidence in the label")
    finer_levels: list[Level] = Field(description="Narrower classes that the picture supports, the closest first.")
    confidence_note: str | None = Field(description="Anything that qualifies these confidences.")


class Confusable(Record):
    class_: str = Field(alias="class")
    reason: str = Field(description="What makes the two easy to mix up here.")


class Typicality(Record):
    is_typical_context: bool = Field(title="In its usual setting")
    context_note: str | None = Field(description="What is odd about the setting, if anything.")


class Location(Record):
    anchor_point: list[Unit] = Field(min_length=2, max_length=2, description="x, y of a spot on the object.")
    bounding_box: list[Unit] = Field(min_length=4, max_length=4, description="x0, y0, x1, y1 of what shows.")


class AssociatedItem(Record):
    item: str
    relation: Relation
    covers: list[str] = Field(description="Which of the owner's parts it touches.")
    object_id: Id | None = Field(title="Listed as", description="The item's own entry, if it has one.")


class Attributes(Record):
    colors: list[str] = Field(title="Colours")
    materials: list[str]
    pose_or_state: str | None
    size_cue: str | None
    expression: str | None
    markings: list[str]
    clothing: list[str]
    condition: str | None
    other: list[str]


class ObjectText(Record):
    text: str
    location_on_object: str | None = Field(title="Where")
    legibility: Legibility


class Object(Record):
    id: Id = Field(description="Unique in the image; the first is 1.")
    count: Count = Field(description="1, or the size of a crowd of five or more that cannot be told apart.")
    group_id: Id | None = Field(title="Group", description="The same number on objects that belong together.")
    salience: Unit = Field(description="1 for the subject, near 0 for background. From 0.5 up, give full detail.")
    brief_description: str = Field(title="Description", description="A few words that single this one out.")
    basic_label: str = Field(description="Its everyday name.")
    rendition: Rendition | None = Field(description="Set when this is a likeness of something else.")
    recognition_requires_text: bool = Field(title="Known only by its text")
    recognition_requires_context: bool = Field(title="Known only by its setting")
    hierarchy: Hierarchy | None
    confusable_with: list[Confusable]
    context_typicality: Typicality | None = Field(title="Setting")
    location: Location
    bounding_description: str | None = Field(title="Position in words")
    visibility: Visibility
    occluded_by_id: Id | None = Field(title="Occluded by")
    intrinsic_parts: list[str] = Field(title="Parts", description="Its own visible parts, in snake_case.")
    associated_items: list[AssociatedItem] = Field(description="Things that it wears, carries or has fitted.")
    attributes: Attributes
    text_on_object: list[ObjectText] = Field(title="Text on it")


class Direction(Record):
    from_object_id: Id | None = Field(title="From")
    to_object_id: Id | None = Field(title="To")
    is_directional: bool = Field(title="Has a direction", description="Off when the relation holds both ways.")


class Interaction(Record):
    object_ids: list[Id] = Field(min_length=2, title="Objects")
    kind: str = Field(description="A verb, such as holding or parked_beside.")
    direction: Direction
    note: str | None


class SceneText(Record):
    text: str
    location: str | None = Field(title="Where")
    legibility: Legibility


class UncertainItem(Record):
    description: str
    possible_classes: list[str]
    reason: str | None = Field(description="What prevents a firm answer.")


class Scene(Record):
    """All of an inventory but its objects."""

    image_summary: str | None = Field(title="Summary")
    scene_context: str | None = Field(title="Setting")
    interactions: list[Interaction]
    global_text: list[SceneText] = Field(title="Text in the scene", description="Text that is on no one object.")
    uncertain_or_ambiguous_items: list[UncertainItem] = Field(title="Uncertain items")


class Inventory(Scene):
    objects: list[Object]

    def to_json(self) -> dict[str, Any]:
        values = self.model_dump()
        return {name: values[name] for name in KEY_ORDER}


def empty_scene() -> Scene:
    return Scene(
        image_summary=None,
        scene_context=None,
        interactions=[],
        global_text=[],
        uncertain_or_ambiguous_items=[],
    )


def read_inventory(document: Any) -> Inventory:
    try:
        return Inventory.model_validate(document)
    except ValidationError as error:
        raise Refused(f"not a valid STRAP inventory: {explain(error)}") from None
