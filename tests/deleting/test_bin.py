"""Deleting images, and restoring them."""

import pytest
from django.core.management import CommandError, call_command

from labeler.certificates.audits import audits_left
from labeler.certificates.issue_certificates import revoke_certificate
from labeler.certificates.records import record_of
from labeler.datasets.label_counts import count_marks, miscounts
from labeler.datasets.models import Image
from labeler.datasets.tallies import count_states
from labeler.deleting import bin_images
from labeler.deleting.bin_images import bin_of
from labeler.jobs.control import cancel_job, retry_job
from labeler.quality.accuracy import accuracies, graded
from labeler.review.gold.keys import gold_images
from tests.build import cat_and_dog, export, import_files, make_image, picture_bytes, run_jobs, start, state_of
from tests.certificates.build import audit_all, frozen, herd, issued, take
from tests.clips.build import clip_files, exported, import_clip, masks_of
from tests.deleting.build import delete, erase, in_bulk, problems, restore, undo
from tests.quality.conftest import make_gold, mix


@pytest.fixture
def images(project):
    return [make_image(project, f"{name}.png", cat_and_dog()) for name in "abc"]


def names_in(person, path, **query):
    return [row["name"] for row in person.client.get(f"/api/v1/projects/street/{path}", query).json()["results"]]


def everything_in(project):
    return export(project, "coco", everything=True), count_states(project), list(Image.objects.order_by("pk").values())


def test_a_deleted_image_is_in_no_queue_count_list_or_export_and_comes_back_as_it_was(project, images, lead, first):
    lead.submit(lead.open(images[0]).json(), reject=["dog"])
    before = everything_in(project)
    in_bulk(lead, "delete", "name=a.png")
    lead.post(f"images/{images[1].pk}/delete/")
    assert (count_states(project), problems(), miscounts(project.pk)) == ({"unreviewed": 1}, [], {})
    assert (names_in(lead, "images/"), names_in(lead, "bin/")) == (["c.png"], ["b.png", "a.png"])
    for path in ("marks", "verdicts"):
        listed = lead.client.get(f"/api/v1/projects/street/{path}/").json()["results"]
        assert {row["image"] for row in listed} <= {images[2].pk}, path
    assert [name for name in export(project, everything=True) if ".png" in name] == ["c.png.annotations.json"]
    assert lead.client.get(f"/api/v1/projects/street/annotations/{images[0].annotation_id}/").status_code == 404
    assert count_marks([images[0].marks.first().label_id]).total() == 1
    assert lead.get(f"images/{images[0].pk}/history/").status_code == lead.open(images[0]).status_code == 404
    item = first.next()
    assert (item["image"]["name"], first.next(holding=[item["lease"]])) == ("c.png", None)

    assert "2 images restored" in lead.post("bin/restore/", scope="all").text
    assert everything_in(project) == before
    assert problems() == []


def test_its_name_is_free_and_it_stays_in_the_bin_while_that_is_taken(project, images, tmp_path):
    delete(images[0])
    assert import_files(project, tmp_path, {"a.png": picture_bytes(colour="red")})["a.png"][0] == "done"
    assert restore(project) == ["0 images restored", bin_images.NAME_IS_TAKEN]
    newer = project.images.get(name="a.png")
    delete(newer)
    assert restore(project) == ["1 image restored", bin_images.NAME_IS_TAKEN]
    assert (project.images.get(name="a.png"), bin_of(project).get(), problems()) == (newer, images[0], [])


def test_whoever_has_it_open_is_told_and_no_model_runs_on_it(project, images, first):
    item, job = first.next(), start(project, judge={"route": "glare"})
    delete(images[0])
    response = first.submit(item)
    assert (response.status_code, "a.png has been deleted" in response.text) == (409, True)
    assert (job.items.get(name="a.png").outcome, images[0].verdicts.count()) == ("it was deleted", 0)


def test_retrying_a_job_runs_no_model_on_an_image_that_was_deleted_since(project, images):
    cancel_job(job := start(project, judge={"route": "glare"}))
    delete(images[0])
    retry_job(job)
    assert list(job.items.order_by("name").values_list("state", flat=True)) == ["skipped", "pending", "pending"]


def test_many_images_are_deleted_by_a_job_that_can_be_undone(project, images, lead, monkeypatch):
    monkeypatch.setattr(bin_images, "DELETED_AT_ONCE", 2)
    delete(make_image(project, "earlier.png"))
    assert lead.api("projects/street/bin/").status_code == 400, "a script has to say that it means all"
    job = project.jobs.get(pk=lead.api("projects/street/bin/", filter={"label": "cat"}).json()["id"])
    assert project.images.count() == 3
    run_jobs()
    assert (project.images.count(), names_in(lead, "bin/", job=job.pk)) == (0, ["c.png", "b.png", "a.png"])
    undo(job)
    assert (project.images.count(), names_in(lead, "bin/")) == (3, ["earlier.png"])


