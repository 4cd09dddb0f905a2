"""Shapes that are easy to misread, in each format where they can arise."""

import io
import json

import pyarrow as pa
import pyarrow.parquet
import pytest

from judging.geometry import Size
from judging.masks import pixel_area
from tests.build import run_jobs
from tests.exchange.files import (
    PICTURE,
    as_json,
    boxes_on,
    coco,
    cvat,
    label_studio,
    labelme,
    marks_on,
)
from tests.exchange.misreads import BOX, CAT, CLASSES, SQUARES, TURNED, bndbox, createml, metadata, told, via, voc_of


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
