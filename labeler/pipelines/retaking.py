"""The retake step: after a rejection, regenerate or repair until the judge accepts or the takes run out."""

import hashlib
import io
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from typing import Any

from django.db import transaction
from PIL import Image as Pillow

from judging.marks import Mark
from judging.pictures import read_picture, to_png
from judging.steps.judgement import Judgement
from judging.steps.prompts import fill_in
from judging.steps.repair import repair
from judging.steps.takes import Take, retake
from judging.strap.inventory import Scene
from labeler.datasets.annotations import is_reviewed, propose_marks
from labeler.datasets.files import prepare_previews, store_original
from labeler.datasets.images import add_image, clean_name
from labeler.datasets.models import Annotation, Decision, Image, Kind, State, Verdict, Who
from labeler.datasets.state import Standing, is_advice, lock_image, refresh_state, rejects
from labeler.pipelines import models
from labeler.pipelines.advice import store_advice, to_judgement
from labeler.pipelines.annotating import make_marks, source_of
from labeler.pipelines.plan import Plan
from labeler.pipelines.run import Run
from labeler.pipelines.verdicts import current_marks, judge, refer
from labeler.projects.access import Member
from labeler.review.history import restore_version

Marks = tuple[list[Mark], Scene | None]
TAKES = Who(Kind.RULE, "takes")
PROMPTS = {"repair": "Fix only the marked areas.", "regenerate": "Make this picture again, without its faults."}


def retake_step(run: Run) -> Callable[[], str]:
    rejection = _rejection(run)
    if rejection is None:
        return lambda: ""
    if run.plan.retakes_marks and not run.plan.from_people and not _is_a_models(run.image.annotation):
        return lambda: _conclude(run, run.image, [], "its marks are not a model's")
    return (_retake_marks if run.plan.retakes_marks else _retake_picture)(run, *rejection)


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
    if image.takes.filter(verdict=verdict, loop=_loop_of(plan)).exists():
        return None  # this very loop has already answered it
    rows = run.all_rows if plan.retakes_marks else []
    return verdict, to_judgement(verdict, [standing.on_mark(row) for row in rows])


def _is_a_models(annotation: Annotation | None) -> bool:
    while annotation and annotation.only_adds_masks:
        annotation = annotation.parent
    return annotation is not None and annotation.author_kind == Kind.MODEL


def _loop_of(plan: Plan) -> str:
    return hashlib.sha256(plan.model_dump_json(exclude={"budget", "queue"}).encode()).hexdigest()


def _retake_marks(run: Run, verdict: Verdict, rejection: Judgement) -> Callable[[], str]:
    image, maker = run.image, run.model("annotate").route
    assert run.plan.on_reject is not None
    assert image.annotation is not None

    def make(last: Take[Marks]) -> Marks:
        return make_marks(run, _feedback(last, last.result[0]), last.number + 1)

    first: Take[Marks] = Take(1, ([row.to_mark() for row in run.all_rows], None), rejection)
    judge_again = (lambda made, last: judge(run, run.pictures, *made)) if run.plan.judge else None
    takes, stopped = retake(first, run.plan.on_reject.max_takes, make, judge_again)

    def store() -> str:
        _add_take(run, 1, image, image.annotation, verdict)
        for take in takes:
            annotation = propose_marks(image.pk, *take.result, Who(Kind.MODEL, maker.name), source_of(run.plan, maker))
            _add_take(run, take.number, image, annotation, _advise(run, image, take.judgement, annotation))
        return _conclude(run, image, [take.judgement for take in takes], stopped)

    return store


