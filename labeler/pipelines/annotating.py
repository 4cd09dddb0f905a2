"""The annotate step: a detector or a vision-language model marks an image."""

import hashlib
from collections.abc import Callable, Sequence

from django.db.models import Q
from pydantic import TypeAdapter

from judging.detections import Detection, detections_to_marks
from judging.marks import Mark
from judging.routes.config import Route
from judging.routes.model import back_end
from judging.steps.annotate import annotate
from judging.steps.inventory import take_inventory
from judging.strap.inventory import Scene, empty_scene
from labeler.datasets.annotations import describe_proposal, propose_marks
from labeler.datasets.models import Image, Kind, State, Who
from labeler.pipelines.calls import RecordedModel
from labeler.pipelines.plan import Plan
from labeler.pipelines.run import Run

DETECTIONS = TypeAdapter(list[Detection])


def source_of(plan: Plan, route: Route) -> str:
    assert plan.annotate is not None
    settings = (
        route.model,
        route.short_side,
        route.min_score,
        plan.annotate.model_dump(exclude={"again"}),
        plan.variables,
    )
    return hashlib.sha256(repr(settings).encode()).hexdigest()


def needs_marks(plan: Plan, route: Route) -> Q:
    """No marks, or a model's unreviewed ones from other settings. So a second run does nothing, and imports stay."""
    assert plan.annotate is not None
    by_a_model = Q(state=State.UNREVIEWED, annotation__author_kind=Kind.MODEL, annotation__parent=None)
    outdated = by_a_model & ~Q(annotation__source=source_of(plan, route))
    return Q() if plan.annotate.again else Q(state=State.UNMARKED) | outdated


def annotate_step(run: Run) -> Callable[[], str]:
    route = run.model("annotate").route
    wanted = Image.objects.filter(needs_marks(run.plan, route), pk__in=[image.pk for image in run.images])
    chosen = set(wanted.values_list("pk", flat=True))
    if not chosen:
        return lambda: ""
    marks, scene = make_marks(run)
    author, source = Who(Kind.MODEL, route.name), source_of(run.plan, route)

    def store() -> str:
        notes = []
        for index, image in enumerate(run.images):
            own = [mark for mark in marks if (mark.image_index or 0) == index]
            if image.pk in chosen:
                notes.append(describe_proposal(propose_marks(image.pk, own, scene, author, source), len(own)))
        return ", ".join(notes)

    return store


def make_marks(run: Run, feedback: str = "", take: int = 1) -> tuple[list[Mark], Scene | None]:
    settings, model = run.plan.annotate, run.model("annotate")
    assert settings is not None
    if not model.route.does("talk"):
        return detect_marks(run, model, settings.min_score, settings.labels), empty_scene()
    if not settings.prompt:
        return take_inventory(model, run.pictures[0], feedback=feedback, take=take)
    options = settings.model_dump(include={"shapes", "fields", "grounding"})
    return annotate(
        model, run.pictures, settings.prompt, variables=run.variables, feedback=feedback, take=take, **options
    ), None


def detect_marks(run: Run, model: RecordedModel, min_score: float | None, labels: Sequence[str] = ()) -> list[Mark]:
    route, picture = model.route, run.pictures[0]
    inputs = route.min_score if min_score is None else min_score, list(labels)
    found = model.remembered(
        (run.image.sha256, inputs),
        lambda: DETECTIONS.dump_json(back_end(route).detect(route, picture, *inputs)).decode(),
    )
    return detections_to_marks(picture, DETECTIONS.validate_json(found))
