"""CVAT's definitions of labels, to and from the label schema."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from judging.label_schema import MAX_ATTRIBUTES, TAKEN, Attribute, Definition, Skeleton
from labeler.datasets.define_labels import adopt_definitions
from labeler.exchange.formats.written_shapes import plain_text
from labeler.exchange.formats.xml_text import add_element, text_of
from labeler.exchange.imports.documents import Document

UNSET = "__undefined__"  # CVAT's value for a choice that nobody has made
NO_LIMIT, STEP = 1_000_000_000, "0.000001"
TYPES = {"select": "choice", "radio": "choice", "checkbox": "boolean", "number": "number", "text": "text"}
INPUTS = {"choice": "select", "boolean": "checkbox", "number": "number", "text": "text"}
# Each of CVAT's types of label: the tag of its shapes, and what they are here.
SHAPES = {
    "rectangle": ("box", ("box", "rotated")),
    "polygon": ("polygon", ("polygon",)),
    "polyline": ("polyline", ("line",)),
    "points": ("points", ("point",)),
    "skeleton": ("skeleton", ("skeleton",)),
    "ellipse": ("ellipse", ("polygon",)),
    "mask": ("mask", ("box",)),
}


def adopt_labels(meta: Element, document: Document) -> dict[tuple[str, str], str]:
    """Puts the file's labels in the schema. Returns the input type of each label's attributes."""
    every = meta.findall(".//labels/label")
    labels = {text_of(label, "name"): label for label in every if not text_of(label, "parent")}
    points: dict[str, dict[str, None]] = {}
    for label in every:
        points.setdefault(text_of(label, "parent"), {})[text_of(label, "name")] = None
    definitions = {name: _definition(one, list(points.get(name, ())), document) for name, one in labels.items() if name}
    if not document.options.dry_run:
        colors = {name: text_of(label, "color") for name, label in labels.items()}
        adopt_definitions(document.job.project, definitions, colors)
    return {
        (name, text_of(attribute, "name")): text_of(attribute, "input_type")
        for name, label in labels.items()
        for attribute in label.findall("attributes/attribute")
    }


def _definition(label: Element, points: list[str], document: Document) -> Definition:
    """A part that cannot be used is reported, and the marks come in without it."""
    name, attributes, skeleton = text_of(label, "name"), {}, None
    for element in label.findall("attributes/attribute"):
        if (own := text_of(element, "name")) not in TAKEN:
            try:
                attribute = _attribute(element)
                attributes[attribute.field] = attribute
            except ValueError:
                document.notes[f"“{own:.40}” of “{name:.40}” has no usable definition, so it is a plain field"] = 1
    try:
        skeleton = Skeleton(points=points, edges=list(_edges(text_of(label, "svg"), points))) if points else None
    except (ValueError, ParseError, DefusedXmlException):
        document.notes[f"the skeleton of “{name:.40}” has no usable definition, so the schema lacks it"] = 1
    shapes = SHAPES.get(text_of(label, "type"), ("", ()))[1]
    return Definition(shapes=shapes, attributes=list(attributes.values())[:MAX_ATTRIBUTES], skeleton=skeleton)


def _attribute(element: Element) -> Attribute:
    kind, default = TYPES.get(text_of(element, "input_type"), ""), text_of(element, "default_value")
    values = [value.strip() for value in text_of(element, "values").splitlines() if value.strip() not in ("", UNSET)]
    given: dict[str, Any] = {"name": text_of(element, "name"), "type": kind}
    if kind == "choice":
        given |= {"options": list(dict.fromkeys(values)), "default": default if default in values else None}
    elif kind == "number":
        limits = zip(("min", "max"), map(float, ";".join(values).split(";") if values else ()), strict=False)
        given |= {end: limit for end, limit in limits if abs(limit) < NO_LIMIT}
        given["default"] = float(default) if default else None
    elif default:
        given["default"] = default.casefold() == "true" if kind == "boolean" else default
    return Attribute.model_validate(given)


def _edges(drawing: str, points: list[str]) -> Iterator[tuple[int, int]]:
    """The drawing's circles are the keypoints, by name or else in order, and its lines join them."""
    parts = fromstring(f"<svg>{drawing}</svg>")
    places = {}
    for place, circle in enumerate(parts.iter("circle")):
        name = circle.get("data-label-name")
        places[circle.get("data-node-id")] = points.index(name) if name in points else place
    for line in parts.iter("line"):
        start, end = (places.get(line.get(f"data-node-{end}"), len(points)) for end in ("from", "to"))
        if max(start, end) < len(points):
            yield start, end


