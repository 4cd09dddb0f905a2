"""Routes to a detector that a team made elsewhere."""

import os

import numpy as np
import pytest

from tests.build import exported_marks, make_image, run_plan

ANSWERS = []


def find(picture):
    assert picture.size == (800, 500)
    return ANSWERS


def write_onnx(path, rows, **about):
    """A network that gives the same rows for any 64 by 32 picture."""
    onnx = pytest.importorskip("onnx")
    make, value = onnx.helper, onnx.numpy_helper.from_array(np.array([rows], np.float32))
    ends = [
        [make.make_tensor_value_info(name, 1, shape)]
        for name, shape in (("images", [1, 3, 32, 64]), ("out", value.dims))
    ]
    graph = make.make_graph([make.make_node("Constant", [], ["out"], value=value)], "yolo", *ends)
    model = make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 17)])
    make.set_model_props(model, {"names": "{0: 'weed', 1: 'crop'}", "imgsz": "[32, 64]", "task": "detect"} | about)
    onnx.save(model, path)


def marks(project):
    return [(mark["label"], mark["box"]) for mark in exported_marks(project, everything=True)]


def test_an_onnx_files_boxes_are_named_and_taken_out_of_its_padding(project, routes_file, tmp_path):
    path = tmp_path / "best.onnx"
    routes_file.write_text(f'[ours]\nkind = "onnx"\nmodel = "{path}"\n')
    make_image(project)  # 800 by 500, so 51 by 32 with 6 pixels of padding on the left
    candidates = [[31.5, 8, 25.5, 16, 0.1, 0.9], [32, 8, 25.5, 16, 0.1, 0.8], [20, 20, 4, 4, 0.2, 0.1]]
    write_onnx(path, np.transpose(candidates))
    run_plan(project, annotate={"route": "ours"})
    assert marks(project) == [("crop", [0.25, 0, 0.75, 0.5])]

    write_onnx(path, [[6, 16, 57, 32, 0.7, 0], [0, 0, 0, 0, 0, 0]], end2end="True")  # trained again
    os.utime(path, (1, 1))
    run_plan(project, annotate={"route": "ours"})
    assert marks(project) == [("weed", [0, 0.5, 1, 1])]

    write_onnx(path, [[0]], task="classify")
    assert "best.onnx: only YOLO models" in run_plan(project, annotate={"route": "ours"}).error


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"label": "weed", "box": np.float32([80, 50, 400, 600]), "score": np.float32(0.5)}, "1 mark"),
        ({"label": "weed", "box": [0.1, 0.1, 0.5, 1]}, "in fractions"),
        ({"label": "weed", "box": [400, 50, 80, 80]}, "not x0, y0, x1, y1"),
        ({"name": "weed", "box": [80, 50, 400, 500]}, "[0].label: Field required"),
    ],
)
def test_a_function_marks_in_pixels_or_is_told_what_is_wrong(project, routes_file, monkeypatch, answer, outcome):
    routes_file.write_text(f'[ours]\nkind = "python-detector"\nmodel = "{__name__}:find"\n')
    monkeypatch.setitem(globals(), "ANSWERS", [answer])
    image = make_image(project)
    assert outcome in run_plan(project, annotate={"route": "ours"}).items.get().outcome
    assert [mark.geometry for mark in image.marks.all()] == [[0.1, 0.1, 0.5, 1]] * (outcome == "1 mark")
