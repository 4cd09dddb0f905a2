"""A team can leave for the tool that it came from: each writer's files come back as the marks that they can hold."""

import io
import json

import numpy as np
import pytest
import yaml
from defusedxml.ElementTree import fromstring
from PIL import Image, ImageCms

from judging import geometry
from judging.marks import Mark
from judging.rle import PixelMask
from labeler.datasets.files import load_picture
from labeler.exchange.formats import rows
from labeler.projects.find_projects import get_or_add_project
from tests.build import box, encoded, export, import_files, make_image
from tests.exchange.files import PICTURE, failures, marks_on

RING = np.zeros((100, 200), bool)
RING[10:50, 20:200] = True
RING[20:30, 40:60] = False
TURNED = geometry.rotated(geometry.corners((60, 40, 140, 60)), 30, (100, 50))
JOINTS = [("left eye", (0.2, 0.3), "visible"), ("right eye", (0.3, 0.35), "hidden"), ("tail", None, "absent")]
MARKS = {
    "box": box("=a <b> & café", (0.1, 0.125, 0.5, 1), score=0.25, extra={"mood": "calm"}),
    "rotated": Mark(shape="rotated", label="ship", points=[(x / 200, y / 100) for x, y in TURNED]),
    "overhanging": Mark(shape="rotated", label="ship", points=[(x / 200 - 0.4, y / 100) for x, y in TURNED]),
    "polygon": Mark(shape="polygon", label="roof", points=[(0, 0), (1, 0.1), (0.3, 1)]),
    "line": Mark(shape="line", label="kerb", points=[(0.1, 0.2), (0.3, 0.4)]),
    "point": Mark(shape="point", label="tip", points=[(0.7, 0.2)]),
    "mask": box("ring", (0.1, 0.1, 1, 0.5), mask=PixelMask.from_array(RING)),
    "skeleton": Mark(
        shape="skeleton",
        label="cat",
        box=(0.1, 0.1, 0.5, 0.5),
        keypoints=[dict(zip(("name", "at", "state"), one, strict=True)) for one in JOINTS],
    ),
    "note": Mark(label="dusk"),
}
HELD = {  # and whether with scores, and with extra fields
    "coco": ("box rotated overhanging polygon mask skeleton", True, True),
    "voc": ("box rotated overhanging", True, True),
    "cvat": (" ".join(MARKS), True, True),
    "label-studio": ("box rotated overhanging polygon line point mask note", True, False),
    "labelme": ("box rotated overhanging polygon line point mask note", True, True),
    "csv": ("box rotated overhanging note", True, True),
    "huggingface": ("box note", False, False),
    "class-folders": ("note", False, False),
    "dota": ("rotated overhanging", False, False),
    "yolo-obb": ("rotated", False, False),
    "yolo-pose": ("skeleton", False, False),
    "jsonl": (" ".join(MARKS), True, True),
    "parquet": (" ".join(MARKS), True, True),
}


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(one) for key, one in value.items()}
    return (
        [rounded(one) for one in value]
        if isinstance(value, list | tuple)
        else round(value, 6)
        if isinstance(value, float)
        else value
    )


@pytest.mark.parametrize("format", HELD)
def test_what_a_format_holds_comes_back_with_its_split(project, tmp_path, format):
    names, has_scores, has_fields = HELD[format]
    marks = [MARKS[name] for name in names.split()]
    make_image(project, "a/1.jpg", marks, data=PICTURE)
    make_image(project, "a/1.png", [Mark(label="dawn")] * (format == "class-folders"), data=PICTURE)
    for name, split in (("a/1.jpg", "val"), ("a/1.png", "train")):
        project.images.filter(name=name).update(split=split)
    back, _ = get_or_add_project("back")
    assert failures(import_files(back, tmp_path, export(project, format, everything=True, images=True))) == {}
    lost = ({} if has_scores else {"score": None}) | ({} if has_fields else {"extra": {}})
    found = marks_on(back, back.images.get(split="val").name)
    assert [rounded(mark.model_dump()) for mark in found] == [rounded(mark.model_dump() | lost) for mark in marks]
    assert len(marks_on(back, back.images.get(split="train").name)) == (format == "class-folders")


