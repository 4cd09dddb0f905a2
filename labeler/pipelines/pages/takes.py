from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeler.datasets.figures import Figure, evidence_outlines, figure
from labeler.datasets.state import advice_by_judge
from labeler.pipelines.models import Take
from labeler.pipelines.retaking import keep_take
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role


@project_view(Role.VIEWER)
def takes(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    image = get_object_or_404(member.project.images, pk=image_id)
    if not image.takes.exists() and (take := image.as_take.first()):
        return redirect("takes", member.project.slug, take.image_id)
    found = image.takes.select_related("picture", "annotation", "verdict", "job").order_by("-job", "number")
    return render(
        request, "pipelines/takes.html", {"image": image, "takes": [(t, _figure(member.project, t)) for t in found]}
    )


@project_view(Role.LEAD)
@require_POST
def keep(request: HttpRequest, member: Member, image_id: int, take_id: int) -> HttpResponse:
    take = get_object_or_404(Take, pk=take_id, image=image_id, image__project=member.project)
    keep_take(member, take)
    messages.success(request, f"Take {take.number} is kept.")
    return redirect("takes", member.project.slug, image_id)


def _figure(project: Project, take: Take) -> Figure:
    rows = take.annotation.mark_rows() if take.annotation else []
    judges = advice_by_judge(take.picture.verdicts.filter(judge=take.verdict.judge)) if take.verdict else []
    verdicts = [judges[0].on_mark(row) if judges else None for row in rows]
    drawn = figure(
        project, take.picture, [(row, v.decision if v else "") for row, v in zip(rows, verdicts, strict=True)]
    )
    evidence = evidence_outlines(take.picture, take.verdict) if take.verdict else []
    return replace(drawn, outlines=[*drawn.outlines, *evidence])
