"""Labels, through the API."""

from collections.abc import Sequence
from typing import Annotated, Literal

from django.db import transaction
from django.db.models.functions import Coalesce
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from pydantic import Field, StringConstraints
from rest_framework.request import Request

from judging.label_schema import Attribute, Definition, Skeleton
from judging.marks import Shape
from labeler.api import Body, Page, PageQuery, Resource, RowId, endpoint, page_of
from labeler.datasets import define_labels, files, labels
from labeler.datasets.label_counts import count_marks
from labeler.datasets.models import Decision, Label, LabelExample
from labeler.projects.access import Member
from labeler.projects.models import Project, Role

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class LabelAlias(Resource):
    id: int
    name: str


class ExampleResource(Resource):
    id: int
    mark: int
    crop: str = Field(description="The path of a JPEG.")


class LabelResource(Resource):
    id: int
    name: str
    color: str
    aliases: list[LabelAlias] = Field(description="Its earlier names, and labels that were merged into it.")
    standing: Literal["listed", "held", "dropped", "unlisted"]
    parent: str | None
    description: str
    shapes: list[Shape] = Field(description="Those that it may be drawn as. Empty allows any.")
    attributes: list[Attribute]
    skeleton: Skeleton | None
    examples: list[ExampleResource]


class CountedLabel(LabelResource):
    """A label, with how many current marks have it."""

    undecided: int
    accepted: int
    rejected: int


class MappedName(Body):
    name: Name


class LabelChanges(Definition):
    """A field that is left out stays as it is."""

    color: str | None = Field(None, description="As #rrggbb. An empty one brings back the automatic colour.")
    digit: int | None = Field(None, ge=1, le=9, description="Its key in the editor.")


class LabelName(LabelChanges):
    name: Name


class LabelQuery(PageQuery):
    standing: Literal["listed", "held", "dropped"] = "listed"


class LabelList(Resource):
    is_closed: bool
    export_order: list[str] = Field(description="The labels, in the order of their class numbers.")


class LabelListChanges(Body):
    is_closed: bool | None = None
    export_order: list[str] | None = Field(None, description="Renumbers every label. Those not named come last.")


class NewExample(Body):
    mark: RowId


class DigitKey(Body):
    digit: int = Field(ge=1, le=9)


@endpoint("GET", Role.VIEWER)
def list_labels(request: Request, member: Member, query: LabelQuery) -> Page[LabelResource]:
    """List the labels.

    The first nine have the editor's digit keys. `standing=held` lists those that a closed list holds for a lead.
    """
    rows = {
        "listed": labels.current_labels(member.project),
        "held": define_labels.held_labels(member.project),
        "dropped": define_labels.dropped_labels(member.project),
    }[query.standing]
    ranked = rows.annotate(rank=Coalesce("place", "number")).prefetch_related("aliases")
    return page_of(request, query, ranked, ["rank", "pk"], lambda page: _describe(member.project, page))


@endpoint("POST", Role.LEAD, status=201)
def add_label(request: Request, member: Member, body: LabelName) -> LabelResource:
    """Add a label.

    Give as much of its definition as you like. It may be one that was held or dropped. One that is there already
    changes only in the fields that are given.
    """
    return _change(member.project, body.name, body)


@endpoint("PATCH", Role.LEAD)
def change_label(request: Request, member: Member, label_id: int, body: LabelChanges) -> LabelResource:
    """Change a label's definition.

    Stored marks stay as they are, and are held to it when they are next submitted.
    """
    return _change(member.project, labels.require_listed(_found(member, label_id).current).name, body)


@endpoint("DELETE", Role.LEAD)
def delete_label(request: Request, member: Member, label_id: int) -> None:
    """Delete a label that no mark uses."""
    define_labels.delete_label(_found(member, label_id))


@endpoint("GET", Role.VIEWER)
def get_label_list(request: Request, member: Member) -> LabelList:
    """See whether the list of labels is closed, and its order in exports."""
    return _list(member.project)


@endpoint("PATCH", Role.LEAD)
def change_label_list(request: Request, member: Member, body: LabelListChanges) -> LabelList:
    """Close or open the list of labels, or set its order in exports."""
    with transaction.atomic():
        if body.is_closed is not None:
            define_labels.close_list(member.project, body.is_closed)
        if body.export_order is not None:
            define_labels.set_export_order(member.project, body.export_order)
    return _list(member.project)


