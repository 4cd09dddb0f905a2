"""A version's export is what an export would have been when it was made, whatever happens later."""

import json

import pytest
from django.core.management import call_command

from judging.errors import Refused
from judging.marks import Keypoint, Mark
from labeler.certificates.issue_certificates import revoke_certificate
from labeler.datasets import define_labels
from labeler.datasets.change_images import propose_marks
from labeler.datasets.labels import add_labels, label_named, rename_label, separate_label
from labeler.datasets.models import Annotation, Image, Label, Review, Verdict
from labeler.deleting.bin_images import delete_images
from labeler.deleting.erase_images import start_erasing
from labeler.exchange.exports import freeze_versions
from labeler.exchange.formats import WRITERS
from labeler.exchange.models import ImageFields
from labeler.projects.models import Project
from labeler.review.models import Order
from labeler.review.queues import add_queue
from labeler.versions.make_versions import AUDITORS, find_version, start_version
from tests.build import (
    MODEL,
    box,
    cat_and_dog,
    export,
    make_image,
    picture_bytes,
    run_jobs,
    street_inventory,
    write_files,
)
from tests.certificates.build import herd, issued
from tests.questions.rows import make_question
from tests.versions.build import make_version

FORMATS = [name for name, writer in WRITERS.items() if writer.reads_versions]
CHOICES = [{}, {"everything": True, "split": [50, 30, 20]}]


def small(number):
    return picture_bytes((80, 50), (number * 20, 90, 90))


def pose(*names):
    points = tuple(Keypoint(name=name, at=(0.2 + n / 10, 0.3), state="visible") for n, name in enumerate(names))
    return Mark(shape="skeleton", box=(0.1, 0.2, 0.5, 0.6), label="person", keypoints=points)


@pytest.fixture
def street(project, lead, first):
    """An image in each state, and marks of each kind that an export treats apart."""
    outline = Mark(shape="polygon", points=((0.1, 0.1), (0.6, 0.2), (0.3, 0.7)), label="kitten", extra={"age": 1})
    marks = [*cat_and_dog(), outline, pose("head", "foot"), box(None, tag="blur"), Mark(shape="note", label="dusk")]
    images = {name: make_image(project, f"{name}.png", marks, data=small(n)) for n, name in enumerate("abcdef")}
    images["g"] = make_image(project, "g.png", inventory=street_inventory(), data=small(7))
    images["q"] = make_question(project, "q.png")
    propose_marks(images["q"].pk, cat_and_dog(), None, MODEL, answer="2")
    for name in "abgq":
        assert lead.submit(lead.open(images[name]).json(), reject=["dog"] if name == "a" else []).status_code == 200
    lead.post("images/bulk/", action="accept-marks", filters="label=cat", image=images["c"].pk)
    lead.post("images/bulk/", action="reject-images", image=images["d"].pk)
    run_jobs()
    first.review(add_queue(project, "blind", {"name": "e.png"}, Order.NAME, 2))
    project.images.filter(name="a.png").update(split="train", coco_id=7)
    project.images.filter(name="b.png").update(split="val")
    ImageFields.objects.create(image=images["a"], values={"license": {"id": 1, "name": "CC0"}})
    rename_label(label_named(project.pk, "kitten"), "cat")
    return images


def everything(project, formats=FORMATS, **options):
    exports = {}
    for format in formats:
        for number, choice in enumerate(CHOICES):
            files = export(project, format, **choice, **options)
            manifest = json.loads(files.pop("manifest.json"))
            del files["SHA256SUMS"]
            exports[format, number] = files, {key: value for key, value in manifest.items() if key != "from_version"}
    return exports


def differing(one, other):
    return [key for key in one if one[key] != other[key]]


def test_every_format_is_the_same_whatever_happens_later(project, street, lead, second):
    then = everything(project)
    make_version(project)

    item = lead.open(street["a"]).json()
    fixed = {"dog": {"shape": "box", "box": [0.3, 0.3, 0.4, 0.4], "label": "lynx"}}
    assert lead.submit(item, fix=fixed).status_code == 200
    second.review(project.queues.get())  # which settles the round, and so opens the opinions
    propose_marks(street["f"].pk, [pose("tail")], None, MODEL)
    lead.post("images/bulk/", action="accept-marks", scope="all")
    lead.post("images/bulk/", action="rework", comment="again", image=street["q"].pk)
    lead.post("images/bulk/", action="set-split", split="test", scope="all")
    run_jobs()
    separate_label(Label.objects.get(name="kitten"))
    rename_label(label_named(project.pk, "cat"), "dog")
    rename_label(label_named(project.pk, "person"), "rider")
    define_labels.set_export_order(project, ["rider", "dog"])
    define_labels.mark_dropped(label_named(project.pk, "bicycle"))
    Label.objects.filter(name="rider").update(color="#123456", defined={"parent": "dog"})
    Label.objects.filter(name="backpack").update(name="bag")  # in place, as a clip's labels follow its name
    add_labels(project, ["dusk"], by_lead=True)
    rename_label(label_named(project.pk, "dusk"), "evening")
    ImageFields.objects.update(values={})
    Image.objects.filter(pk=make_image(project, "0.png", cat_and_dog()).pk).update(coco_id=7)
    Image.objects.filter(name="b.png").update(binned=1)
    for model in (Annotation, Review, Verdict):
        model.objects.filter(image__name="g.png").update(is_undone=True)
    Project.objects.update(name="Avenue", slug="avenue")
    project.refresh_from_db()

    assert differing(then, everything(project, from_version="v1")) == []
    assert len(differing(then, everything(project))) == len(then), "or the changes above test nothing"
    assert all(then[format, 1][1]["exported"]["images"] for format in FORMATS)


