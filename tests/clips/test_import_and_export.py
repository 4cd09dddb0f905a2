import hashlib
import io
import itertools
import json

import pyarrow.parquet
import pytest

from judging.errors import Refused
from labeler.datasets.models import Annotation, Label
from labeler.exchange.imports.start_imports import import_paths
from labeler.projects.find_projects import get_or_add_project
from tests.build import export, exported_labels, import_files, picture_bytes, run_jobs, write_files, zipped
from tests.clips.build import (
    CLIP,
    MAPPING,
    assert_masks,
    catalogue_files,
    clip_files,
    exported,
    frame_files,
    mapping_files,
    mapping_json,
    mapping_of,
    mask_files,
    mask_png,
    prompts_of,
    question_files,
    rows_of,
    tarred,
    untarred,
)

PROMPTS = {1: "white boot", 3: "grey tall boot"}
FIRST_FRAME = f"{CLIP}rgb/00000.webp"


def import_from(project, *paths):
    job = import_paths(project, paths)
    run_jobs()
    return [(item.name, item.outcome) for item in job.items.filter(state="failed")]


def test_a_clip_comes_out_as_it_went_in(project, accepted_clip):
    files = exported(project)
    assert_masks(files)
    assert mapping_of(files) == json.loads(mapping_json())
    assert prompts_of(files) == PROMPTS
    for table in ("scene_condition_vocab", "object_catalog_vocab"):
        assert pyarrow.parquet.read_table(io.BytesIO(files[f"{table}.parquet"])).to_pylist() == rows_of(files, table)
    assert files == exported(project)


def test_the_summary_counts_what_was_written_and_lists_the_gaps(project, accepted_clip):
    files = exported(project)
    summary = json.loads(files["manifest_summary.json"])
    assert summary["counts"] == {
        "scenes": 1,
        "total_scene_conditions": 1,
        "ego_conditions": 1,
        "mos_conditions": 0,
        "scene_condition_vocab_rows": 2,
        "object_catalog_vocab_rows": 3,
        "excluded_sentinel_entries": 1,
    }
    checks = summary["coverage_and_validation"]
    assert checks["exhaustive_mask_coverage_check"]["missing_mappings_count"] == 3
    assert not checks["validator_overall_pass"]
    assert [limit["id"] for limit in summary["known_limitations"]] == ["undeclared_mask_indices", "placeholder"]
    assert len(summary["output_sha256"]) == 4
    for name, checksum in summary["output_sha256"].items():
        assert hashlib.sha256(files[name]).hexdigest() == checksum
        assert f"{checksum}  {name}\n".encode() in files["SHA256SUMS"]


def test_masks_that_nobody_accepted_are_left_out_and_counted(project, clip):
    files = exported(project)
    assert f"{CLIP}labels/masks/v1.tar" not in files
    assert json.loads(files["manifest.json"])["left_out"] == {"images not reviewed": 3}
    assert not json.loads(files["manifest_summary.json"])["coverage_and_validation"]["validator_overall_pass"]
    assert_masks(exported(project, everything=True))


@pytest.mark.parametrize(
    "order",
    [
        (frame_files, mask_files, mapping_files),
        (mask_files, mapping_files, frame_files),
        (mapping_files, frame_files, mask_files),
    ],
)
def test_a_clips_files_may_come_in_any_order_and_twice(project, tmp_path, order):
    for number, files in enumerate([*order, catalogue_files]):
        import_files(project, tmp_path / str(number), files(), accepted=True)
    again = import_files(project, tmp_path / "all", catalogue_files() | clip_files(), accepted=True)
    assert all(outcome.endswith("already in the project") for _, outcome in again.values()), again
    assert Annotation.objects.count() == 3
    assert exported_labels(project, FIRST_FRAME) == [
        "boot",
        "tall boot",
        "scene058/ego index 5",
        "scene058/ego index 8",
    ]
    files = exported(project)
    assert_masks(files)
    assert prompts_of(files) == PROMPTS


def test_masks_are_exported_without_their_frames(project, tmp_path):
    import_files(project, tmp_path, mask_files() | mapping_files())
    assert "masks that have no image, and so no review" in json.loads(exported(project)["manifest.json"])["left_out"]
    assert_masks(exported(project, everything=True))


