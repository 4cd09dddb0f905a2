"""The judge step: a model, a rule or a user's function gives its verdict on an image or on its marks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from PIL import Image as Pillow

from judging import fx
from judging.certify import second_pass
from judging.certify.whole_images import strongest_left_out
from judging.detections import Detection, without_duplicates
from judging.marks import Mark
from judging.routes.config import Route
from judging.routes.model import back_end
from judging.steps.judgement import Judgement
from judging.steps.own_judges import Context, run_own_judge
from judging.steps.prompts import fill_in
from judging.steps.review_image import review_image
from judging.steps.review_json import review_json, review_rules
from judging.steps.review_marks import review_marks, uncovered
from judging.steps.yes_no import review_crops
from judging.strap.convert import marks_to_inventory
from judging.strap.inventory import Scene
from judging.strap.repair import without
from labeler.datasets.define_labels import vocabulary_of
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Image, scene_of
from labeler.pipelines.advice import store_advice
from labeler.pipelines.rank_marks import learn_ranking
from labeler.pipelines.routes import default_route, routes_for
from labeler.pipelines.steps.context import Run
from labeler.pipelines.steps.detect import detect, detect_again, new_names, under_names

LOOKS_AGAIN = ("detector", "learned", "onnx")  # the kinds of route that judge by a second pass
SURE, SURE_MARGIN = 0.9, 0.2  # a suggestion costs a reviewer's attention, so it must score well above the threshold
UNKNOWN = "knows none of its boxes' labels. Train a model on them, or name a judge that reads labels, such as smolvlm"


@dataclass(frozen=True)
class SecondPass:
    route: Route
    found: list[Detection]
    agreed: dict[int, float]  # by the mark's index


def judge_step(run: Run) -> Callable[[], str]:
    settings, model = run.plan.judge, run.model("judge")
    assert settings is not None
    if run.item.image is None:
        judgement = _judge_json(run, settings.document)
        return lambda: describe(judgement)
    annotation = None if run.plan.judges_image else run.image.annotation
    if annotation is None and not run.plan.judges_image:
        return lambda: "no marks to judge"
    marks, scene = current_marks(run)
    # A hosted judge's worker may have no local model, and such a judge sees the outlines for itself.
    looks_again = model.route.kind in ("local-vlm", *LOOKS_AGAIN) and settings.subject == "marks"
    again = _second_pass(run, marks) if looks_again else None
    if model.route.kind not in LOOKS_AGAIN:
        judgement = judge(run, run.pictures, marks, scene)
    elif again:
        judgement = _judge_by_second_pass(run, again, marks)
    else:
        return lambda: f"not judged: {model.route.name} {UNKNOWN}"
    ranking = learn_ranking(run.item.job.project_id, run.item.job.created) if judgement.on_marks else None
    measured: dict[str, Any] = {}
    if again:
        marked = [mark.bounds for mark in (*marks, *run.rejected) if mark.bounds]
        measured = {"agreed": again.agreed, "left_out": strongest_left_out(again.found, marked)}

    def store() -> str:
        for index, image in enumerate(run.images):
            own = [mark for mark in judgement.marks if len(run.images) == 1 or mark.image_index == index]
            advice, job = replace(judgement, marks=own), run.item.job_id
            store_advice(image, model.route, advice, annotation, run.rows, ranking=ranking, job=job, **measured)
            if not judgement.accepts and not run.plan.on_reject:
                refer(run, image)
        return describe(judgement)

    return store


def current_marks(run: Run) -> tuple[list[Mark], Scene | None]:
    """The marks of `run.rows` and their scene, with no reference left to a rejected mark."""
    return without([row.to_mark() for row in run.rows], run.rejected, scene_of(run.image.annotation))


def judge(
    run: Run, pictures: Sequence[Pillow.Image], marks: Sequence[Mark], scene: Scene | None, feedback: str = ""
) -> Judgement:
    settings, model = run.plan.judge, run.model("judge")
    assert settings is not None
    if model.route.kind == "rules":
        return review_rules(marks, scene)
    if model.route.kind in LOOKS_AGAIN:
        return _judge_by_second_pass(run, _second_pass(run, marks), marks)
    if model.route.kind == "python":
        criteria = [fill_in(criterion, run.variables) for criterion in settings.criteria]
        return run_own_judge(model.route, Context(run.item.name, pictures[0].copy(), marks, criteria))
    if settings.subject == "image":
        options = settings.model_dump(include={"question", "criteria", "report", "grounding", "review_size"})
        return review_image(model, pictures, variables=run.variables, feedback=feedback, **options)
    if settings.subject == "json":
        plain = [mark.model_copy(update={"mask": None}) for mark in marks]
        return _judge_json(run, marks_to_inventory(plain, scene).model_dump() if scene else fx.write_marks(plain))
    if model.route.yes_no:
        return review_crops(model, pictures[0], marks, _candidates(run))
    project = run.item.job.project
    guidelines = f"{project.guidelines}\n\n{vocabulary_of(project.pk).explain()}".strip()
    return review_marks(model, pictures[0], marks, guidelines)


def refer(run: Run, image: Image) -> None:
    if run.plan.queue:
        queue, _ = run.item.job.project.queues.get_or_create(name=run.plan.queue, defaults={"is_by_referral": True})
        queue.referred.add(image)


def describe(judgement: Judgement) -> str:
    failed = [f"not met: {criterion}" for criterion, passed in judgement.criteria.items() if not passed]
    why = ", ".join(part.rstrip(".") for part in (judgement.reason, *failed) if part)
    return ("accepted" if judgement.accepts else "rejected") + (f" ({why})" if why else "")


def _judge_json(run: Run, subject: object) -> Judgement:
    settings = run.plan.judge
    assert settings is not None
    question, *criteria = (fill_in(text, run.variables) for text in (settings.question, *settings.criteria))
    return review_json(
        run.model("judge"), subject, settings.rubric, question=question, criteria=criteria, context=settings.context
    )


def _detector(run: Run) -> Route | None:
    """The judge if it is one, else the project's own model or the default."""
    project = run.item.job.project
    routes = run.model("judge").route, routes_for(project).get(default_route(project, "annotate"))
    return next((route for route in routes if route and route.kind in LOOKS_AGAIN), None)


