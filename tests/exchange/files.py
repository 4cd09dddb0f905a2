"""One small data set as each format writes it: a cat from 20,10 to 100,50 and a café from 110,60 to 190,90."""

import io
import json
import tarfile

import numpy as np
import pytest
from PIL import Image

from judging.marks import Mark
from tests.build import encoded, picture_bytes

PICTURE = picture_bytes((200, 100))
BOXES = [("cat", (20, 10, 100, 50)), ("café", (110, 60, 190, 90))]


def as_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False).encode()


def coco(annotations, name="a.jpg", size=(200, 100), categories=((1, "cat"), (90, "café"))):
    return as_json(
        {
            "images": [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}],
            "annotations": [{"id": n, "image_id": 7, "category_id": 1} | a for n, a in enumerate(annotations, 1)],
            "categories": [{"id": number, "name": label} for number, label in categories],
        }
    )


def cvat(shapes, name="a.jpg"):
    image = f'<image id="0" name="{name}" width="200" height="100">\n{shapes}\n</image>'
    return f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n{image}\n</annotations>\n'.encode()


def voc(boxes, name="a.jpg"):
    objects = "".join(
        f"<object><name>{label}</name><difficult>0</difficult>\n<bndbox><xmin>{x0 + 1}</xmin><ymin>{y0 + 1}</ymin>"
        f"<xmax>{x1}</xmax><ymax>{y1}</ymax></bndbox></object>\n"
        for label, (x0, y0, x1, y1) in boxes
    )
    size = "<size><width>200</width><height>100</height></size>"
    return f"<annotation>\n<filename>{name}</filename>{size}\n{objects}</annotation>\n".encode()


def label_studio(results, name="a.jpg"):
    size = {"original_width": 200, "original_height": 100}
    listed = [{"id": str(number), **size, **result} for number, result in enumerate(results)]
    return as_json([{"id": 1, "data": {"image": name}, "annotations": [{"result": listed}]}])


def labelme(shapes, name="a.jpg", **more):
    return as_json({"shapes": shapes, "imagePath": name, "imageWidth": 200, "imageHeight": 100, **more})


def mask_png(boxes, dtype=np.uint8):
    values = np.zeros((100, 200), dtype)
    for value, (x0, y0, x1, y1) in boxes:
        values[y0:y1, x0:x1] = value
    return encoded(Image.fromarray(values))


def files_in(format, boxes=BOXES, name="a.jpg"):
    """The annotation files alone. `name` is how they name the image."""
    names = list(dict.fromkeys(label for label, _ in boxes))
    xywh = [(label, (x0, y0, x1 - x0, y1 - y0)) for label, (x0, y0, x1, y1) in boxes]
    if format == "coco":
        objects = [{"category_id": names.index(label) + 1, "bbox": box} for label, box in xywh]
        return {"instances.json": coco(objects, name, categories=list(enumerate(names, 1)))}
    if format == "yolo":
        lines = [
            f"{names.index(n)} {(x + w / 2) / 200} {(y + h / 2) / 100} {w / 200} {h / 100}\n"
            for n, (x, y, w, h) in xywh
        ]
        return {"labels/a.txt": "".join(lines).encode(), "classes.txt": "\n".join(names).encode()}
    if format == "voc":
        return {"Annotations/a.xml": voc(boxes, name)}
    if format == "cvat":
        shapes = ('<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'.format(label, *box) for label, box in boxes)
        return {"annotations.xml": cvat("\n".join(shapes), name)}
    if format == "label-studio":
        values = [{"x": x / 2, "y": y, "width": w / 2, "height": h, "rectanglelabels": [n]} for n, (x, y, w, h) in xywh]
        return {"tasks.json": label_studio([{"value": value} for value in values], name)}
    if format == "labelme":
        shapes = [{"label": label, "shape_type": "rectangle", "points": [box[2:], box[:2]]} for label, box in boxes]
        return {"a.json": labelme(shapes, name)}
    if format == "csv":
        rows = ["{},{},{},{},{},{}\n".format(name, label, *box) for label, box in boxes]
        return {"boxes.csv": ("filename,class,xmin,ymin,xmax,ymax\n" + "".join(rows)).encode()}
    assert format == "masks"
    legend = {number: label for number, (label, _) in enumerate(boxes, 1)}
    return {"masks/a.png": mask_png(enumerate((box for _, box in boxes), 1)), "legend.json": as_json(legend)}


TEXT_FORMATS = ["coco", "yolo", "voc", "cvat", "label-studio", "labelme", "csv"]
FORMATS = [*TEXT_FORMATS, "masks"]


def tarred(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname = tarfile.SYMTYPE, data
            else:
                member.size = len(data)
            archive.addfile(member, None if isinstance(data, str) else io.BytesIO(data))
    return buffer.getvalue()


def marks_on(project, name="images/a.jpg") -> list[Mark]:
    annotation = project.images.get(name=name).annotation
    return annotation and [row.to_mark() for row in annotation.mark_rows()]


def boxes_on(project, name="images/a.jpg"):
    """In pixels."""
    size, marks = project.images.get(name=name).size, marks_on(project, name)
    return marks and [
        (mark.label, pytest.approx(tuple(v * side for v, side in zip(mark.bounds, size * 2, strict=True)), abs=1e-4))
        for mark in marks
    ]


def failures(items):
    return {name: outcome for name, (state, outcome) in items.items() if state == "failed"}


def report(project):
    """Everything that the last import said."""
    return "\n".join(f"{item.name}: {item.outcome}" for item in project.jobs.order_by("pk").last().items.all())
