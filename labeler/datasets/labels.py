"""A project's labels and tags."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Coalesce

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from labeler.datasets.models import Label, Name, Tag
from labeler.projects.models import Project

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


def current_labels(project: Project) -> QuerySet[Label]:
    return (
        Label.objects.filter(project=project, merged_into=None, is_listed=True)
        .exclude(name="")
        .order_by(Coalesce("place", "number"))
    )


def label_ids(project: Project, name: str) -> list[int]:
    """Every row whose marks show under the same label as this name."""
    label = Label.objects.filter(project=project, digest=_digest(name)).first()
    current = label and (label.merged_into_id or label.pk)
    same = Label.objects.filter(Q(pk=current) | Q(merged_into=current)) if current else Label.objects.none()
    return list(same.values_list("pk", flat=True))


@transaction.atomic
def add_labels(project: Project, names: Iterable[str]) -> None:
    put_in_list(rows_named(Label, project.pk, (name.strip() for name in names if name.strip())).values())


def put_in_list(labels: Iterable[Label]) -> None:
    if new := [label for label in labels if not label.is_listed]:
        _fix_class_numbers(new[0].project_id)
        Label.objects.filter(pk__in=[label.pk for label in new]).update(is_listed=True)


def _fix_class_numbers(project_id: int) -> None:
    """Stores the numbers that exports give the labels now, so that the coming change moves none of them."""
    lock_project(project_id)
    labels = Label.objects.filter(project_id=project_id)
    last = labels.aggregate(last=Max("class_number"))["last"]
    new = list(labels.filter(class_number=None, merged_into=None, is_listed=True).exclude(name="").order_by("number"))
    for number, label in enumerate(new, 0 if last is None else last + 1):
        label.class_number = number
    Label.objects.bulk_update(new, ["class_number"], batch_size=500)


def _swap_numbers(one: Label, other: Label) -> None:
    """Their colours, digit keys, COCO category ids and class numbers."""
    fields = ["number", "place", "category", "class_number"]
    for name in fields:
        own = getattr(one, name)
        setattr(one, name, getattr(other, name))
        setattr(other, name, own)
    Label.objects.bulk_update([one, other], fields)


@transaction.atomic
def rename_label(label: Label, name: str) -> bool:
    """Returns whether this merged it into another label, as a name already in use does."""
    _fix_class_numbers(label.project_id)
    label = Label.objects.get(pk=label.pk).current
    if name == label.name:
        return False
    is_new = not Label.objects.filter(project_id=label.project_id, digest=_digest(name)).exists()
    target = rows_named(Label, label.project_id, [name])[name]
    if target.merged_into and target.merged_into != label:
        raise Refused(f"“{name}” is an earlier name of “{target.merged_into.name}”. Separate it first.")
    merges = not is_new and target.merged_into is None
    if not merges:
        _swap_numbers(label, target)  # the label keeps them under its new name
    Label.objects.filter(Q(pk=label.pk) | Q(merged_into=label)).update(merged_into=target)
    Label.objects.filter(pk=target.pk).update(merged_into=None, is_listed=True)
    return merges


@transaction.atomic
def put_on_digit(label: Label, digit: int) -> None:
    """It changes places with the label that has this key now."""
    lock_project(label.project_id)
    label = Label.objects.get(pk=label.pk).current
    for other in current_labels(label.project)[digit - 1 : digit]:
        label.place, other.place = other.place or other.number, label.place or label.number
        Label.objects.bulk_update([label, other], ["place"])


@transaction.atomic
def separate_label(alias: Label) -> None:
    """Undo a merge or a rename: marks that were made with this name show it again, with the numbers that it had."""
    _fix_class_numbers(alias.project_id)
    alias = Label.objects.get(pk=alias.pk)
    was_renamed = alias.class_number is None and alias.category is None and alias.number > alias.current.number
    if was_renamed and alias.pk < alias.current.pk:
        _swap_numbers(alias, alias.current)
    Label.objects.filter(pk=alias.pk).update(merged_into=None)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def lock_project(project_id: int) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=project_id)
