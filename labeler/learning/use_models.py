"""A project's models: which one is in use, and taking one elsewhere."""

import io
import json
import zipfile
from importlib import resources

from django.db import transaction

from judging.learning.scores import Scores
from labeler.accounts.models import User
from labeler.datasets.labels import lock_project
from labeler.learning.mark_again import mark_again
from labeler.learning.models import Loop
from labeler.pipelines.models import LearnedModel
from labeler.pipelines.routes import route_to
from labeler.projects.models import Project


def model_in_use(project: Project) -> LearnedModel | None:
    return project.learned_models.filter(in_use=True).first()


def scores_of(model: LearnedModel) -> Scores:
    return Scores.model_validate(model.scores)


@transaction.atomic
def use_model(model: LearnedModel, user: User | None) -> None:
    """Makes it the route `learned`. A project that keeps learning is then marked again."""
    project = model.project
    lock_project(project.pk)
    if model == model_in_use(project):
        return
    project.learned_models.filter(in_use=True).update(in_use=False)
    model.in_use, model.note = True, ""
    model.save(update_fields=["in_use", "note"])
    if Loop.objects.filter(project=project, keeps_learning=True).exists():
        mark_again(model, user)


def download_of(model: LearnedModel) -> tuple[str, io.BytesIO]:
    """The name and content of a zip with the weights, their scores, and the one file of code that runs them."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.safetensors", route_to(model).read_weights())
        archive.writestr("detector.py", resources.files("judging.learning").joinpath("detector.py").read_bytes())
        archive.writestr("scores.json", json.dumps(model.scores, indent=2))
    content.seek(0)
    return f"{model.project.slug}-model-{model.number}.zip", content
