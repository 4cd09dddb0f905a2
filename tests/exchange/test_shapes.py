"""What is particular to each tool's files."""

import base64
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from PIL import Image

from judging.geometry import Size
from judging.masks import pixel_area
from tests.build import encoded, export, import_files, street_inventory
from tests.exchange.files import (
    BOXES,
    PICTURE,
    as_json,
    boxes_on,
    cvat,
    label_studio,
    labelme,
    marks_on,
    mask_png,
    report,
)

SIZE = Size(200, 100)


def test_cvat_shapes(project, bring):
    shapes = """<box label="turned" xtl="80" ytl="40" xbr="120" ybr="60" rotation="90"/>
        <ellipse label="egg" cx="50" cy="50" rx="20" ry="10"/>
        <mask label="blot" rle="1, 2, 3" left="10" top="20" width="3" height="2"/>
        <cuboid label="crate"/>
        <tag label="dusk"/>"""
    assert bring({"annotations.xml": cvat(shapes)}) == {}
    turned, egg, blot, dusk = marks_on(project)
    assert (turned.bounds, egg.bounds) == (pytest.approx((0.45, 0.3, 0.55, 0.7)), pytest.approx((0.15, 0.4, 0.35, 0.6)))
    assert (np.argwhere(blot.mask.to_array()).tolist(), dusk.shape) == ([[20, 11], [20, 12]], "note")
    assert "left out: cuboid shapes, which are no kind of mark (1)" in report(project)


def test_cvat_tracks_go_to_their_frames(project, bring):
    box = 'xtl="20" ytl="10" xbr="100" ybr="50"'
    track = f'<track id="0" label="cat"><box frame="3" {box}/><box frame="4" outside="1" {box}/></track>'
    bring({"v.xml": f"<annotations>{track}</annotations>".encode(), "frame_000003.PNG": PICTURE})
    assert (boxes_on(project, "frame_000003.PNG"), "no image yet" in report(project)) == (BOXES[:1], False)


def test_xml_entities_are_refused(bring):
    swelling = b'<!DOCTYPE annotation [<!ENTITY a "aaaa">]><annotation><filename>&a;</filename></annotation>'
    assert "entities" in bring({"a.xml": swelling})["a.xml"]


def brush(pixels):
    """Label Studio's bit stream, with every run in its longest form."""
    values = np.repeat(pixels.ravel() * 255, 4)
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    bits = f"{len(values):032b}{7:05b}{2:04b}{3:04b}{7:04b}{15:04b}"
    for start, end in zip(starts, [*starts[1:], len(values)], strict=True):
        bits += f"111{end - start - 1:016b}{values[start]:08b}"
    return [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]


def test_label_studio_shapes(project, bring):
    pixels = np.zeros((100, 200), int)
    pixels[40:60, 20:50] = 1
    results = [
        {"id": "a", "value": {"x": 50, "y": 20, "width": 20, "height": 10, "rotation": 90}},
        {"id": "a", "value": {"x": 50, "y": 20, "width": 20, "height": 10, "rotation": 90, "labels": ["turned"]}},
        {"id": "a", "from_name": "mood", "value": {"x": 50, "y": 20, "choices": ["calm"]}},
        {"value": {"x": 10, "y": 30, "width": 0.3, "keypointlabels": ["nose"]}},
        {"value": {"format": "rle", "rle": brush(pixels), "brushlabels": ["blot"]}},
        {"from_name": "time", "value": {"choices": ["dusk"]}},
        {"type": "relation", "from_id": "a", "to_id": "3"},
    ]
    assert bring({"tasks.json": label_studio(results)}) == {}
    turned, nose, blot, dusk = marks_on(project)
    assert (turned.label, turned.extra, turned.bounds) == (
        "turned",
        {"mood": "calm"},
        pytest.approx((0.45, 0.2, 0.5, 0.6)),
    )
    assert (nose.points, dusk.label, dusk.tag) == (((0.1, 0.3),), "dusk", "time")
    assert np.array_equal(blot.mask.to_array(), pixels)
    assert "left out: relation results" in report(project)


def test_a_label_studio_task_that_nobody_did_is_not_an_empty_one(project, bring):
    skipped = {"was_cancelled": True, "result": []}
    bring({"t.json": as_json([{"id": 1, "data": {"image": "a.jpg"}, "annotations": [skipped]}])}, accepted=True)
    assert project.images.get().state == "unmarked"


