"""The checks, given made-up detections and close-ups."""

from dataclasses import replace

import numpy as np
import pytest

from judging import geometry
from judging.geometry import Size
from judging.inspection.find_suspects import find_suspects, groups_of
from judging.inspection.suspects import Seen, as_boxes
from judging.learning.examples import Example

NAMES = ["cat", "dog", "fox"]
BOXES = [(0.05 + 0.22 * column, 0.2, 0.17 + 0.22 * column, 0.5) for column in range(4)]


def example(labels, boxes):
    return Example(Size(800, 500), None, list(labels), list(boxes))


def found(examples, *evidence, **options):
    return find_suspects(examples, np.arange(len(examples)), *evidence, **options)


@pytest.fixture
def truth():
    return [example([NAMES[(image + mark) % 3] for mark in range(4)], BOXES) for image in range(60)]


def detections(examples):
    random = np.random.default_rng(0)
    return [
        Seen(
            as_boxes([*one.boxes, (0.4, 0.7, 0.5, 0.95)]) + random.normal(0, 0.004, (5, 4)),
            np.append(random.uniform(0.6, 0.9, 4), random.uniform(0.05, 0.2)),
            np.eye(3)[[*map(NAMES.index, one.labels), 0]] * 0.85 + 0.05,
        )
        for one in examples
    ]


def test_each_kind_of_mistake_comes_first_with_its_fix(truth):
    seen, spoilt = detections(truth), list(truth)
    spoilt[0] = replace(truth[0], labels=["dog", *truth[0].labels[1:]])
    spoilt[1] = example(truth[1].labels[1:], BOXES[1:])
    spoilt[2] = replace(truth[2], boxes=[(0.11, 0.2, 0.23, 0.5), *BOXES[1:]])
    spoilt[3] = example([*truth[3].labels, "cat"], [*BOXES, (0.8, 0.65, 0.92, 0.95)])
    first = sorted(found(spoilt, seen)[:4], key=lambda one: one.image)
    assert [(one.kind, one.image, one.mark, one.label) for one in first] == [
        ("wrong-label", 0, 0, "cat"),
        ("missing", 1, None, "dog"),
        ("loose", 2, 0, ""),
        ("not-there", 3, 4, ""),
    ]
    assert min(geometry.iou(box, BOXES[0]) for box in (first[1].box, first[2].better_box)) > 0.8
    assert [one for one in found(truth, seen) if one.score > 0.3] == []


@pytest.mark.parametrize("spare", [(0.272, 0.2, 0.392, 0.5), (0.27, 0.26, 0.39, 0.56)])
@pytest.mark.parametrize("place", [0, 4])
def test_two_marks_on_one_object_are_one_doubled_mark_and_not_marks_on_nothing(truth, spare, place):
    seen = detections(truth)
    truth[0].labels.insert(place, "dog")
    truth[0].boxes.insert(place, spare)
    [one] = [one for one in found(truth, seen) if one.score > 0.3]
    assert (one.kind, {truth[0].boxes[mark] for mark in (one.mark, one.twin)}) == ("duplicate", {spare, BOXES[1]})


def test_an_object_in_a_crowd_is_not_missing_but_one_on_an_unmarked_image_is(truth):
    seen = detections(truth)
    truth[:2] = replace(example([], []), crowds=[(0, 0, 1, 0.6)]), example([], [])
    assert [(one.kind, one.image) for one in found(truth, seen) if one.score > 0.3] == [("missing", 1)] * 4


def test_an_object_that_is_seen_twice_is_missing_once(truth):
    seen = detections(truth)
    twice = (np.concatenate([part[:1], part]) for part in vars(seen[1]).values())
    seen[1], truth[1] = Seen(*twice), example(truth[1].labels[1:], BOXES[1:])
    seen[1].boxes[1, 3] = 0.38
    assert [one.kind for one in found(truth, seen) if geometry.iou(one.box, BOXES[0]) > 0.3] == ["missing"]


def test_a_rare_label_on_a_common_object_is_suspected_but_less(truth):
    vectors = np.array([np.eye(40)[NAMES.index(label)] for one in truth for label in one.labels])
    vectors += np.random.default_rng(0).normal(0, 0.05, vectors.shape)
    for image, label in enumerate(["cta", "cat"]):
        truth[image] = replace(truth[image], labels=[label, *truth[image].labels[1:]])
    common, rare = found(truth, None, vectors)
    assert [(one.image, one.label) for one in (common, rare)] == [(1, "dog"), (0, "cat")]
    assert common.score > 0.5 > rare.score > 0.2


def test_copies_of_an_image_cannot_vouch_for_its_wrong_label(truth):
    random = np.random.default_rng(0)
    vectors = np.array([np.eye(400)[NAMES.index(label)] for one in truth for label in one.labels])
    vectors += random.normal(0, 0.12, vectors.shape)
    truth[0] = replace(truth[0], labels=["dog", *truth[0].labels[1:]])
    for copy in range(1, 6):
        truth[copy], vectors[4 * copy : 4 * copy + 4] = truth[0], vectors[:4]
    groups = groups_of(len(truth), [(0, copy) for copy in range(1, 6)])
    first = find_suspects(truth, groups, None, vectors)[:6]
    assert sorted((one.image, one.mark, one.label) for one in first) == [(copy, 0, "cat") for copy in range(6)]


def test_doubled_and_tiny_marks_need_no_model(truth):
    truth[5] = example(["cat", "cat", "dog"], [BOXES[0], geometry.grown(BOXES[0], 0.002, 0), (0.5, 0.5, 0.501, 0.502)])
    assert sorted((one.kind, one.image, one.mark) for one in found(truth)) == [("duplicate", 5, 1), ("tiny", 5, 2)]
    assert [one.kind for one in found(truth, overlap=lambda *marks: 0.1)] == ["tiny"]


def test_what_is_usual_in_a_set_is_no_mistake():
    speck = (0.5, 0.5, 0.502, 0.503)
    assert found([example(["person", "rider", "star"], [BOXES[0], BOXES[0], speck])] * 12) == []
