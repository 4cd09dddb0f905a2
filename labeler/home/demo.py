"""The demo projects: generated circuit boards to learn from, scikit-image's photos, and scenes with questions."""

import json
import tempfile
from importlib.util import find_spec
from pathlib import Path

from judging import fx
from judging.errors import Refused
from judging.learning.boards import draw_board
from judging.marks import Mark
from judging.scenes.writing import ANSWERS, SCENES, write_scenes
from labeler.datasets.models import State
from labeler.exchange.imports.start_imports import import_paths
from labeler.jobs.terminal import finish_job
from labeler.learning.keep_learning import set_learning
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

BOARD_GUIDELINES = """Box each defect with a little room round it. An open cuts a track, and a short joins two. \
A bite is missing from a track's edge, and a spur sticks out of it. A speck is stray copper, and a hole lies inside \
a track.

These boards are generated. The first few came with their labels, and a model that learned from those marks the rest."""
BOARDS, LABELLED_BOARDS, BOARD_SIDE = 48, 8, 448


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


def prepare_learning_demo() -> Project:
    """A few boards with labels and many without. The workers take it from there, since it keeps learning."""
    project = _demo_project("Demo boards", BOARD_GUIDELINES)
    if not project.images.exists():
        with tempfile.TemporaryDirectory() as folder:
            for number in range(BOARDS):
                picture, labels, boxes = draw_board(number, BOARD_SIDE)
                picture.save(path := Path(folder, f"board-{number + 1:02}.png"))
                if number < LABELLED_BOARDS:
                    marks = [Mark(shape="box", label=label, box=box) for label, box in zip(labels, boxes, strict=True)]
                    Path(f"{path}.annotations.json").write_text(json.dumps(fx.write_marks(marks)))
            finish_job(import_paths(project, [Path(folder)], accepted=True))
        set_learning(project, keeps_learning=True)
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
