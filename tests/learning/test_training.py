"""Training as a job, with the real backbone, and the loop round it."""

import io
import json
import subprocess
import sys
import zipfile

import pytest
from django.core.management import call_command
from django.db.models import Q

from judging.geometry import iou
from labeler.certificates.freeze_marks import start_certificate
from labeler.datasets.models import Annotation
from labeler.deleting.bin_images import bin_of, delete_images
from labeler.deleting.erase_images import consequences_of
from labeler.jobs import report_progress
from labeler.jobs.control import cancel_job
from labeler.jobs.run_items import claim, run_item
from labeler.learning import train_models
from labeler.learning.keep_learning import set_learning, train_where_due
from labeler.learning.mark_again import mark_again
from labeler.learning.train_models import start_training, training_now
from labeler.pipelines.routes import find_route, route_to
from labeler.projects.models import Project
from tests.build import box, cat_and_dog, export, let_leases_expire, make_image, run_jobs, run_plan, write_files
from tests.learning.build import add_boards, add_model, board, make_brief, scores


@pytest.fixture(scope="module")
def weights(backbone):
    """A model that has learned nothing, and marks at any threshold near 0."""
    from judging.learning.detector import Detector, Sizing

    detector = Detector(["open"], Sizing(56, True, 5))
    detector.head.place.bias.data[0] = 2
    return detector.to_bytes()


def authors(project):
    return dict(project.images.values_list("name", "annotation__author"))


def test_a_trained_model_marks_new_images_here_and_outside(
    project, first, lead, backbone, monkeypatch, capsys, tmp_path
):
    make_brief(monkeypatch)
    add_boards(project, range(8), first)
    project.images.filter(name="7.png").update(split="test")
    new = add_boards(project, range(8, 11))
    job = start_training(project, lead.user)
    assert start_training(project) == job
    claim(Q())  # by a worker that is then killed
    let_leases_expire()
    call_command("train", "street")
    assert "Model 1 learned from 7 images" in capsys.readouterr().out
    model = lead.client.get("/api/v1/projects/street/learned-models/1/").json()
    assert (model["in_use"], len(model["images"]), set(model["examples"])) == (True, 7, {"open", "speck"})
    assert project.events.filter(name="model.trained").count() == 1
    assert "speck" in lead.get("learning/1/").text

    call_command("annotate", "street", "--route", "learned")
    marks = [[row.to_mark() for row in image.marks.order_by("-score")] for image in new]
    truths = [(true, own) for number, own in enumerate(marks, start=8) for true in board(number)[1]]
    found = [any(true.label == mark.label and iou(true.box, mark.box) >= 0.5 for mark in own) for true, own in truths]
    assert sum(found) >= max(len(found) / 3, sum(map(len, marks)) / 2), "after a fraction of a training"
    assert authors(project)["8.png"] == "learned-1"

    download = lead.client.get("/api/v1/projects/street/learned-models/1/download/")
    zipfile.ZipFile(io.BytesIO(b"".join(download.streaming_content))).extractall(tmp_path)
    assert "judging" not in (tmp_path / "detector.py").read_text()
    (tmp_path / "photo.png").write_bytes(board(8)[0])
    command = [sys.executable, "detector.py", "model.safetensors", "photo.png"]
    lines = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout.splitlines()
    assert [json.loads(line)["box"] for line in lines] == [pytest.approx(mark.box, abs=1e-3) for mark in marks[0]]


def test_a_cancelled_training_stops_and_stores_nothing(project, first, backbone, monkeypatch):
    add_boards(project, range(4), first)
    job, item = start_training(project), claim(Q())
    report_progress.progress_reporter(item)(0.45, "learning")
    assert training_now(project).outcome == "45%: learning"
    cancel_job(job)
    monkeypatch.setattr("judging.learning.train.Lessons", lambda *_: pytest.fail("it went on"))
    run_item(item)
    assert (job.items.get().state, project.learned_models.count()) == ("cancelled", 0)


@pytest.mark.parametrize(("ap50", "in_use"), [(0.5, 1), (0.85, 2)])
def test_a_clearly_worse_model_waits_to_be_asked_for(project, first, lead, weights, monkeypatch, ap50, in_use):
    from judging.learning.detector import Detector

    add_boards(project, range(4), first)
    add_model(project, weights=weights, ap50=0.9).images.set(project.images.all())
    monkeypatch.setattr(
        "judging.learning.train.train_detector", lambda *_, **__: (Detector.from_bytes(weights), scores(ap50))
    )
    start_training(project)
    run_jobs()
    assert find_route(project, "learned").number == in_use
    assert ("Model 1 stays in use" in lead.get("learning/2/").text) == (in_use == 1)
    lead.post(f"learning/{3 - in_use}/use/")
    assert find_route(project, "learned").number == 3 - in_use