def test_a_version_survives_an_archive_whose_ids_all_move(project, street, tmp_path):
    make_version(project)
    then = json.loads(export(project, "coco")["annotations.json"])
    call_command("import", "copy", write_files(tmp_path, export(project, "archive")))
    copy = Project.objects.get(slug="copy")
    project.images.all().delete()
    files = export(copy, "coco", from_version="v1")
    coco = json.loads(files["annotations.json"])
    assert [image["id"] for image in coco["images"]][:2] == [7, 10**9 + street["b"].pk]
    assert coco == then
    assert {one["judge"] for one in json.loads(files["manifest.json"])["accepted_by"]} == {"lead"}


def test_a_revoked_certificate_changes_no_annotation_and_the_manifest_warns(project, lead):
    herd(project, images=5)
    certificate = issued(project, lead, label="cat")
    make_version(project)
    then = export(project, from_version="v1")
    revoke_certificate(certificate, lead.user, "wrong")
    run_jobs()
    now = export(project, from_version="v1")
    assert {name for name in then if then[name] != now[name]} == {"manifest.json", "SHA256SUMS"}
    manifest = json.loads(now["manifest.json"])
    assert manifest["certificates"] == json.loads(then["manifest.json"])["certificates"] != []
    assert "was revoked after this version was made" in manifest["warnings"][0]


def test_a_version_shows_one_moment_and_a_failed_attempt_leaves_nothing(project, street, monkeypatch):
    monkeypatch.setattr(freeze_versions, "BATCH", 3)
    store, calls = freeze_versions._store, []

    def failing_once(*arguments):
        calls.append(store(*arguments))
        with pytest.raises(Refused, match="not ready"):
            find_version(project, "v1")
        if len(calls) == 2:
            raise OSError("the disk hiccupped")

    monkeypatch.setattr(freeze_versions, "_store", failing_once)
    version = make_version(project)
    assert (len(calls), version.images.count(), version.erased) == (5, 8, 0)
    [event] = project.events.filter(name="version.made")
    assert event.details == {"version": version.pk, "name": "v1", "images": 8}


def test_an_image_that_is_erased_while_a_version_is_made_is_not_in_it(project, monkeypatch):
    make_image(project, "a.png", cat_and_dog())
    private = make_image(project, "private.png", cat_and_dog())
    read_back = freeze_versions._read_back

    def after_erasing(file):
        delete_images(project, [private.pk], None)
        start_erasing(project, Image.with_deleted.filter(pk=private.pk), None)
        run_jobs()
        return read_back(file)

    monkeypatch.setattr(freeze_versions, "_read_back", after_erasing)
    version = make_version(project)
    assert ([row.name for row in version.images.all()], version.erased) == (["a.png"], 1)


def test_a_version_has_no_copy_of_a_notes_text(project, street):
    version = make_version(project)
    assert "dusk" not in json.dumps([version.labels, version.groups])
    assert b"dusk" in export(project, from_version="v1")["a.png.annotations.json"]


def test_a_version_of_a_part_and_an_export_of_a_part(project, street):
    make_version(project, "finished", filters={"state": "reviewed"})
    names = lambda **options: sorted(n[0] for n in export(project, **options) if n.endswith("annotations.json"))  # noqa: E731
    assert names(from_version="finished", everything=True) == list("abgq")
    assert names(from_version="finished", filters={"split": "none"}) == list("gq")


def test_an_audit_estimate_goes_into_the_manifest(project, street, lead, monkeypatch):
    monkeypatch.setattr(freeze_versions, "AUDITORS", [*AUDITORS, lambda version: {"claim": "At most 4% are wrong."}])
    version = make_version(project, note="For the spring model")
    record = json.loads(export(project, from_version="v1")["manifest.json"])["from_version"]
    assert (record["audit"], record["note"]) == ({"claim": "At most 4% are wrong."}, "For the spring model")
    assert "At most 4% are wrong." in lead.get(f"versions/{version.pk}/").text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"from_version": "v11"}, "Did you mean “v1”"),
        ({"from_version": "\0"}, "There are: v1"),
        ({"from_version": "v1", "format": "archive"}, "holds more than a version keeps"),
        ({"from_version": "v1", "filters": {"judge": "lead"}}, "only the filters state and split"),
        ({"from_version": "v1", "labels": ["lynx"]}, "no label “lynx”"),
    ],
)
def test_an_export_that_a_version_cannot_give_is_refused(project, options, cause):
    make_image(project, marks=cat_and_dog())
    make_version(project)
    make_image(project, "b.png", [box("lynx")])
    with pytest.raises(Refused, match=cause):
        export(project, **options)


@pytest.mark.parametrize("name", ["", " ", "a/b", "a\nb", "-x", "x" * 81, "v1", " v1 "])
def test_a_name_that_is_unusable_or_taken_is_refused(project, name):
    make_image(project)
    start_version(project, "v1")
    with pytest.raises(Refused):
        start_version(project, name)
    assert project.versions.count() == 1
