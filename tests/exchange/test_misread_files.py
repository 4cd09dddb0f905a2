"""Files and folders whose part in an import is easy to mistake."""

import json

import numpy as np
import pytest
from PIL import Image

from judging.errors import Refused
from judging.geometry import Size
from judging.masks import pixel_area
from labeler.datasets.labels import current_labels, rename_label
from labeler.datasets.models import Label
from labeler.exchange.templatetags.imports import with_code
from tests.build import encoded, export, picture_bytes
from tests.exchange.files import (
    PICTURE,
    as_json,
    boxes_on,
    coco,
    files_in,
    marks_on,
    mask_png,
)
from tests.exchange.misreads import BOX, CAT, told


@pytest.mark.parametrize("name", ["gt_a.txt", "a_labels.txt"])
def test_a_label_file_may_say_what_it_is_in_its_name(project, bring, name):
    bring({name: b"cat 20 10 100 50"})
    assert boxes_on(project) == CAT


@pytest.mark.parametrize(("name", "is_mask"), [("a.png", True), ("targets/a.png", True), ("b.png", False)])
def test_a_flat_png_with_a_photos_name_is_its_mask(project, bring, name, is_mask):
    for _ in range(2):
        assert bring({name: mask_png([(3, BOX)])}, "a.jpg") == {}
    assert (project.images.count(), bool(marks_on(project, "a.jpg"))) == (2 - is_mask, is_mask)


def test_yolo_marks_wait_for_a_class_list_that_was_refused(project, bring):
    assert list(bring({"labels/a.txt": b"0 .3 .3 .4 .4", "data.yaml": b"names:\n\t0: cat"}, accepted=True)) == [
        "data.yaml"
    ]
    assert marks_on(project) is None
    bring({"data.yaml": b"names: [cat]"}, None)
    assert (boxes_on(project), project.images.get().state) == (CAT, "reviewed")


