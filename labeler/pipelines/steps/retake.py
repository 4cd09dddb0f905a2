"""The retake step: after a rejection, regenerate or repair until the judge accepts or the takes run out."""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any, TypeVar

from PIL import Image as Pillow

from judging.errors import Refused
from judging.marks import Mark
from judging.patching import patch_original
from judging.pictures import Picture, read_picture, to_png
from judging.steps.judgement import Judgement
from judging.steps.prompts import fill_in
from judging.steps.repair import repair
from judging.steps.takes import Take, kept_take, retake
from judging.strap.inventory import Scene
from labeler.datasets.change_images import propose_marks
from labeler.datasets.files import open_original, prepare_previews, store_original
from labeler.datasets.images import add_image, clean_name
from labeler.datasets.models import Annotation, Decision, Image, Kind, State, Verdict, Who, scene_of
from labeler.datasets.state import Standing, is_advice, rejects
from labeler.pipelines.advice import store_advice, to_judgement
from labeler.pipelines.plan import Plan, RetakeStep
from labeler.pipelines.steps.annotate import make_marks, source_of
from labeler.pipelines.steps.context import Run
from labeler.pipelines.steps.judge import current_marks, judge, refer
from labeler.pipelines.takes import decide_picture, first_take_of

T = TypeVar("T")
Marks = tuple[list[Mark], Scene | None]
TAKES = Who(Kind.RULE, "takes")
PROMPTS = {"repair": "Fix only the marked areas.", "regenerate": "Make this picture again, without its faults."}


def retake_step(run: Run) -> Callable[[], str]:
    step, rejection = run.plan.on_reject, _rejection(run)
    if step is None or rejection is None:
        return lambda: ""
    if run.plan.retakes_marks and not run.plan.from_people and not _is_a_models(run.image.annotation):
        return lambda: _leave_as_it_is(run)
    return (_retake_marks if run.plan.retakes_marks else _retake_picture)(run, step, *rejection)


def _leave_as_it_is(run: Run) -> str:
    refer(run, run.image)
    return "left to a person, since its marks are not a model's"


def _rejection(run: Run) -> tuple[Verdict, Judgement] | None:
    """The verdict that starts the loop: a person's, or else the plan's judge's. People outrank that one."""
    image, plan = run.image, run.plan
    verdicts = list(image.verdicts.all())
    if plan.from_people:
        standing = Standing(v for v in verdicts if not v.advisory and v.judge_kind == Kind.PERSON)
    elif image.state in (State.UNMARKED, State.UNREVIEWED) and plan.judge:
        standing = Standing(v for v in verdicts if is_advice(v) and v.judge == plan.judge.route)
    else:
        return None
    verdict = standing.on_annotation(image.annotation) if plan.retakes_marks else standing.on_image()
    if verdict is None or not rejects(verdict):
        return None
    if image.as_take.filter(verdict=verdict, loop=_loop_of(plan)).exists():
        return None  # this very loop has already answered it
    rows = run.all_rows if plan.retakes_marks else []
    return verdict, to_judgement(verdict, [standing.on_mark(row) for row in rows])


def _is_a_models(annotation: Annotation | None) -> bool:
    while annotation and annotation.only_adds_masks:
        annotation = annotation.parent
    return annotation is not None and annotation.author_kind == Kind.MODEL


def _loop_of(plan: Plan) -> str:
    return hashlib.sha256(plan.model_dump_json(exclude={"budget", "queue"}).encode()).hexdigest()


def _retake_marks(run: Run, step: RetakeStep, verdict: Verdict, rejection: Judgement) -> Callable[[], str]:
    image, maker = run.image, run.model("annotate").route

    def make(last: Take[Marks]) -> Marks:
        return make_marks(run, _feedback(last, last.result[0]), last.number + 1)[:2]

    def propose(marks: Marks) -> Annotation:
        return propose_marks(
            image.pk, *marks, Who(Kind.MODEL, maker.name), source_of(run.plan, maker), job=run.item.job_id
        )

    first: Take[Marks] = Take(1, ([row.to_mark() for row in run.all_rows], scene_of(image.annotation)), rejection)
    judge_again = (lambda made, last: judge(run, run.pictures, *made)) if run.plan.judge else None
    further, stopped = retake(first, step.max_takes, make, judge_again)
    last = _last_take(run, first, further, stopped)
    kept = kept_take([first, *further], step.then, last) if run.plan.judge else last

    def store() -> str:
        # The latest annotation is the current one, so the kept take is stored last.
        for take in sorted([first, *further], key=lambda take: take is kept):
            if take is first and (kept is not first or not further):
                _add_take(run, image, 1, image, image.annotation, verdict)
            else:
                annotation = propose(take.result)
                _add_take(run, image, take.number, image, annotation, _advise(run, image, take.judgement, annotation))
        if kept is None:
            decide_picture(image, TAKES, Decision.REJECT, "no take was accepted", run.item.job_id)
        return _conclude(run, image, image, kept, last, stopped)

    return store


