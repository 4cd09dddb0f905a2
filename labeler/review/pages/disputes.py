from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judging.errors import Refused
from labeler.datasets.figures import Figure, figure
from labeler.datasets.models import Image, Mark, State
from labeler.forms import ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Project, Role
from labeler.review.differences import Difference, mark_differences, scene_differences
from labeler.review.opinions import Answer, Matter, agree_on_image, agree_on_scene, compare, load_opinions, settle
from labeler.review.pages.crops import crop_figure


@project_view(Role.LEAD)
def dispute(request: HttpRequest, member: Member, image_id: int) -> HttpResponse:
    project = member.project
    image = get_object_or_404(project.images, pk=image_id)
    if request.method == "POST":
        return _settle(request, member, image)
    if image.state != State.DISPUTED:
        return redirect("history", project.slug, image.pk)
    opinions = load_opinions(image)
    matters = compare(image, opinions)
    differences = [(number, matter) for number, matter in enumerate(matters) if not matter.is_agreed]
    context = {
        "image": image,
        "opinions": [
            (opinion, figure(project, image, _drawn(matters, index), numbers=_numbers(differences, index)))
            for index, opinion in enumerate(opinions)
        ],
        "differences": [(number, matter, _close_ups(project, matter)) for number, matter in differences],
        "agreed": len(matters) - len(differences),
        "image_differs": not agree_on_image(opinions),
        "scene_differs": not agree_on_scene(opinions),
        "wholes": list(zip(opinions, scene_differences(opinions), strict=True)),
    }
    return render(request, "review/dispute.html", context)


def _close_ups(project: Project, matter: Matter) -> list[tuple[Answer | None, Figure | None, list[Difference]]]:
    return [
        (answer, crop_figure(project, answer.row) if answer else None, fields)
        for answer, fields in zip(matter.answers, mark_differences(matter), strict=True)
    ]


def _drawn(matters: list[Matter], index: int) -> list[tuple[Mark, str]]:
    answers = [(matter, matter.answers[index]) for matter in matters]
    return [
        (answer.row, "agreed" if matter.is_agreed else "accept" if answer.kept else "reject")
        for matter, answer in answers
        if answer and (answer.kept or not matter.is_agreed)
    ]


def _numbers(differences: list[tuple[int, Matter]], index: int) -> dict[int, int]:
    answers = (matter.answers[index] for _, matter in differences)
    return {answer.row.pk: number for number, answer in enumerate(answers, start=1) if answer}


def _settle(request: HttpRequest, member: Member, image: Image) -> HttpResponse:
    posted, matters = request.POST, ids_in(request.POST, "matter")
    if only := ids_in(posted, "only"):  # a "Take all" button
        whole, choices = only[0], {}
    else:
        whole = next(iter(ids_in(posted, "whole")), 0)
        choices = {number: choice for number in matters for choice in ids_in(posted, f"choice-{number}")}
        if len(choices) != len(matters):
            raise Refused("Choose an answer for each difference.")
    settle(image.pk, member.user, ids_in(posted, "seen"), whole, choices)
    messages.success(request, f"{image.name} is settled.")
    if following := member.project.images.filter(state=State.DISPUTED).order_by("name").first():
        return redirect("dispute", member.project.slug, following.pk)
    return redirect("overview", member.project.slug)