@dataclass
class LabelUse:
    """A label's definition, and what its exported marks turned out to hold."""

    definition: Definition = field(default_factory=Definition)
    color: str = ""
    tags: set[str] = field(default_factory=set)
    kinds: dict[str, str] = field(default_factory=dict)  # the type of each field's values

    @cached_property
    def defined(self) -> dict[str, Attribute]:
        return {attribute.name: attribute for attribute in self.definition.attributes}

    def see(self, name: str, value: Any) -> None:
        kind = "boolean" if isinstance(value, bool) else "number" if isinstance(value, int | float) else "text"
        self.kinds[name] = kind if self.kinds.get(name, kind) == kind else "text"


def write_label(labels: Element, name: str, use: LabelUse, joints: Sequence[str]) -> None:
    about = {"name": name, "color": use.color, "type": "skeleton" if joints else _type_of(use)}
    label = add_element(labels, "label", {key: value for key, value in about.items() if value})
    attributes = add_element(label, "attributes")
    for own in {**use.defined, **use.kinds}:
        add_element(attributes, "attribute", {"name": own, "mutable": "False"} | _input(own, use))
    if joints:
        add_element(label, "svg", _drawing(joints, use.definition.skeleton))
    for joint in joints:
        add_element(labels, "label", {"name": joint, "type": "points", "attributes": "", "parent": name})


def _type_of(use: LabelUse) -> str:
    """A label is held to one type only if all its marks have it, or CVAT would refuse the file."""
    shapes = set(use.definition.shapes)
    fitting = (kind for kind, (tag, own) in SHAPES.items() if shapes and shapes <= set(own) and use.tags <= {tag})
    return next((kind for kind in fitting if kind != "skeleton"), "any")


def _input(name: str, use: LabelUse) -> dict[str, str]:
    """As the schema says, unless marks hold values of another type."""
    attribute, seen = use.defined.get(name), use.kinds.get(name)
    if attribute and seen not in (None, attribute.type.replace("choice", "text")):
        attribute = None
    kind = attribute.type if attribute else seen or "text"
    default = plain_text(attribute.default) if attribute and attribute.default is not None else ""
    values: Sequence[str] = [default]
    if attribute and kind == "choice":
        default, values = (default, attribute.options) if default else (UNSET, [UNSET, *attribute.options])
    elif kind == "number":
        low, high = (attribute.min, attribute.max) if attribute else (None, None)
        values = [plain_text(-NO_LIMIT if low is None else low), plain_text(NO_LIMIT if high is None else high), STEP]
    elif kind == "boolean":
        values = [default or "false"]
    return {"input_type": INPUTS[kind], "default_value": default, "values": "\n".join(values)}


def _drawing(joints: Sequence[str], skeleton: Skeleton | None) -> str:
    """CVAT keeps a skeleton's lines as a picture. We have no pose for it, so the keypoints stand in a ring."""
    turns = {name: 2 * math.pi * place / len(joints) for place, name in enumerate(joints)}
    at = {name: (f"{50 + 40 * math.sin(turn):.2f}", f"{50 - 40 * math.cos(turn):.2f}") for name, turn in turns.items()}
    ids = {name: str(number) for number, name in enumerate(joints, start=1)}
    parts = []
    for start, end in ([skeleton.points[one] for one in edge] for edge in skeleton.edges) if skeleton else ():
        ends = dict(zip(("x1", "y1", "x2", "y2"), (*at[start], *at[end]), strict=True))
        nodes = {"data-type": "edge", "data-node-from": ids[start], "data-node-to": ids[end]}
        parts.append(Element("line", ends | nodes))
    for name in joints:
        node = {"data-element-id": ids[name], "data-node-id": ids[name], "data-label-name": name}
        place = {"r": "0.75", "cx": at[name][0], "cy": at[name][1], "data-type": "element node"}
        parts.append(Element("circle", place | node))
    return "\n".join(tostring(part, "unicode", short_empty_elements=False) for part in parts)
