"""Exports for training: YOLO, masks, crops, rows and splits."""

import csv
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from judging.geometry import Size
from judging.marks import Mark
from judging.masks import rasterise
from judging.rle import PixelMask
from labeler.projects.find_projects import get_or_add_project
from tests.build import box, cat_and_dog, export, import_files, make_image, picture_bytes, street_inventory, write_files
from tests.exchange.files import failures, marks_on

SIZE = Size(40, 30)
SHARES = st.floats(0, 1)
LABELS = st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=6).filter(
    lambda t: t == t.strip()
)
BOXES = st.builds(box, LABELS, st.tuples(SHARES, SHARES, SHARES, SHARES))
POLYGONS = st.builds(
    Mark, shape=st.just("polygon"), label=LABELS, points=st.lists(st.tuples(SHARES, SHARES), min_size=3, max_size=6)
)
BLOTS = st.integers(0, 999).map(lambda seed: PixelMask.from_array(np.random.default_rng(seed).random(SIZE[::-1]) < 0.2))
MASKED = st.builds(box, LABELS, mask=BLOTS)
OTHERS = st.builds(
    Mark,
    shape=st.just("line"),
    points=st.tuples(st.tuples(SHARES, SHARES), st.tuples(SHARES, SHARES)),
    score=st.none() | SHARES,
    tag=st.none() | LABELS,
    extra=st.dictionaries(st.sampled_from(["a", "é"]), st.none() | st.integers(-9, 9) | st.lists(LABELS, max_size=2)),
) | st.builds(Mark, label=LABELS)


def round_trip(marks, format):
    with transaction.atomic(), tempfile.TemporaryDirectory() as folder:
        source, target = (get_or_add_project(name)[0] for name in ("source", "target"))
        make_image(source, "a/1.png", marks, data=picture_bytes(SIZE))
        assert failures(import_files(target, Path(folder), export(source, format, everything=True, images=True))) == {}
        back = marks_on(target, target.images.get().name)
        transaction.set_rollback(True)
    return back


quick = settings(max_examples=8, suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("format", ["fx", "jsonl", "parquet"])
@quick
@given(st.lists(BOXES | POLYGONS | MASKED | OTHERS, max_size=5))
def test_every_mark_comes_back_whole(db, format, marks):
    assert round_trip(marks, format) == marks


@pytest.mark.parametrize("format", ["coco", "yolo"])
@quick
@given(st.lists(BOXES, max_size=5))
def test_boxes_come_back_in_their_places(db, format, marks):
    assert [(m.label, pytest.approx(m.box, abs=1e-7)) for m in round_trip(marks, format)] == [
        (m.label, m.box) for m in marks
    ]


@pytest.mark.parametrize(("format", "shapes"), [("coco", POLYGONS | MASKED), ("yolo-polygons", MASKED)])
@quick
@given(st.data())
def test_areas_come_back_pixel_for_pixel(db, format, shapes, data):
    marks = data.draw(st.lists(shapes, max_size=3))
    for before, after in zip(marks, round_trip(marks, format), strict=True):
        assert np.array_equal(rasterise([before], SIZE), rasterise([after], SIZE))


@pytest.mark.parametrize("format", ["instance-masks", "class-masks", "edit-masks"])
@quick
@given(st.lists(BOXES | POLYGONS, max_size=3))
def test_masks_come_back_covering_the_same_pixels(db, format, marks):
    back = round_trip(marks, format)
    assert np.array_equal(rasterise(marks, SIZE), rasterise(back, SIZE))
    assert {mark.label for mark in back} <= {None if format == "edit-masks" else mark.label for mark in marks}


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)))


def test_a_library_that_we_did_not_write_loads_our_yolo(project, tmp_path):
    import supervision

    make_image(project, "images/1.jpg", [*cat_and_dog(), box("dog", extra={"iscrowd": 1})])
    make_image(project, "images/1.png", [])
    files = export(project, "yolo", everything=True)
    write_files(tmp_path, files)
    loaded = supervision.DetectionDataset.from_yolo(
        *(str(tmp_path / name) for name in ("images", "labels", "data.yaml"))
    )
    found = {Path(path).name: boxes for path, boxes in loaded.annotations.items()}
    assert (loaded.classes, found["1.jpg"].class_id.tolist(), len(found["1_png.png"])) == (["cat", "dog"], [0, 1], 0)
    assert found["1.jpg"].xyxy == pytest.approx(np.array([[80, 100, 320, 300], [400, 150, 720, 400]]), abs=0.01)
    assert (files["labels/1_png.txt"], json.loads(files["manifest.json"])["not_held_by_format"]["crowds"]) == (b"", 1)