def test_labelme_shapes_and_the_image_inside_its_file(project, tmp_path):
    patch = base64.b64encode(encoded(Image.new("1", (3, 2), 1))).decode()
    shapes = [
        {"label": "ball", "shape_type": "circle", "points": [[50, 50], [50, 60]], "group_id": 2},
        {"label": "blot", "shape_type": "mask", "points": [[10, 20], [12, 21]], "mask": patch},
    ]
    data = labelme(shapes, "..\\images\\a.jpg", imageData=base64.b64encode(PICTURE).decode(), flags={"dusk": True})
    import_files(project, tmp_path, {"set/a.json": data})
    ball, blot, dusk = marks_on(project, "set/a.jpg")
    assert (ball.bounds, ball.extra) == (pytest.approx((0.2, 0.4, 0.3, 0.6)), {"group_id": 2})
    assert (blot.box, pixel_area(blot, SIZE), dusk.label) == (pytest.approx((0.05, 0.2, 0.065, 0.22)), 6, "dusk")


def test_yolo_lines_and_class_names_that_look_like_other_things(project, bring):
    lines = b"0 0,3 0,3 0,4 0,4 0,9\n1 0.1 0.1 0.5 0.1 0.3 0.6\n"
    assert bring({"labels/a.txt": lines, "data.yaml": b"names: [no, 007]"}) == {}
    scored, outlined = marks_on(project)
    assert (scored.label, scored.score, outlined.label, outlined.shape) == ("no", 0.9, "007", "polygon")


def test_yolo_keypoints_are_not_taken_for_a_polygon(project, bring):
    bring({"labels/a.txt": b"0 0.3 0.3 0.4 0.4 0.2 0.2 0.4 0.4", "data.yaml": b"kpt_shape: [2, 2]\nnames: {0: cat}"})
    assert (boxes_on(project), [one.at for one in marks_on(project)[0].keypoints]) == (
        BOXES[:1],
        [(0.2, 0.2), (0.4, 0.4)],
    )


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"labels/a.txt": b"\n0 60 30 80 40"}, "line 2: 80 is not a fraction"),
        ({"labels/a.txt": b"2 .3 .3 .4 .4", "classes.txt": b"cat\ndog"}, "line 1: there is no class 2"),
        ({"labels/a.txt": b"0 .3 .3 .4 .4", "classes.txt": b"cat", "obj.names": b"dog"}, "classes.txt or of obj.names"),
        ({"t.csv": b"image;x;y;w;h\na.jpg;1.250;2;30;40"}, "line 2: x is 1.250, which could be 1250 or a decimal"),
        ({"t.csv": b"image,x,y,w,h\na.jpg,1,5,2,30,40"}, "line 2: it has 6 cells under 5 headings"),
        ({"t.csv": b"image,x,y,w,h\na.jpg,1,2,,40"}, "line 2: w is missing"),
    ],
)
def test_what_is_ambiguous_is_named_with_its_place(project, bring, files, cause):
    assert cause in str(bring(files))
    assert marks_on(project) is None


@pytest.mark.parametrize(
    "text",
    [
        "Boxes, December\n\nImage;Label;X min;Y min;X max;Y max\n;;;;;\na.jpg;café;20,0;10;100,000;50\n",
        "sep=\t\nfile_name\tcategory\tx\ty\twidth\theight\na.jpg\tcafé\t20\t10\t80\t40",
        "filename,width,height,class,xmin,ymin,xmax,ymax\r a.jpg, 200, 100, café, 20, 10, 100, 50\r",
        "ImageID,LabelName,XMin,XMax,YMin,YMax\na,café,0.1,0.5,0.1,0.5",
        'image,label,x_center,y_center,w,h\na.jpg,café,"0,3","0,3","0,4","0,4"',
        "image,label,x1,y1,x2,y2\na.jpg,café,20,10,100,50",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_table_is_read_as_its_header_and_numbers_say(project, bring, text, encoding):
    assert bring({"boxes.csv": text.encode(encoding)}) == {}
    assert boxes_on(project) == [("café", (20, 10, 100, 50))]


def test_sixteen_bit_values_are_objects_of_their_own(project, bring):
    bring({"masks/a.png": mask_png([(3, BOXES[0][1]), (10001, BOXES[1][1])], np.uint16)})
    assert boxes_on(project) == [("3", BOXES[0][1]), ("10001", BOXES[1][1])]


def test_a_mask_in_colour_needs_its_label_map(project, bring):
    mask = Image.new("RGB", SIZE)
    mask.paste((200, 0, 90), BOXES[0][1])
    masks = {"SegmentationClass/a.png": encoded(mask)}
    assert "in colour" in bring(masks)["SegmentationClass/a.png"]
    bring(masks | {"labelmap.txt": b"# label:color_rgb:parts:actions\nbackground:0,0,0::\ncat:200,0,90::\n"})
    assert boxes_on(project) == BOXES[:1]


def test_photos_in_a_folder_named_masks_are_still_photos(project, bring):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (100, 200), np.uint8))
    assert (bring({"masks/a.png": encoded(noise)}), project.images.count()) == ({}, 2)


