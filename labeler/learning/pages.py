from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from judging.errors import Refused
from judging.learning.everyday import is_everyday
from judging.learning.examples import FEWEST_OBJECTS, MOST_LABELS
from judging.routes.config import DEFAULTS
from labeler.datasets.figures import thumbnails
from labeler.datasets.models import State
from labeler.datasets.tallies import count_states
from labeler.forms import cleaned
from labeler.learning import use_models
from labeler.learning.api import find_model
from labeler.learning.curves import MOST_MODELS, curves_of
from labeler.learning.keep_learning import loop_of, set_learning
from labeler.learning.mark_again import left_to_mark
from labeler.learning.train_models import start_training, training_now
from labeler.paging import page_by_name
from labeler.pipelines.estimates import estimate
from labeler.pipelines.plan import AnnotateStep, make_plan
from labeler.pipelines.routes import route_to
from labeler.pipelines.start_plans import start_plan
from labeler.projects.access import Member, project_view
from labeler.projects.models import Role

TILES = 24
MOST_TRIED = 500


class BeginForm(forms.Form):
    labels = forms.CharField(label="What you are looking for", max_length=20_000)

    def clean_labels(self) -> list[str]:
        labels = AnnotateStep(prompt=self.cleaned_data["labels"]).labels
        if not 0 < len(labels) <= MOST_LABELS:
            raise forms.ValidationError(f"Name from 1 to {MOST_LABELS} things, with commas between them.")
        return labels


@project_view(Role.VIEWER)
def learning(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    reviewed, loop = count_states(project)[State.REVIEWED], loop_of(project)
    context = {
        "loop": loop,
        "images_to_go": max(0, loop.due_at - reviewed),
        "training": training_now(project),
        "left_to_mark": left_to_mark(project),
        "models": project.learned_models.order_by("-number")[:MOST_MODELS],
        "curves": curves_of(project, reviewed),
    }
    return render(request, "learning/learning.html", context)


@project_view(Role.LEAD)
@require_POST
def begin(request: HttpRequest, member: Member) -> HttpResponse:
    """The answer to "What are you looking for?". Everyday objects need no teaching to start with."""
    project, labels = member.project, cleaned(BeginForm(request.POST))["labels"]
    are_everyday = all(map(is_everyday, labels))
    set_learning(
        project, not are_everyday, member.user, [label.casefold() for label in labels] if are_everyday else labels
    )
    if are_everyday:
        plan = make_plan(project, annotate={"route": DEFAULTS["annotate"], "prompt": ", ".join(labels)})
        unmarked = project.images.filter(state=State.UNMARKED)
        if not estimate(project, plan, unmarked).cost:  # the operator may have made it a paid route
            start_plan(project, plan, unmarked, member.user)
            messages.success(request, "The built-in detector knows these already, so it is marking them now.")
    return redirect("overview", project.slug)


@project_view(Role.LEAD)
@require_POST
def train(request: HttpRequest, member: Member) -> HttpResponse:
    return redirect("job", member.project.slug, start_training(member.project, member.user).pk)


@project_view(Role.LEAD)
@require_POST
def switch_loop(request: HttpRequest, member: Member) -> HttpResponse:
    keeps_learning, left = request.POST.get("keeps_learning") == "on", left_to_mark(member.project)
    set_learning(member.project, keeps_learning, member.user)
    if left and not keeps_learning:
        stopped = f"Marking has stopped too, with {left:,} image{pluralize(left)} to go."
        messages.info(request, f"{stopped} To finish it, use Annotate under Run a model.")
    return redirect("learning", member.project.slug)


@project_view(Role.VIEWER)
def learned_model(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    model = find_model(member, number)
    scores = use_models.scores_of(model)
    page = page_by_name(model.images.all(), request.GET.get("after"), TILES)
    context = {
        "model": model,
        "scores": scores,
        "labels": [
            (name, count, max(0, FEWEST_OBJECTS - count), scores.labels.get(name))
            for name, count in sorted((dict.fromkeys(scores.labels, 0) | model.examples).items())
        ],
        "image_count": model.images.count(),
        "page": page,
        "tiles": thumbnails(member.project, page.rows),
    }
    return render(request, "learning/model.html", context)


@project_view(Role.LEAD)
@require_POST
def use_model(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    use_models.use_model(find_model(member, number), member.user)
    messages.success(request, f"Model {number} is now the one that marks.")
    return redirect("learning", member.project.slug)


@project_view(Role.LEAD)
@require_POST
def try_model(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    """Runs it beside the labels of reviewed images that it did not learn from, for the comparison page."""
    project, model = member.project, find_model(member, number)
    plan = make_plan(project, annotate={"route": route_to(model).name, "beside": True})
    unseen = project.images.filter(state=State.REVIEWED).exclude(taught=model)
    some = project.images.filter(pk__in=list(unseen.order_by("shuffle").values_list("pk", flat=True)[:MOST_TRIED]))
    if (job := start_plan(project, plan, some, member.user)) is None:
        raise Refused(f"Model {number} has learned from every reviewed image, or has been tried on it already.")
    return redirect("job", project.slug, job.pk)
