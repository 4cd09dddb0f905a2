import json
import random

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from PIL import Image, ImageDraw, ImageOps

from labeler.inspection import inspect_projects
from labeler.inspection.models import Suspect
from labeler.inspection.store_suspects import replace_suspects
from tests.build import box, demo_photo, encoded, make_image, run_jobs
from tests.inspection.build import answer, listed, suspect

SPECK = (0.5, 0.5, 0.501, 0.501)


@pytest.fixture
def flawed(project, monkeypatch):
    """Without the `local` extra."""
    monkeypatch.setattr(inspect_projects, "can_embed", lambda: False)
    photo = demo_photo("chelsea")
    make_image(project, "a.png", [box("cat"), box("cat"), box("cat", SPECK)], data=encoded(photo))
    make_image(project, "b.jpg", data=encoded(ImageOps.mirror(photo).resize((300, 200)), "JPEG"))
    project.images.filter(name="a.png").update(split="train")
    project.images.filter(name="b.jpg").update(split="val")


def inspect(folder):
    call_command("inspect", "street", "--out", folder / "suspects.jsonl")
    return [json.loads(line) for line in (folder / "suspects.jsonl").read_text().splitlines()]


@pytest.mark.django_db(transaction=True)
def test_the_command_writes_a_line_for_each_suspect(flawed, tmp_path, capsys):
    lines = inspect(tmp_path)
    assert {(one["kind"], one["image"], one.get("other"), tuple(one.get("box", ()))) for one in lines} == {
        ("duplicate", "a.png", None, (0.1, 0.2, 0.5, 0.6)),
        ("tiny", "a.png", None, SPECK),
        ("leak", "a.png", "b.jpg", ()),
    }
    assert [one["score"] for one in lines] == sorted((one["score"] for one in lines), reverse=True)
    assert "looked only for doubled marks" in capsys.readouterr().out


@pytest.mark.django_db(transaction=True)
def test_an_empty_project_and_a_bad_path_are_refused_before_any_work(project, tmp_path):
    with pytest.raises(CommandError, match="no images"):
        inspect(tmp_path)
    with pytest.raises(CommandError, match="cannot be written"):
        call_command("inspect", "street", "--out", tmp_path)
    assert (project.jobs.exists(), (tmp_path / "suspects.jsonl").exists()) == (False, False)


def test_what_was_right_is_never_raised_again(project, flawed, lead):
    def kinds():
        lead.post("suspects/inspect/")
        lead.api("projects/street/inspection/")
        run_jobs()
        return sorted(row["kind"] for row in listed(lead))

    assert (kinds(), project.jobs.filter(kind="inspect").count()) == (["duplicate", "leak", "tiny"], 1)
    for one in project.suspects.exclude(kind="duplicate"):
        answer(lead, one, "dismiss")
    image = project.images.get(name="a.png")
    lead.post(f"images/{image.pk}/restore/", version=f"a{image.annotation_id}", seen=image.version)
    assert image.marks.count() == 6  # every mark has a new id
    assert kinds() == ["duplicate"]


def test_a_missing_object_that_was_none_is_known_by_its_place(project, first):
    image = make_image(project, marks=[box("cat")])
    answer(first, suspect(image, "missing", box=(0.6, 0.6, 0.8, 0.8), better_label="cat"), "dismiss")
    places = (0.61, 0.6, 0.82, 0.8), (0.7, 0.1, 0.9, 0.3)
    again = [Suspect(project=project, image=image, kind="missing", score=0.5, box=place) for place in places]
    replace_suspects(project, again, ["missing"], since=timezone.now())
    assert [tuple(row["box"]) for row in listed(first)] == [places[1]]


def draw_shapes(seed):
    chance = random.Random(seed)
    picture = Image.new("RGB", (84, 56), tuple(chance.randint(150, 230) for _ in range(3)))
    pen, marks = ImageDraw.Draw(picture), []
    for left, label in zip((3, 45), chance.sample(["ball", "block"], 2), strict=True):
        x, y, side = left + chance.randint(0, 14), chance.randint(3, 30), chance.randint(16, 21)
        (pen.ellipse if label == "ball" else pen.rectangle)(
            (x, y, x + side, y + side), "red" if label == "ball" else "navy"
        )
        marks.append(box(label, (x / 84, y / 56, (x + side) / 84, (y + side) / 56)))
    return picture, marks


@pytest.mark.model
@pytest.mark.django_db(transaction=True)
def test_the_real_models_find_a_wrong_label_and_a_missing_object(project, tmp_path, monkeypatch):
    detect_unseen = pytest.importorskip("judging.inspection.detect_unseen")
    for name, value in {"FEWEST_STEPS": 70, "STEPS": 70, "FOLDS": 2, "FEW_CELLS": 0}.items():
        monkeypatch.setattr(detect_unseen, name, value)
    for seed in range(30):
        picture, marks = draw_shapes(seed)
        if seed == 3:
            marks[0] = marks[0].changed(label=marks[1].label)
        make_image(project, f"{seed}.png", marks[seed == 7 :], data=encoded(picture))
    first = [one for one in inspect(tmp_path) if "box" in one][:2]
    assert {(one["kind"], one["image"]) for one in first} == {("wrong-label", "3.png"), ("missing", "7.png")}