def parquet(rows):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows), buffer)
    return buffer.getvalue()


def lines(rows):
    return "\r\n\r\n".join(map(json.dumps, rows)).encode("utf-16")


@pytest.mark.parametrize("write", [parquet, lines, as_json])
@pytest.mark.parametrize("place", [lambda one: one, lambda one: {"v2": one}, lambda one: {"out": json.dumps(one)}])
def test_inventories_are_found_in_whatever_column(project, bring, write, place):
    assert bring({"rows.data": write([{"file_name": "a.jpg", "licence": 3} | place(street_inventory())])}) == {}
    assert json.loads(export(project, "strap", everything=True)["images/a.jpg.strap.json"]) == street_inventory()


def test_columns_that_cannot_be_told_are_asked_for(project, bring):
    files = {"r.parquet": parquet([{"photo": "a.jpg", "old": street_inventory(), "new": street_inventory()}])}
    assert "--inventory-column" in bring(files)["r.parquet"]
    assert "--image-column" in bring(files, inventory_column="new")["r.parquet"]
    assert (bring(files, inventory_column="new", image_column="photo"), len(marks_on(project))) == ({}, 5)


def test_a_row_may_hold_its_image_and_a_bad_line_spoils_no_other(project, bring):
    rows = [{"image": {"bytes": PICTURE, "path": "b.png"}, "inventory": street_inventory()}]
    good = json.dumps({"image": "a.jpg", **street_inventory()})
    assert list(bring({"r.parquet": parquet(rows), "r.jsonl": f"{good}\n{good[:50]}".encode()})) == ["r.jsonl: line 2"]
    assert (len(marks_on(project)), len(marks_on(project, "b.png"))) == (5, 5)


def test_vocs_objects_take_their_labels_from_the_class_mask(project, bring):
    places = [box for _, box in BOXES]
    files = {
        "SegmentationClass/a.png": mask_png((2, box) for box in places),
        "SegmentationObject/a.png": mask_png(enumerate(places, 1)),
        "labelmap.txt": b"background\ncat\ndog",
    }
    assert (bring(files), boxes_on(project)) == ({}, [("dog", box) for box in places])


def test_a_folder_of_masks_for_each_label_adds_up(project, bring):
    for _ in range(2):
        bring({f"masks/{label}/a.png": mask_png([(255, box)]) for label, box in BOXES})
        assert boxes_on(project) == sorted(BOXES)


def test_a_class_with_the_value_0_is_kept(project, bring):
    bring({"Annotations/480p/a.png": mask_png([(1, BOXES[0][1])]), "id2label.json": b'{"0": "road", "1": "cat"}'})
    assert boxes_on(project) == [("road", (0, 0, 200, 100)), BOXES[0]]


def test_class_numbers_with_no_list_are_kept_and_a_later_list_names_them(project, bring):
    bring({"labels/a.txt": b"2 .3 .3 .4 .4"})
    assert export(project, "yolo", everything=True)["labels/a.txt"].startswith(b"2 ")
    bring({"data.yaml": b"names: [ant, bee, cat]"})
    files = export(project, "yolo", everything=True)
    assert (boxes_on(project), files["labels/a.txt"][:1], b"nc: 3" in files["data.yaml"]) == (BOXES[:1], b"2", True)


def test_answers_that_json_min_hides_among_its_data_are_reported_and_no_image_passes_for_empty(project, bring):
    bring({"t.json": as_json([{"image": "a.jpg", "choice": "Cat", "annotator": 1, "annotation_id": 1}])}, accepted=True)
    assert (marks_on(project), "JSON-MIN's `choice`" in report(project)) == (None, True)
