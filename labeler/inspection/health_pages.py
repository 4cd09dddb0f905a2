"""The health page, the images behind its figures, and its audit."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.datasets.figures import MAX_DRAWN, figure
from labeler.datasets.models import Split
from labeler.forms import cleaned
from labeler.inspection import health_audits as audits
from labeler.inspection import health_figures as figures
from labeler.inspection.health_figures import CELLS, CROWDS, NO_SPLIT, SIZES, Bin, span
from labeler.inspection.health_models import DrawnMark
from labeler.inspection.models import PAIRS, Suspect
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.pages.crops import crop_figure

PAGE_SIZE = 48
FEW_LABELS = 20  # that a table shows until all are asked for
WRONG_SHOWN = 24
SPLITS = (*Split.values, NO_SPLIT)


class BinForm(forms.Form):
    label = forms.CharField(required=False, strip=False, empty_value=None)
    split = forms.TypedChoiceField(required=False, choices=zip(SPLITS, SPLITS, strict=True), empty_value=None)
    size = forms.TypedChoiceField(required=False, choices=[(n, n) for n in SIZES], coerce=int, empty_value=None)
    cell = forms.IntegerField(required=False, min_value=0, max_value=CELLS**2 - 1)
    objects = forms.TypedChoiceField(required=False, choices=[(n, n) for n in CROWDS], coerce=int, empty_value=None)


class DrawForm(forms.Form):
    count = forms.IntegerField(label="Marks to draw", min_value=1, max_value=audits.MOST_DRAWS)


@dataclass(frozen=True)
class Amount:
    """A number that opens what it counts. `share` is of the largest beside it."""

    text: str
    count: int
    url: str
    share: float = 0


@project_view(Role.VIEWER)
def health(request: HttpRequest, member: Member) -> HttpResponse:
    project, chosen = member.project, Bin(label=cleaned(BinForm(request.GET))["label"])
    balance, spread = figures.balance_of(project), figures.spread_of(project, chosen.label)
    most = None if "all" in request.GET else FEW_LABELS
    context = {
        "label": chosen.label,
        "labels": sorted(filter(None, balance), key=str.casefold),
        "has_objects": bool(balance),
        "spread": spread,
        "sizes": _bars(project, chosen, "size", SIZES, spread.sizes),
        "crowds": _bars(project, chosen, "objects", CROWDS, spread.crowds),
        "cells": _cells(project, chosen, spread.cells),
        **_balance(project, balance, most),
        **_suspects(member, most),
        **_estimates(project),
    }
    return render(request, "inspection/health.html", context)


def _url(project: Project, wanted: Bin) -> str:
    query = {name: value for name, value in asdict(wanted).items() if value is not None}
    return reverse("health-images", args=[project.slug], query=query)


def _bars(project: Project, chosen: Bin, by: str, starts: Sequence[int], counts: Counter[int]) -> list[Amount]:
    """From the first bin that holds anything to the last."""
    shown = [start for start in starts if counts and min(counts) <= start <= max(counts)]
    bins: dict[int, dict[str, Any]] = {start: {by: start} for start in shown}
    return [
        Amount(
            span(starts, n, is_whole=by == "objects"),
            counts[n],
            _url(project, replace(chosen, **own)),
            counts[n] / max(counts.values()),
        )
        for n, own in bins.items()
    ]


def _cells(project: Project, chosen: Bin, counts: Counter[int]) -> list[tuple[int, int, Amount]]:
    most = max(counts.values(), default=1)
    return [
        (
            cell % CELLS,
            cell // CELLS,
            Amount(_place(cell), count, _url(project, replace(chosen, cell=cell)), count / most),
        )
        for cell, count in sorted(counts.items())
    ]


def _place(cell: int) -> str:
    return f"row {cell // CELLS + 1}, column {cell % CELLS + 1}"


def _balance(project: Project, balance: dict[str, Counter[str]], most: int | None) -> dict[str, Any]:
    totals = sum(balance.values(), Counter[str]())
    splits, largest = [split for split in SPLITS if totals[split]], max(map(Counter.total, balance.values()), default=1)
    rows = [
        (
            Amount(label, own.total(), label and _url(project, Bin(label)), own.total() / largest),
            # Here a share is of the split, so that splits of different sizes can be compared.
            [Amount(s, own[s], label and _url(project, Bin(label, s)), own[s] / totals[s]) for s in splits],
        )
        for label, own in itertools.islice(balance.items(), most)
    ]
    named = [split for split in splits if split != NO_SPLIT]
    gaps = {split: [label for label, own in balance.items() if label and not own[split]] for split in named}
    return {
        "splits": splits if named else [],
        "balance": rows,
        "more_labels": len(balance) - len(rows),
        "gaps": [(split, labels) for split, labels in gaps.items() if labels],
    }


def _suspects(member: Member, most: int | None) -> dict[str, Any]:
    counts = figures.suspects_by_label(member.project)
    totals = sum(counts.values(), Counter[str]())
    kinds = [kind for kind in Suspect.Kind if totals[kind]]

    def amount(kind: Suspect.Kind, count: int, **query: str) -> Amount:
        may_fix = member.can_lead or (member.can_review and kind not in PAIRS)
        url = reverse("fix-suspects", args=[member.project.slug], query={"kind": kind.value, **query})
        return Amount(kind.label, count, url if may_fix else reverse("suspects", args=[member.project.slug]))

    labelled = [(label, own) for label, own in counts.items() if label]
    return {
        "kinds": [amount(kind, totals[kind]) for kind in kinds],
        "suspects": [(name, [amount(kind, own[kind], label=name) for kind in kinds]) for name, own in labelled[:most]],
        "more_suspects": len(labelled) - len(labelled[:most]),
    }


def _estimates(project: Project) -> dict[str, Any]:
    latest, result = project.error_estimates.order_by("pk").last(), audits.latest_result(project)
    running = audits.tally_of(latest) if latest else None
    context: dict[str, Any] = {"running": running if running and running.left else None, "draws": audits.USUAL_DRAWS}
    if result:
        wrong = result.estimate.drawn.filter(answer=DrawnMark.Answer.REJECT, mark__image__binned=0).order_by("pk")
        marks = [one.mark for one in wrong.select_related("mark__image", "mark__label__merged_into")[:WRONG_SHOWN]]
        context |= {
            "result": result,
            "percent": 100 * result.wrong / max(1, result.right + result.wrong),
            "since": audits.accepted_since(result.estimate),
            "wrong": [(mark, crop_figure(project, mark)) for mark in marks],
        }
    return context


@project_view(Role.VIEWER)
def health_images(request: HttpRequest, member: Member) -> HttpResponse:
    project, wanted = member.project, Bin(**cleaned(BinForm(request.GET)))
    page, marks = figures.images_in(project, wanted, request.GET.get("after", ""), PAGE_SIZE)
    drawn = {pk: [(mark, mark.decision) for mark in own[:MAX_DRAWN]] for pk, own in marks.items()}
    tiles = [(one, figure(project, one, drawn[one.pk], "thumbnail"), len(marks[one.pk])) for one in page.rows]
    return render(request, "inspection/health_images.html", {"title": _title(wanted), "page": page, "tiles": tiles})


def _title(wanted: Bin) -> str:
    count = "" if wanted.objects is None else f"{span(CROWDS, wanted.objects, is_whole=True)} "
    parts = [
        f"Images with {count}object{'s' * (wanted.objects != 1)}",
        wanted.label is not None and f"labelled “{wanted.label}”",
        wanted.size is not None and f"of {span(SIZES, wanted.size, is_whole=False)} pixels",
        wanted.cell is not None and f"centred in {_place(wanted.cell)} of {CELLS}",
        wanted.split and ("in no split" if wanted.split == NO_SPLIT else f"in {wanted.split}"),
    ]
    return " ".join(part for part in parts if isinstance(part, str))


@project_view(Role.LEAD)
@require_POST
def draw_marks(request: HttpRequest, member: Member) -> HttpResponse:
    audits.start_estimate(member.project, cleaned(DrawForm(request.POST))["count"], member.user)
    return redirect("health-audit", member.project.slug)


@project_view(Role.LEAD)
@require_POST
def drop_audit(request: HttpRequest, member: Member, estimate_id: int) -> HttpResponse:
    audits.drop_estimate(get_object_or_404(member.project.error_estimates, pk=estimate_id))
    return redirect("health", member.project.slug)


@project_view(Role.REVIEWER)
def audit(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "inspection/health_audit.html")
