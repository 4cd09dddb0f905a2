"""Stores a project as this version makes it. For each release, run `pytest tests/release/make_stored.py` once."""

import json
import tomllib
import uuid
import zipfile
from pathlib import Path
from unittest import mock

from django.apps import apps
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.core.management import call_command
from PIL import Image as Pillow

from judging.marks import Mark
from labeler.accounts.models import Identity
from labeler.accounts.tokens import issue_token
from labeler.certificates.missed import draw_sample
from labeler.datasets.labels import current_labels, rename_label
from labeler.datasets.models import LabelExample
from labeler.exchange.exports.write_exports import start_export
from labeler.gallery.arrange_images import Arrangement, start_arranging
from labeler.pipelines.plan import make_plan
from labeler.pipelines.start_plans import save_pipeline, start_plan
from labeler.projects.find_projects import rename_project
from labeler.projects.team import add_invitation
from labeler.review.models import Order
from labeler.review.queues import add_queue
from labeler.webhooks.change_webhooks import send_test
from tests import build
from tests.build import box, cat_and_dog, encoded, fx_box, fx_file, import_files, make_image, picture_bytes
from tests.certificates.build import herd, issued
from tests.clips.build import import_clip
from tests.deleting.build import delete, erase, in_bulk, undo
from tests.inspection.build import suspect
from tests.labels.build import ARM, CAR, define
from tests.learning.build import add_model
from tests.pipelines.conftest import service  # noqa: F401
from tests.quality.conftest import make_gold, mix
from tests.questions.rows import FRACTIONS, make_question
from tests.release.telling import PASSWORD, STORED, answers, exports, script_with
from tests.teamwork.calls import assign, call
from tests.versions.build import make_version

RELEASE = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["version"]
# These hold nothing that outlasts a process, or nothing that a backup takes along.
MAY_BE_EMPTY = {"operations.Heartbeat", "exchange.Staged", "datasets.LinkedFile"}
MAY_BE_EMPTY |= {"likeness.Space", "likeness.Vector", "likeness.Fingerprint", "likeness.Copy"}  # caches
MAY_BE_EMPTY |= {"versions.Comparison", "versions.Difference"}


def test_store_a_project(transactional_db, project, owner, lead, first, second, service, tmp_path):  # noqa: F811
    mix_in_gold(project, lead, first, second)
    review(project, lead, first, second)
    herd(project, images=5, cats=21, ghosts=1)
    draw_sample(issued(project, first, label="cat"), 20)
    import_clip(project, tmp_path / "clip")
    run_models(project, service)
    keep_a_data_set(project, lead, first, tmp_path)
    work_as_a_team(project, lead, first, second)
    told = leave_unfinished(project, owner, first, tmp_path)
    told["release"] = RELEASE
    told["tokens"] = {person.user.username: issue_token(person.user, "test") for person in (owner, first)}
    ours = (model for model in apps.get_models() if model.__module__.startswith("labeler."))
    assert {model._meta.label for model in ours if not model.objects.exists()} <= MAY_BE_EMPTY

    owner.user.password = PBKDF2PasswordHasher().encode(PASSWORD, "salt", 1000)
    owner.user.save()
    folder = build.write_files(tmp_path / "stored/archive", build.export(project, "archive")).parent
    call_command("backup", folder / "backup")
    (folder / "backup/routes.toml").unlink()
    told |= {"answers": answers(script_with(told["tokens"]["owner"])), "exports": exports(project)}
    (folder / "told.json").write_text(json.dumps(told))
    with zipfile.ZipFile(STORED / f"{RELEASE}.zip", "x", zipfile.ZIP_DEFLATED) as stored:
        for path in sorted(filter(lambda path: path.is_file(), folder.rglob("*"))):
            stored.write(path, path.relative_to(folder))


def mix_in_gold(project, lead, first, second):
    make_gold(project, lead)
    make_image(project, "real.png", cat_and_dog())
    mix(project, planted=1)
    with mock.patch("labeler.review.gold.crops.MAX_CHANCE", 1):
        sheet = second.post("grid/next/", label="dog")
    second.post("grid/next/", label="none", lease=[lease.pk for lease in sheet.context["leases"]])
    make_image(project, "real too.png", cat_and_dog())
    while item := first.next():
        first.submit(item)
    mix(project, 0)


def review(project, lead, first, second):
    shapes = [
        box("kitten", tag="animal", color="#e4572e", score=0.5, extra={"severity": "minor"}),
        Mark(shape="point", points=[(0.2, 0.3)], label="nose"),
        Mark(shape="line", points=[(0.1, 0.1), (0.6, 0.2)], label="lead"),
        Mark(shape="polygon", points=[(0.1, 0.1), (0.6, 0.2), (0.3, 0.7)], label="café"),
        Mark(label="too dark"),
    ]
    make_image(project, "a/shapes.png", shapes)
    first.review(reject=["nose"], fix={"kitten": {"box": [0.1, 0.2, 0.55, 0.65]}})
    rename_label(current_labels(project).get(name="kitten"), "lynx")
    make_image(project, "inventory.png", inventory=build.street_inventory())
    second.review(reject=["bicycle"])
    make_question(project, "question.png")
    first.review(added={f"new-{n}": {"shape": "box", "box": at} for n, at in enumerate(FRACTIONS)}, answer="2")
    make_image(project, "disputed.png", [box("fox"), box("hare", (0.6, 0.1, 0.9, 0.5))])
    twice = add_queue(project, "Twice", {"name": "disputed"}, Order.NAME, 2)
    first.review(twice, reject=["hare"])
    second.review(twice)


