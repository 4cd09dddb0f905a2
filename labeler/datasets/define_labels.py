"""The label schema: defining labels, closing their list, and taking them out of it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.label_schema import Definition
from judging.palette import checked_colour
from judging.steps.vocabulary import Vocabulary
from judging.taxonomy import ancestors
from labeler.datasets.labels import (
    admit,
    current_labels,
    defined_labels,
    fix_class_numbers,
    is_closed,
    label_ids,
    label_named,
    lock_project,
    parents_in,
    put_in_list,
    rename_label,
    rows_named,
)
from labeler.datasets.models import Decision, Hold, Image, Label, LabelExample, LabelSchema, Mark
from labeler.projects.models import Project

MAX_EXAMPLES = 12


@transaction.atomic
def define_label(project: Project, name: str, definition: Definition | None = None, color: str | None = None) -> Label:
    """Adds the label if it is new. What is None stays as it is, and an empty colour means the automatic one.

    No stored mark changes. Marks are held to a definition when they are next submitted.
    """
    lock_project(project.pk)
    label = rows_named(Label, project.pk, [name])[name].current
    admit([label])
    if color is not None:
        if color and not checked_colour(color):
            raise Refused(f"“{color:.40}” is no colour. Write it as #rrggbb.")
        label.color = checked_colour(color) or ""
    if definition is not None:
        if _is_own_ancestor(label, definition):
            raise Refused(f"“{definition.parent}” cannot be the parent of “{label.name}”, which would be its own.")
        label.defined = definition.model_dump(mode="json", exclude_defaults=True)
    label.save(update_fields=["color", "defined"])
    return Label.objects.get(pk=label.pk)


@transaction.atomic
def adopt_definitions(project: Project, definitions: Mapping[str, Definition], colors: Mapping[str, str] = {}) -> None:
    """Takes in a file's labels. The file fills in what the schema does not say, and changes nothing that it does.

    A closed schema is its lead's alone, so there only the new labels, which are held, take their definitions.
    """
    lock_project(project.pk)
    rows = rows_named(Label, project.pk, definitions)
    put_in_list(rows.values())
    closed = is_closed(project.pk)
    for name, definition in definitions.items():
        label = rows[name].current
        if not (closed and label.is_listed):
            filled = label.definition.filled_from(definition)
            if filled != label.definition and not _is_own_ancestor(label, filled):
                label.defined = filled.model_dump(mode="json", exclude_defaults=True)
            label.color = label.color or checked_colour(colors.get(name)) or ""
            label.save(update_fields=["color", "defined"])


def _is_own_ancestor(label: Label, definition: Definition) -> bool:
    above = label_named(label.project_id, definition.parent) if definition.parent else None
    return above is not None and label.name in (above.name, *ancestors(above.name, parents_in(label.project_id).get))


def vocabulary_of(project_id: int) -> Vocabulary:
    """What vision models are told: every label of a closed list, or the defined ones of an open list."""
    closed = is_closed(project_id)
    labels = current_labels(project_id) if closed else defined_labels(project_id)
    return Vocabulary({label.name: label.definition for label in labels if closed or label.defined}, closed)


@transaction.atomic
def close_list(project: Project, closed: bool) -> None:
    """Closes or opens the list of labels. Opening it adds the held labels that marks have."""
    lock_project(project.pk)
    LabelSchema.objects.update_or_create(project=project, defaults={"is_closed": closed})
    if not closed:
        admit(held_labels(project))
        Label.objects.filter(project=project, merged_into=None, hold=Hold.HELD).update(hold="")


def held_labels(project: Project) -> QuerySet[Label]:
    """The labels that await a lead. A name that a file only listed is left out until a mark has it."""
    held = Label.objects.filter(project=project, merged_into=None, hold=Hold.HELD)
    used = Mark.objects.filter(is_current=True, decision__in=["", Decision.ACCEPT])
    through_alias = used.filter(label__merged_into__in=held).values("label__merged_into")
    return held.filter(Q(pk__in=used.filter(label__in=held).values("label")) | Q(pk__in=through_alias)).order_by(
        "number"
    )


def dropped_labels(project: Project) -> QuerySet[Label]:
    return Label.objects.filter(project=project, merged_into=None, hold=Hold.DROPPED).order_by("number")


@transaction.atomic
def map_label(label: Label, name: str) -> Label:
    """Shows a label's marks, and any that come later, under one in the list. Separating it undoes that."""
    lock_project(label.project_id)
    target = label_named(label.project_id, name)
    if not (target and target.is_listed):
        raise Refused(f"“{name:.80}” is not in the list of labels.")
    if Label.objects.get(pk=label.pk).current != target:
        rename_label(_by_itself(label), target.name)
    return target


