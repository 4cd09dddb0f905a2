"""Ordinary input that is easy to misread, kind by kind, in each format where it can arise. The image is 200x100."""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from PIL import Image

from judging.errors import Refused
from judging.geometry import Size
from judging.masks import pixel_area
from labeler.datasets.labels import current_labels, rename_label
from labeler.datasets.models import Label
from labeler.exchange.imports.report_imports import describe_import
from labeler.exchange.templatetags.imports import with_code
from tests.build import encoded, export, import_files, picture_bytes, run_jobs
from tests.exchange.files import (
    PICTURE,
    as_json,
    boxes_on,
    coco,
    cvat,
    failures,
    files_in,
    label_studio,
    labelme,
    marks_on,
    mask_png,
    report,
)

BOX, TURNED = (20, 10, 100, 50), (90, 10, 110, 90)
CAT, CLASSES = [("cat", BOX)], {"classes.txt": b"cat"}
SQUARES = [[[20, 10], [40, 10], [40, 50], [20, 50]], [[80, 10], [100, 10], [100, 50], [80, 50]]]


@pytest.fixture
def bring(project, tmp_path):
    folders = (tmp_path / str(number) for number in range(9))
    return lambda files, image="images/a.jpg", **options: failures(
        import_files(project, next(folders), ({image: PICTURE} if image else {}) | files, **options)
    )


def told(project):
    return "\n".join([*describe_import(project.jobs.latest("pk")), report(project)])


def voc_of(inner):
    return {"a.xml": f"<annotation><object><name>cat</name>{inner}</object></annotation>".encode()}


def bndbox(*corners, more=""):
    return "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>{}</bndbox>".format(*corners, more)


def via(shape, attributes=None):
    regions = [{"shape_attributes": shape, "region_attributes": attributes or {"animal": "cat"}}]
    return {"a.jpg9": {"filename": "a.jpg", "size": 9, "regions": regions, "file_attributes": {}}}


def createml(**coordinates):
    return {"c.json": as_json([{"image": "a.jpg", "annotations": [{"label": "cat", "coordinates": coordinates}]}])}


def metadata(bbox, **more):
    return {
        "images/metadata.jsonl": json.dumps(
            {"file_name": "a.jpg", "objects": {"bbox": [bbox], "label": ["cat"]} | more}
        ).encode()
    }


def parquet_of_objects():
    features = {"objects": {"feature": {"category": {"names": ["dog", "cat"], "_type": "ClassLabel"}}}}
    rows = [
        {"image": {"bytes": PICTURE, "path": "images/a.jpg"}, "objects": {"bbox": [[20, 10, 80, 40]], "category": [1]}}
    ]
    table = pa.Table.from_pylist(rows).replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    return {"data.parquet": file.getvalue()}


