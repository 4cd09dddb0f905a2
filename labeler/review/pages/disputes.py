from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from judging.errors import Refused
from labeler.datasets.figures import figure
from labeler.datasets.models import Image, Mark, State
from labeler.forms import ids_in
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role
from labeler.review.opinions import Matter, agree_on_image, agree_on_scene, compare, load_opinions, settle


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
        "differences": differences,
        "agreed": len(matters) - len(differences),
        "image_differs": not agree_on_image(opinions),
        "scene_differs": not agree_on_scene(opinions),
    }
    return render(request, "review/dispute.html", context)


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
    # "Take all" buttons send `only`; the table sends a choice for each difference.
    only = ids_in(request.POST, "only")
    [whole, *_] = only or ids_in(request.POST, "whole") or [0]
    choices = (
        {} if only else {n: c for n in ids_in(request.POST, "matter") for c in ids_in(request.POST, f"choice-{n}")}
    )
    if not only and len(choices) != len(ids_in(request.POST, "matter")):
        raise Refused("Choose an answer for each difference.")
    settle(image.pk, member.user, ids_in(request.POST, "seen"), whole, choices)
    messages.success(request, f"{image.name} is settled.")
    if following := member.project.images.filter(state=State.DISPUTED).order_by("name").first():
        return redirect("dispute", member.project.slug, following.pk)
    return redirect("queues", member.project.slug)
