from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from labeler.datasets.labels import current_labels
from labeler.datasets.models import Split
from labeler.errors import Conflict
from labeler.forms import cleaned, ids_in
from labeler.inspection import settle_pairs
from labeler.inspection.answer_suspects import can_move, dismiss_suspect
from labeler.inspection.api import SuspectFix, apply_fix
from labeler.inspection.inspect_projects import last_inspection, start_inspection
from labeler.inspection.models import PAIRS, Suspect
from labeler.inspection.open_suspects import (
    LIKELIEST_FIRST,
    RELATED,
    count_open,
    hit_rate,
    likely_suspects,
    open_suspects,
    take_suspect,
    without_drawn,
)
from labeler.inspection.show_suspects import close_up, examples_for, in_context, whole_image
from labeler.jobs.models import UNFINISHED
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role

TILES, LAST_ANSWERS, MOST_OFFERED = 12, 8, 500


class QueueForm(forms.Form):
    """Which suspects the queue holds."""

    kind = forms.ChoiceField(choices=Suspect.Kind.choices, required=False)
    label = forms.CharField(required=False, strip=False)


class AnswerForm(forms.Form):
    answer = forms.ChoiceField(choices=[(name, name) for name in ("fix", "right", "undo")], required=False)
    label = forms.CharField(required=False, strip=False)
    keep = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    split = forms.ChoiceField(choices=Split.choices, required=False)


class CopiesForm(forms.Form):
    action = forms.ChoiceField(choices=[(name, name) for name in ("drop-copies", "drop-leaks", "move-leaks")])
    split = forms.ChoiceField(choices=Split.choices, required=False)


@project_view(Role.VIEWER)
def suspects(request: HttpRequest, member: Member) -> HttpResponse:
    project, item = member.project, last_inspection(member.project)
    first = open_suspects(project).select_related(*RELATED).order_by(*LIKELIEST_FIRST)[:TILES]
    tiles = [
        (one, whole_image(project, one.image) if one.is_pair else close_up(project, one, in_context(project, one)))
        for one in without_drawn(list(first))
    ]
    counts, answered = count_open(project), project.suspects.exclude(outcome="").exclude(when=None)
    context = {
        "item": item,
        "is_running": item and item.state in UNFINISHED,
        "kinds": [(kind, count, hit_rate(project, kind)) for kind, count in counts.items()],
        "total": sum(counts.values()),
        "likely": likely_suspects(project).count(),
        "pairs": sum(counts[kind] for kind in PAIRS),
        "leaks": counts[Suspect.Kind.LEAK],
        "rate": hit_rate(project),
        "tiles": tiles,
        "answers": answered.filter(image__is_erased=False).select_related(*RELATED).order_by("-when")[:LAST_ANSWERS],
        "splits": Split.values,
    }
    return render(request, "inspection/suspects.html", context)


@project_view(Role.LEAD)
@require_POST
def inspect(request: HttpRequest, member: Member) -> HttpResponse:
    start_inspection(member.project, member.user)
    return redirect("suspects", member.project.slug)


@project_view(Role.REVIEWER)
@never_cache
def fix_suspects(request: HttpRequest, member: Member) -> HttpResponse:
    """`at` starts from that suspect and `after` from the next. `last` is the one that Undo takes back."""
    project, chosen = member.project, cleaned(QueueForm(request.GET))
    at, after, last = (_named(member, request.GET, name) for name in ("at", "after", "last"))
    suspect = take_suspect(member, **chosen, after=Suspect(score=at.score, pk=at.pk - 1) if at else after)
    context: dict[str, Any] = {
        "suspect": suspect,
        "chosen": {name: value for name, value in chosen.items() if value},
        "kind": chosen["kind"] and Suspect.Kind(chosen["kind"]),
        "left": open_suspects(project, **chosen).count(),
        "rate": hit_rate(project, **chosen),
        "last": last if last and last.outcome else None,
    }
    if suspect and suspect.other:
        images = (suspect.image, suspect.other)
        context["pair"] = [(image, whole_image(project, image)) for image in images]
        context["splits"] = [image.split for image in images] * (suspect.kind == Suspect.Kind.LEAK)
    elif suspect:
        whole = in_context(project, suspect)
        context |= {
            "whole": whole,
            "close": close_up(project, suspect, whole),
            "examples": examples_for(project, suspect),
            "needs_editor": suspect.better_box and suspect.mark and not can_move(suspect.mark),
        }
        if suspect.better_label:
            offered = dict.fromkeys([suspect.better_label.current, *current_labels(project)[:MOST_OFFERED]])
            given = suspect.label.current if suspect.mark and suspect.label else None
            context["labels"] = [label for label in offered if label != given]
    return render(request, "inspection/fix.html", context)


@project_view(Role.REVIEWER)
@require_POST
def answer(request: HttpRequest, member: Member) -> HttpResponse:
    """Goes on to the next suspect, also when someone else's work was in the way of this one."""
    given, query = cleaned(AnswerForm(request.POST)), cleaned(QueueForm(request.GET))
    if (suspect := _named(member, request.POST, "suspect")) is None:
        messages.warning(request, "A new inspection has replaced that suspect, so nothing was changed.")
    elif (action := given.pop("answer")) == "undo":
        settle_pairs.take_back(member, suspect)
        query["at"] = suspect.pk
    else:
        query["after"] = suspect.pk
        try:
            if action == "right":
                dismiss_suspect(member, suspect)
            else:
                apply_fix(member, suspect, SuspectFix(**{name: value for name, value in given.items() if value}))
            query["last"] = suspect.pk
        except Conflict as conflict:
            messages.warning(request, str(conflict))
    query = {name: value for name, value in query.items() if value}
    return redirect(reverse("fix-suspects", args=[member.project.slug], query=query))


@project_view(Role.LEAD)
@require_POST
def settle_copies(request: HttpRequest, member: Member) -> HttpResponse:
    given, slug = cleaned(CopiesForm(request.POST)), member.project.slug
    if given["action"] == "move-leaks":
        jobs = settle_pairs.move_all_leaks(member, Split(given["split"]) if given["split"] else None)
    else:
        jobs = [settle_pairs.keep_one_of_each(member, Suspect.Kind.LEAK if given["action"] == "drop-leaks" else "")]
    return redirect("job", slug, jobs[0].pk) if len(jobs) == 1 else redirect("jobs", slug)


def _named(member: Member, data: QueryDict, name: str) -> Suspect | None:
    ids = ids_in(data, name)[:1]
    return member.project.suspects.filter(pk__in=ids).select_related(*RELATED).first()
