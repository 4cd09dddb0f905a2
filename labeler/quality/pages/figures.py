"""The quality page. Each part is fetched by itself, so a slow one holds up no other."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.quality.accuracy import MAX_ATTEMPTS, accuracies
from labeler.quality.agreement import agreement_in
from labeler.quality.cases import KIND_NAMES
from labeler.quality.costs import costs_of
from labeler.quality.drawings import calibration_plot, progress_plots
from labeler.quality.outcomes import sample_outcomes
from labeler.quality.progress import MAX_DAYS, MAX_TIMED, progress_in
from labeler.quality.scoreboard import scoreboard
from labeler.review.gold.keys import gold_images

PARTS = {
    "progress": "Progress and pace",
    "accuracy": "Accuracy on gold",
    "agreement": "Agreement between reviewers",
    "models": "Models and judges against people",
    "costs": "Cost per accepted mark",
}


@project_view(Role.LEAD)
def quality(request: HttpRequest, member: Member) -> HttpResponse:
    project, part = member.project, request.GET.get("part")
    context: dict[str, object] = {"kind_names": KIND_NAMES.items()}
    match part:
        case "progress":
            progress = progress_in(project)
            plots = progress_plots(project, progress)
            context |= {"progress": progress, "plots": plots, "max_days": MAX_DAYS, "max_timed": MAX_TIMED}
        case "accuracy":
            rows, gold = accuracies(project), gold_images(project).count()
            context |= {"rows": rows, "has_crops": any(row.crops for row in rows), "gold": gold, "most": MAX_ATTEMPTS}
        case "agreement":
            context |= {"agreement": agreement_in(project)}
        case "models":
            sample, label = sample_outcomes(project), request.GET.get("label", "")
            sources = scoreboard(sample.outcomes)
            chosen = [(s, one) for s in sources for one in (s.overall, *s.labels) if one.label == label]
            context |= {
                "sample": sample,
                "label": label,
                "labels": sorted({one.label for source in sources for one in source.labels}),
                "sources": [(source, one, calibration_plot(project, source, one)) for source, one in chosen],
            }
        case "costs":
            context |= {"costs": costs_of(project)}
        case _:
            return render(request, "quality/quality.html", {"parts": PARTS.items()})
    return render(request, f"quality/parts/{part}.html", context)
