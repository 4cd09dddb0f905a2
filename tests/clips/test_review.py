"""Giving an index its identity, and what the editor's fixes do to a clip."""

import json

import numpy as np
from django.core.management import call_command

from labeler.projects.models import Project
from tests.build import export, exported_labels, import_files, run_jobs, state_of, write_files
from tests.clips.build import (
    CLIP,
    MAPPING,
    assert_masks,
    exported,
    mapping_files,
    mapping_of,
    masks_of,
    prompts_of,
    rows_of,
)
from tests.labels.build import define

FIRST_FRAME = f"{CLIP}rgb/00000.webp"
EIGHT = "scene058/ego index 8"


def identify(person, clip, index, source_id=None, **form):
    if source_id:
        form |= {"action": "choose", "object": clip.project.catalogue.get(source_id=source_id).pk}
    track = clip.tracks.filter(index=index or 0).first()
    seen = {"seen": track.source_id if track else ""}
    return person.post(f"clips/{clip.pk}/identify/", index=index, **seen | form).text


def edit_first_frame(person, **decisions):
    item = person.open(person.project.images.get(name=FIRST_FRAME)).json()
    response = person.submit(item, **decisions)
    assert response.status_code == 200, response.content


def test_an_identity_is_given_once_for_every_frame_and_every_export(project, accepted_clip, first):
    project.clips.update(revision="v1")
    assert "Index 8 is “dark gray mug” in every frame" in identify(first, accepted_clip, 8, "7")
    files = exported(project)
    assert prompts_of(files)[8] == "dark gray mug"
    assert [row["source_revision"] for row in rows_of(files)] == ["v1", "v1", None]
    assert mapping_of(files)["8"] == {"mask_index": 8, "object": {"id": "7", "name": "mug"}}
    assert_masks(files)
    assert exported_labels(project, f"{CLIP}rgb/00001.webp") == ["boot", "mug"]


def test_objects_that_only_the_scenes_other_clips_have_are_offered_first(project, clip, first, tmp_path):
    import_files(project, tmp_path / "clutter", mapping_files("scenes/scene058/0/", {1: MAPPING[1], 2: ("7", "mug")}))
    groups = first.get(f"clips/{clip.pk}/").context["offered"]
    assert [[row.name for row, _ in rows] for _, rows in groups] == [["mug"], ["boot", "tall_boot"]]


def test_an_identity_accepts_no_mask(project, clip, first):
    identify(first, clip, 8, "7")
    assert state_of(project.images.get(name=FIRST_FRAME)) == "unreviewed"


def test_a_reviewer_can_name_a_new_object(project, accepted_clip, first):
    assert "needs a name and a colour" in identify(first, accepted_clip, 8, action="new", name="teapot")
    identify(first, accepted_clip, 8, action="new", name="Tea_pot", colour="Gray")
    assert prompts_of(exported(project))[8] == "grey tea pot"


def test_an_index_that_is_another_ones_object_joins_it_until_that_is_undone(project, accepted_clip, first):
    assert "is part of index 3" in identify(first, accepted_clip, 10006, "18.20")
    files = exported(project)
    assert_masks(files, {10006: 3})
    assert "10006" not in mapping_of(files)
    identify(first, accepted_clip, 10006, action="reset")
    assert_masks(exported(project))
    assert exported_labels(project, f"{CLIP}rgb/00002.webp")[-1] == "scene058/ego index 10006"


def test_two_identities_can_be_swapped(project, accepted_clip, first):
    edit_first_frame(first, fix={"boot": {"tag": "checked"}})
    identify(first, accepted_clip, 1, "18.20")
    identify(first, accepted_clip, 3, "18.2")
    files = exported(project)
    assert prompts_of(files) == {1: "grey tall boot", 3: "white boot"}
    assert_masks(files)
    assert exported_labels(project, FIRST_FRAME)[:2] == ["tall boot", "boot"]


def test_a_speck_is_rejected_on_every_frame(project, accepted_clip, first):
    identify(first, accepted_clip, 10006, action="reject")
    run_jobs()
    assert_masks(exported(project), {10006: 0})


