"""The demo projects: photos that ship with scikit-image, and generated scenes with questions."""

import tempfile
from importlib.util import find_spec
from pathlib import Path

from judging.errors import Refused
from judging.scenes.writing import ANSWERS, SCENES, write_scenes
from labeler.datasets.models import State
from labeler.exchange.imports.start_imports import import_paths
from labeler.jobs.terminal import finish_job
from labeler.pipelines.plan import AnnotateStep, Plan
from labeler.pipelines.start_plans import start_plan
from labeler.projects.find_projects import get_or_add_project
from labeler.projects.models import Project

PHOTOS = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
GUIDELINES = """Accept a mark when its label is right and its box is tight round what shows of the object.

Fix a box that is only a little off, and reject one that is on nothing or repeats another. \
Draw a box round any everyday object that the model missed."""
QUESTION_GUIDELINES = """Drag a tight box round each thing that the question asks you to count, then press Enter. \
The answer follows the number of boxes.

These scenes are generated, so their answers are known. A lead sees everyone's scores under Data, Questions."""


def demo_photos() -> list[Path]:
    package = find_spec("skimage")
    if package is None or package.origin is None:
        raise Refused("The demo's photos come with scikit-image. Install Truemark with its `local` extra.")
    return [Path(package.origin).with_name("data") / name for name in PHOTOS]


def prepare_demo() -> Project:
    """Safe to run at every start: it keeps the reviews, and marks only what has no marks."""
    photos = demo_photos()
    project = _demo_project("Demo", GUIDELINES)
    if not project.images.exists():
        finish_job(import_paths(project, photos))
    start_plan(project, Plan(annotate=AnnotateStep()), project.images.filter(state=State.UNMARKED))
    prepare_question_demo()
    return project


def prepare_question_demo() -> Project:
    """Each scene with each answer once."""
    project = _demo_project("Demo questions", QUESTION_GUIDELINES)
    if not project.questions.exists():
        with tempfile.TemporaryDirectory() as folder:
            for name in SCENES:
                list(write_scenes(name, ANSWERS, 1, Path(folder, name)))
            finish_job(import_paths(project, [Path(folder)]))
    return project


def _demo_project(name: str, guidelines: str) -> Project:
    project, is_new = get_or_add_project(name)
    if is_new:
        project.guidelines = guidelines
        project.save()
    return project
