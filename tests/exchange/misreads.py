"""What the tests of misread shapes and misread files share. The image is 200x100."""

import json

from labeler.exchange.imports.report_imports import describe_import
from tests.exchange.files import (
    as_json,
    report,
)

BOX, TURNED = (20, 10, 100, 50), (90, 10, 110, 90)
CAT, CLASSES = [("cat", BOX)], {"classes.txt": b"cat"}
SQUARES = [[[20, 10], [40, 10], [40, 50], [20, 50]], [[80, 10], [100, 10], [100, 50], [80, 50]]]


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