def test_a_later_import_leaves_what_a_person_said(project, accepted_clip, first, tmp_path):
    identify(first, accepted_clip, 8, "7")
    [(_, outcome)] = import_files(
        project, tmp_path / "new", mapping_files(mapping=MAPPING | {8: ("9", "cup")})
    ).values()
    assert "1 identity that people gave stays" in outcome
    assert prompts_of(exported(project))[8] == "dark gray mug"


def test_one_reviewer_does_not_overwrite_another_unseen(project, clip, first, second):
    identify(first, clip, 8, "7")
    assert "was changed to “mug” while you were looking" in identify(second, clip, 8, action="placeholder", seen="")
    assert clip.tracks.get(index=8).given_by == first.user


def test_a_label_changed_in_the_editor_moves_the_mask_to_that_objects_index(project, accepted_clip, first):
    edit_first_frame(first, fix={EIGHT: {"label": "tall boot"}})
    identify(first, accepted_clip, 3, "7")
    [changed, untouched, _] = masks_of(exported(project)).values()
    assert (changed[10, 50], untouched[10, 50]) == (3, 8)


def test_a_label_that_is_no_object_of_the_clip_is_reported(project, accepted_clip, first):
    edit_first_frame(first, fix={"boot": {"label": "cat"}}, added={"new": {"shape": "box", "box": [0, 0, 0.1, 0.1]}})
    files = exported(project)
    assert_masks(files)
    losses = json.loads(files["manifest.json"])["not_held_by_format"]
    assert (
        losses["labels that differ from their index's object"]
        == losses["marks that belong to no index of their clip"]
        == 1
    )


def test_an_object_that_the_masks_missed_gets_a_new_index(project, accepted_clip, first):
    drawn = {"shape": "box", "box": [0.25, 0.75, 0.375, 1], "label": "mug"}
    edit_first_frame(first, added={"new": drawn})
    assert "Index 9 is “dark gray mug”" in identify(first, accepted_clip, "", "7")
    assert np.count_nonzero(masks_of(exported(project))["sam2/masks/00000.png"] == 9) == 8 * 10


def test_a_lead_accepts_a_clip_but_for_the_frame_that_someone_has_open(project, clip, lead, first):
    first.open(project.images.get(name=FIRST_FRAME))
    lead.post(f"clips/{clip.pk}/accept/")
    run_jobs()
    assert list(masks_of(exported(project))) == ["sam2/masks/00001.png", "sam2/masks/00002.png"]


def test_accepting_a_clip_leaves_frames_whose_masks_lack_a_required_attribute(project, clip, lead):
    define(project, **{"tall boot": {"attributes": [{"name": "laced", "type": "boolean", "required": True}]}})
    lead.post(f"clips/{clip.pk}/accept/")
    run_jobs()
    assert [state_of(image) for image in project.images.order_by("name")] == ["unreviewed", "reviewed", "unreviewed"]


def test_the_api_gives_frames_and_takes_identities(clip, first):
    url = f"/api/v1/projects/street/clips/{clip.pk}/"
    [frame] = first.client.get(f"{url}frames/", {"first": 1, "limit": 1}).json()["results"]
    assert (frame["name"], [region["index"] for region in frame["regions"]]) == ("00001", [1, 8])
    assert first.client.put(f"{url}indices/8/", {"source_id": "none"}, "application/json").status_code == 400
    found = first.client.put(f"{url}indices/8/", {"source_id": "unknown"}, "application/json").json()["indices"]
    assert [index["index"] for index in found if index["is_gap"]] == [10006]


def test_the_pages_make_few_queries(project, clip, first, django_assert_max_num_queries):
    with django_assert_max_num_queries(15):
        assert first.get(f"clips/{clip.pk}/").status_code == 200
    with django_assert_max_num_queries(12):
        assert "2 unidentified" in first.get("clips/").text


def test_an_archive_keeps_clips_and_identities(project, accepted_clip, first, tmp_path):
    identify(first, accepted_clip, 8, "7")
    call_command("import", "copy", write_files(tmp_path / "archive", export(project, "archive")))
    files = exported(Project.objects.get(slug="copy"))
    assert_masks(files)
    assert files["manifest_summary.json"] == exported(project)["manifest_summary.json"]