def test_an_export_imports_again_from_its_zip(project, accepted_clip, tmp_path):
    files = exported(project)
    other, _ = get_or_add_project("other")
    outcomes = import_files(other, tmp_path / "again", {"export.zip": zipped(files)}, accepted=True)
    assert "failed" not in {state for state, _ in outcomes.values()}
    again = exported(other)
    assert {name for name in files if files[name] != again[name]} == {"manifest.json", "SHA256SUMS"}


@pytest.mark.parametrize("part", ["scenes", "scenes/{}", "scenes/{}/1"])
def test_a_folder_imported_by_itself_keeps_its_scene(project, tmp_path, part):
    write_files(tmp_path, clip_files("scenes/a/1/") | clip_files("scenes/b/1/", colour=200))
    for scene in "ab":
        assert import_from(project, tmp_path / part.format(scene)) == []
    clips = [(clip.name, clip.frames.get(number=0).image.name) for clip in project.clips.order_by("name")]
    assert clips == [("a/1", "scenes/a/1/rgb/00000.webp"), ("b/1", "scenes/b/1/rgb/00000.webp")]


def test_a_clips_tars_imported_one_by_one_keep_their_scene(project, tmp_path):
    write_files(tmp_path, clip_files())
    for name in clip_files():
        assert import_from(project, tmp_path / name) == []
    assert_masks(exported(project, everything=True))


def test_a_clip_with_no_scene_gets_a_name_that_a_lead_corrects(project, lead, tmp_path):
    import_files(project, tmp_path, {"clip.zip": zipped(clip_files("2/"))})
    clip = project.clips.get()
    assert "An export will call it unnamed/2" in lead.get(f"clips/{clip.pk}/").text
    assert "cannot name a scene" in lead.post(f"clips/{clip.pk}/rename/", scene="../x", phase="2").text
    lead.post(f"clips/{clip.pk}/rename/", scene="scene007", phase="2")
    assert_masks(exported(project, everything=True), folder="scenes/scene007/2/")


def test_a_clip_can_take_a_name_that_so_far_has_only_rows(project, lead, tmp_path):
    row = {"scene_id": "scene058", "kind": "ego", "source_revision": "v1", "scene_mapping_name": "mug"}
    rows = json.dumps(row | {"mask_index": 8, "source_catalog_id": "7"}).encode()
    import_files(
        project, tmp_path, catalogue_files() | clip_files("lone/") | clip_files("scenes/a/0/") | {"t.jsonl": rows}
    )
    rename = f"clips/{project.clips.get(scene='lone').pk}/rename/"
    assert "There is already a clip a/0" in lead.post(rename, scene="a", phase="0").text
    lead.post(rename, scene="scene058", phase="ego")
    assert list(project.clips.order_by("name").values_list("name", "revision")) == [("a/0", ""), ("scene058/ego", "v1")]
    labels = [mark.to_mark().label for mark in project.images.get(name="lone/rgb/00000.webp").annotation.mark_rows()]
    assert labels == ["boot", "tall boot", "scene058/ego index 5", "mug"]


def test_the_table_of_questions_only_cross_checks_the_catalogue(project, tmp_path):
    outcomes = import_files(project, tmp_path, catalogue_files() | question_files())
    assert outcomes["vqa/attribute.parquet"][1].endswith("questions about 3 objects; the catalogue lacks 99.1")
    assert project.catalogue.count() == 3


@pytest.mark.parametrize("folder", [CLIP, f"copy/{CLIP}"])
def test_another_clip_of_the_same_name_changes_nothing(project, clip, tmp_path, folder):
    other = frame_files(folder, colour=200) | mapping_files(folder, {1: ("7", "mug")})
    outcomes = import_files(project, tmp_path / "other", other)
    assert outcomes[f"{folder}labels/sam2_meta/sam2/mask_to_object.json"][0] == "failed"
    assert prompts_of(exported(project)) == PROMPTS


def test_a_mask_of_another_size_is_refused(project, tmp_path):
    files = {
        FIRST_FRAME: picture_bytes((40, 64)),
        f"{CLIP}labels/masks/v1.tar": tarred({"sam2/masks/00000.png": mask_png(0)}),
    }
    state, outcome = import_files(project, tmp_path, files)[f"{CLIP}labels/masks/sam2/masks/00000.png"]
    assert state == "failed"
    assert "is 64x40, and the frame" in outcome