def _retake_picture(run: Run, step: RetakeStep, verdict: Verdict, rejection: Judgement) -> Callable[[], str]:
    image, editor = run.image, run.model("retake")
    marks, scene = current_marks(run)
    original, number = first_take_of(image)

    def make(last: Take[Pillow.Image]) -> Pillow.Image:
        assert last.judgement is not None
        mask = last.judgement.mask(image.size, step.tags) if step.action == "repair" else Pillow.new("RGBA", image.size)
        prompt = fill_in(step.prompt or PROMPTS[step.action], run.variables)
        return repair(editor, last.result, mask, f"{prompt}\n\n{_feedback(last)}", last.number + 1)

    first = Take(number, run.pictures[0], rejection)
    judge_again = (lambda made, last: judge(run, [made], marks, scene, _feedback(last))) if run.plan.judge else None
    further, stopped = retake(first, step.max_takes, make, judge_again)
    last = _last_take(run, first, further, stopped)
    # There is no use in handing a person the picture that they have already rejected.
    for_review = last if run.plan.from_people else first
    kept = kept_take([first, *further], step.then, for_review) if run.plan.judge else last
    files = [_store_picture(image, step, take.result) for take in further]

    def store() -> str:
        _add_take(run, original, number, image, None, verdict)
        goes_on = image
        for take, (sha256, picture) in zip(further, files, strict=True):
            name = _take_name(original, take.number, sha256, picture)
            made, is_new = add_image(image.project, name, sha256, picture, run.item.job_id)
            if is_new and (marks or scene) and step.action == "repair":
                propose_marks(made.pk, marks, scene, Who(Kind.IMPORT, image.name), job=run.item.job_id)
            _add_take(run, original, take.number, made, None, _advise(run, made, take.judgement, None))
            if take is kept:
                goes_on = made
                decide_picture(made, TAKES, Decision.ACCEPT, "the take that was kept", run.item.job_id)
            else:
                decide_picture(made, TAKES, Decision.REJECT, "not the take that was kept", run.item.job_id)
        if kept is not first:
            why = f"replaced by take {kept.number}" if kept else "no take was accepted"
            decide_picture(image, TAKES, Decision.REJECT, why, run.item.job_id)
        return _conclude(run, original, goes_on, kept, last, stopped)

    return store


def _last_take(run: Run, first: Take[T], further: Sequence[Take[T]], stopped: str) -> Take[T]:
    if run.plan.from_people and not further:  # then the job has done nothing for this image
        raise Refused(stopped)
    return further[-1] if further else first


def _feedback(last: Take[Any], judged: Sequence[Mark] = ()) -> str:
    return last.judgement.as_feedback(judged) if last.judgement else ""


def _store_picture(image: Image, step: RetakeStep, pixels: Pillow.Image) -> tuple[str, Picture]:
    with open_original(image.sha256) as original:
        file = io.BytesIO(patch_original(original, pixels) if step.action == "repair" else to_png(pixels))
    sha256, picture = store_original(file), read_picture(file)
    prepare_previews(sha256, picture)
    return sha256, picture


def _take_name(image: Image, number: int, sha256: str, picture: Picture) -> str:
    """The original's name with the take's number, and a hash that keeps the takes of two loops apart."""
    return clean_name(f"{PurePosixPath(image.name).with_suffix('')}.take{number}-{sha256[:6]}.{picture.format.lower()}")


def _advise(run: Run, image: Image, judgement: Judgement | None, annotation: Annotation | None) -> Verdict | None:
    rows = annotation.mark_rows() if annotation else []
    if judgement is None:
        return None
    return store_advice(image, run.model("judge").route, judgement, annotation, rows, job=run.item.job_id)


def _add_take(
    run: Run, original: Image, number: int, picture: Image, annotation: Annotation | None, verdict: Verdict | None
) -> None:
    original.takes.create(job=run.item.job, number=number, picture=picture, annotation=annotation, verdict=verdict)


def _conclude(run: Run, original: Image, goes_on: Image, kept: Take[Any] | None, last: Take[Any], stopped: str) -> str:
    if not stopped:
        original.takes.filter(job=run.item.job).update(loop=_loop_of(run.plan))
    if last.is_accepted:
        return f"take {last.number} accepted"
    cause = f" ({stopped})" if stopped else ""
    if kept is None:
        return f"left out after take {last.number}{cause}"
    refer(run, goes_on)
    return f"take {kept.number} of {last.number} goes to a person{cause}"