@pytest.mark.parametrize("format", sorted(HELD.keys() - {"class-folders"} | {"yolo", "yolo-polygons"}))
def test_what_a_format_cannot_hold_is_converted_or_counted(project, tmp_path, format):
    make_image(project, "1.png", list(MARKS.values()), data=PICTURE)
    files, (back, _) = export(project, format, everything=True, images=True), get_or_add_project("back")
    assert failures(import_files(back, tmp_path, files)) == {}
    losses = json.loads(files["manifest.json"])["not_held_by_format"]
    dropped = sum(count for what, count in losses.items() if what in ("line marks", "point marks", "note marks"))
    assert len(marks_on(back, back.images.get().name)) + dropped == len(MARKS) + 2 * (
        format in ("labelme", "label-studio")
    )
    assert bool(losses) != (format in ("cvat", "jsonl", "parquet"))


@pytest.mark.parametrize(("split", "subsets"), [("", ["default"]), ("val", ["Validation", "default"])])
def test_cvat_names_every_subset_where_datumaro_looks(project, split, subsets):
    for name in ("a.jpg", "b.jpg"):
        make_image(project, name, [MARKS["box"]], data=PICTURE)
    project.images.filter(name="a.jpg").update(split=split)
    root = fromstring(export(project, "cvat", everything=True)["annotations.xml"])
    assert [one.text for one in root.findall("meta//task/subset")] == subsets
    assert [one.get("subset") for one in root.iter("image")] == (subsets if split else [None, None])


def test_pose_names_its_keypoints_and_their_other_sides(project):
    make_image(project, marks=[MARKS["skeleton"], MARKS["box"]], data=PICTURE)
    files = export(project, "yolo-pose", everything=True)
    data = yaml.safe_load(files["data.yaml"])
    assert (data["kpt_shape"], data["flip_idx"]) == ([3, 3], [1, 0, 2])
    assert [len(line.split()) for line in files["labels/a.txt"].splitlines()] == [14, 14]


def test_coco_warns_when_only_some_objects_have_outlines(project):
    make_image(project, marks=[MARKS["mask"], MARKS["box"]], data=PICTURE)
    assert b"1 of 2 have a box and no outline" in export(project, "coco", everything=True)["manifest.json"]


def test_a_late_row_with_a_new_field_is_moved_to_where_loaders_infer_types(monkeypatch):
    monkeypatch.setattr(rows, "TYPED_FROM", 50)
    listed = [{"n": n, "marks": [{"mask": {"counts": "x"} if n > 7 else None}]} for n in range(10)]
    rows.write_typed_lines(listed, file := io.BytesIO())
    assert [json.loads(line)["n"] for line in file.getvalue().splitlines()] == [0, 1, 8, 2, 3, 4, 5, 6, 7, 9]


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (20, 40, 3), np.uint8))
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("name", "data", "written", "is_copy"),
    [
        ("a.jpg", encoded(NOISE, "JPEG", icc_profile=SRGB), "a.jpg", True),
        ("a.jfif", encoded(NOISE, "JPEG"), "a.jpg", True),
        ("a.gif", encoded(NOISE, "GIF"), "a.png", False),
        ("a.ppm", encoded(NOISE, "PPM"), "a.png", False),
        (
            "a.tif",
            encoded(Image.fromarray(np.arange(800, dtype=np.uint16).reshape(20, 40) * 5), "TIFF"),
            "a.tif",
            False,
        ),
        ("a.png", encoded(Image.new("RGBA", (40, 20))), "a.png", False),
    ],
    ids=range(6),
)
def test_an_exported_picture_is_the_one_that_people_saw(project, name, data, written, is_copy):
    image = make_image(project, name, [], data=data)
    exported = export(project, "yolo", everything=True)[f"images/{written}"]
    assert np.array_equal(Image.open(io.BytesIO(exported)), load_picture(image.sha256).pixels)
    assert (exported == data) == is_copy
    files = export(project, "coco", everything=True, images=True)
    assert files[f"images/{json.loads(files['annotations.json'])['images'][0]['file_name']}"] == exported