def test_a_model_lists_an_image_that_was_deleted_while_it_learned(project, first, weights, monkeypatch):
    from judging.learning.detector import Detector

    def train(*_, **__):
        delete_images(project, [images[0].pk], None)
        return Detector.from_bytes(weights), scores()

    images = add_boards(project, range(4), first)
    monkeypatch.setattr("judging.learning.train.train_detector", train)
    start_training(project)
    run_jobs()
    assert consequences_of(project, bin_of(project)).models == [1]


def test_the_val_split_scores_a_model_and_never_teaches_it(project, first, weights, monkeypatch):
    from judging.learning.detector import Detector

    def train(examples, held_out, then_learn_all, report):
        assert ([examples[place].boxes for place in held_out], then_learn_all) == (
            [[m.box for m in board(4)[1]]],
            False,
        )
        return Detector.from_bytes(weights), scores()

    monkeypatch.setattr("judging.learning.train.train_detector", train)
    add_boards(project, range(5), first)
    project.images.filter(name="4.png").update(split="val")
    start_training(project)
    run_jobs()
    assert sorted(project.learned_models.get().images.values_list("name", flat=True)) == [f"{n}.png" for n in range(4)]


def test_marking_again_leaves_alone_whatever_someone_has_touched(project, first, second, weights):
    names = ["reviewed", "leased", "drafted", "late", "outdated"]
    images = {name: make_image(project, f"{name}.png", cat_and_dog()) for name in names}
    make_image(
        project, "frozen.png", [box("ghost", (n / 100, 0.1, n / 100 + 0.009, 0.5), score=0.9) for n in range(100)]
    )
    make_image(project, "unmarked.png")
    start_certificate(project, None, "accept", {"label": "ghost"}, 0.3, 0.9)
    run_jobs()
    first.submit(first.open(images["reviewed"]).json())
    first.open(images["leased"])
    item = second.open(images["drafted"]).json()
    second.client.put(
        f"/api/v1/leases/{item['lease']}/drafts/00000000-0000-4000-8000-000000000000/",
        {"revision": 1, "work": {}},
        content_type="application/json",
    )
    second.act(item, "release")
    job = mark_again(add_model(project, weights=weights))
    late = first.open(images["late"]).json()  # the job holds nothing back
    run_jobs()
    assert [name for name, author in sorted(authors(project).items()) if author == "learned-1"] == [
        "outdated.png",
        "unmarked.png",
    ]
    assert job.items.get(name="late.png").state == "skipped"
    assert first.submit(late).status_code == 200


def test_it_trains_each_time_the_reviews_have_grown_enough(project, first, monkeypatch):
    def review(count):
        for _ in range(count):
            make_image(project, f"{project.images.count()}.png", cat_and_dog())
            first.review()
            train_where_due()
        return project.jobs.filter(kind="train").count()

    assert review(5) == 0
    cancel_job(set_learning(project, True).project.jobs.get(kind="vary"))
    assert review(1) == 1
    cancel_job(train_models.training_now(project).job)
    add_model(project, reviewed=6)
    assert (review(4), review(1), review(6)) == (1, 2, 2)  # the last waits for the one under way


def test_marks_beside_the_labels_replace_nothing(project, weights):
    image, _ = make_image(project, marks=cat_and_dog()), add_model(project, weights=weights)
    run_plan(project, annotate={"route": "learned-1", "beside": True})
    assert authors(project) == {"a.png": image.annotation.author}
    assert Annotation.objects.get(aside=True).author == "learned-1"
    assert run_plan(project, annotate={"route": "learned-1", "beside": True}) is None


def test_an_archive_holds_the_models(project, tmp_path, settings):
    add_model(project).images.add(make_image(project))
    archive = write_files(tmp_path / "archive", export(project, "archive"))
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    call_command("import", "copy", str(archive))
    copy = Project.objects.get(slug="copy")
    model = copy.learned_models.get(in_use=True)
    assert (route_to(model).read_weights(), model.images.get().project) == (b"weights", copy)


@pytest.mark.parametrize(
    ("labels", "keeps_learning", "kind"), [("Red cell, platelet", True, "vary"), ("Person, car", False, "annotate")]
)
def test_saying_what_to_look_for_starts_the_right_model(project, lead, labels, keeps_learning, kind):
    make_image(project)
    for _ in range(2):  # a double click
        page = lead.post("learning/begin/", labels=labels)
    assert "What are you looking for?" not in page.text
    assert (project.loop.keeps_learning, project.jobs.get().kind) == (keeps_learning, kind)
