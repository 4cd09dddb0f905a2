"""The steps that lead a new project from its first images to a model of its own."""

from collections.abc import Iterator

from judging.learning.everyday import is_everyday
from judging.learning.teaching import FIRST_TRAINING, next_training
from labeler.datasets.labels import current_labels
from labeler.datasets.models import State
from labeler.home.standing import Standing
from labeler.home.step import Step, some, url_of
from labeler.pipelines.takes import has_takes
from labeler.projects.access import Member


def ask_what_to_find(member: Member, standing: Standing) -> Iterator[Step]:
    project, is_new = member.project, 0 < standing.total == standing.counts[State.UNMARKED]
    if not (member.can_lead and is_new) or standing.loop.pk or standing.marking or standing.model:
        return
    if not (project.criteria_list or project.questions.exists() or has_takes(project)):
        detail = "Name the things to find. You draw them on a few images, and Truemark learns to mark the rest."
        url = url_of(member, "begin-learning")
        yield Step("What are you looking for?", detail, "Begin", url, form="home/looking_for.html")


def teach_a_model(member: Member, standing: Standing) -> Iterator[Step]:
    project, model, reviewed = member.project, standing.model, standing.counts[State.REVIEWED]
    if item := standing.training:
        detail = f"{item.outcome or 'Waiting to start'}. Reviewing can go on meanwhile."
        url = url_of(member, "job", item.job_id)
        yield Step("A model is training", detail, "Watch", url, can_wait=bool(model or standing.loop.keeps_learning))
    elif not member.can_lead or standing.loop.keeps_learning or not standing.open or project.has_clips:
        return
    elif model and reviewed >= next_training(model.reviewed):
        detail = f"Model {model.number} knows {some(model.reviewed, 'image')}, and {reviewed:,} are reviewed now."
        yield Step("It could learn more", detail, "Train again", url_of(member, "train"), is_post=True, can_wait=True)
    elif not model and reviewed >= FIRST_TRAINING and (labels := current_labels(project)[:100]):
        # An everyday label is marked already, and so is an image to review, so training is then only an offer.
        can_wait = all(is_everyday(label.name) for label in labels) or not standing.counts[State.UNMARKED]
        detail = "In a few minutes it learns your labels from them, and can then mark the rest."
        title, url = f"Train a model on your {some(reviewed, 'reviewed image')}", url_of(member, "train")
        yield Step(title, detail, "Train", url, is_post=True, can_wait=can_wait)


def draw_first_images(standing: Standing) -> tuple[str, str]:
    """The title and detail of reviewing, while the first model waits for examples."""
    reviewed = standing.counts[State.REVIEWED]
    left, noun = standing.loop.due_at - reviewed, "more image" if reviewed else "image"
    title = f"Draw {some(left, noun)} for the model to learn from"
    if standing.training or left <= 0:
        title = "Keep drawing while a model trains"
    return title, "Box every object on each, since what has no box is learned as background. Varied images come first."
