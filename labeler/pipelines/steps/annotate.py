"""The annotate step: a detector or a vision-language model marks an image."""

import hashlib
from collections.abc import Callable, Sequence

from django.db.models import Exists, OuterRef, Q
from pydantic import TypeAdapter

from judging.detections import Detection, detections_to_marks
from judging.marks import Mark
from judging.routes.config import Route
from judging.routes.model import back_end
from judging.steps.annotate import annotate
from judging.steps.answer import answer_question
from judging.steps.inventory import take_inventory
from judging.steps.prompts import fill_in
from judging.strap.inventory import Scene, empty_scene
from labeler.datasets.annotations import describe_proposal, propose_marks
from labeler.datasets.models import Image, Kind, Question, State, Who
from labeler.datasets.questions import question_of, record_score
from labeler.jobs.kinds import Skipped
from labeler.pipelines.calls import RecordedModel
from labeler.pipelines.plan import Plan
from labeler.pipelines.steps.context import Run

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


def suits(plan: Plan) -> Q:
    """On an image with a question every mark is a witness, which means nothing apart from the question.

    So such an image is answered, and its marks are neither made nor judged as objects.
    """
    has_question = Q(Exists(Question.objects.filter(image=OuterRef("pk"))))
    return has_question if plan.answers else ~has_question


def needs_marks(plan: Plan, route: Route) -> Q:
    """No marks, or a model's unreviewed ones from other settings. So a second run does nothing, and imports stay."""
    assert plan.annotate is not None
    by_a_model = Q(state=State.UNREVIEWED, annotation__author_kind=Kind.MODEL, annotation__parent=None)
    outdated = by_a_model & ~Q(annotation__source=source_of(plan, route))
    return suits(plan) & (Q() if plan.annotate.again else Q(state=State.UNMARKED) | outdated)


def annotate_step(run: Run) -> Callable[[], str]:
    route = run.model("annotate").route
    wanted = Image.objects.filter(needs_marks(run.plan, route), pk__in=[image.pk for image in run.images])
    chosen = set(wanted.values_list("pk", flat=True))
    if not chosen:
        return lambda: ""
    author, source = Who(Kind.MODEL, route.name), source_of(run.plan, route)
    if run.plan.answers:
        return _answer(run, author, source)
    marks, scene = make_marks(run)

    def store() -> str:
        notes = []
        for index, image in enumerate(run.images):
            own = [mark for mark in marks if (mark.image_index or 0) == index]
            if image.pk in chosen:
                notes.append(describe_proposal(propose_marks(image.pk, own, scene, author, source), len(own)))
        return ", ".join(notes)

    return store


def _answer(run: Run, author: Who, source: str) -> Callable[[], str]:
    settings, model, question = run.plan.annotate, run.model("annotate"), question_of(run.image)
    assert settings is not None
    assert question is not None
    instance = question.instance
    if model.route.does("talk"):
        advice = fill_in(settings.prompt, run.variables)
        answer, marks = answer_question(model, run.pictures[0], instance, advice=advice, grounding=settings.grounding)
    elif instance.is_count and instance.witness_type.shape == "box":
        marks = [mark.changed(strap=None) for mark in detect_marks(run, model, settings.min_score, settings.labels)]
        answer = str(len(marks))
    else:
        raise Skipped(f"{author.name} can only count boxes, and this question asks for something else")

    def store() -> str:
        annotation = propose_marks(run.image.pk, marks, None, author, source, answer=answer)
        record_score(run.image, author, annotation, annotation.mark_rows())
        flag = "; the count differs from its witnesses" * instance.miscounts(answer, marks)
        return f"answer {answer:.60}, {describe_proposal(annotation, len(marks))}{flag}"

    return store


def make_marks(run: Run, feedback: str = "", take: int = 1) -> tuple[list[Mark], Scene | None]:
    settings, model = run.plan.annotate, run.model("annotate")
    assert settings is not None
    if not model.route.does("talk"):
        return detect_marks(run, model, settings.min_score, settings.labels), empty_scene()
    if not settings.prompt:
        return take_inventory(model, run.pictures[0], feedback=feedback, take=take)
    options = settings.model_dump(include={"shapes", "fields", "grounding"})
    options |= {"variables": run.variables, "feedback": feedback, "take": take}
    return annotate(model, run.pictures, settings.prompt, **options), None


def detect_marks(run: Run, model: RecordedModel, min_score: float | None, labels: Sequence[str] = ()) -> list[Mark]:
    route, picture = model.route, run.pictures[0]
    inputs = route.min_score if min_score is None else min_score, list(labels)
    found = model.remembered(
        (run.image.sha256, inputs),
        lambda: DETECTIONS.dump_json(back_end(route).detect(route, picture, *inputs)).decode(),
    )
    return detections_to_marks(picture, DETECTIONS.validate_json(found))
