"""A comparison's figures, as the page, the API and the command give them, and the images behind each."""

from collections import Counter

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Sum
from pydantic import Field

from labeler.api import Resource
from labeler.datasets.models import Label
from labeler.versions.models import Comparison, Difference
from labeler.versions.read_versions import VersionReader


class ChangeFigure(Resource):
    kind: Difference.Kind
    title: str
    count: int = Field(description="Of images or of marks, as its kind says.")
    images: int


class LabelFigure(Resource):
    name: str = Field(description="As the new version names it.")
    old: int = Field(description="Its accepted marks in the old version.")
    new: int
    images: int = Field(description="Those on which one of its marks changed.")


class NameChange(Resource):
    old: str | None = Field(description="Null for a label that was added to the list.")
    new: str | None = Field(description="Null for one that was taken out of it.")


class Changes(Resource):
    figures: list[ChangeFigure]
    labels: list[LabelFigure] = Field(description="Those whose marks changed.")
    names: list[NameChange] = Field(description="Labels that were added, removed, renamed, merged or separated.")


def changes_in(comparison: Comparison) -> Changes:
    sums = comparison.differences.values_list("kind").annotate(Sum("count"), Count("image", distinct=True))
    found = {kind: {"count": count, "images": images} for kind, count, images in sums}
    old, new = VersionReader(comparison.old).labels, VersionReader(comparison.new).labels
    return Changes(
        figures=[ChangeFigure(kind=kind, title=kind.label, **found[kind]) for kind in Difference.Kind if kind in found],
        labels=_by_label(comparison, old, new),
        names=_name_changes(old, new),
    )


def differences_in(comparison: Comparison, kind: str | None, label: str | None) -> QuerySet[Difference]:
    rows = comparison.differences.filter(kind=kind) if kind else comparison.differences.all()
    if label is None:
        return rows
    return rows.filter(Q(label=label, kind__startswith="marks") | Q(was=label, kind=Difference.Kind.MARKS_RELABELLED))


def _by_label(comparison: Comparison, before: dict[int, Label], after: dict[int, Label]) -> list[LabelFigure]:
    old, new = Counter[str](), Counter[str]()
    renamed = {label.name: after.get(pk, label).current.name for pk, label in before.items()}
    for (name, _), count in comparison.old.counts.accepted.items():
        old[renamed.get(name, name)] += count
    for (name, _), count in comparison.new.counts.accepted.items():
        new[name] += count
    rows = comparison.differences.filter(kind__startswith="marks")
    images = Counter(dict(rows.values_list("label").annotate(Count("image", distinct=True))))
    lost = rows.filter(kind=Difference.Kind.MARKS_RELABELLED)
    lost = lost.filter(~Exists(rows.filter(image=OuterRef("image"), label=OuterRef("was"))))  # those not counted yet
    images.update(dict(lost.values_list("was").annotate(Count("image", distinct=True))))
    changed = [name for name in {*old, *new, *images} if images[name] or old[name] != new[name]]
    changed.sort(key=lambda name: (-abs(new[name] - old[name]), name))
    return [LabelFigure(name=name, old=old[name], new=new[name], images=images[name]) for name in changed]


def _name_changes(old: dict[int, Label], new: dict[int, Label]) -> list[NameChange]:
    """The labels that were added, removed or renamed, by what each name showed as in either version."""

    def shown(labels: dict[int, Label], pk: int) -> str | None:
        return labels[pk].current.name if pk in labels and labels[pk].current.is_listed else None

    pairs = list(dict.fromkeys((shown(old, pk), shown(new, pk)) for pk in (*old, *new)))
    moved = {name for pair in pairs if None not in pair for name in pair}
    return [
        NameChange(old=was, new=now)
        for was, now in pairs
        if was != now and (None not in (was, now) or (was or now) not in moved)
    ]
