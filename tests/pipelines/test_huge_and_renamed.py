"""The steps round a local model, with a stand-in for the model itself."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from judging import geometry
from judging.detections import Detection
from judging.geometry import Size
from labeler.datasets.labels import label_named, rename_label
from labeler.pipelines import embeddings
from labeler.pipelines.steps import judge
from tests.build import box, encoded, make_image, run_plan

SIZE = Size(16_400, 120)  # huge by its length


def test_small_boxes_on_a_huge_picture_are_segmented_at_full_resolution(project, monkeypatch):
    seen = []

    def segment(route, picture, size, corners, clicks):
        """The bright pixels in the box, of a picture that it sees at 1,024 pixels."""
        inside = Image.new("1", size)
        inside.paste(1, tuple(np.multiply(corners, size * 2).round().astype(int)))
        return (np.asarray(picture.resize((1024, 1024)).resize(size).convert("L")) > 127) & np.asarray(inside)

    def embedding_of(route, view):
        seen.append(view.window)
        return view.pixels()

    monkeypatch.setattr(embeddings, "back_end", lambda route: SimpleNamespace(segment=segment))
    monkeypatch.setattr(embeddings, "embedding_of", embedding_of)
    picture, specks = Image.new("RGB", SIZE), [(9003, 40, 6, 10), (16_394, 110, 6, 10), (9050, 60, 5, 8)]
    for x, y, width, height in specks:
        picture.paste("white", (x, y, x + width, y + height))
    loose = (geometry.pixel_xywh_to_fractions((x - 9, y - 9, 30, 30), SIZE) for x, y, _, _ in specks)
    image = make_image(project, marks=[box("speck", geometry.clipped(at)) for at in loose], data=encoded(picture))

    run_plan(project, segment={"route": "sam"})

    masks = [row.to_mark().mask for row in image.marks.filter(is_current=True)]
    assert sorted(geometry.fractions_to_pixel_xywh(mask.bounds, SIZE) for mask in masks) == sorted(specks)
    assert seen[0] == seen[1] != seen[2], "boxes that share a tile come together"


@pytest.mark.parametrize("name", ["lorry", "car"], ids=["renamed", "merged"])
def test_a_detector_judges_marks_whose_label_has_a_new_name(project, monkeypatch, name):
    marks = [box("truck", (0.1, 0.1, 0.3, 0.4)), box("car", (0.5, 0.1, 0.7, 0.4))]
    found = [Detection(mark.label, 0.99, mark.box) for mark in (*marks, box("truck", (0.1, 0.6, 0.3, 0.9)))]
    monkeypatch.setattr(judge, "back_end", lambda route: SimpleNamespace(known_labels=lambda route: {"truck", "car"}))
    monkeypatch.setattr(judge.second_pass, "detect_again", lambda *given: found)
    image = make_image(project, marks=marks)
    rename_label(label_named(project.pk, "truck"), name)

    run_plan(project, judge={"route": "detr"})

    assert [verdict.decision for verdict in image.verdicts.filter(subject="mark")] == ["accept", "accept"]
    assert [missing["label"] for missing in image.verdicts.get(subject="annotation").evidence] == [name]