@pytest.mark.parametrize(("format", "ending"), [("yolo", ".txt"), ("instance-masks", ".png.legend.json")])
def test_images_with_like_names_get_a_label_file_each(project, format, ending):
    for name in ("a/1.jpg", "b/1.jpg", "a/1.png"):
        make_image(project, name, cat_and_dog())
    files = export(project, format, everything=True)
    assert len([name for name in files if name.endswith(ending.removeprefix(".png"))]) == 3


def test_every_one_of_many_objects_has_its_own_value(project):
    cells = [(x / 20, y / 20, (x + 1) / 20, (y + 1) / 20) for x in range(16) for y in range(16)]
    make_image(project, marks=[box("cell", corners) for corners in cells], data=picture_bytes((80, 40)))
    assert np.unique(pixels(export(project, "instance-masks", everything=True)["a.png.png"])).tolist() == list(
        range(257)
    )


def test_a_small_object_shows_inside_a_large_one_and_no_edge_is_blended(project):
    roof = Mark(shape="polygon", points=[(0, 0), (1, 0.1), (0.3, 1)], label="roof")
    make_image(project, marks=[box("cat", (0.3, 0.2, 0.4, 0.3)), roof])
    for format in ("instance-masks", "class-masks"):
        files = export(project, format, everything=True)
        values = pixels(files["a.png.png"])
        assert (np.unique(values).tolist(), (values == 1).sum()) == ([0, 1, 2], 80 * 50)
        assert json.loads(files.get("legend.json") or files["a.png.legend.json"])["values"]["2"] == {"label": "roof"}
    whole = pixels(export(project, "object-masks", everything=True)["masks/a.png/2.png"])
    assert np.array_equal(whole, rasterise([roof], Size(800, 500)) * 255)


def test_crops_are_padded_as_fx_pads_them_and_a_label_cannot_choose_the_folder(project):
    make_image(project, marks=[box("../x", (0.41, 0.70, 0.59, 0.81))], data=picture_bytes((800, 1200)))
    files = export(project, "crops", everything=True, padding=0.25)
    assert json.loads(files["crops.jsonl"])["window"] == [292, 807, 508, 1005]
    assert pixels(files["crops/___x/a.png.1.png"]).shape == (198, 216, 3)


def test_an_inventorys_scene_comes_back_from_parquet(project, tmp_path):
    make_image(project, inventory=street_inventory())
    other, _ = get_or_add_project("other")
    import_files(other, tmp_path, export(project, "parquet", everything=True, images=True))
    assert json.loads(export(other, "strap", everything=True)["images/a.png.strap.json"]) == street_inventory()


def test_a_split_is_seeded_keeps_copies_together_and_holds_still_as_the_project_grows(project):
    def parts(format="fx", **options):
        names = export(project, format, everything=True, split=[60, 20, 20], **options)
        return {name.split("/")[-1].split(".")[0]: name.split("/")[-2] for name in names if ".png" in name}

    for number in range(30):
        make_image(project, f"{number}.png", [], data=picture_bytes(colour=(number, 0, 0)))
    before = parts()
    make_image(project, "copy.png", [], data=picture_bytes(colour=(7, 0, 0)))
    assert (len(before), set(before.values())) == (30, {"train", "val", "test"})
    assert parts() == parts("yolo") == before | {"copy": before["7"]} != parts(seed=1)


def test_the_manifest_says_what_was_asked_for_and_who_accepted_it(project, first, tmp_path):
    make_image(project, "kept.png", cat_and_dog())
    make_image(project, "other.png", cat_and_dog())
    first.review()
    first.review()
    manifest = json.loads(export(project, "coco", filters={"name": "kept"}, labels=["cat"])["manifest.json"])
    assert (manifest["filters"], manifest["exported"]) == ({"name": "kept"}, {"images": 1, "marks": 1})
    assert manifest["accepted_by"] == [{"judge": "first", "kind": "person", "marks": 1}]
    assert manifest["left_out"] == {"marks with other labels": 1}


def test_cells_of_verdicts_stay_text_in_a_spreadsheet(project, first):
    risky, plain = ["=1+1", " @x", "-2", "007", "1/2", "1e5", "TRUE", "Mar 3"], ["cat", "mayor", "3 cats", 'a,"b"\nc']
    make_image(project, marks=[box(label) for label in risky + plain])
    first.review()
    rows = csv.DictReader(io.StringIO(export(project, "verdicts")["verdicts.csv"].decode("utf-8-sig"), newline=""))
    assert [row["label"] for row in rows if row["mark"]] == [f"'{label}" for label in risky] + plain
