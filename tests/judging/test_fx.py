import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judging import fx
from judging.errors import Refused
from judging.marks import Mark
from tests.build import box


def is_accepted(mark):
    try:
        fx.read_mark(mark)
    except Refused:
        return False
    return True


def test_marks_are_accepted_and_refused_as_by_the_engine(samples):
    vectors = json.loads((samples / "data/fx/mark_vectors.json").read_text())
    assert len(vectors) == 55
    assert [vector for vector in vectors if is_accepted(vector["mark"]) != vector["accepted"]] == []


def test_a_file_that_the_engine_wrote_comes_back_the_same_but_for_box_order(samples):
    document = json.loads((samples / "data/fx/accepted_marks.annotations.json").read_text())
    written = fx.write_marks(fx.read_marks(document))
    changed = [(a, b) for a, b in zip(document["annotations"], written["annotations"], strict=True) if a != b]
    assert [(a["box"], b["box"]) for a, b in changed] == [([0.6, 0.8, 0.4, 0.7], [0.4, 0.7, 0.6, 0.8])]


@pytest.mark.parametrize(
    ("value", "accepted"),
    [
        ({"missing": 1}, True),
        ({"failed": 1}, True),
        ({"collection": {}}, True),
        ({"file": "A" * 64}, True),
        (2**53, True),
        (2**53 + 1, False),
        (10**400, False),
        ([{"missing": True}], False),
        ({"pending": None}, False),
        (float("nan"), False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_extra_values_follow_the_engines_rules(value, accepted):
    assert is_accepted({"label": "a", "x": value}) == accepted


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"kind": "other", "annotations": []}, "fx-annotations-v1"),
        ({"kind": fx.KIND, "annotations": [], "image": "a.png"}, "not `image`"),
        ({"kind": fx.KIND}, "must be a list"),
        ({"kind": fx.KIND, "annotations": [{}, {"shape": "box", "box": [0, 0, 1.5, 1]}]}, r"mark 2: box\[2\].*1.5"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_cause(document, message):
    with pytest.raises(Refused, match=message):
        fx.read_marks(document)


@pytest.mark.parametrize(("value", "index"), [(0, 0), (2, 2), (-1, None), ("two", None), (True, None)])
def test_only_a_whole_number_from_zero_is_an_image_index(value, index):
    mark = fx.read_mark({"image": value})
    assert (mark.image_index, fx.write_mark(mark)) == (index, {"image": value})


def test_a_score_that_is_not_a_fraction_stays_an_extra_field():
    assert fx.read_mark({"score": 0.5}).score == 0.5
    assert fx.read_mark({"score": 87}) == Mark(extra={"score": 87})


@pytest.mark.parametrize("extra", [{"label": "x"}, {"box": [0, 0, 1, 1]}, {"at": "text"}, {"x": {"missing": True}}])
def test_extra_fields_that_fx_could_not_hold_are_refused(extra):
    with pytest.raises(Refused):
        fx.check_writable(box("cat", extra=extra))


fractions = st.floats(0, 1)
points = st.tuples(fractions, fractions)
shapes = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"shape": st.just("box"), "box": st.tuples(*[fractions] * 4)}),
    st.fixed_dictionaries({"shape": st.just("point"), "points": st.tuples(points)}),
    st.fixed_dictionaries({"shape": st.sampled_from(["line", "polygon"]), "points": st.lists(points, min_size=2)}),
)


@given(shapes, st.none() | st.text(), st.none() | fractions, st.dictionaries(st.just("severity"), st.text()))
def test_any_mark_survives_a_round_trip(shape, label, score, extra):
    mark = Mark(**shape, label=label, score=score, extra=extra)
    assert fx.read_mark(json.loads(json.dumps(fx.write_mark(mark)))) == mark