RECT = {"name": "rect", "x": 20, "y": 10, "width": 80, "height": 40}
VIA_CSV = 'filename,file_attributes,region_shape_attributes,region_attributes\na.jpg,{{}},"{}","{{""kind"":""cat""}}"\n'
MIN_BOX = json.dumps(
    [
        {
            "x": 10,
            "y": 10,
            "width": 40,
            "height": 40,
            "rectanglelabels": ["cat"],
            "original_width": 200,
            "original_height": 100,
        }
    ]
)
PLAIN = {
    "dota": {"labelTxt/a.txt": b"imagesource:x\ngsd:0.1\n20 10 100 10 100 50 20 50 cat 0\n"},
    "kitti": {"labels/a.txt": b"cat 0.00 0 -1.5 20.0 10.0 100.0 50.0 1.6 1.6 3.6 -0.6 1.7 46.7 -1.5\n"},
    "named": {"images/Label/a.txt": b"cat 20 10 100 50"},
    "named, scored": {"a.txt": b"cat 0.9 20 10 100 50 difficult"},
    "named yolo": {"a.txt": b"cat .3 .3 .4 .4"},
    "savetxt": {"a.txt": b"0.000000e+00 3.000000e-01 3.000000e-01 4.000000e-01 4.000000e-01"} | CLASSES,
    "createml": createml(x=60, y=30, width=80, height=40),
    "via": {"via.json": as_json(via(RECT))},
    "via project": {
        "via.json": as_json({"_via_settings": {}, "_via_img_metadata": via(RECT, {"type": {"cat": True}, "age": "3"})})
    },
    "via csv": {"via.csv": VIA_CSV.format(json.dumps(RECT).replace('"', '""')).encode()},
    "hf": metadata([20, 10, 80, 40]),
    "hf parquet": parquet_of_objects(),
    "open images": {
        "b.csv": b"ImageID,LabelName,XMin,XMax,YMin,YMax\na,/m/0a,.1,.5,.1,.5",
        "names.csv": b"/m/0a,cat\n",
    },
    "csv, any label": {"b.csv": b"filename,cell_type,xmin,xmax,ymin,ymax\na.jpg,cat,20,100,10,50"},
    "csv, prefixes": {
        "b.csv": b"img_fName,img_w,img_h,class_label,bbx_xtl,bbx_ytl,bbx_xbr,bbx_ybr\na.jpg,200,100,cat,20,10,100,50"
    },
    "csv, one cell": {"b.csv": b'image_id,width,height,bbox,source\na,200,100,"[20.0, 10.0, 80.0, 40.0]",cat'},
    "label studio csv": {
        "t.csv": 'annotation_id,annotator,image,label\n1,1,/data/upload/1/0a1b2c3d-a.jpg,"{}"'.format(
            MIN_BOX.replace('"', '""')
        ).encode()
    },
    "coco by corners": {"c.json": coco([{"bbox": BOX, "area": 3200}])},
    "detectron": {"c.json": coco([{"bbox": BOX, "bbox_mode": 0}])},
}
FRACTIONS = {
    "coco": {"c.json": coco([{"bbox": [0.1, 0.1, 0.4, 0.4]}])},
    "coco polygon": {"c.json": coco([{"bbox": [20, 10, 80, 40], "segmentation": [[0.1, 0.1, 0.5, 0.1, 0.5, 0.5]]}])},
    "voc": voc_of(bndbox(0.1, 0.1, 0.5, 0.5)),
    "cvat": {"c.xml": cvat('<box label="cat" xtl=".1" ytl=".1" xbr=".5" ybr=".5"/>')},
    "labelme": {"a.json": labelme([{"label": "cat", "points": [[0.1, 0.1], [0.5, 0.1], [0.5, 0.5]]}])},
    "label studio": {
        "t.json": label_studio([{"value": {"x": 0.1, "y": 0.1, "width": 0.4, "height": 0.4, "labels": ["cat"]}}])
    },
    "createml": createml(x=0.3, y=0.3, width=0.4, height=0.4),
    "via": {"via.json": as_json(via({"name": "rect", "x": 0.1, "y": 0.1, "width": 0.4, "height": 0.4}))},
    "hf": metadata([0.1, 0.1, 0.4, 0.4]),
    "dota": {"a.txt": b".1 .1 .5 .1 .5 .5 .1 .5 cat"},
}
ROTATIONS = {
    "coco": {"c.json": coco([{"bbox": [60, 40, 80, 20], "segmentation": [], "attributes": {"rotation": 90.0}}])},
    "voc": voc_of(
        bndbox(60.0, 40.0, 140.0, 60.0)
        + "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
    ),
    "rolabelimg": voc_of(
        "<type>robndbox</type><robndbox><cx>100</cx><cy>50</cy><w>80</w><h>20</h><angle>1.57079633</angle></robndbox>"
    ),
    "csv": {"b.csv": b"image,label,xmin,ymin,xmax,ymax,rotation\na.jpg,cat,60,40,140,60,90"},
    "labelme": {
        "a.json": labelme(
            [{"label": "cat", "shape_type": "rectangle", "points": [[60, 40], [140, 60]], "rotation": 90}]
        )
    },
    "createml": createml(x=100, y=50, width=80, height=20, rotation=90),
    "hf": metadata([60, 40, 80, 20], rotation=[90]),
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_box_comes_in_from_each_tool(project, bring, name):
    assert (bring(PLAIN[name]), boxes_on(project)) == ({}, CAT)


@pytest.mark.parametrize("name", FRACTIONS)
def test_fractions_are_not_specks_in_the_corner(project, bring, name):
    assert (bring(FRACTIONS[name]), boxes_on(project), "read as fractions" in told(project)) == ({}, CAT, True)


@pytest.mark.parametrize("name", ROTATIONS)
def test_a_rotation_among_the_fields_turns_the_box(project, bring, name):
    assert (bring(ROTATIONS[name]), boxes_on(project)) == ({}, [("cat", TURNED)])
    assert (marks_on(project)[0].shape, marks_on(project)[0].extra) == ("rotated", {})


@pytest.mark.parametrize(
    ("files", "said", "options", "box"),
    [
        (FRACTIONS["coco"], "--coordinates pixels", {"coordinates": "pixels"}, (0.1, 0.1, 0.5, 0.5)),
        (metadata(BOX), "--boxes", {"boxes": "xyxy"}, BOX),
        ({"a.txt": b"cat 20 10 80 40"}, "--boxes", {"boxes": "xywh"}, BOX),
        (voc_of(bndbox(*BOX)), "--count-from 0", {"count_from": "0"}, BOX),
        (ROTATIONS["coco"], "--angles", {"angles": "ignore"}, (60, 40, 140, 60)),
        (
            {"c.json": coco([{"bbox": [60, 40, 80, 20], "angle": 1.57079633}])},
            "--angles",
            {"angles": "radians"},
            TURNED,
        ),
        (
            {"a.txt": b"0 .1 .1 .2 .2 .5 0"} | CLASSES,
            "read as box,score,track",
            {"yolo_columns": "polygon"},
            (20, 0, 100, 20),
        ),
        ({"a.txt": b"0 .5 .5 .4 .2 1.57079633"} | CLASSES, "is no score", {"yolo_columns": "box,angle"}, TURNED),
        ({"a.txt": b"0 60 30 80 40"} | CLASSES, "--coordinates pixels", {"coordinates": "pixels"}, BOX),
        (
            {"b.csv": b"a.jpg,20,10,100,50,cat"},
            "--columns",
            {"columns": "image=1,xmin=2,ymin=3,xmax=4,ymax=5,label=6"},
            BOX,
        ),
        ({"b.csv": b"image,by,pet,x,y,w,h\na.jpg,me,cat,20,10,80,40"}, "any of by, pet", {"columns": "label=Pet"}, BOX),
    ],
)
def test_the_report_says_which_reading_was_taken_and_an_option_takes_the_other(
    project, lead, bring, files, said, options, box
):
    bring(files, accepted=True)
    assert said in told(project)
    lead.post(f"jobs/{project.jobs.get().pk}/import/", **options)
    run_jobs()
    assert (boxes_on(project), project.images.get().state) == ([("cat", box)], "reviewed")


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": labelme([{"label": "cat", "points": part, "group_id": 0} for part in SQUARES])},
        {
            "c.xml": cvat(
                "".join(
                    '<polygon label="cat" group_id="3" points="{}"/>'.format(";".join(f"{x},{y}" for x, y in part))
                    for part in SQUARES
                )
            )
        },
    ],
)
def test_parts_with_one_group_id_are_one_object(project, bring, files):
    bring(files)
    assert (boxes_on(project), pixel_area(marks_on(project)[0], Size(200, 100))) == (CAT, 1600)
    bring(files, groups="apart")
    assert [mark.shape for mark in marks_on(project)] == ["polygon", "polygon"]


