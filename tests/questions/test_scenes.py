"""Checks the written files against each contract, without the generators' own programs."""

import hashlib
import itertools
import json
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from PIL import Image, ImageColor

from judging import geometry
from judging.questions.instances import read_instance
from judging.scenes import construction, farmstead, writing

COUNT = 6


def generate(folder, scene, count=COUNT, seed=7):
    call_command("scenes", scene, count=count, seed=seed, out=folder)
    files = (folder / name for name in ("instances.jsonl", "traces/trace_shard_0001.jsonl"))
    rows, traces = (map(json.loads, path.read_text().splitlines()) for path in files)
    return [(row, trace, folder / row["images"][0]["path"]) for row, trace in zip(rows, traces, strict=True)]


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    return {name: generate(tmp_path_factory.mktemp(name), name) for name in writing.SCENES}


@pytest.mark.parametrize("name", writing.SCENES)
def test_rows_point_at_their_traces_and_nothing_overlaps(scenes, name):
    assert Counter(row["answer_gt"]["value"] for row, *_ in scenes[name]) == dict.fromkeys(range(6), 1)
    for line, (row, trace, path) in enumerate(scenes[name]):
        canonical = json.dumps(trace, sort_keys=True, separators=(",", ":")).encode()
        assert row["trace_ref"]["line_index"] == line
        assert row["trace_ref"]["trace_record_hash"] == f"sha256:{hashlib.sha256(canonical).hexdigest()}"
        assert row["annotation_gt"] == {"type": "bbox_set", "value": trace["execution"]["counted_entity_bboxes"]}
        assert read_instance(row).is_count
        assert trace["prompt"]["bundle_id"].startswith(f"illustrations_{row['scene_id']}_v")
        boxes, picture = [entity["bbox"] for entity in trace["scene_ir"]["entities"]], (0, 0, *Image.open(path).size)
        assert not any(geometry.overlap(*pair) for pair in itertools.combinations(boxes, 2))
        assert all(geometry.contains(picture, corner) for box in boxes for corner in geometry.corners(box))


@pytest.mark.parametrize("name", writing.SCENES)
def test_the_same_seed_gives_the_same_bytes_and_another_does_not(scenes, tmp_path, name):
    [(row, trace, path)], [(_, _, other)] = generate(tmp_path, name, 1), generate(tmp_path / "b", name, 1, seed=8)
    first = scenes[name][0]
    assert (row, trace, path.read_bytes()) == (first[0], first[1], first[2].read_bytes())
    assert other.read_bytes() != path.read_bytes()


@pytest.mark.parametrize("scene", [construction, farmstead])
def test_each_variant_gets_each_answer_equally_often(monkeypatch, scene):
    undrawn = SimpleNamespace(VARIANTS=scene.VARIANTS, make_scene=lambda seed, variant, count: (variant, count))
    monkeypatch.setitem(writing.SCENES, "undrawn", undrawn)
    dealt = [writing.make_scene("undrawn", 1, index) for index in range(48)]
    assert Counter(dealt) == dict.fromkeys(itertools.product(scene.VARIANTS, range(6)), 8 // len(scene.VARIANTS))
    assert len({tuple(count for _, count in dealt[start : start + 6]) for start in range(0, 48, 6)}) > 1


def test_the_counted_workers_are_those_painted_in_the_colour(scenes):
    queries = {row["query_id"] for row, *_ in scenes["construction"]}
    assert queries == {"hard_hat_color_worker_count", "vest_color_worker_count"}
    for row, trace, path in scenes["construction"]:
        colour, attribute = trace["operands"]["target_attribute_value"], trace["operands"]["target_attribute"]
        assert colour in read_instance(row).text
        assert ("hard hat" if attribute == "hard_hat_color" else "vest") in read_instance(row).text
        workers = [entity for entity in trace["scene_ir"]["entities"] if entity["object_type"] == "worker"]
        assert not any({worker[attribute], colour} in construction.LOOK_ALIKES for worker in workers)
        is_painted = (np.asarray(Image.open(path)) == ImageColor.getrgb(trace["operands"]["target_hex"])).all(axis=2)
        shares = (0, 0.2) if attribute == "hard_hat_color" else (0.3, 0.7)
        painted = []
        for x0, y0, x1, y1 in (worker["bbox"] for worker in workers):
            top, bottom = (round(y0 + share * (y1 - y0)) for share in shares)
            if is_painted[top:bottom, round(x0) : round(x1)].sum() > 100:
                painted.append([x0, y0, x1, y1])
        assert (len(painted), painted) == (row["answer_gt"]["value"], row["annotation_gt"]["value"])


def test_the_counted_objects_stand_on_the_extreme_level_and_none_under_a_step(scenes):
    queries = {row["query_id"] for row, *_ in scenes["farmstead"]}
    assert queries == {"highest_terrain_object_count", "lowest_terrain_object_count"}
    for row, trace, _ in scenes["farmstead"]:
        scene, text, projection = trace["scene_ir"], read_instance(row).text, trace["render"]["projection"]
        tiles = {tile["id"]: tile for tile in scene["tiles"]}
        levels = {(tile["column"], tile["row"]): tile["level"] for tile in scene["tiles"]}
        assert set(levels.values()) in ({0, 1}, {0, 1, 2})
        assert ("highest" in text) != ("lowest" in text)
        level = (max if "highest" in text else min)(levels.values())
        wanted = "tree" if "trees" in text else "domestic_animal"
        assert (trace["operands"]["target_level"], trace["operands"]["target_object_type"]) == (level, wanted)
        counted = []
        for entity in scene["entities"]:
            column, line, own = (tiles[entity["tile_ids"][0]][key] for key in ("column", "row", "level"))
            assert all(levels.get((column + a, line + b), 0) <= own for a in (-1, 0, 1) for b in (-1, 0, 1))
            assert all(levels.get((column - a, line - b), own) == own for a in (0, 1) for b in (0, 1))
            (x, y), (width, height) = projection["origin"], projection["tile_size"]
            foot = (
                x + (column - line) * width / 2,
                y + (column + line + 1) * height / 2 - own * projection["level_height"],
            )
            assert geometry.centre(entity["bbox"])[0] == pytest.approx(foot[0], abs=width / 8)
            assert entity["bbox"][3] == pytest.approx(foot[1], abs=2)
            counted += [entity["bbox"]] * ((entity["object_type"], own) == (wanted, level))
        assert (len(counted), counted) == (row["answer_gt"]["value"], row["annotation_gt"]["value"])
        assert scene["object_counts_by_level"][str(level)][wanted] == len(counted)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CommandError, match=r"file.* cannot be written"):
        generate(tmp_path / "file", "farmstead")