def _second_pass(run: Run, marks: Sequence[Mark]) -> SecondPass | None:
    """A detector looks again, and is compared with each mark. None if it knows the label of none of them."""
    if (route := _detector(run)) is None:
        return None
    names, own = new_names(run.item.job.project_id), back_end(route).known_labels(route)
    known = own | {new.casefold() for old, new in names.items() if old.casefold() in own}
    if marks and not second_pass.agreements(marks, [], known):
        return None
    found = under_names(detect_again(run, route), names)
    return SecondPass(route, found, second_pass.agreements(marks, found, known))


def _judge_by_second_pass(run: Run, again: SecondPass | None, marks: Sequence[Mark]) -> Judgement:
    if again is None:
        return Judgement(True)
    missing = uncovered(_worth_suggesting(run, again.route, again.found), marks)
    return second_pass.judge_by_agreement(again.agreed, marks, missing, again.route.min_score / 2)


def _candidates(run: Run) -> list[Mark]:
    if (route := _detector(run)) is None:
        return []
    found = under_names(detect(run, route, route.min_score), new_names(run.item.job.project_id))
    return _worth_suggesting(run, route, found)


def _worth_suggesting(run: Run, route: Route, found: Sequence[Detection]) -> list[Mark]:
    """What the detector is sure of, of the kinds that this project labels, less what people have rejected."""
    sure = without_duplicates([one for one in found if one.score >= min(route.min_score + SURE_MARGIN, SURE)])
    labels = current_labels(run.item.job.project).filter(name__in={one.label for one in sure})
    names = set(labels.values_list("name", flat=True))
    boxes = [Mark(shape="box", box=one.box, label=one.label, score=one.score) for one in sure if one.label in names]
    return uncovered(boxes, run.rejected)