def run_models(project, service):  # noqa: F811
    burnt = Pillow.new("RGB", (200, 120), "teal")
    burnt.paste("white", (50, 30, 90, 60))
    images = project.images.filter(pk=make_image(project, "burnt.png", data=encoded(burnt)).pk)
    service.will({"reason": "It is plain.", "verdict": "reject"})
    hosted = {"route": "openai", "report": "verdict"}
    start_plan(project, make_plan(project, judge=hosted, queue="Doubtful", budget=1), images)
    build.run_jobs()
    start_plan(project, make_plan(project, judge={"route": "glare"}, on_reject={"action": "repair"}), images)
    build.run_jobs()


def keep_a_data_set(project, lead, first, folder):
    """A schema with the shapes that need one, a model, a suspect, a version, and each way of removing something."""
    define(project, car=CAR, arm=ARM)
    places = [("shoulder", (0.2, 0.2), "visible"), ("elbow", (0.4, 0.4), "hidden"), ("hand", None, "absent")]
    joints = [{"name": name, "at": at, "state": state} for name, at, state in places]
    corners = [(0.3, 0.1), (0.5, 0.42), (0.3, 0.74), (0.1, 0.42)]
    marks = [
        box("car", extra={"color_": "red", "doors": 4}),
        Mark(shape="rotated", points=corners, label="car", extra={"color_": "red"}),
        Mark(shape="skeleton", box=(0.1, 0.1, 0.6, 0.6), keypoints=joints, label="arm"),
    ]
    image = make_image(project, "schema.png", marks)
    assert lead.submit(lead.open(image).json()).status_code == 200
    LabelExample.objects.create(project=project, mark=image.marks.first())
    coco = {"images": [{"id": 1, "file_name": "licensed.png", "license": 3}], "annotations": [], "categories": []}
    files = {"val/licensed.png": picture_bytes(), "val/a.json": json.dumps(coco).encode()}
    import_files(project, folder / "coco", files, accepted=True)
    for action, value in ((Arrangement.SET_SPLIT, "train"), (Arrangement.ADD_TAG, "night")):
        start_arranging(project, lead.user, project.images.filter(pk=image.pk), action, value)
    add_model(project).images.add(image)
    suspect(image, "wrong-label", on="arm", better_label="car")
    project.error_estimates.create(accepted=3).drawn.create(mark=image.marks.first())
    deleted, erased = (make_image(project, f"{name}.png", [box("vole")]) for name in ("deleted", "erased"))
    undo(in_bulk(lead, "accept-marks", "name=deleted"))
    make_version(project, "stored")
    delete(deleted)
    erase(erased)
    for name in ("Lane", "Street"):
        rename_project(project, name)


def work_as_a_team(project, lead, first, second):
    """None of these images is left for `first`, whose next item has to be the one with the draft."""
    webhook = project.webhooks.create(url="http://127.0.0.1:1/", events=["version.made"], secret="whsec_AAAA", since=0)
    send_test(webhook, lead.user)
    Identity.objects.create(user=second.user, issuer="https://sso.example", subject="2")
    pending, asked = (make_image(project, f"team/{name}.png", [box("shrew")]) for name in ("pending", "asked"))
    assign(lead, second, filter={"name_contains": "team/"})
    call(lead, "approval-rules/", person="second")
    assert second.submit(second.open(pending).json()).status_code == 200
    assert second.act(second.open(asked).json(), "ask", text="Is this a shrew?").status_code == 201


def leave_unfinished(project, owner, first, folder):
    """Marks that wait for `late.png`, a skip, a lease with a draft, and an export that has not run."""
    import_files(project, folder / "early", {"late.png.annotations.json": fx_file(fx_box("otter"))})
    first.act(first.open(make_image(project, "skipped.png", [box("mole")])).json(), "skip")
    item = first.open(make_image(project, "open.png", [box("stoat")], data=picture_bytes())).json()
    draft = {"revision": 1, "work": {"annotation": item["annotation"]["id"], "marks": []}}
    first.client.put(f"/api/v1/leases/{item['lease']}/drafts/{uuid.uuid4()}/", draft, "application/json")
    save_pipeline(project, make_plan(project, judge={"route": "glare"}))
    add_invitation(project, "reviewer", owner.user)
    return {"item": item, "draft": draft["work"], "export": start_export(project, owner.user, "fx").pk}