def _retake_picture(run: Run, verdict: Verdict, rejection: Judgement) -> Callable[[], str]:
    image, settings, editor = run.image, run.plan.on_reject, run.model("retake")
    assert settings is not None
    marks, scene = current_marks(run)

    def make(last: Take[Pillow.Image]) -> Pillow.Image:
        assert last.judgement is not None
        mask = last.judgement.mask(image.size) if settings.action == "repair" else Pillow.new("RGBA", image.size)
        prompt = fill_in(settings.prompt or PROMPTS[settings.action], run.variables)
        return repair(editor, last.result, mask, f"{prompt}\n\n{_feedback(last)}", last.number + 1)

    judge_again = (lambda made, last: judge(run, [made], marks, scene, _feedback(last))) if run.plan.judge else None
    takes, stopped = retake(Take(1, run.pictures[0], rejection), settings.max_takes, make, judge_again)
    files = [io.BytesIO(to_png(take.result)) for take in takes]
    stored = [(store_original(file), read_picture(file)) for file in files]
    for sha256, picture in stored:
        prepare_previews(sha256, picture)

    def store() -> str:
        _add_take(run, 1, image, None, verdict)
        # The last take stands in for the image if it was accepted, or if a person has already rejected the image.
        last = takes[-1] if takes else None
        replaces = last is not None and (run.plan.from_people or bool(last.judgement and last.judgement.accepts))
        goes_on = image
        for take, (sha256, picture) in zip(takes, stored, strict=True):
            made, is_new = add_image(image.project, _take_name(image, take.number, sha256), sha256, picture)
            if is_new and image.annotation and settings.action == "repair":
                propose_marks(made.pk, marks, scene, Who(Kind.IMPORT, image.name))
            _add_take(run, take.number, made, None, _advise(run, made, take.judgement, None))
            if replaces and take is last:
                goes_on = made
                decide_picture(made, TAKES, Decision.ACCEPT, "the take that was kept")
                decide_picture(image, TAKES, Decision.REJECT, f"replaced by take {take.number}")
            else:
                decide_picture(made, TAKES, Decision.REJECT, "not the take that was kept")
        return _conclude(run, goes_on, [take.judgement for take in takes], stopped)

    return store


@transaction.atomic
def keep_take(member: Member, take: models.Take) -> None:
    """A person's choice among the takes."""
    if take.annotation_id:
        restore_version(take.image_id, member, f"a{take.annotation_id}", take.image.version)
        return
    for picture in Image.objects.filter(as_take__image=take.image).distinct().order_by("pk"):
        decision = Decision.ACCEPT if picture == take.picture else Decision.REJECT
        decide_picture(picture, Who.person(member.user), decision, f"take {take.number} was kept")


def decide_picture(image: Image, who: Who, decision: Decision, comment: str) -> None:
    """A verdict on the picture alone. It is no review, so the image's marks stay open to models and people."""
    image = lock_image(image.pk)
    changes_it = (image.state == State.REJECTED) != (decision == Decision.REJECT)
    if who.kind == Kind.PERSON or (changes_it and not is_reviewed(image)):
        judge = {"judge": who.name, "judge_kind": who.kind}
        image.verdicts.create(subject=Verdict.Subject.IMAGE, decision=decision, comment=comment, **judge)
        refresh_state(image)


def _feedback(last: Take[Any], judged: Sequence[Mark] = ()) -> str:
    return last.judgement.as_feedback(judged) if last.judgement else ""


def _take_name(image: Image, number: int, sha256: str) -> str:
    """The hash keeps the takes of two loops apart."""
    return clean_name(f"{PurePosixPath(image.name).with_suffix('')}.take{number}-{sha256[:6]}.png")


def _advise(run: Run, image: Image, judgement: Judgement | None, annotation: Annotation | None) -> Verdict | None:
    rows = annotation.mark_rows() if annotation else []
    return store_advice(image, run.model("judge").route, judgement, annotation, rows) if judgement else None


def _add_take(run: Run, number: int, picture: Image, annotation: Annotation | None, verdict: Verdict | None) -> None:
    run.image.takes.create(job=run.item.job, number=number, picture=picture, annotation=annotation, verdict=verdict)


def _conclude(run: Run, goes_on: Image, judgements: list[Judgement | None], stopped: str) -> str:
    count = len(judgements) + 1
    if not stopped:
        run.image.takes.filter(job=run.item.job).update(loop=_loop_of(run.plan))
    if judgements and judgements[-1] and judgements[-1].accepts:
        return f"take {count} accepted"
    refer(run, goes_on)
    return f"left to a person after take {count}" + (f" ({stopped})" if stopped else "")
