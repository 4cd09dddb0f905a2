"""The annotate step: a detector or a vision-language model marks an image."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q

from judging.certify.whole_images import strongest_left_out
from judging.detections import detections_to_marks
from judging.learning.teaching import doubt_in
from judging.marks import Mark
from judging.routes.config import Route
from judging.steps.annotate import annotate
from judging.steps.answer import answer_question
from judging.steps.inventory import take_inventory
from judging.steps.prompts import fill_in
from judging.strap.inventory import Scene, empty_scene
from labeler.datasets.change_images import describe_proposal, propose_marks
from labeler.datasets.define_labels import vocabulary_of
from labeler.datasets.models import Annotation, Image, Kind, Question, State, Who
from labeler.datasets.questions import question_of, record_score
from labeler.jobs.kinds import Skipped
from labeler.pipelines.plan import AnnotateStep, Plan
from labeler.pipelines.routes import author_of
from labeler.pipelines.steps.context import Run
from labeler.pipelines.steps.detect import detect, revision_of

# Their classes are in STRAP's taxonomy, so they write inventories. A team's own detector gives plain boxes.
EVERYDAY_KINDS = ("detector", "open-detector")


class Made(NamedTuple):
    """What an annotator gave for an image. Only a detector gives `left_out` and `doubt`."""

    marks: list[Mark]
    scene: Scene | None = None
    left_out: float | None = None  # the best score that fell short of the threshold
    doubt: float | None = None


def source_of(plan: Plan, route: Route) -> str:
    """A hash of the settings that decide what is marked. An annotation keeps it, so that a second run can skip it."""
    assert plan.annotate is not None
    settings = (
        route.model,
        route.short_side,
        route.min_score,
        plan.annotate.model_dump(exclude={"again", "beside"}),
        plan.variables,
        *revision_of(route),
        *[route.tile_side] * (route.tile_side is not None),
    )
    return hashlib.sha256(repr(settings).encode()).hexdigest()


def suits(plan: Plan) -> Q:
    """A condition on images: those with a question if the plan answers questions, and otherwise those with none.

    The marks on an image with a question only back its answer, so they are neither made nor judged as objects.
    """
    has_question = Q(Exists(Question.objects.filter(image=OuterRef("pk"))))
    return has_question if plan.answers else ~has_question


def needs_marks(plan: Plan, route: Route) -> Q:
    """A condition on images: those with no marks, or with a model's unreviewed ones from other settings."""
    assert plan.annotate is not None
    if plan.annotate.beside:
        return suits(plan) & ~Q(Exists(Annotation.objects.filter(image=OuterRef("pk"), source=source_of(plan, route))))
    by_a_model = Q(state=State.UNREVIEWED, annotation__author_kind=Kind.MODEL, annotation__parent=None)
    outdated = by_a_model & ~Q(annotation__source=source_of(plan, route))
    return suits(plan) & (Q() if plan.annotate.again else Q(state=State.UNMARKED) | outdated)


def annotate_step(run: Run) -> Callable[[], str]:
    route = run.model("annotate").route
    wanted = Image.objects.filter(needs_marks(run.plan, route), pk__in=[image.pk for image in run.images])
    chosen = set(wanted.values_list("pk", flat=True))
    if not chosen:
        return lambda: ""
    author, source = Who(Kind.MODEL, author_of(route)), source_of(run.plan, route)
    if run.plan.answers:
        return _answer(run, author, source)
    assert run.plan.annotate is not None
    made, beside = make_marks(run), run.plan.annotate.beside

    def store() -> str:
        notes = []
        for index, image in enumerate(run.images):
            own = [mark for mark in made.marks if (mark.image_index or 0) == index]
            if image.pk in chosen:
                options: dict[str, Any] = {"job": run.item.job_id, "left_out": made.left_out, "beside": beside}
                annotation = propose_marks(image.pk, own, made.scene, author, source, **options)
                notes.append(describe_proposal(annotation, len(own), beside=beside))
                if made.doubt is not None and not annotation.aside:
                    # Above every image that no model has looked at.
                    Image.objects.filter(pk=image.pk).update(teaching=1 + made.doubt)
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
        marks = [mark.changed(strap=None) for mark in _detected(run, model.route, settings).marks]
        answer = str(len(marks))
    else:
        raise Skipped(f"{author.name} can only count boxes, and this question asks for something else")

    def store() -> str:
        annotation = propose_marks(run.image.pk, marks, None, author, source, answer=answer, job=run.item.job_id)
        record_score(run.image, author, annotation, annotation.mark_rows())
        flag = "; the count differs from its witnesses" * instance.miscounts(answer, marks)
        return f"answer {answer:.60}, {describe_proposal(annotation, len(marks))}{flag}"

    return store


def make_marks(run: Run, feedback: str = "", take: int = 1) -> Made:
    """`feedback` says what was wrong with the take before."""
    settings, model = run.plan.annotate, run.model("annotate")
    assert settings is not None
    if not model.route.does("talk"):
        return _detected(run, model.route, settings)
    vocabulary = vocabulary_of(run.image.project_id)
    if not settings.prompt:
        told = f"{vocabulary.explain()}\n{feedback}".strip()
        return Made(*take_inventory(model, run.pictures[0], feedback=told, take=take))
    options = settings.model_dump(include={"shapes", "fields", "grounding"})
    options |= {"variables": run.variables, "feedback": feedback, "take": take, "vocabulary": vocabulary}
    return Made(annotate(model, run.pictures, settings.prompt, **options))


def _detected(run: Run, route: Route, step: AnnotateStep) -> Made:
    threshold = route.min_score if step.min_score is None else step.min_score
    found = detect(run, route, threshold, step.labels)
    kept, below = [one for one in found if one.score >= threshold], [one for one in found if one.score < threshold]
    signs = strongest_left_out(below, [one.box for one in kept]), doubt_in(found, threshold)
    if route.kind in EVERYDAY_KINDS:
        return Made(detections_to_marks(run.pictures[0], kept), empty_scene(), *signs)
    return Made([Mark(shape="box", box=one.box, label=one.label, score=one.score) for one in kept], None, *signs)
