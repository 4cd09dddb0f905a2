"""The demo project: photos that ship with scikit-image."""

from importlib.util import find_spec
from pathlib import Path

from judging.errors import Refused
from labeler.datasets.models import State
from labeler.exchange.importing import import_paths
from labeler.jobs.terminal import finish_job
from labeler.pipelines.plan import Annotate, Plan
from labeler.pipelines.starting import start_plan
from labeler.projects.models import Project
from labeler.projects.naming import get_or_add_project

PHOTOS = ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg")
GUIDELINES = """Accept a mark when its label is right and its box is tight round what shows of the object.

Fix a box that is only a little off, and reject one that is on nothing or repeats another. \
Draw a box round any everyday object that the model missed."""


def demo_photos() -> list[Path]:
    package = find_spec("skimage")
    if package is None or package.origin is None:
        raise Refused("The demo's photos come with scikit-image. Install Truemark with its `local` extra.")
    return [Path(package.origin).with_name("data") / name for name in PHOTOS]


def prepare_demo() -> Project:
    """Safe to run at every start: it keeps the reviews, and marks only what has no marks."""
    photos = demo_photos()
    project, is_new = get_or_add_project("Demo")
    if is_new:
        project.guidelines = GUIDELINES
        project.save()
    if not project.images.exists():
        finish_job(import_paths(project, photos))
    start_plan(project, Plan(annotate=Annotate()), project.images.filter(state=State.UNMARKED))
    return project
