"""Holds marks to the label schema: people's when they are submitted, and models' and files' when they arrive."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from judging.errors import Refused
from judging.label_schema import Definition
from judging.marks import Mark as MarkValue
from judging.strap.convert import under_parents
from judging.strap.inventory import Scene
from judging.strap.repair import without
from labeler.datasets.labels import is_closed, labels_named, parents_in
from labeler.datasets.models import Decision, Hold, Kind, Label, Mark


class Submitted(Protocol):
    """A mark as a review leaves it. It has `new` if it was fixed or added, and `row` unless it was added."""

    @property
    def key(self) -> str: ...
    @property
    def row(self) -> Mark | None: ...
    @property
    def new(self) -> MarkValue | None: ...
    @property
    def verdict(self) -> Any: ...


def check_submitted(project_id: int, entries: Sequence[Submitted], *, needs_attributes: bool) -> None:
    """Refuses what the person did against the schema. They can always reject a mark, or keep what it came with.

    With `needs_attributes`, a mark that is accepted must have the required ones.
    """
    accepted = [entry for entry in entries if entry.verdict and entry.verdict.decision == Decision.ACCEPT]
    names = {entry.new.label for entry in accepted if entry.new and entry.new.label and entry.new.shape != "note"}
    labels = labels_named(project_id, names) if names else {}
    unlisted = {name for name in names if not (name in labels and labels[name].is_listed)}
    if unlisted and not is_closed(project_id):
        unlisted = {name for name in unlisted if name in labels and labels[name].hold}
    shared: dict[int, Definition] = {}  # each row has its own copy of its label
    for entry in accepted:
        row, new = entry.row, entry.new
        value = new or row
        if value is None or value.shape == "note":
            continue
        old = row.label.current if row and row.label else None
        label = labels.get(new.label or "") if new else old
        if new and new.label in unlisted and (label is None or label != old):
            raise Refused(f"Mark {entry.key}: “{new.label:.80}” is not in this project's list of labels.")
        if label is None or not label.defined:
            continue
        definition = shared.get(label.pk) or shared.setdefault(label.pk, label.definition)
        if new and not (row and (old, row.shape) == (label, new.shape)) and not definition.allows_shape(new.shape):
            raise Refused(f"Mark {entry.key}: “{label.name}” is drawn as a {' or '.join(definition.shapes)}.")
        for attribute in definition.attributes:
            given = value.extra.get(attribute.field)
            if not attribute.is_set_in(value.extra):
                if attribute.required and needs_attributes:
                    raise Refused(f"Mark {entry.key}: this {label.name} needs its “{attribute.name}”.")
            elif not attribute.allows(given) and not (row and row.extra.get(attribute.field) == given):
                raise Refused(f"Mark {entry.key}: “{attribute.name}” must be {attribute.wanted}, not {given!r:.60}.")


def on_arrival(
    marks: Sequence[MarkValue], scene: Scene | None, labels: Mapping[str | None, Label], author_kind: str
) -> tuple[Sequence[MarkValue], Scene | None]:
    """Leaves out the marks of dropped labels, and gives a model's marks their defaults and coarser levels."""
    current = {name: label.current for name, label in labels.items()}
    if dropped := {name for name, label in current.items() if label.hold == Hold.DROPPED}:
        gone = [mark for mark in marks if mark.label in dropped]
        marks, scene = without([mark for mark in marks if mark.label not in dropped], gone, scene)
    if author_kind == Kind.MODEL and (defined := {name: one for name, one in current.items() if one.defined}):
        has_levels = scene is not None and any(one.definition.parent for one in defined.values())
        parents = parents_in(next(iter(defined.values())).project_id) if has_levels else {}
        parents |= {name: parents[one.name] for name, one in defined.items() if name and one.name in parents}
        marks = [
            under_parents(defined[mark.label].definition.with_defaults(mark), parents)
            if mark.label in defined and mark.bounds
            else mark
            for mark in marks
        ]
    return marks, scene
