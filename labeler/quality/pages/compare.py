"""The comparison of two models or files, and the images behind each of its figures."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from judging.confusion import Pair
from judging.errors import Refused
from judging.learning.scores import LabelScores
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.quality.comparison import (
    ComparedSource,
    Comparison,
    ComparisonQuery,
    Paired,
    changed,
    compare,
    describe_cell,
    pair_predictions,
    paired_case,
)
from labeler.quality.pages.items import asked, show_cases
from labeler.quality.predictions import sources_in

MAX_IN_MATRIX, MAX_BESIDE_IT, MAX_LABELS = 16, 24, 200

Link = Callable[..., str]


class ComparisonForm(forms.Form):
    first = forms.CharField(required=False, strip=False)
    second = forms.CharField(required=False, strip=False)
    min_score = forms.FloatField(required=False, min_value=0, max_value=1)
    missing_is_empty = forms.BooleanField(required=False)


class CellForm(forms.Form):
    """With a `side`, a cell of that source's matrix, where an empty label stands for nothing."""

    among = forms.ChoiceField(required=False, choices=[("worse", "worse"), ("better", "better")])
    side = forms.IntegerField(required=False, min_value=0, max_value=1)
    label = forms.CharField(required=False, strip=False)
    truth = forms.CharField(required=False, strip=False)
    predicted = forms.CharField(required=False, strip=False)


@dataclass(frozen=True)
class Cell:
    count: int
    url: str
    text: str
    is_right: bool
    strength: int  # from 1 to 4


@project_view(Role.LEAD)
def comparison(request: HttpRequest, member: Member) -> HttpResponse:
    """Compares two sources: at first, the two latest."""
    project, given = member.project, asked(ComparisonForm(request.GET))
    names = [source.name for source in sources_in(project)]
    if not given["first"]:
        given["first"], given["second"], *_ = *reversed(names[:2]), "", ""
    query = ComparisonQuery(**given)
    context: dict[str, Any] = {"names": dict.fromkeys(filter(None, [*names, *query.names])), "query": query}
    try:
        if query.first:
            context |= _figures(compare(project, query), _linker(project, query))
    except Refused as refusal:
        context["refusal"] = str(refusal)
    return render(request, "quality/compare.html", context)


@project_view(Role.LEAD)
def compared_images(request: HttpRequest, member: Member) -> HttpResponse:
    query = ComparisonQuery(**asked(ComparisonForm(request.GET)))
    among, side, label, truth, predicted = asked(CellForm(request.GET)).values()
    paired, cell = pair_predictions(member.project, query)[2], (truth or None, predicted or None)

    def chosen(one: Paired) -> list[Pair]:
        pairs = [pair for index, own in enumerate(one.pairs) if side in (None, index) for pair in own]
        if truth or predicted:
            return [pair for pair in pairs if pair.labels == cell]
        return [pair for pair in pairs if label in pair.labels] if label else [p for p in pairs if not p.is_right]

    found = [
        (one, pairs)
        for one in (changed(paired, 1 if among == "worse" else -1) if among else paired)
        if (pairs := chosen(one))
    ]
    if among:
        title = [f"Where {query.names[-1]} is {among} than {query.first}"]
    else:
        found.sort(key=lambda item: -sum(not pair.is_right for pair in item[1]))
        who = " and ".join(name for index, name in enumerate(query.names) if side in (None, index))
        title = [who, describe_cell(*cell) if truth or predicted else label or "errors"]
    back = "Back to the comparison", reverse("compare", args=[member.project.slug], query=_terms(query))
    return show_cases(request, member, title, found, lambda item: paired_case(item[0], query.names, item[1]), back)


def _terms(query: ComparisonQuery) -> dict[str, Any]:
    return query.model_dump(exclude_defaults=True)


def _linker(project: Project, query: ComparisonQuery) -> Link:
    return lambda **cell: reverse("compare-images", args=[project.slug], query=_terms(query) | cell)


def _figures(found: Comparison, link: Link) -> dict[str, Any]:
    by_label = [source.scores.labels for source in found.sources]
    labels = sorted(by_label[0], key=lambda label: (-by_label[0][label].objects, label))
    rows: list[tuple[str, Sequence[LabelScores], dict[str, str]]] = [
        ("All labels", [source.scores for source in found.sources], {}),
        *((label, [scores[label] for scores in by_label], {"label": label}) for label in labels[:MAX_LABELS]),
    ]
    return {
        "comparison": found,
        "worse_url": link(among="worse"),
        "better_url": link(among="better"),
        "rows": [
            {
                "label": label,
                "url": link(**cell),
                "sides": [(one, link(side=side, **cell)) for side, one in enumerate(scores)],
                "change": scores[-1].ap50 - scores[0].ap50,
            }
            for label, scores, cell in rows
        ],
        "unlisted": max(0, len(labels) - MAX_LABELS),
        "matrices": [_matrix(found, side, link) for side in range(len(found.sources))],
    }


def _matrix(found: Comparison, side: int, link: Link) -> dict[str, Any]:
    """Both sources' matrices have the same labels: the commonest. The fullest of the other errors are listed."""
    uses: Counter[str] = Counter()
    for cell in (cell for source in found.sources for cell in source.confusion):
        uses.update({label: cell.count for label in (cell.truth, cell.predicted) if label})
    labels = [*sorted(label for label, _ in uses.most_common(MAX_IN_MATRIX)), None]
    source, cells = found.sources[side], _cells(found.sources[side], side, link)
    others = [cell for key, cell in cells.items() if not cell.is_right and not set(key) <= set(labels)]
    return {
        "source": source,
        "labels": labels,
        "rows": [(truth, [cells.get((truth, predicted)) for predicted in labels]) for truth in labels],
        "others": others[:MAX_BESIDE_IT],
    }


def _cells(source: ComparedSource, side: int, link: Link) -> dict[tuple[str | None, str | None], Cell]:
    most = {
        is_right: max((one.count for one in source.confusion if (one.truth == one.predicted) == is_right), default=1)
        for is_right in (False, True)
    }
    return {
        (one.truth, one.predicted): Cell(
            one.count,
            link(side=side, truth=one.truth or "", predicted=one.predicted or ""),
            describe_cell(one.truth, one.predicted),
            one.truth == one.predicted,
            1 + 3 * one.count // most[one.truth == one.predicted],
        )
        for one in source.confusion
    }
