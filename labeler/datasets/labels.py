"""A project's labels and tags."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Coalesce

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from labeler.datasets.models import Hold, Label, LabelSchema, Name, Tag
from labeler.projects.models import Project
from labeler.statements import select

N = TypeVar("N", bound=Name)


def rows_named(model: type[N], project_id: int, names: Iterable[str | None]) -> dict[str | None, N]:
    """The row of each name, added if it is new. Call inside a transaction."""
    wanted = {_digest(name): name for name in names if name is not None}
    rows = model._default_manager.filter(project_id=project_id)
    found = list(rows.filter(digest__in=wanted))
    if len(found) < len(wanted):
        lock_project(project_id)
        known = set(rows.filter(digest__in=wanted).values_list("digest", flat=True))
        last = rows.aggregate(last=Max("number"))["last"] or 0
        model._default_manager.bulk_create(
            model(project_id=project_id, name=wanted[digest], digest=digest, number=number)
            for number, digest in enumerate((digest for digest in wanted if digest not in known), last + 1)
        )
        found = list(rows.filter(digest__in=wanted))
    return {row.name: row for row in found}


def names_for(project_id: int, marks: Sequence[MarkValue]) -> tuple[dict[str | None, Label], dict[str | None, Tag]]:
    """The labels and tags of marks that are about to be stored. Call inside a transaction."""
    labels = rows_named(Label, project_id, dict.fromkeys(mark.label for mark in marks))
    put_in_list(labels[name] for name in {mark.label for mark in marks if mark.label and mark.shape != "note"})
    return labels, rows_named(Tag, project_id, dict.fromkeys(mark.tag for mark in marks))


def current_labels(project: Project | int) -> QuerySet[Label]:
    return (
        Label.objects.filter(project=project, merged_into=None, is_listed=True)
        .exclude(name="")
        .order_by(Coalesce("place", "number"))
    )


def label_named(project_id: int, name: str) -> Label | None:
    """The label that marks with this name show under."""
    row = Label.objects.filter(project=project_id, digest=_digest(name)).select_related("merged_into").first()
    return row and row.current


def labels_named(project_id: int, names: Iterable[str]) -> dict[str, Label]:
    """`label_named` for several. Those that the project has never had are left out."""
    rows = Label.objects.filter(project=project_id, digest__in=map(_digest, set(names))).select_related("merged_into")
    return {row.name: row.current for row in rows}


def defined_labels(project_id: int) -> QuerySet[Label]:
    """The labels in the list of which the schema says more than their names."""
    return Label.objects.filter(project=project_id, merged_into=None, is_listed=True, defined__isnull=False).order_by(
        "number"
    )


def parents_in(project_id: int) -> dict[str, str]:
    """The parent of each label that has one, both by their names today."""
    rows = Label.objects.filter(project=project_id).select_related("merged_into")
    children = list(rows.filter(merged_into=None, defined__has_key="parent"))
    above = rows.filter(digest__in={_digest(child.definition.parent or "") for child in children})
    return parents_among([*children, *above])


def parents_among(labels: Sequence[Label]) -> dict[str, str]:
    """`parents_in`, for rows that are read already. A parent that was renamed is found through its old row."""
    today = {label.name: label.current.name for label in labels}
    given = {one.name: one.definition.parent for one in labels if one.defined and not one.merged_into_id}
    parents = {name: today.get(parent, parent) for name, parent in given.items() if parent}
    return {name: parent for name, parent in parents.items() if name != parent}


def require_listed(label: Label) -> Label:
    if not label.is_listed:
        raise Refused(f"“{label.name:.80}” is not in the list of labels. Add it first.")
    return label


def is_closed(project_id: int) -> bool:
    return LabelSchema.objects.filter(project=project_id, is_closed=True).exists()


def label_ids(project: Project, name: str) -> list[int]:
    """Every row whose marks show under the same label as this name."""
    # Each take from a queue with a label asks, so these are plain statements.
    if not (found := select(Label, project_id=project.pk, digest=_digest(name))):
        return []
    current = found[0].merged_into_id or found[0].pk
    return [current, *(alias.pk for alias in select(Label, order="id", merged_into_id=current))]


@transaction.atomic
def add_labels(project: Project, names: Iterable[str], *, by_lead: bool = False) -> None:
    """Adds labels by name. Unless a lead asks, a closed list holds new names and a dropped one stays out."""
    labels = rows_named(Label, project.pk, (name.strip() for name in names if name.strip())).values()
    (admit if by_lead else put_in_list)(labels)


def put_in_list(labels: Iterable[Label]) -> None:
    """Labels that have come into use join an open list, and are held out of a closed one."""
    if new := [label for label in (one.current for one in labels) if not (label.is_listed or label.hold)]:
        lock_project(new[0].project_id)
        if is_closed(new[0].project_id):
            Label.objects.filter(pk__in=[label.pk for label in new], is_listed=False, hold="").update(hold=Hold.HELD)
        else:
            admit(new)


def admit(labels: Iterable[Label]) -> None:
    """Puts labels in the list, whatever kept them out. Call inside a transaction."""
    if new := [label for label in (one.current for one in labels) if not label.is_listed]:
        fix_class_numbers(new[0].project_id)
        Label.objects.filter(pk__in=[label.pk for label in new]).update(is_listed=True, hold="")


def fix_class_numbers(project_id: int) -> None:
    """Stores the numbers that exports give the labels now, so that the coming change moves none of them."""
    lock_project(project_id)
    labels = Label.objects.filter(project_id=project_id)
    last = labels.aggregate(last=Max("class_number"))["last"]
    new = list(labels.filter(class_number=None, merged_into=None, is_listed=True).exclude(name="").order_by("number"))
    for number, label in enumerate(new, 0 if last is None else last + 1):
        label.class_number = number
    Label.objects.bulk_update(new, ["class_number"], batch_size=500)


def _swap_numbers(one: Label, other: Label) -> None:
    """Swaps two labels' colours, digit keys, COCO category ids, class numbers and definitions."""
    fields = ["number", "place", "category", "class_number", "color", "defined"]
    for name in fields:
        own = getattr(one, name)
        setattr(one, name, getattr(other, name))
        setattr(other, name, own)
    Label.objects.bulk_update([one, other], fields)


