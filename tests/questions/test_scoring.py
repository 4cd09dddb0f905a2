import json
import math

import pytest
from django.core.management import CommandError, call_command

from judging.geometry import Size
from judging.questions.answers import same_answer
from judging.questions.instances import read_instance
from judging.questions.scoring import score_marks, score_response
from judging.questions.witnesses import TYPES
from tests.build import picture_bytes, write_files
from tests.questions.rows import BOXES, row

SIZE = Size(800, 500)
UNITS = {"bbox": BOXES, "point": [[80, 100], [400, 150]], "segment": [[[80, 100], [9, 8]], [[400, 150], [7, 480]]]}


def example(kind):
    one, other = UNITS[kind.partition("_")[0]]
    forms = {"one": one, "map": {"a": one, "b": other}, "set_map": {"a": [one, other], "none": []}}
    return forms.get(TYPES[kind].form, [one, other])


def score(capsys, *arguments):
    """There is no `db` fixture here, so touching the database would fail."""
    call_command("score", *map(str, arguments))
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def lines(*rows, encoding="utf-8"):
    return "\r\n\r\n".join(map(json.dumps, rows)).encode(encoding)


@pytest.mark.parametrize(
    "truth",
    ["scoring_vectors.jsonl", "native/train_instances.jsonl", "exports/rlvr.jsonl", "exports/rlvr_embedded.parquet"],
)
def test_every_score_is_the_one_that_traces_scorer_gave(samples, capsys, truth):
    vectors = samples / "data/trace/scoring_vectors.jsonl"
    expected = [json.loads(line)["expected"] for line in vectors.read_text().splitlines()]
    results = score(capsys, samples / "data/trace" / truth, vectors)
    assert len(results) == len(expected) == 452
    for result, scores in zip(results, expected, strict=True):
        assert {name: result[name] for name in scores} == pytest.approx(scores, abs=1e-6)


@pytest.mark.parametrize("kind", TYPES)
def test_a_truth_scores_one_as_a_response_and_as_marks(kind):
    instance = read_instance(row(kind=kind, witnesses=example(kind)))
    assert score_response(instance, {"answer": 2, "annotation": example(kind)}, SIZE).overall == 1
    marks = instance.true_marks(SIZE)
    assert score_marks(instance, "2", marks, SIZE).overall == 1
    assert score_marks(instance, "2", marks[1:], SIZE).overall < 1
    assert score_marks(instance, "3", marks, SIZE).overall == 0


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("annotation", [None, "x", [[1, 2, 3]], [[math.nan] * 4], {"a": [True, True]}, [10**400] * 2])
def test_a_malformed_annotation_scores_nothing_but_the_answer(kind, annotation):
    instance = read_instance(row(kind=kind, witnesses=example(kind)))
    assert score_response(instance, json.dumps({"answer": 2, "annotation": annotation}), SIZE).overall == 0.5


def test_boxes_are_paired_for_the_best_total_and_not_greedily():
    instance = read_instance(row(witnesses=[[0, 0, 10, 1], [4, 0, 14, 1]]))
    response = {"answer": 2, "annotation": [[1, 0, 11, 1], [-3, 0, 7, 1]]}
    assert score_response(instance, response, SIZE).annotation_reward == pytest.approx(7 / 13)


@pytest.mark.parametrize(
    ("size", "half"), [(None, 32), (Size(80, 50), 20), (Size(1600, 1200), 70), (Size(9000, 10), 80)]
)
def test_a_point_scores_a_half_at_a_distance_that_follows_the_size(size, half):
    instance = read_instance(row(kind="point", witnesses=[5, 5]))
    assert score_response(instance, {"annotation": [5 + half, 5]}, size).annotation_reward == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [(2, "2.0", True), (2.0, " 2 ", True), ("D", "d", True), (2, "two", False), (1, True, False), (20, "2", False)],
)
def test_answers_match_exactly(one, other, is_same):
    assert same_answer(one, other) is is_same


@pytest.mark.parametrize(
    ("text", "overall"),
    [
        ('First {"answer": 1}, but no: <answer>{"annotation": [], "answer": 2}</answer>', 0.5),
        ('{"result": {"answer": 2}}', 0.5),
        ('{"answer": 2, "annotation": [[', 0),
        ('{"a":' * 2000, 0),
        ("", 0),
    ],
    ids=["second thoughts", "wrapped", "cut off", "deep", "empty"],
)
def test_the_last_whole_object_in_a_response_counts(text, overall):
    assert score_response(read_instance(row()), text, SIZE).overall == overall


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_command_reads_the_size_from_the_image_or_says_that_it_could_not(tmp_path, capsys, encoding):
    rows = [row(name, kind="point", witnesses=[5, 5]) for name in ("a.png", "gone.png")]
    responses = [{"instance_id": r["instance_id"], "response": {"answer": 2, "annotation": [25, 5]}} for r in rows]
    files = {"truth": lines(*rows, encoding=encoding), "responses": lines(*responses, encoding=encoding)}
    write_files(tmp_path, files | {"a.png": picture_bytes()})
    found, gone = score(capsys, tmp_path / "truth", tmp_path / "responses")
    assert (found["overall"], "warning" in found) == (0.75, False)
    assert (gone["annotation_reward"], "warning" in gone) == (pytest.approx(2 ** -((20 / 32) ** 2)), True)


def test_a_bad_line_keeps_its_place_in_the_output_and_fails_the_command(tmp_path, capsys):
    good = {"instance_id": "about a.png", "response": '{"answer": 2}'}
    write_files(tmp_path, {"truth": lines(row()), "responses": b"{\n" + lines(good | {"instance_id": "x"}, {}, good)})
    with pytest.raises(CommandError, match="3 responses could not be scored"):
        score(capsys, tmp_path / "truth", tmp_path / "responses")
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [result.get("overall") for result in results] == [None, None, None, 0.5]
    assert results[1]["error"].endswith("responses, line 2: no truth has the id x")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (row(answer=3), "an earlier row has the id about a.png too"),
        (row(kind="polygon"), "the annotation type 'polygon' is not one of"),
        (row(witnesses=[[1, 1, 1, 5]]), "annotation_gt: the box .* has no area"),
    ],
)
def test_a_bad_truth_is_refused_with_its_place(tmp_path, capsys, bad, cause):
    write_files(tmp_path, {"truth": lines(row(), bad)})
    with pytest.raises(CommandError, match=f"truth, line 3: {cause}"):
        score(capsys, tmp_path / "truth", tmp_path / "truth")