@pytest.mark.parametrize(
    ("own", "other", "shape", "score", "extra"),
    [
        (".3 .3 .4 .4 .91 1", "", "box", 0.91, {"track_id": 1}),
        (".3 .3 .4 .4 .91 1", ".1 .1 .5 .1 .3 .6", "polygon", None, {}),  # another file shows that these are triangles
        (".3 .3 .4 .4 .91", ".3 .3 .4 .4 .8 12", "box", 0.91, {}),
        (".3 .3 .4 .4 1", ".3 .3 .4 .4 7", "box", None, {"track_id": 1}),
        (".1 .1 .5 .1 .3 .6 .9 4", "", "polygon", 0.9, {"track_id": 4}),
        (".3 .3 .4 .4 .3 .2 2 0 0 0", "", "skeleton", None, {}),
        (
            ".3 .3 .4 .4 .3 .2 .9 .2 .3 .8 .7",
            ".3 .3 .4 .4 .3 .2 .9 .2 .3 .8 .6\n0 .3 .3 .4 .4 .3 .2 .9 .2 .4 .8 .5",
            "skeleton",
            0.7,
            {},
        ),
        (".1 .4 .2 .2 .3 .4 .2 .6", "", "rotated", None, {}),
        (
            ".45 .5 .5 .4 .55 .5 .5 .6",
            "\n0 ".join([".45 .5 .5 .4 .55 .5 .5 .6"] * 12),
            "rotated",
            None,
            {},
        ),  # no keypoints
        (".4 .4 .6 .4 .6 .6 .4 .5", "\n0 ".join([".4 .4 .6 .4 .6 .6 .4 .5"] * 3), "polygon", None, {}),
        (".5 .5 .2 .2 .55 .45 .98 .45 .55 .3 .5 .5 .77 .9", "", "skeleton", 0.9, {}),  # no outline crosses itself
    ],
)
def test_yolo_columns_are_judged_by_the_whole_import(project, bring, own, other, shape, score, extra):
    files = {"labels/a.txt": f"0 {own}".encode(), "labels/b.txt": f"0 {other}".encode() * bool(other)}
    assert bring(files | {"images/b.jpg": PICTURE}) == {}
    assert [(mark.shape, mark.score, mark.extra) for mark in marks_on(project)] == [(shape, score, extra)]


def test_an_angle_is_not_taken_for_a_track_id(bring):
    failed = bring({"labels/a.txt": b"0 .3 .3 .4 .4 90\n0 .3 .3 .4 .4 -45"})
    assert "-45 is no track id" in failed["labels/a.txt"]


@pytest.mark.parametrize("tag", ["robndbox", "rotated_bndbox"])
def test_four_corners_in_voc_are_a_rotated_box(project, bring, tag):
    corners = [(90, 10), (110, 10), (110, 90), (90, 90)]
    inner = "".join(f"<x{n}>{x}</x{n}><y{n}>{y}</y{n}>" for n, (x, y) in enumerate(corners, 1))
    bring(voc_of(f"{bndbox(*BOX)}<{tag}>{inner}</{tag}><joints><nose>1</nose></joints>"))
    assert (boxes_on(project), marks_on(project)[0].shape) == ([("cat", TURNED)], "rotated")
    assert "<joints> elements" in told(project)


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
