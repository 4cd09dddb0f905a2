import json

import pytest
from django.core.management import CommandError, call_command

from labeler.clips.catalogue import edit_object
from labeler.review.queues import count_left
from tests.build import import_files, run_jobs, write_files
from tests.clips.build import (
    CLIP,
    MAPPING,
    catalogue_files,
    clip_files,
    exported,
    mapping_files,
    mask_files,
    question_files,
    untarred,
)
from tests.clips.test_review import identify

WHOLE = MAPPING | {8: ("7", "mug"), 10006: ("unknown", "unlabeled")}


def check(capsys, *arguments):
    """Returns the error, if it exits non-zero, and what it printed."""
    try:
        call_command("coverage", *map(str, arguments))
    except CommandError as error:
        return str(error), capsys.readouterr().out
    return None, capsys.readouterr().out


@pytest.mark.parametrize("where", ["project", "masks only", "tars", "unpacked", "export"])
def test_gaps_fail_the_check_and_are_told_apart_from_placeholders(project, tmp_path, capsys, where):
    files, arguments = catalogue_files() | clip_files(), ["--folder", tmp_path / "rpx"]
    if where in ("project", "masks only", "export"):
        given = catalogue_files() | mask_files() | mapping_files() if where == "masks only" else files
        import_files(project, tmp_path / "in", given, accepted=True)
        files, arguments = (exported(project), arguments) if where == "export" else ({}, ["street"])
    for name in [name for name in files if where == "unpacked" and name.endswith(".tar")]:
        files |= {f"{name.rpartition('/')[0]}/{member}": data for member, data in untarred(files.pop(name)).items()}
    write_files(tmp_path / "rpx", files)
    error, printed = check(capsys, *arguments, "--report", tmp_path / "report.json")
    assert error == "Gaps in 1 clip."
    assert printed.splitlines() == [
        "scene058/ego: index 8: no identity, in 2 of 3 frames",
        "scene058/ego: index 10006: no identity, in 1 of 3 frames",
        "scene058/ego: index 5: placeholder, in 1 of 3 frames",
        "Checked 3 frames in 1 clip. Of 9 occurrences, 3 with no identity and 1 with a placeholder.",
    ]
    missing = json.loads((tmp_path / "report.json").read_text())["exhaustive_mask_coverage_check"]["missing_mappings"]
    assert [(gap["frame"], gap["unmapped_mask_indices"]) for gap in missing] == [
        ("00000", [8]),
        ("00001", [8]),
        ("00002", [10006]),
    ]


def test_the_check_passes_once_reviewers_have_closed_the_gaps(clip, first, capsys):
    identify(first, clip, 8, "7")
    identify(first, clip, 10006, action="reject")
    run_jobs()
    assert check(capsys, "street")[0] is None
    assert "No gaps" in first.get("clips/coverage/").text


@pytest.mark.parametrize(
    ("entry", "finding"),
    [(("99", "cup"), "not in catalogue"), (("18.2", "boot"), "listed twice"), (("7", "mug"), "no colour")],
)
def test_an_identity_that_gives_no_single_prompt_is_a_gap(project, tmp_path, capsys, entry, finding):
    import_files(project, tmp_path, catalogue_files() | mask_files() | mapping_files(mapping=WHOLE | {8: entry}))
    edit_object(project.catalogue.get(name="mug"), colors=[])
    error, printed = check(capsys, "street")
    assert error
    assert f"index 8: {finding}" in printed


@pytest.mark.parametrize("length", [700, 1024, 1100])
def test_a_tar_that_was_cut_short_does_not_pass(db, tmp_path, capsys, length):
    files = catalogue_files() | mask_files() | mapping_files(mapping=WHOLE)
    assert check(capsys, "--folder", write_files(tmp_path, files))[0] is None
    name = f"{CLIP}labels/masks/v1.tar"
    error, _ = check(capsys, "--folder", write_files(tmp_path, {name: files[name][:length]}))
    assert name in error
    assert "cut short" in error


def test_a_release_is_checked_against_itself(project, tmp_path, capsys):
    import_files(
        project, tmp_path / "in", catalogue_files() | mask_files() | mapping_files(mapping=WHOLE), accepted=True
    )
    files, table = exported(project), "scene_condition_vocab.jsonl"
    error, printed = check(capsys, "--folder", write_files(tmp_path / "out", files | question_files()))
    assert (error, "the catalogue has no object 99.1" in printed) == (None, True)

    boot, tall_boot, _ = files[table].splitlines(keepends=True)
    write_files(tmp_path / "out", {table: boot + boot + tall_boot.replace(b"grey tall", b"red tall")})
    error, printed = check(capsys, "--folder", tmp_path / "out", "--skip-masks")
    assert error == "The tables have faults."
    assert printed.splitlines()[2:8] == [
        f"{table}: it does not have the checksum in SHA256SUMS",
        "scene_condition_vocab: its JSON Lines and its Parquet hold different rows",
        "scene058/ego: 2 rows have the mask_index 1",
        "scene058/ego: 2 rows have the source_catalog_id 18.2",
        f"{table}: line 3: its object's prompt is 'grey tall boot'",
        "scene058/ego: index 8: its row and its mapping differ",
    ]
    assert "No mask was read for 1 clip." in printed


def test_nothing_to_check_is_no_pass(project, tmp_path, capsys):
    assert "has no clips" in check(capsys, "street")[0]
    assert "has no clip in" in check(capsys, "--folder", tmp_path)[0]


def test_gaps_on_accepted_frames_become_a_queue_and_leave_it_when_closed(project, accepted_clip, first, lead, capsys):
    assert "has 3 frames" in check(capsys, "street", "--queue")[1]
    queue = project.queues.get()
    identify(first, accepted_clip, 8, "7")
    assert count_left(queue) == 1
    queue.delete()
    lead.post("clips/coverage/queue/")
    run_jobs()
    item = first.review(project.queues.get(), reject=["scene058/ego index 10006"])
    assert item["image"]["name"] == f"{CLIP}rgb/00002.webp"
    assert first.next(project.queues.get()) is None
    assert check(capsys, "street")[0] is None