def test_the_command_changes_nothing_without_yes_or_with_a_doubtful_filter(project, images, capsys):
    for words, why in [
        (["--filter", "name=a."], "1 image would be moved to the bin"),
        (["--filter", "name=", "--yes"], "has no value"),
        (["--filter", "nmae=a.", "--yes"], "no filter"),
        (["--filter", "label=car", "--yes"], "No image has"),
        (["--yes"], "--filter"),
    ]:
        with pytest.raises(CommandError, match=why):
            call_command("delete", "street", *words)
    assert (project.images.count(), capsys.readouterr().out) == (3, "a.png\n")
    call_command("delete", "street", "--filter", "name=a.", "--filter", "label=cat", "--yes")
    assert list(bin_of(project)) == images[:1]
    with pytest.raises(CommandError, match="No image has"):  # what is in the bin has no current marks
        call_command("delete", "street", "--filter", "max_marks=0", "--erase", "--yes")
    call_command("delete", "street", "--filter", "name=a.", "--erase", "--yes")
    assert (bin_of(project).count(), project.images.count()) == (0, 2)
    assert "cannot reach:\n- backups" in capsys.readouterr().out


def test_erasing_by_a_tag_finds_the_images_in_the_bin_too(project, images):
    for image in images[:2]:
        image.tags.create(name="withdrawn")
    delete(images[0], images[2])
    call_command("delete", "street", "--filter", "image_tag=withdrawn", "--erase", "--yes")
    assert [image.is_erased for image in Image.with_deleted.order_by("pk")] == [True, True, False]


def test_deleted_gold_does_not_count_and_restoring_makes_it_gold_again(project, lead, first):
    make_gold(project, lead)
    mix(project)
    make_image(project, "real.png", cat_and_dog())
    while item := first.next():
        first.submit(item)
    gold, before = list(gold_images(project)), accuracies(project)
    assert graded(project).count() == 1
    delete(*gold)
    project.refresh_from_db()
    assert (project.gold_rate, graded(project).count(), accuracies(project) != before) == (0, 0, True)
    restore(project)
    assert (list(gold_images(project)), accuracies(project)) == (gold, before)


def test_a_certificate_bounds_what_is_left_and_is_revoked_in_the_bin_too(project, first):
    images = herd(project, images=5, cats=21, ghosts=1)
    certificate = issued(project, first, label="cat")
    before = record_of(certificate)
    delete(images[0])
    erase(images[1])
    now, gone = record_of(certificate), certificate.entries.filter(is_applied=True, mark__image__in=images[:2]).count()
    assert (now.verdicts, now.evidence, now.deleted) == (before.verdicts, before.evidence, gone)
    assert f"Of the {now.verdicts - gone} that are left, at most" in now.claim
    revoke_certificate(certificate, None, "")
    run_jobs()
    restore(project)
    assert not images[0].verdicts.filter(judge_kind="certificate", is_revoked=False).exists()
    assert (export(project) != {}, problems()) == (True, [])


def test_an_audit_that_was_drawn_from_a_deleted_image_counts_as_wrong_and_is_not_awaited(project, first):
    images = herd(project, images=2, cats=50, ghosts=0)
    certificate = frozen(project, error=0.5, audits=20)
    take(first)
    delete(images[0])
    audit_all(first)
    lost = certificate.entries.filter(mark__image=images[0], outcome__isnull=False).count()
    assert (record_of(certificate).evidence.skipped, audits_left(project)) == (lost, 0)
    assert lost > 0


def test_a_deleted_frame_leaves_its_clip_and_its_place_can_be_filled_again(project, tmp_path):
    clip = import_clip(project, tmp_path / "rpx", accepted=True)
    whole = list(masks_of(exported(project)))
    delete(clip.frames.get(number=1).image)
    assert list(masks_of(exported(project))) == [whole[0], whole[2]]
    restore(project)
    assert list(masks_of(exported(project))) == whole
    delete(clip.frames.get(number=1).image)
    import_files(project, tmp_path / "again", clip_files(), accepted=True)
    assert (list(masks_of(exported(project))), state_of(clip.frames.get(number=1).image)) == (whole, "reviewed")


def test_deleted_frames_and_takes_follow_a_new_split_so_that_restoring_them_leaks_nothing(project, lead, tmp_path):
    clip = import_clip(project, tmp_path / "rpx", accepted=True)
    chosen, gone, repaired = (frame.image for frame in clip.frames.order_by("number"))
    take = make_image(project, "take.png")
    repaired.takes.create(job=project.jobs.first(), number=1, picture=take)
    in_bulk(lead, "set-split", split="train")
    delete(gone, take)
    moved = in_bulk(lead, "set-split", f"name={chosen.name}", split="test")
    assert set(Image.with_deleted.values_list("split", flat=True)) == {"test"}
    undo(moved)
    restore(project)
    assert list(project.images.values_list("split", flat=True)) == ["train"] * 4
