"""Large files take shortcuts. Each has to give what the plain way gives."""

import io
import json
import random

import pytest

from judging import json_stream
from judging.canvas import foreign_mark
from judging.errors import Refused
from judging.marks import Mark
from labeler.datasets.models import Mark as MarkRow
from labeler.datasets.tallies import count_states
from labeler.exchange import spool
from labeler.exchange.exports import selection
from labeler.exchange.formats import coco, yolo
from labeler.exchange.formats.text_lines import placed_lines
from labeler.exchange.imports import read_entries, store_marks
from labeler.exchange.imports.entries import Entry
from labeler.exchange.options import ExportOptions
from labeler.exchange.spool import Spool
from tests.build import export, import_files, make_image
from tests.exchange.files import PICTURE, as_json, failures, marks_on


def test_marks_that_skip_validation_are_the_same_as_validated_ones(project):
    plain = Mark(shape="box", box=(0, 0.25, 0.5, 1), label="cat", score=0.5)
    line = Mark(shape="line", points=[(0, 0), (1, 0.5)], tag="edge", color="red", extra={"a": [1]})
    make_image(project, "a.png", [plain, line, Mark()])
    made = [foreign_mark("box", "cat", box=[0, 0.25, 0.5, 1], score="0.5"), *marks_on(project, "a.png")]
    for quick, checked in zip(made, [plain, plain, line, Mark()], strict=True):
        assert (quick, quick.model_dump_json(), quick.changed()) == (checked, checked.model_dump_json(), checked)
    with pytest.raises(Refused, match="box"):
        foreign_mark("box", "cat", box=(0, 0, 1.5, 1))


@pytest.mark.parametrize("held", [0, 2000, 10**6])
def test_a_spool_keeps_each_keys_values_in_order_wherever_they_lie(held, monkeypatch):
    monkeypatch.setattr(spool, "HELD_BYTES", held)
    chance, ours, plain = random.Random(1), Spool(), {}
    for value in range(300):
        key = str(chance.randrange(12))
        assert (key in ours) == (key in plain)
        if chance.random() < 0.1:
            assert ours.pop(key) == plain.pop(key, [])
        else:
            ours.add(key, value)
            plain.setdefault(key, []).append(value)
    assert list(ours) == sorted(plain.items())


def streamed(text):
    return {key: list(values) for key, values in json_stream.lists(io.BytesIO(text.encode()), ["a", "b", "c"])}


def test_streamed_lists_are_those_that_a_parser_of_whole_files_finds():
    lists = {"b": [{"a": [[1, 2.5], {}], "é": None}, [], "x", True], "a": []}
    assert streamed(json.dumps({"info": {"a": [9]}, "c": None, "n": 1, **lists})) == lists | {"c": []}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": {}}', "`a` is not a list"),
        ('{"a": [1], "z": [', "not valid JSON"),
        ('{"a": [{"b": ', "not valid JSON"),
        ('{"a": [1]} x', "not valid JSON"),
        ('{"a": ' + "[" * 9999, "nest deeper"),
        ('{"z": ' + "[" * 9999, "nest deeper"),
    ],
    ids=range(6),
)
def test_a_streamed_file_is_checked_to_its_end(text, cause):
    with pytest.raises(Refused, match=cause):
        streamed(text)


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ('{"k": [{"n": 1}, {"n": "},{"}], "é": 1e3, "big": 123456789012345678901234567890}', None),
        ('{"k": 1, "k": 1}', None),
        ('{"k": 1, "k": 2}', "twice"),
        ('{"k": {"k": 1, "k": "\\u003a"}}', "twice"),
        ('{"k": 1e999}', r"a\[700\].k: inf"),
        ('{"k": NaN}', r"a\[700\].k: nan"),
        ('{"k": "\\u0000"}', "NUL"),
        ('{"k": ' + "[" * 70 + "]" * 70 + "}", "nest deeper"),
        ('{"k": 01}', "not valid JSON"),
    ],
    ids=range(9),
)
def test_objects_read_in_runs_are_checked_as_single_ones_are(odd, cause):
    plain = ", ".join(f'{{"id": {number}, "bbox": [1.5, 2]}}' for number in range(700))
    text = f'{{"a": [{plain}, {odd}, {plain}], "b": [{plain}]}}'
    if cause:
        with pytest.raises(Refused, match=cause):
            streamed(text)
    else:
        assert streamed(text) == json.loads(text)