def test_frames_alone_make_no_clip_and_no_tab(project, viewer, tmp_path):
    import_files(project, tmp_path, frame_files())
    assert (project.images.count(), project.clips.count()) == (3, 0)
    assert "/clips/" not in viewer.get("").text


def test_a_dry_run_stores_nothing(project, tmp_path):
    outcomes = import_files(project, tmp_path, catalogue_files() | clip_files(), dry_run=True)
    assert {state for state, _ in outcomes.values()} == {"done"}
    assert (project.clips.count(), project.catalogue.count(), Label.objects.count()) == (0, 0, 0)


def test_a_newer_mapping_replaces_the_last(project, accepted_clip, tmp_path):
    import_files(project, tmp_path / "new", mapping_files(mapping={1: MAPPING[1], 8: ("7", "mug")}))
    assert prompts_of(exported(project)) == {1: "white boot", 8: "dark gray mug"}
    categories = json.loads(export(project, "coco")["annotations.json"])["categories"]
    assert {"mug", "scene058/ego index 3"} <= {category["name"] for category in categories}


def test_a_filter_chooses_clips_and_their_frames_can_come_along(project, tmp_path):
    given = clip_files() | clip_files("scenes/other/0/")
    import_files(project, tmp_path, given | catalogue_files(), accepted=True)
    files = exported(project, filters={"name": "scene058"}, images=True)
    assert {name for name in files if name.startswith("scenes/")} == set(clip_files())
    assert untarred(files[f"{CLIP}rgb.tar"]) == untarred(given[f"{CLIP}rgb.tar"])
    assert {row["scene_id"] for row in rows_of(files)} == {"scene058"}
    with pytest.raises(Refused, match="no splits"):
        exported(project, split=[80, 20])


def test_further_fields_of_a_mapping_are_kept(project, tmp_path):
    mapping = {"1": {"mask_index": 1, "note": "worn", "object": {"id": "7", "name": "mug", "size": 2}}}
    import_files(project, tmp_path, {f"{CLIP}labels/sam2_meta/sam2/mask_to_object.json": json.dumps(mapping).encode()})
    assert mapping_of(exported(project)) == mapping


def published_clip_rows(samples):
    return b"".join(path.read_bytes() for path in sorted((samples / "data/rpx").glob("scene_condition_vocab.*.jsonl")))


def test_the_published_tables_come_out_byte_for_byte(project, samples):
    assert import_from(project, samples / "data/rpx") == []
    files = exported(project)
    assert files["scene_condition_vocab.jsonl"] == published_clip_rows(samples)
    checksum = hashlib.sha256(files["object_catalog_vocab.jsonl"]).hexdigest()
    assert f"{checksum}  object_catalog_vocab.jsonl" in (samples / "data/rpx/SHA256SUMS").read_text()


def test_the_published_clip_rows_are_rebuilt_from_mappings_and_questionnaires(project, samples, tmp_path):
    published = [json.loads(line) for line in published_clip_rows(samples).splitlines()]
    files = {"manifest/object_catalog_v1.json": (samples / "data/rpx/manifest/object_catalog_v1.json").read_bytes()}
    for row in map(json.loads, (samples / "data/rpx/object_catalog_vocab.jsonl").read_bytes().splitlines()):
        if row["source_catalog_id"] not in {used["source_catalog_id"] for used in published}:
            continue
        answers = {"questions": {"What color is the object?": row["colors_raw"]}}
        files[row["questionnaire_path"]] = json.dumps(
            answers | {n: row[n] for n in ("object_id", "source_catalog_id")}
        ).encode()
    for shard, rows in itertools.groupby(published, lambda row: row["sam2_meta_shard"]):
        mapping = {row["mask_index"]: (row["source_catalog_id"], row["scene_mapping_name"]) for row in rows}
        files[shard] = tarred({"sam2/mask_to_object.json": mapping_json(mapping)})
    import_files(project, tmp_path, files)
    assert len(published) == 34
    assert rows_of(exported(project)) == [row | {"source_revision": None} for row in published]  # no tar says which