def test_an_image_with_no_label_file_is_reported_or_empty(project, bring):
    files = files_in("yolo") | {"images/bg.jpg": PICTURE}
    bring(files, accepted=True)
    assert "1 image got no marks" in told(project)
    bring(files, accepted=True, unlabelled="empty")
    assert [bool(text) for name, text in sorted(export(project, "yolo").items()) if name.startswith("labels/")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(
    "root",
    [{"name": "pets", "supercategory": "none"}, {"name": "cat", "supercategory": "none"}, {"name": "__background__"}],
)
def test_a_placeholder_category_is_no_class(project, bring, root):
    data = json.loads(coco([{"bbox": [20, 10, 80, 40]}]))
    data["categories"] = [{"id": 0} | root] + [one | {"supercategory": root["name"]} for one in data["categories"]]
    bring({"c.json": as_json(data)})
    assert [(label.name, label.category["id"]) for label in current_labels(project)] == [("cat", 1), ("café", 90)]


def test_a_file_does_not_clash_with_itself_after_a_rename_and_a_merge(project, bring):
    bring(files_in("coco"))
    rename_label(Label.objects.get(name="cat"), "kitten")
    rename_label(Label.objects.get(name="café"), "kitten")
    bring(files_in("coco"))
    assert "left out" not in told(project)


def test_an_images_own_fields_and_its_licence_are_kept(project, bring):
    data = json.loads(coco([])) | {"licenses": [{"id": 4, "name": "CC BY 4.0"}]}
    data["images"][0] |= {"license": 4, "neg_category_ids": [90]}
    bring({"c.json": as_json(data)}, accepted=True)
    written = json.loads(export(project, "coco")["annotations.json"])
    assert (written["licenses"], written["images"]) == (
        data["licenses"],
        [data["images"][0] | {"file_name": "images/a.jpg"}],
    )
    assert b"such as licences" in export(project, "yolo")["manifest.json"]


def coloured(colour, ground=(0, 0, 0), format="PNG"):
    mask = Image.new("RGB", (200, 100), ground)
    mask.paste(colour, BOX)
    return encoded(mask, format)


CITY, ADE = "train/town/town_000000_000019", "ADE_train_00000001"


@pytest.mark.parametrize(
    ("image", "files", "label"),
    [
        (
            f"leftImg8bit/{CITY}_leftImg8bit.png",
            {
                f"gtFine/{CITY}_gtFine_instanceIds.png": mask_png([(26001, BOX)], np.uint16),
                f"gtFine/{CITY}_gtFine_color.png": coloured("blue"),
            },
            "car",
        ),
        (f"leftImg8bit/{CITY}_leftImg8bit.png", {f"gtFine/{CITY}_gtFine_labelIds.png": mask_png([(7, BOX)])}, "road"),
        (
            "train/01TP_6.png",
            {
                "train_labels/01TP_6_L.png": coloured((64, 0, 128)),
                "class_dict.csv": b"name,r,g,b\nCar, 64, 0, 128\nVoid, 0, 0, 0\n",
            },
            "Car",
        ),
        (
            "701_StillsRaw_full/01TP_6.png",
            {
                "LabeledApproved_full/01TP_6_L.png": coloured((64, 0, 128)),
                "label_colors.txt": b"64 0 128\tCar\n0 0 0\t\tVoid\n",
            },
            "Car",
        ),
        ("val/01TP_6.png", {"valannot/01TP_6.png": mask_png([(8, BOX)])}, "8"),
        (
            f"images/training/{ADE}.jpg",
            {
                f"annotations/training/{ADE}.png": mask_png([(2, BOX)]),
                "objectInfo150.txt": b"Idx\tRatio\tTrain\tVal\tName\n2\t0.1\t6\t6\tbuilding, edifice\n",
            },
            "building",
        ),
        (
            f"a/{ADE}.jpg",
            {
                f"a/{ADE}_seg.png": coloured((10, 44, 50)),
                f"a/{ADE}_parts_1.png": coloured("red"),
                f"a/{ADE}_atr.txt": b'001 # 0 # 0 # bed # bed # ""\n001 # 1 # 0 # leg # leg # ""\n',
            },
            "bed",
        ),
        ("images/a.jpg", {"annotations/trimaps/a.png": mask_png([(1, BOX)])}, "1"),
        ("train/a.jpg", {"train_masks/a_mask.gif": coloured("white", format="GIF")}, None),
        ("images/a.jpg", {"ground_truth/a.tif": coloured("white", format="TIFF")}, None),
        ("images/a.jpg", {"masks/a.jpg": coloured("white", format="JPEG")}, None),
        ("7_sat.jpg", {"7_mask.png": coloured("white")}, None),
    ],
    ids=range(12),
)
def test_masks_in_the_usual_layouts_are_not_photos(project, bring, image, files, label):
    assert bring(files, image) == {}
    assert (project.images.count(), boxes_on(project, image)) == (1, [(label, BOX)])


@pytest.mark.parametrize("format", ["coco", "yolo", "voc", "csv", "masks"])
@pytest.mark.parametrize("prefix", ["0a1b2c3d-", "0a1b2c3d__"])
def test_an_upload_prefix_does_not_keep_marks_from_their_image(project, bring, format, prefix):
    files = files_in(format, CAT, f"images/{prefix}my_a.jpg")
    bring({name.replace("/a.", f"/{prefix}my_a."): data for name, data in files.items()}, None)
    bring({}, "my a.jpg")
    assert boxes_on(project, "my a.jpg") == CAT


def track(*frames, task=""):
    boxes = "".join(
        f'<box frame="{n}" outside="{out}" xtl="{x}" ytl="10" xbr="{x + 80}" ybr="50"/>' for n, x, out in frames
    )
    return f'<track id="0" label="cat" task_id="{task}">{boxes}</track>'


def tracks(tasks, *elements):
    meta = "".join(
        f"<task><id>{n}</id><size>{count}</size><original_size><width>{width}</width><height>100</height></original_size></task>"
        for n, (count, width) in enumerate(tasks)
    )
    meta = f"<meta><project><tasks>{meta}</tasks></project></meta>"
    return {"annotations.xml": f"<annotations>{meta}{''.join(elements)}</annotations>".encode()}


@pytest.mark.parametrize("name", ["images/frame_00000{}.PNG", "photos/p{}.jpg"])
def test_cvat_tracks_show_on_every_frame_as_in_cvat(project, bring, name):
    frames = {name.format(number): PICTURE for number in range(6)}
    assert bring(tracks([(6, 200)], track((0, 0, 0), (2, 40, 0), (3, 40, 1), (4, 20, 0))) | frames, None) == {}
    lefts = [(marks := marks_on(project, frame)) and round(marks[0].box[0] * 200) for frame in frames]
    assert lefts == [0, 20, 40, None, 20, 20]


def test_each_cvat_task_has_its_own_size_and_frames(project, bring):
    frames = {"frame_000000.PNG": PICTURE, "frame_000001.PNG": picture_bytes((150, 100))}
    assert (
        bring(tracks([(1, 200), (1, 150)], track((0, 20, 0), task=0), track((1, 20, 0), task=1)) | frames, None) == {}
    )
    assert [boxes_on(project, frame) for frame in frames] == [CAT, CAT]


def test_sa1b_masks_have_no_label(project, bring):
    entry = {"id": 1, "bbox": [20, 10, 80, 40], "segmentation": {"size": [100, 200], "counts": [2010, 40, 17950]}}
    bring(
        {
            "images/a.json": as_json(
                {"image": {"width": 200, "height": 100, "file_name": "a.jpg"}, "annotations": [entry]}
            )
        }
    )
    assert (boxes_on(project), pixel_area(marks_on(project)[0], Size(200, 100))) == ([(None, BOX)], 40)


def test_open_images_groups_are_crowds_and_its_names_may_come_later(project, bring):
    bring({"b.csv": b"ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf\na,x,/m/0a,1,.1,.5,.1,.5,1"})
    assert "class-descriptions" in told(project)
    bring({"class-descriptions.csv": b"LabelName,DisplayName\n/m/0a,cat\n"}, None)
    assert (boxes_on(project), marks_on(project)[0].extra["iscrowd"]) == (CAT, 1)


@pytest.mark.parametrize(
    ("category", "options", "label"),
    [(0, {}, "cat"), (1, {}, "cat"), (1, {"count_from": "0"}, "dog"), (7, {}, "category 7")],
)
def test_results_take_their_names_from_the_projects_labels(project, bring, category, options, label):
    bring({"classes.txt": b"cat\ndog"})
    bring(
        {"r.json": as_json([{"image_id": "a", "category_id": category, "bbox": [20, 10, 80, 40], "score": 0.5}])},
        **options,
    )
    assert boxes_on(project) == [(label, BOX)]


@pytest.mark.parametrize(
    ("folder", "options", "labelled"),
    [
        ("train/", {}, True),
        ("", {"accepted": True}, True),
        ("", {}, False),
        ("", {"folders": "classes"}, True),
        ("train/", {"folders": "none"}, False),
    ],
)
def test_a_folder_for_each_class_labels_whole_images(project, bring, folder, options, labelled):
    bring({f"{folder}cat/1.jpg": PICTURE, f"{folder}dog/1.jpg": PICTURE}, None, **options)
    marks = marks_on(project, f"{folder}dog/1.jpg")
    assert (marks and [(mark.shape, mark.label) for mark in marks]) == ([("note", "dog")] if labelled else None)
    assert "--folders" in told(project) or options == {"folders": "classes"}


@pytest.mark.parametrize(
    ("name", "data", "likely"),
    [
        ("ann/a.jpg.json", as_json({"objects": [{"classTitle": "cat", "geometryType": "rectangle"}]}), "Supervisely"),
        ("bdd.json", as_json([{"name": "a.jpg", "labels": [{"box2d": {}}]}]), "BDD100K"),
        ("labels/a.mat", b"MATLAB 5.0\0", "MATLAB"),
        ("images/a.txt", b"A cat on a mat.", "a caption"),
        ("list.txt", b"images/a.jpg 20,10,100,50,0", "a list of images"),
        ("t.csv", b"id,p,q,r,s\na,1,2,3,4", "`id`, `p`"),
        ("task-1-annotation-1-by-1-tag-cat-0.png", mask_png([]), "brush export"),
        ("faces_train.txt", b"images/a.jpg\n1\n20 10 80 40 0 0\n", "with their boxes"),
        ("default.json", as_json({"categories": {}, "items": [{"annotations": [{"label_id": 0}]}]}), "Datumaro"),
        ("train_labels.xlsx", b"PK\3\4\0", "a spreadsheet"),
        ("train.tfrecord", bytes(9), "TFRecord"),
        ("t.csv", b"image,label,xmin,ymin,xmax,ymax\na.jpg,cat\0,20,10,100,50", "NUL"),
    ],
    ids=range(12),
)
def test_what_looks_like_labels_fails_with_its_likely_format(bring, name, data, likely):
    failed = bring({name: data, "README.txt": b"See a.jpg", "notes.json": b'{"year": 2020}', "images/a.xmp": b"<x/>"})
    assert (list(failed), likely in failed[name]) == ([name], True)


def test_a_report_sets_fields_and_options_as_code_and_keeps_them_text():
    assert with_code("`<b>` & --angles, a--b") == "<code>&lt;b&gt;</code> &amp; <code>--angles</code>, a--b"


def test_predictions_can_be_kept_beside_the_labels(project, bring):
    for _ in range(2):
        bring(files_in("voc"), beside=True)
    assert (marks_on(project), [one.aside for one in project.images.get().annotations.all()]) == (None, [True])
    with pytest.raises(Refused, match="cannot be accepted"):
        bring({}, beside=True, accepted=True)


def test_a_partly_successful_import_says_what_came_in_and_then_what_did_not(project, viewer, bring):
    data = json.loads(coco([{"bbox": [20, 10, 80, 40]}]))
    data["images"].append({"id": 8, "file_name": "b.jpg"})
    assert list(bring({"c.json": as_json(data), "images/b.jpg": PICTURE[:200]})) == ["images/b.jpg"]
    job = project.jobs.get()
    assert list(job.items.filter(name="c.json").values_list("state", flat=True)) == ["done"]
    came, rest = viewer.get(f"jobs/{job.pk}/").text.split("What did not")
    assert all(part in came for part in ("Partly done", "1 image and 1 mark", "COCO: 1 file", "<svg", "cat"))
    assert "(b.jpg) are kept, and wait for the image" in rest
    answer = viewer.client.get(f"/api/v1/projects/street/imports/{job.pk}/report/").json()
    assert (answer["labels"], answer["failed"], answer["formats"]["COCO"]["marks"]) == ({"cat": 1}, 1, 1)
