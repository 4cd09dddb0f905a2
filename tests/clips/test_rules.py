"""Prompts, mappings and names: the parts that need no database."""

import json

import pytest

from judging.errors import Refused
from judging.rpx.catalogue import read_catalogue, read_objects, read_questionnaire
from judging.rpx.coverage import Report, check_clip
from judging.rpx.layout import FRAME, MAPPING, MASK, ClipKey, place_of
from judging.rpx.mapping import read_mapping, write_mapping
from judging.rpx.prompts import as_annotate_prompt, prompt_text
from judging.rpx.vocab import object_row, read_clip_rows, to_line
from labeler.pipelines.plan import AnnotateStep


@pytest.mark.parametrize(
    ("name", "colors", "prompt"),
    [
        ("Air_Duster_Can", ["red", "blue"], "red air duster can"),
        ("mug", ["  Gray "], "grey mug"),
        ("mug", ["dark gray", "gray"], "dark gray mug"),
        ("t-handle", ["Black \t and  White"], "black and white t-handle"),
        ("mug", [], ""),
        ("mug", [" ", "red"], ""),
    ],
)
def test_a_prompt_is_the_first_colour_and_the_name(name, colors, prompt):
    assert prompt_text(name, colors) == prompt


def test_a_prompt_with_commas_reaches_a_detector_whole():
    prompt = as_annotate_prompt(["red, white mug", "", "blue no. 2 pencil", "red white mug"])
    assert AnnotateStep(prompt=prompt).labels == ["red white mug", "blue no 2 pencil"]


def test_all_70_published_rows_are_rebuilt_from_the_catalogue_and_the_raw_answers(samples):
    published = (samples / "data/rpx/object_catalog_vocab.jsonl").read_bytes().splitlines(keepends=True)
    catalogue = read_catalogue(json.loads((samples / "data/rpx/manifest/object_catalog_v1.json").read_bytes()))
    by_id = {facts.source_id: facts for facts in catalogue}
    assert len(published) == len(by_id) == 70
    for line in published:
        row = json.loads(line)
        raw = {name: row[name] for name in row if name.endswith("_raw") or name == "catalog_revision"}
        [answers] = read_objects([("", raw | {"source_catalog_id": row["source_catalog_id"]})])
        facts = by_id[answers.source_id].model_copy(update=answers.model_dump(exclude_none=True))
        assert to_line(object_row(facts)) == line


def test_the_published_gaps_are_reported_in_the_same_form(samples):
    summary = json.loads((samples / "data/rpx/manifest_summary.json").read_bytes())
    published = summary["coverage_and_validation"]["exhaustive_mask_coverage_check"]["missing_mappings"]
    report = Report()
    for scene in dict.fromkeys(gap["scene_id"] for gap in published):
        frames = [(gap["frame"], [1, *gap["unmapped_mask_indices"]]) for gap in published if gap["scene_id"] == scene]
        report.add(check_clip(ClipKey(scene, "ego"), {1: "3"}, {"3": "silver alarm clock"}, frames))
    assert report.to_json()["exhaustive_mask_coverage_check"]["missing_mappings"] == published


def test_questions_are_matched_by_pattern_and_answers_stay_as_authored():
    questions = {
        "What is the object made of?": ["Plastic ", "plastic"],
        "What can it be used for?": "drinking",
        "What is the COLOR of it?": ["gray"],
        "What is the category?": ["cups"],
        "What is its name?": ["beaker"],
    }
    facts = read_questionnaire({"source_catalog_id": 7, "object_name": "mug", "questions": questions})
    assert facts.model_dump(exclude_none=True) == {
        "source_id": "7",
        "name": "mug",
        "materials": ["Plastic ", "plastic"],
        "functions": ["drinking"],
        "colors": ["gray"],
        "categories": ["cups"],
    }


def test_both_forms_of_mapping_are_read_and_the_nested_one_is_written():
    lion = {"id": "82.2", "name": "lion"}
    nested = {"1": {"mask_index": 1, "object": lion}}
    assert write_mapping(read_mapping({"1": lion})) == write_mapping(read_mapping(nested)) == nested


@pytest.mark.parametrize(
    ("mapping", "cause"),
    [
        ([], "one JSON object"),
        ({"0": {"id": "1", "name": "a"}}, "the key '0' is not a mask index"),
        ({"70000": {"id": "1", "name": "a"}}, "from 1 to 65,535"),
        ({"1": {"id": "1", "name": "a"}, "01": {"id": "2", "name": "b"}}, "index 1 is listed twice"),
        ({"2": {"id": 18.10, "name": "a"}}, "index 2: id: an id is text"),
        ({"2": {"mask_index": 3, "object": {"id": "1", "name": "a"}}}, "index 2: its `mask_index` is 3"),
        ({"2": {"id": "1"}}, "index 2: name: Field required"),
    ],
)
def test_a_bad_mapping_is_refused_with_its_place(mapping, cause):
    with pytest.raises(Refused, match=cause):
        read_mapping(mapping)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"scene_id": "../up"}, "cannot name a scene"),
        ({"phase": None}, "needs a phase"),
        ({"source_catalog_id": "2"}, "another object"),
    ],
)
def test_a_bad_clip_row_is_refused_with_its_place(change, cause):
    row = {
        "scene_id": "s",
        "kind": "mos",
        "phase": 0,
        "mask_index": 1,
        "source_catalog_id": "1",
        "scene_mapping_name": "a",
    }
    with pytest.raises(Refused, match=f"line 2: .*{cause}"):
        read_clip_rows([("line 1", row), ("line 2", row | change)])


@pytest.mark.parametrize(
    ("pattern", "name", "expected"),
    [
        (FRAME, "rpx/scenes/scene001/0/rgb/00012.webp", ("rpx/scenes/scene001/0/", "scene001", "0", "00012")),
        (FRAME, "ego/rgb/1.PNG", ("ego/", "", "ego", "1")),
        (FRAME, "s/1/rgb/rgb/1.png", ("s/1/", "s", "1", "1")),
        (FRAME, "s/1/depth/1.png", None),
        (MASK, "s/Ego/labels/masks/sam2/masks/00000.png", ("s/Ego/", "s", "ego", "00000")),
        (MASK, "kitchen/labels/masks/v1/sam2/masks/3.png", ("kitchen/", "kitchen", "", "3")),
        (MASK, "sam2/masks/3.png", ("", "", "", "3")),
        (MASK, "s/0/labels/masks_aux/sam2/masks/3.png", None),
        (MAPPING, "s/2/labels/sam2_meta/sam2/mask_to_object.json", ("s/2/", "s", "2", "")),
    ],
)
def test_a_files_name_places_it_in_a_clip(pattern, name, expected):
    place = place_of(pattern, name)
    assert (place and (place.folder, place.scene, place.phase, place.frame)) == expected
