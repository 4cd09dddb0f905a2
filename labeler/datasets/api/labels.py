"""Labels, through the API."""

from typing import Annotated

from django.db.models.functions import Coalesce
from django.shortcuts import get_object_or_404
from pydantic import Field, StringConstraints
from rest_framework.request import Request

from labeler.api import Body, Page, PageQuery, Resource, each, endpoint, page_of
from labeler.datasets import labels
from labeler.datasets.label_counts import count_marks
from labeler.datasets.models import Decision, Label
from labeler.projects.access import Member
from labeler.projects.models import Project, Role

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class LabelAlias(Resource):
    id: int
    name: str


class LabelResource(Resource):
    id: int
    name: str
    color: str
    aliases: list[LabelAlias] = Field(description="Its earlier names, and labels that were merged into it.")


class CountedLabel(LabelResource):
    """A label, with how many current marks have it."""

    undecided: int
    accepted: int
    rejected: int


class LabelName(Body):
    name: Name


class DigitKey(Body):
    digit: int = Field(ge=1, le=9)


@endpoint("GET", Role.VIEWER)
def list_labels(request: Request, member: Member, query: PageQuery) -> Page[LabelResource]:
    """List the labels.

    The first nine have the editor's digit keys.
    """
    listed = labels.current_labels(member.project).annotate(rank=Coalesce("place", "number"))
    return page_of(request, query, listed.prefetch_related("aliases"), ["rank", "pk"], each(_label))


@endpoint("POST", Role.LEAD, status=201)
def add_label(request: Request, member: Member, body: LabelName) -> LabelResource:
    """Add a label.

    Adding one that is there changes nothing.
    """
    labels.add_labels(member.project, [body.name])
    return _label(_named(member.project, body.name))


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

    The answer has the id of the new name. The old one becomes its alias.
    """
    labels.rename_label(_found(member, label_id), body.name)
    return _label(_named(member.project, body.name))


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


def _named(project: Project, name: str) -> Label:
    return Label.objects.get(pk__in=labels.label_ids(project, name), merged_into=None)


def _label(label: Label) -> LabelResource:
    return LabelResource.of(label, color=label.colour, aliases=[LabelAlias.of(row) for row in label.aliases.all()])