@endpoint("POST", Role.LEAD)
def map_label(request: Request, member: Member, label_id: int, body: MappedName) -> LabelResource:
    """Map a held or dropped label to one in the list.

    It becomes an alias, so marks that come with it later are mapped too.
    """
    return _label(define_labels.map_label(_found(member, label_id), body.name))


@endpoint("POST", Role.LEAD, status=201)
def add_label_example(request: Request, member: Member, label_id: int, body: NewExample) -> ExampleResource:
    """Show a mark's crop to reviewers as an example of its label."""
    return _example(member.project, define_labels.add_example(_found(member, label_id).current, body.mark))


@endpoint("GET", Role.VIEWER, media=["image/jpeg"])
def get_label_example(request: Request, member: Member, example_id: int) -> FileResponse:
    """Fetch an example's crop."""
    mark = get_object_or_404(define_labels.examples_in(member.project), pk=example_id).mark
    return FileResponse(files.open_crop(mark.image, mark.to_mark().bounds or (0, 0, 1, 1)), content_type="image/jpeg")


@endpoint("DELETE", Role.LEAD)
def remove_label_example(request: Request, member: Member, example_id: int) -> None:
    """Stop showing an example. Its mark stays."""
    get_object_or_404(LabelExample, project=member.project, pk=example_id).delete()


@endpoint("GET", Role.VIEWER)
def get_label(request: Request, member: Member, label_id: int) -> CountedLabel:
    """Count a label's marks.

    The id of an alias gives the label that it now belongs to.
    """
    label = _found(member, label_id).current
    counts = count_marks([label.pk])
    return CountedLabel.of(
        _label(label),
        undecided=counts[label.pk, ""],
        accepted=counts[label.pk, Decision.ACCEPT],
        rejected=counts[label.pk, Decision.REJECT],
    )


@endpoint("POST", Role.LEAD)
def rename_label(request: Request, member: Member, label_id: int, body: LabelName) -> LabelResource:
    """Rename a label, or merge it into the one that has the name.

    The answer has the id of the new name. The old one becomes its alias. Any other field changes its definition.
    """
    with transaction.atomic():
        labels.rename_label(_found(member, label_id), body.name)
        return _change(member.project, body.name, body)


@endpoint("POST", Role.LEAD)
def separate_label(request: Request, member: Member, label_id: int) -> LabelResource:
    """Make an alias a label of its own again."""
    labels.separate_label(_found(member, label_id))
    return _label(_found(member, label_id))


@endpoint("PUT", Role.LEAD)
def put_label_on_digit(request: Request, member: Member, label_id: int, body: DigitKey) -> None:
    """Give a label a digit key, by changing places with the label that has it."""
    labels.put_on_digit(_found(member, label_id), body.digit)


def _found(member: Member, label_id: int) -> Label:
    return get_object_or_404(Label, project=member.project, pk=label_id)


@transaction.atomic
def _change(project: Project, name: str, body: LabelChanges) -> LabelResource:
    label = define_labels.define_label(project, name, color=body.color)
    if given := {field: getattr(body, field) for field in body.model_fields_set & Definition.model_fields.keys()}:
        label = define_labels.define_label(project, name, label.definition.model_copy(update=given))
    if body.digit:
        labels.put_on_digit(label, body.digit)
    return _label(label)


def _list(project: Project) -> LabelList:
    order = [label.name for label in define_labels.in_export_order(project)]
    return LabelList(is_closed=labels.is_closed(project.pk), export_order=order)


def _example(project: Project, example: LabelExample) -> ExampleResource:
    crop = reverse("api-example", args=[project.slug, example.pk])
    return ExampleResource(id=example.pk, mark=example.mark_id, crop=crop)


def _label(label: Label) -> LabelResource:
    return _describe(label.project, [label])[0]


def _describe(project: Project, rows: Sequence[Label]) -> list[LabelResource]:
    parents, examples = labels.parents_in(project.pk), define_labels.examples_by_label(project)
    return [
        LabelResource.of(
            label,
            **dict(label.definition) | {"parent": parents.get(label.name)},
            color=label.colour,
            aliases=[LabelAlias.of(row) for row in label.aliases.all()],
            standing="listed" if label.is_listed else label.hold or "unlisted",
            examples=[_example(project, example) for example in examples[label.pk]],
        )
        for label in rows
    ]
