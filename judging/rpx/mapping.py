"""`mask_to_object.json`: which object each index in a clip's masks stands for."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from judging.errors import Refused, explain

MAX_INDEX = 2**16 - 1
MAX_TEXT = 200

Model = TypeVar("Model", bound=BaseModel)


def _as_text(value: Any) -> Any:
    if isinstance(value, float):
        raise ValueError("an id is text, since 18.1 and 18.10 are different objects; put it in quotes")
    return str(value) if type(value) is int else value


SourceId = Annotated[str, BeforeValidator(_as_text), Field(min_length=1, max_length=MAX_TEXT)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_TEXT)]
MaskIndex = Annotated[int, Field(ge=1, le=MAX_INDEX)]


class Identity(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    id: SourceId  # the catalogue's `source_catalog_id`
    name: Name  # in this clip, which need not be the catalogue's


PLACEHOLDER = Identity(id="unknown", name="unlabeled")


def checked(model: type[Model], value: Any, place: str = "") -> Model:
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise Refused(f"{place}: {explain(error)}" if place else explain(error)) from None


def read_mapping(document: Any) -> dict[int, dict[str, Any]]:
    """Each index's entry, in the nested form. RPX's own document gives the flat one, which is read too."""
    if not isinstance(document, dict):
        raise Refused("it should be one JSON object, with a mask index for each key")
    entries: dict[int, dict[str, Any]] = {}
    for key, entry in document.items():
        if not (key.isdecimal() and len(key) < 10 and 1 <= (index := int(key)) <= MAX_INDEX):
            raise Refused(f"the key {key!r:.60} is not a mask index, which is from 1 to {MAX_INDEX:,}")
        if index in entries:
            raise Refused(f"index {index} is listed twice")
        nested = entry if isinstance(entry, dict) and "object" in entry else {"object": entry}
        if nested.get("mask_index", index) not in (index, str(index)):
            raise Refused(f"index {index}: its `mask_index` is {nested['mask_index']!r:.60}")
        identity = checked(Identity, nested["object"], f"index {index}")
        entries[index] = nested | entry_for(index, identity)
    return entries


def entry_for(index: int, identity: Identity) -> dict[str, Any]:
    return {"mask_index": index, "object": identity.model_dump()}


def write_mapping(entries: Mapping[int, dict[str, Any]]) -> dict[str, Any]:
    """Keys are put in one order, which a database's JSON column does not keep."""
    return {
        str(index): {"mask_index": index}
        | dict(sorted(entry.items()))
        | {"object": dict(sorted(entry["object"].items()))}
        for index, entry in sorted(entries.items())
    }
