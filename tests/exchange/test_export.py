import hashlib
import io
import json
import zipfile

import numpy as np
import pytest
from jsonschema import validate
from PIL import Image
from pycocotools.coco import COCO

from judging.errors import Refused
from judging.marks import Mark
from labeler.certificates.issue_certificates import revoke_certificate
from labeler.datasets.change_images import propose_marks
from labeler.exchange.exports import selection
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.write_exports import start_export, write_export
from labeler.exchange.formats import WRITERS
from labeler.exchange.options import ExportOptions
from labeler.projects.find_projects import get_or_add_project
from tests.build import (
    MODEL,
    box,
    cat_and_dog,
    export,
    exported_labels,
    exported_marks,
    fx_file,
    import_files,
    make_image,
    picture_bytes,
    run_jobs,
    street_inventory,
)
from tests.certificates.build import herd, issued

EVERY_SHAPE = [
    {"shape": "box", "box": [0.1, 0.2, 0.5, 0.6], "label": "cat", "score": 0.5, "severity": {"level": [1, None]}},
    {"shape": "points", "points": [[0.5, 0.1], [0.9, 0.1], [0.9, 0.5]], "closed": True, "tag": "blur"},
    {"shape": "points", "points": [[0.1, 0.9], [0.9, 0.9]], "closed": False, "color": "not a colour"},
    {"shape": "point", "at": [0.7, 0.7], "label": "", "image": 0},
    {"label": "too dark"},
]


def alpha(data):
    return np.asarray(Image.open(io.BytesIO(data)).getchannel("A"))


def manifest(files):
    return json.loads(files["manifest.json"])


@pytest.mark.parametrize("everything", [False, True])
@pytest.mark.parametrize("format", ["fx", "strap", "coco"])
def test_rejected_marks_are_not_exported_and_fixes_are(project, first, format, everything):
    make_image(project, marks=cat_and_dog())
    first.review(reject=["dog"], fix={"cat": {"label": "lynx"}})
    text = b"".join(export(project, format, everything=everything).values())
    assert (b'"lynx"' in text, b"dog" in text, b'"cat"' in text) == (True, False, False)


def test_the_mask_has_the_fixed_box_and_not_the_rejected_one(project, first):
    make_image(project, marks=cat_and_dog())
    first.review(reject=["dog"], fix={"cat": {"box": [0.25, 0.1, 0.5, 0.4]}})
    expected = np.full((500, 800), 255)
    expected[50:200, 200:400] = 0
    assert np.array_equal(alpha(export(project, "edit-masks")["a.png.png"]), expected)


@pytest.mark.parametrize("format", ["coco", "yolo", "fx", "strap", "edit-masks", "instance-masks", "class-masks"])
def test_empty_is_exported_and_unreviewed_is_counted(project, first, format):
    make_image(project, "a.png", [])
    make_image(project, "b.png", cat_and_dog())
    make_image(project, "c.png")
    first.review()
    files = export(project, format)
    assert manifest(files)["exported"] == {"images": 1, "marks": 0}
    assert manifest(files)["left_out"] == {"images not reviewed": 2}
    assert b"a.png" in files["SHA256SUMS"] + files.get("annotations.json", b"")
    assert manifest(export(project, format, everything=True))["exported"] == {"images": 2, "marks": 2}


@pytest.mark.parametrize("format", ["fx", "strap", "edit-masks"])
def test_images_with_like_names_get_a_file_each(project, format):
    for name in ("a/1.jpg", "b/1.jpg", "a/1.png"):
        make_image(project, name, cat_and_dog())
    assert len([name for name in export(project, format, everything=True) if "/1." in name]) == 3


@pytest.mark.parametrize("format", WRITERS)
def test_the_same_data_gives_the_same_bytes_and_true_checksums(project, first, format):
    make_image(project, inventory=street_inventory())
    first.review(reject=["bicycle"])
    files = export(project, format)
    assert export(project, format) == files
    listed = dict(line.split("  ")[::-1] for line in files.pop("SHA256SUMS").decode().splitlines())
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}


def test_every_fx_field_survives_import_review_and_export(project, first, tmp_path):
    import_files(project, tmp_path, {"a.png": picture_bytes(), "a.json": fx_file(*EVERY_SHAPE)})
    first.review(fix={"cat": {"box": [0.2, 0.2, 0.5, 0.6]}})
    assert exported_marks(project) == [EVERY_SHAPE[0] | {"box": [0.2, 0.2, 0.5, 0.6]}, *EVERY_SHAPE[1:]]


def test_an_inventory_comes_out_as_it_went_in(project, first):
    make_image(project, inventory=street_inventory())
    first.review()
    assert json.loads(export(project, "strap")["a.png.strap.json"]) == street_inventory()


def test_objects_keep_their_details_through_an_fx_export(project, first, tmp_path):
    make_image(project, inventory=street_inventory())
    first.review()
    other, _ = get_or_add_project("other")
    items = import_files(other, tmp_path, export(project) | {"a.png": picture_bytes()}, accepted=True)
    assert "failed" not in {state for state, _ in items.values()}
    assert json.loads(export(other, "strap")["a.png.strap.json"])["objects"] == street_inventory()["objects"]


def test_a_reviewed_inventory_is_valid_strap_with_no_loose_ends(project, first, samples):
    image = make_image(project, inventory=street_inventory())
    first.review(reject=["bicycle"], added={"new": box("car").model_dump()})
    inventory = json.loads(export(project, "strap")["a.png.strap.json"])
    validate(inventory, json.loads((samples / "spec/strap.schema.json").read_text()))
    assert [entry["id"] for entry in inventory["objects"]] == [1, 2, 4, 5, 6]
    assert [interaction["object_ids"] for interaction in inventory["interactions"]] == [[4, 5]]
    image.refresh_from_db()
    assert image.findings == ""


