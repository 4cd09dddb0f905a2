"""Trains a project's next model, as a job."""

import io
import time
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Max

from judging.learning.examples import MOST_HELD_OUT, SPARE_FROM, Example, count_labels, hold_out, require_enough
from judging.learning.scores import LOWEST_SCORE, Scores, score
from judging.routes.model import back_end
from labeler.accounts.models import User
from labeler.datasets.files import store_original
from labeler.datasets.labels import current_labels, lock_project
from labeler.datasets.models import Image, Split
from labeler.events.record_events import record_event
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.jobs.report_progress import progress_reporter
from labeler.learning.choose_examples import choose_images, examples_of, teachable
from labeler.learning.job_kinds import TRAIN
from labeler.learning.models import Loop
from labeler.learning.use_models import model_in_use, scores_of, use_model
from labeler.pipelines.models import LearnedModel
from labeler.pipelines.routes import learned_back_end, route_to
from labeler.pipelines.steps.detect import new_names, under_names
from labeler.projects.models import Project


def start_training(project: Project, user: User | None = None) -> Job:
    """Starts a training, or returns the one that is under way. Too few examples are refused."""
    images = choose_images(project)
    _require_enough(project, images, examples_of(images))
    with transaction.atomic():
        lock_project(project.pk)
        Loop.objects.get_or_create(project=project)
        if item := training_now(project):
            return item.job
        return start_job(project, TRAIN, "Train a model", [Item(name="The model")], user)


def training_now(project: Project) -> Item | None:
    items = Item.objects.filter(lane=TRAIN.lane, state__in=UNFINISHED, job__project=project, job__kind=TRAIN.name)
    return items.select_related("job").first()


def train_item(item: Item) -> Store:
    project, report, started = item.job.project, progress_reporter(item), time.monotonic()
    learned_back_end()  # says what to install if PyTorch is missing
    from judging.learning.train import train_detector

    reviewed, images, rival = teachable(project).count(), choose_images(project), model_in_use(project)
    examples = examples_of(images)
    _require_enough(project, images, examples)
    known = set(rival.images.values_list("pk", flat=True)) if rival else set()
    fresh = {place for place, image in enumerate(images) if image.pk not in known}
    val = [place for place, image in enumerate(images) if image.split == Split.VAL]
    if has_val := any(examples[place].labels for place in val[:MOST_HELD_OUT]):
        held_out, unused = set(val[:MOST_HELD_OUT]), set(val[MOST_HELD_OUT:])
    else:
        held_out, unused = hold_out(examples, fresh), set()
    then_learn_all = not has_val and len(images) < SPARE_FROM
    used = [place for place in range(len(images)) if place not in unused]
    detector, scores = train_detector(
        [examples[place] for place in used],
        {number for number, place in enumerate(used) if place in held_out},
        then_learn_all=then_learn_all,
        report=report,
    )
    learned = [place for place in used if then_learn_all or place not in held_out]
    unseen = [examples[place] for place in sorted(held_out)] if held_out <= fresh else []
    note = _shortfall(scores, rival, unseen) if rival else ""
    weights = store_original(io.BytesIO(detector.to_bytes()))

    def store() -> str:
        lock_project(project.pk)
        model = project.learned_models.create(
            number=project.learned_models.aggregate(last=Max("number", default=0))["last"] + 1,
            weights=weights,
            reviewed=reviewed,
            examples=count_labels(examples[place] for place in learned),
            scores=scores.model_dump(),
            note=note,
            seconds=time.monotonic() - started,
            user=item.job.user,
        )
        model.images.set(Image.with_deleted.filter(pk__in=[images[place].pk for place in learned]))
        if not note:
            use_model(model, item.job.user)
        details = {"model": model.number, "ap50": scores.ap50, "in_use": not note, "job": item.job_id}
        record_event(project.pk, "model.trained", item.job.user, **details)
        tried = f"{scores.images} image{'s' * (scores.images > 1)} that it had not seen"
        result = f"Model {model.number} learned from {len(learned)} images. AP50 {scores.ap50:.2f} on {tried}."
        return f"{result} {note}".strip()

    return store


def _require_enough(project: Project, images: Sequence[Image], examples: Sequence[Example]) -> None:
    """Refuses if there are too few examples outside the val split, which is only for scoring."""
    to_learn = [one for image, one in zip(images, examples, strict=True) if image.split != Split.VAL]
    require_enough(to_learn, current_labels(project).values_list("name", flat=True))


def _shortfall(scores: Scores, rival: LearnedModel, unseen: Sequence[Example]) -> str:
    """Why the new model should not replace the one in use, if so. `unseen` are images that neither learned from."""
    theirs = scores_of(rival)
    if unseen:
        route, names = route_to(rival), new_names(rival.project_id)
        found = (back_end(route).detect(route, one.load(), LOWEST_SCORE) for one in unseen)
        theirs = score(unseen, [under_names(each, names) for each in found])
    if not scores.is_worse_than(theirs):
        return ""
    where = "the same images" if unseen else "its own held-out images"
    return f"Model {rival.number} stays in use, since it has an AP50 of {theirs.ap50:.2f} on {where}."