def test_bare_boxes_are_exported_as_any_other_mark_would_be(project, monkeypatch):
    details = [{}, {"score": 0.0}, {"label": None}, {"color": ""}, {"tag": "t"}, {"extra": {"iscrowd": 1}}]
    make_image(project, "a.png", [Mark(shape="box", box=(0, 0.1, 0.7, 1), **{"label": "cat"} | own) for own in details])
    MarkRow.objects.filter(position=1).update(judge_score=0.25)
    quick = export(project, "coco", everything=True)
    monkeypatch.setattr(coco, "is_bare_box", lambda row: False)
    assert quick == export(project, "coco", everything=True)
    assert len(json.loads(quick["annotations.json"])["annotations"]) == len(details)


def test_pages_that_are_read_ahead_come_once_each_and_in_order(transactional_db, project, monkeypatch):
    """On PostgreSQL they are read by a second thread."""
    for number in range(6):
        make_image(project, f"{number}.png", [Mark(shape="box", box=(0, 0, 1, 1), label=str(number))])
    monkeypatch.setattr(selection, "FIRST_BATCH", 1)
    monkeypatch.setattr(selection, "BATCH_MARKS", 1)
    chosen = selection.Selection(project, ExportOptions(format="coco", marks="all"))
    assert [(one.name, one.marks[0].label) for one in chosen] == [(f"{n}.png", str(n)) for n in range(6)]


def test_crowded_images_go_in_smaller_batches():
    def sizes(objects):
        entries = [Entry(["a"], lambda image: [], objects=objects)] * 600
        return [len(batch) for batch, _ in read_entries._batches(entries)]

    assert (sizes(10), max(sizes(1000))) == ([500, 100], 6)


def test_batches_are_stored_in_order_and_one_that_fails_is_stored_by_the_next_attempt(
    transactional_db, project, tmp_path, monkeypatch
):
    """On PostgreSQL they are stored by a second thread, while the next is read."""
    add, calls = store_marks.add_first_marks, []

    def fail_once(batch, *arguments, **details):
        add(batch, *arguments, **details)
        calls.append([one.image.coco_id for one in batch])
        if len(calls) == 2:
            raise OSError("the disk is full")

    monkeypatch.setattr(read_entries, "BATCH", 2)
    monkeypatch.setattr(store_marks, "add_first_marks", fail_once)
    file = {
        "annotations": [{"image_id": n % 7, "bbox": [n, 0, 5, 5]} for n in range(14)],
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(7)],
    }
    files = {f"{n}.jpg": PICTURE for n in range(7)} | {"c.json": as_json(file)}
    assert failures(import_files(project, tmp_path, files)) == {}
    assert calls == [[0, 1], [2, 3], [2, 3], [4, 5], [6]]
    assert list(MarkRow.objects.order_by("pk").values_list("image__coco_id", flat=True)) == sorted([*range(7)] * 2)
    assert count_states(project) == {"unreviewed": 7}


def test_marks_that_replace_others_are_stored_in_short_transactions(project, tmp_path, monkeypatch):
    sizes, lock = [], store_marks.lock_unmarked
    monkeypatch.setattr(store_marks, "MOST_ALONE", 2)
    monkeypatch.setattr(store_marks, "lock_unmarked", lambda ids: sizes.append(len(ids)) or lock(ids))
    for width in (5, 6):
        file = {
            "annotations": [{"image_id": n, "bbox": [0, 0, width, 5]} for n in range(5)],
            "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(5)],
        }
        import_files(project, tmp_path, {f"{n}.jpg": PICTURE for n in range(5)} | {"c.json": as_json(file)})
    assert (sizes, MarkRow.objects.filter(is_current=False).count()) == ([5, 2, 2, 1], 5)


def folder_of(count):
    return {f"images/{n}.jpg": PICTURE for n in range(count)} | {
        f"labels/{n}.txt": b"0 .3 .3 .4 .4" for n in range(count)
    }


def test_a_folder_costs_few_queries_and_each_file_keeps_its_own_outcome(
    project, tmp_path, django_assert_max_num_queries
):
    files = folder_of(60) | {"classes.txt": b"cat", "images/0.jpg": PICTURE[:99], "labels/7.txt": b"3 .3 .3 .4 .4"}
    with django_assert_max_num_queries(200):  # a file at a time took over 2,000
        items = import_files(project, tmp_path, files)
    assert (list(failures(items)), items["labels/0.txt"][0]) == (["images/0.jpg", "labels/7.txt"], "skipped")
    assert (items["labels/8.txt"], project.images.get(stem="8").annotation.author) == (
        ("done", "YOLO: 1 mark"),
        "labels/8.txt",
    )


def test_a_file_that_crashes_its_reader_fails_alone(project, tmp_path, monkeypatch):
    def lines(document):
        return 1 / 0 if document.name == "labels/1.txt" else placed_lines(document)

    monkeypatch.setattr(yolo, "placed_lines", lines)
    assert list(failures(import_files(project, tmp_path, folder_of(3)))) == ["labels/1.txt"]
    assert project.images.filter(state="unreviewed").count() == 2