@transaction.atomic
def rename_label(label: Label, name: str) -> bool:
    """Renames a label, or merges it into the one that has the name. Returns whether it merged."""
    fix_class_numbers(label.project_id)
    label = Label.objects.get(pk=label.pk).current
    if name == label.name:
        return False
    target = rows_named(Label, label.project_id, [name])[name]
    if target.merged_into and target.merged_into != label:
        raise Refused(f"“{name}” is an earlier name of “{target.merged_into.name}”. Separate it first.")
    merges = target.is_listed and target.merged_into is None
    if not merges:
        _swap_numbers(label, target)  # the label keeps them under its new name
    Label.objects.filter(Q(pk=label.pk) | Q(merged_into=label)).update(merged_into=target)
    Label.objects.filter(pk=target.pk).update(merged_into=None, is_listed=True, hold="")
    return merges


@transaction.atomic
def put_on_digit(label: Label, digit: int) -> None:
    """Gives a label a digit key, by changing places with the label that has it now."""
    lock_project(label.project_id)
    label = require_listed(Label.objects.get(pk=label.pk).current)
    for other in current_labels(label.project)[digit - 1 : digit]:
        label.place, other.place = other.place or other.number, label.place or label.number
        Label.objects.bulk_update([label, other], ["place"])


@transaction.atomic
def separate_label(alias: Label) -> None:
    """Undo a merge or a rename: marks that were made with this name show it again, with the numbers that it had."""
    fix_class_numbers(alias.project_id)
    alias = Label.objects.get(pk=alias.pk)
    if alias.merged_into is None:
        return
    former, rows = alias.merged_into, Label.objects.filter(project=alias.project_id)
    # Rows are numbered as they are added, and a rename hands the number on. So this finds the name that it was given.
    heirs = rows.filter(Q(pk=former.pk) | Q(merged_into=former), class_number__isnull=False)
    heir = heirs.filter(number=rows.filter(pk__lte=alias.pk).count()).first()
    if heir and alias.class_number is None and alias.is_listed:
        _swap_numbers(alias, heir)
        if heir == former and not (former.marks.exists() or former.aliases.exclude(pk=alias.pk).exists()):
            rows.filter(pk=former.pk).update(is_listed=False)  # the new name was never used
    # A name that was held, and then mapped, goes back to being held.
    is_listed = alias.is_listed or (alias.hold == Hold.HELD and not is_closed(alias.project_id))
    Label.objects.filter(pk=alias.pk).update(
        merged_into=None, is_listed=is_listed, hold="" if is_listed else alias.hold
    )


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def lock_project(project_id: int) -> None:
    """Locks the project's row until the transaction ends, so that its labels and names change one at a time."""
    Project.objects.select_for_update(no_key=True).get(pk=project_id)
