from dataclasses import dataclass, replace

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeler.datasets.figures import Figure, evidence_outlines, figure
from labeler.datasets.models import Annotation, Image, Kind, State, Verdict
from labeler.datasets.state import Standing, advice_by_judge
from labeler.forms import cleaned
from labeler.paging import page_by_id
from labeler.pipelines.models import Take
from labeler.pipelines.takes import awaiting_choice, first_take_of, keep_take
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role

IMAGES_A_PAGE = 10


class KeepForm(forms.Form):
    seen = forms.IntegerField(required=False)


@dataclass(frozen=True)
class Shown:
    take: Take
    figure: Figure
    verdicts: list[Verdict]  # each judge's, and last a person's
    is_kept: bool

    @property
    def is_settled(self) -> bool:
        """Keeping it would change nothing."""
        return self.is_kept and (self.take.annotation_id is not None or not self.take.picture.is_open)


@project_view(Role.VIEWER)
def all_takes(request: HttpRequest, member: Member) -> HttpResponse:
    """Those that wait for a person, unless there are none or all are asked for."""
    made = Take.objects.filter(job__project=member.project, number__gt=1)
    waiting = awaiting_choice(member.project)
    only_waiting = "all" not in request.GET and waiting.exists()
    images = Image.objects.filter(pk__in=(waiting if only_waiting else made).values("image"))
    page = page_by_id(images, request.GET.get("after"), IMAGES_A_PAGE)
    context = {"page": page, "rows": _rows(member.project, page.rows), "only_waiting": only_waiting}
    return render(request, "pipelines/takes.html", context)


@project_view(Role.VIEWER)
def takes(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    image = get_object_or_404(member.project.images, pk=image_id)
    image = image if image.takes.exists() else first_take_of(image)[0]
    return render(request, "pipelines/takes.html", {"image": image, "rows": _rows(member.project, [image])})


@project_view(Role.LEAD)
@require_POST
def keep(request: HttpRequest, member: Member, image_id: int, take_id: int) -> HttpResponse:
    take = get_object_or_404(Take, pk=take_id, image=image_id, image__project=member.project)
    keep_take(member, take, cleaned(KeepForm(request.POST))["seen"])
    messages.success(request, f"Take {take.number} of {take.image.name} is kept.")
    if "from_list" not in request.POST:
        return redirect("takes", member.project.slug, take.picture_id if take.image.binned else image_id)
    return redirect(reverse("all-takes", args=[member.project.slug], query=request.GET, fragment=f"image-{image_id}"))


def _rows(project: Project, images: list[Image]) -> list[tuple[Image, list[Shown]]]:
    """Each image with its takes in order. A take that several loops started from or made is shown once."""
    found = Take.objects.filter(image__in=images).select_related("picture", "annotation", "verdict").order_by("pk")
    distinct = {
        (take.image_id, take.picture_id, take.annotation_id): take
        for take in found.prefetch_related("picture__verdicts")
    }
    in_order = sorted(distinct.values(), key=lambda take: take.number)
    return [(image, [_show(project, take) for take in in_order if take.image_id == image.pk]) for image in images]


def _show(project: Project, take: Take) -> Shown:
    picture, given = take.picture, take.picture.verdicts.all()
    judges = advice_by_judge(given)
    if take.annotation:
        rows = take.annotation.mark_rows()
        is_kept = _content(take.annotation) == _content(picture.annotation)  # keeping one stores a copy
        verdicts = [take.verdict] if take.verdict else []
    else:
        people = Standing(one for one in given if one.judge_kind == Kind.PERSON and not one.advisory)
        rows, is_kept = [], picture.state != State.REJECTED
        verdicts = list(filter(None, (standing.on_image() for standing in (*judges, people))))
    advice = [next(filter(None, (judge.on_mark(row) for judge in judges)), None) for row in rows]
    drawn = figure(
        project, picture, [(row, one.decision if one else "") for row, one in zip(rows, advice, strict=True)]
    )
    # A person's marks are the corrected ones, so they stand for the judges'.
    marked = next((verdict for verdict in reversed(verdicts) if verdict.evidence), None)
    evidence = evidence_outlines(picture, marked) if marked else []
    return Shown(take, replace(drawn, outlines=[*drawn.outlines, *evidence]), verdicts, is_kept)


def _content(annotation: Annotation | None) -> object:
    return annotation and ([row.to_mark() for row in annotation.mark_rows()], annotation.scene, annotation.answer)