def test_coco_loads_in_pycocotools_and_counts_what_it_cannot_hold(project, tmp_path):
    import_files(
        project, tmp_path, {"a.png": picture_bytes((200, 100)), "a.json": fx_file(*EVERY_SHAPE)}, accepted=True
    )
    files = export(project, "coco")
    (tmp_path / "coco").write_bytes(files["annotations.json"])
    coco = COCO(tmp_path / "coco")
    cat, blur = coco.anns.values()
    assert (cat["bbox"], cat["area"], cat["score"]) == ([20, 20, 80, 40], 3200, 0.5)
    assert cat["attributes"] == {"severity": {"level": [1, None]}}
    assert [coco.cats[entry["category_id"]]["name"] for entry in (cat, blur)] == ["cat", "blur"]
    assert np.array_equal(coco.annToMask(blur), alpha(export(project, "edit-masks", tags=["blur"])["a.png.png"]) == 0)
    assert manifest(files)["not_held_by_format"] == {"line marks": 1, "note marks": 1, "point marks": 1}


def test_a_sideways_photo_is_upright_in_every_export(project):
    exif = Image.Exif()
    exif[0x0112] = 6
    make_image(
        project, "a.jpg", [box("cat", (0.75, 0, 1, 0.25))], data=picture_bytes((40, 20), format="JPEG", exif=exif)
    )
    coco = json.loads(export(project, "coco", everything=True)["annotations.json"])
    assert (coco["images"][0]["width"], coco["annotations"][0]["bbox"]) == (20, [15, 0, 5, 10])
    assert alpha(export(project, "edit-masks", everything=True)["a.jpg.png"]).shape == (40, 20)


def test_a_rejected_image_is_left_out_but_its_verdict_says_where_it_fails(project, first):
    make_image(project, marks=cat_and_dog())
    criteria = [{"criterion": "No text", "passed": False}]
    where = Mark(shape="point", points=[(0.5, 0.25)], label="No text").model_dump()
    first.review(image={"decision": "reject", "criteria": criteria, "evidence": [where]})
    [line] = map(json.loads, export(project, everything=True)["verdicts.jsonl"].splitlines())
    assert exported_labels(project, everything=True) is None
    assert (line["judge"], line["verdict"], line["criteria"]) == ("first", "reject", criteria)
    assert line["evidence"] == [{"shape": "point", "at": [0.5, 0.25], "label": "No text"}]


def test_exporting_again_removes_what_has_since_been_rejected_and_nothing_else(project, first, tmp_path):
    make_image(project, marks=cat_and_dog())
    (tmp_path / "mine.txt").write_text("mine")
    write_export(project, ExportOptions(format="strap", marks="all"), Bundle(tmp_path))
    assert (tmp_path / "a.png.strap.json").exists()
    first.review(image="reject")
    write_export(project, ExportOptions(format="strap", marks="all"), Bundle(tmp_path))
    assert {path.name for path in tmp_path.iterdir()} == {"mine.txt", "manifest.json", "SHA256SUMS"}


def test_the_browser_gets_the_same_files_in_a_zip(project, first, viewer):
    make_image(project, marks=cat_and_dog())
    first.review()
    viewer.post("export/", format="coco", marks="accepted")
    run_jobs()
    archive = zipfile.ZipFile(io.BytesIO(viewer.get(f"jobs/{project.jobs.get().pk}/download/").getvalue()))
    assert {name: archive.read(name) for name in archive.namelist()} == export(project, "coco")


def test_the_export_page_starts_on_the_format_that_came_in(project, lead, tmp_path):
    make_image(project, "b.png", inventory=street_inventory()).annotations.update(scene={"image_summary": ""})  # boxes
    assert lead.get("export/").context["form"]["format"].value() == "coco"
    import_files(project, tmp_path, {"a.png": picture_bytes(), "a.json": json.dumps(street_inventory()).encode()})
    assert lead.get("export/").context["form"]["format"].value() == "strap"


def test_an_image_that_changes_during_an_export_is_in_it_as_it_was_at_one_moment(project, tmp_path, monkeypatch):
    monkeypatch.setattr(selection, "FIRST_BATCH", 1)
    make_image(project, "a.png", cat_and_dog())
    changing = [make_image(project, "b.png", inventory=street_inventory())]

    def replace_its_marks():
        if changing:
            propose_marks(changing.pop().pk, [box("kettle")], None, MODEL)

    write_export(project, ExportOptions(format="strap", marks="all"), Bundle(tmp_path), replace_its_marks)
    written = json.loads((tmp_path / "b.png.strap.json").read_text())
    assert ([one["basic_label"] for one in written["objects"]], written["interactions"]) == (["kettle"], [])


@pytest.mark.parametrize("name", ["verdicts", "repair-masks"])
@pytest.mark.parametrize("options", [{"split": [50, 50]}, {"labels": ["cat"]}])
def test_a_format_refuses_a_choice_that_it_would_ignore(project, tmp_path, name, options):
    make_image(project, marks=cat_and_dog())
    with pytest.raises(Refused, match="no split"):
        write_export(project, ExportOptions(format=name, **options), Bundle(tmp_path))


def test_an_export_whose_certificate_was_revoked_since_says_so(project, lead):
    herd(project, ghosts=0)
    certificate = issued(project, lead)
    job = start_export(project, lead.user, "coco")
    run_jobs()
    download = f"/api/v1/projects/street/exports/{job.pk}/download/"
    assert "Warning" not in lead.client.get(download)
    revoke_certificate(certificate, lead.user, "a mistake")
    assert "revoked" in lead.client.get(download)["Warning"]
    assert "revoked" in lead.get(f"jobs/{job.pk}/").text
