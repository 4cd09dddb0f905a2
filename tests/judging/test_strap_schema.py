"""Our types and the schema made from them must accept and refuse what STRAP's own schema does."""

import copy
import json

import pytest
from jsonschema import Draft202012Validator

from judging.errors import Refused
from judging.strap.inventory import Inventory, read_inventory
from tests.build import street_inventory

REPLACEMENTS = [None, True, 0, 1, -1, 2.0, 0.5, 1.01, "", "clear", [], ["a"], [1, 2], [0.5] * 4, {}]


def full_inventory():
    """One object, with every optional part present."""
    inventory = street_inventory()
    person = inventory["objects"][0]
    person["hierarchy"]["finer_levels"] = [{"label": "cyclist", "confidence": 0.5}]
    person["rendition"] = {"medium": "poster", "depicts": "a cyclist"}
    person["confusable_with"] = [{"class": "statue", "reason": "still"}]
    person["context_typicality"] = {"is_typical_context": True, "context_note": None}
    person["text_on_object"] = [{"text": "7", "location_on_object": None, "legibility": "partial"}]
    uncertain = [{"description": "a blur", "possible_classes": ["bird"], "reason": None}]
    parts = {"objects": [person], "interactions": inventory["interactions"][:1]}
    return inventory | parts | {"uncertain_or_ambiguous_items": uncertain}


def variations(value):
    """Every document that differs in one place."""
    yield from REPLACEMENTS
    if isinstance(value, dict):
        yield value | {"unknown": 1}
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            shorter = copy.copy(value)
            del shorter[key]
            yield shorter
            for inner in variations(value[key]):
                changed = copy.copy(value)
                changed[key] = inner
                yield changed


def plain(schema, definitions):
    """A schema with references followed, wording dropped, and one spelling of "or null"."""
    if "$ref" in schema:
        return plain(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        assert schema["anyOf"][1:] == [{"type": "null"}]
        return plain(schema["anyOf"][0], definitions) | {"nullable": True}
    result = {key: value for key, value in schema.items() if key not in ("title", "description", "$defs")}
    if isinstance(result["type"], list):
        result |= {"type": result["type"][0], "nullable": result["type"][1:] == ["null"]}
    if "items" in result:
        result["items"] = plain(result["items"], definitions)
    if "properties" in result:
        result["properties"] = {name: plain(inner, definitions) for name, inner in result["properties"].items()}
        result["required"] = sorted(result["required"])
    return result


@pytest.fixture
def theirs(samples):
    return json.loads((samples / "spec/strap.schema.json").read_text())


def test_our_schema_has_the_same_constraints(theirs):
    ours = Inventory.model_json_schema()
    assert plain(ours, ours["$defs"]) == plain(theirs, {})


def test_our_types_agree_with_the_schema_on_every_single_change(theirs):
    validator = Draft202012Validator(theirs)
    outcomes = []
    for document in variations(full_inventory()):
        try:
            is_read = read_inventory(document).model_dump() == document
        except Refused:
            is_read = False
        assert is_read == validator.is_valid(document), document
        outcomes.append(is_read)
    assert outcomes.count(True) > 100
    assert outcomes.count(False) > 1000


def test_a_refusal_names_the_field():
    inventory = street_inventory()
    inventory["objects"][2]["salience"] = 7
    with pytest.raises(Refused, match=r"objects\[2\].salience.*got 7"):
        read_inventory(inventory)