@transaction.atomic
def mark_dropped(label: Label) -> Label:
    """Drops a label: exports leave its marks out, and those that models and files bring are not stored."""
    fix_class_numbers(label.project_id)
    label = _by_itself(label)
    Label.objects.filter(pk=label.pk).update(is_listed=False, hold=Hold.DROPPED)
    return label


@transaction.atomic
def delete_label(label: Label) -> None:
    """Takes an unused label out of the list.

    Its row stays for the sake of the history, with no definition. Once there are images, no class number moves.
    """
    fix_class_numbers(label.project_id)
    label = _by_itself(label)
    rows = Label.objects.filter(Q(pk=label.pk) | Q(merged_into=label))
    marks = Mark.objects.filter(label__in=rows).exclude(decision=Decision.REJECT)
    if count := marks.filter(is_current=True).count():
        raise Refused(f"“{label.name}” still has {count:,} mark{pluralize(count)}. Merge it or drop it.")
    if marks.filter(image__binned__gt=0, image__is_erased=False).exists():
        raise Refused(f"Images in the bin have marks of “{label.name}”. Merge it or drop it.")
    LabelExample.objects.filter(mark__label__in=rows).delete()
    rows.update(is_listed=False, hold="", class_number=None, category=None, place=None, color="", defined=None)
    if not Image._base_manager.filter(project=label.project_id).exists():
        _number_classes(label.project, in_export_order(label.project))


def _by_itself(label: Label) -> Label:
    """Reads the label again, and refuses it if it has been mapped or merged since a page was shown."""
    label = Label.objects.get(pk=label.pk)
    if label.merged_into:
        raise Refused(f"“{label.name}” is now another name of “{label.merged_into.name}”, so nothing was changed.")
    return label


def count_gaps(project: Project) -> int:
    """The class numbers that exports keep for labels which have left the list."""
    last = Label.objects.filter(project=project).aggregate(last=Max("class_number", default=-1))["last"]
    return int(last) + 1 - current_labels(project).exclude(class_number=None).count()


def in_export_order(project: Project) -> list[Label]:
    labels = current_labels(project).order_by("number")
    return sorted(labels, key=lambda label: (label.class_number is None, label.class_number or 0))


@transaction.atomic
def set_export_order(project: Project, names: Sequence[str]) -> None:
    """Numbers the labels afresh, with no gaps: classes from 0 and COCO's ids from 1. Those not named come last."""
    lock_project(project.pk)
    listed = {label.name: label for label in in_export_order(project)}
    if unknown := [name for name in names if name not in listed]:
        raise Refused(f"“{unknown[0]:.80}” is not in the list of labels.")
    if len(set(names)) < len(names):
        raise Refused("A label is in the order twice.")
    ordered = [listed[name] for name in dict.fromkeys([*names, *listed])]
    for number, label in enumerate(ordered, start=1):
        label.category = (label.category or {}) | {"id": number}
    Label.objects.filter(project=project).update(category=None)
    Label.objects.bulk_update(ordered, ["category"], batch_size=500)
    _number_classes(project, ordered)


def _number_classes(project: Project, ordered: Sequence[Label]) -> None:
    Label.objects.filter(project=project).update(class_number=None)
    for number, label in enumerate(ordered):
        label.class_number = number
    Label.objects.bulk_update(ordered, ["class_number"], batch_size=500)


def examples_in(project: Project) -> QuerySet[LabelExample]:
    """The examples whose marks are still current and not rejected."""
    examples = LabelExample.objects.filter(project=project, mark__is_current=True)
    return examples.exclude(mark__decision=Decision.REJECT).select_related("mark__label__merged_into").order_by("pk")


def examples_by_label(project: Project) -> defaultdict[int, list[LabelExample]]:
    found = defaultdict(list)
    for example in examples_in(project):
        if example.mark.label:
            found[example.mark.label.current.pk].append(example)
    return found


def examples_of(label: Label) -> QuerySet[LabelExample]:
    return examples_in(label.project).filter(Q(mark__label=label) | Q(mark__label__merged_into=label))


def example_candidates(label: Label) -> QuerySet[Mark]:
    """Its accepted marks that are not examples yet."""
    own = Mark.objects.filter(label__in=label_ids(label.project, label.name))
    return own.filter(is_current=True, decision=Decision.ACCEPT, example=None).exclude(shape="note").order_by("pk")


@transaction.atomic
def add_example(label: Label, mark_id: int) -> LabelExample:
    lock_project(label.project_id)
    own = Mark.objects.filter(Q(label=label) | Q(label__merged_into=label))
    if not own.filter(pk=mark_id, is_current=True).exclude(decision=Decision.REJECT).exists():
        raise Refused(f"An example has to be a current mark of “{label.name}” that is not rejected.")
    if examples_of(label).exclude(mark=mark_id).count() >= MAX_EXAMPLES:
        raise Refused(f"A label has at most {MAX_EXAMPLES} examples.")
    return LabelExample.objects.get_or_create(project=label.project, mark_id=mark_id)[0]
