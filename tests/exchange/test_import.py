import hashlib
import json
import unicodedata
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db.models import Q

from judging.errors import Refused
from labeler.datasets.files import open_original
from labeler.datasets.models import Annotation
from labeler.exchange.imports import unpack_archives
from labeler.exchange.imports.start_imports import import_paths, import_uploads
from labeler.jobs.run_items import run_next
from labeler.projects.models import Project
from tests.build import (
    exported_labels,
    fx_box,
    fx_file,
    import_files,
    picture_bytes,
    run_jobs,
    street_inventory,
    write_files,
    zipped,
)
from tests.exchange.files import failures, tarred

RED, BLUE = picture_bytes(colour="red"), picture_bytes(colour="blue")
CAT, DOG = fx_file(fx_box("cat")), fx_file(fx_box("dog"))


def names(project):
    return sorted(project.images.values_list("name", flat=True))


def labels(project, name):
    return exported_labels(project, name, everything=True)


@pytest.mark.parametrize(
    "sidecar", ["1.jpg.annotations.json", "1.jpg.strap.json", "1.json", "1.annotations.json", "1.JPG.JSON"]
)
def test_a_json_file_beside_an_image_belongs_to_it(project, tmp_path, sidecar):
    import_files(project, tmp_path, {"a/1.jpg": RED, f"a/{sidecar}": CAT, "b/1.jpg": BLUE})
    assert (labels(project, "a/1.jpg"), labels(project, "b/1.jpg")) == (["cat"], None)


@pytest.mark.parametrize("stem", ["café", "고양이", "x.rgb"])
def test_names_pair_up_however_they_are_composed(project, tmp_path, stem):
    import_files(project, tmp_path, {f"{unicodedata.normalize('NFD', stem)}.jpg": RED, f"{stem}.json": CAT})
    assert labels(project, f"{stem}.jpg") == ["cat"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_json_as_windows_saves_it_reads_the_same(project, tmp_path, encoding):
    text = json.dumps(json.loads(fx_file(fx_box("café"))), indent=2, ensure_ascii=False).replace("\n", "\r\n")
    import_files(project, tmp_path, {"a.png": RED, "a.json": text.encode(encoding)})
    assert labels(project, "a.png") == ["café"]


def test_a_strap_file_is_told_by_content_and_its_findings_do_not_refuse_it(project, tmp_path):
    inventory = street_inventory()
    inventory["objects"][0]["count"] = 3
    items = import_files(project, tmp_path, {"a.png": RED, "a.json": json.dumps(inventory).encode()})
    assert items["a.json"] == ("done", "STRAP: 5 marks; 1 image with rule findings")
    assert (project.images.get().findings, len(labels(project, "a.png"))) == ("small-count", 5)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("bad.jpg", b"<html>", "not an image"),
        ("empty.png", b"", "empty"),
        ("cut.zip", zipped({"x.png": RED})[:60], "zip"),
        ("good.json", b'{"kind": ', "line 1, column 10"),
        ("good.json", b"[" * 5000, "deeper"),
        ("good.json", fx_file(fx_box("a"), fx_box("b", box=[0, 0, 1.5, 1])), "mark 2"),
        ("good.json", fx_file(fx_box("a\0")), "NUL"),
        ("good.json", CAT.replace(b"cat", b"caf\xe9"), "UTF-8"),
        ("good.json", b'{"images": []}', "not an annotation format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_bad_file_is_named_with_its_cause_and_the_rest_go_on(project, tmp_path, name, data, cause):
    items = import_files(project, tmp_path, {name: data, "good.png": RED, "z.png": BLUE, "z.json": DOG})
    assert items[name][0] == "failed"
    assert cause in items[name][1]
    assert (names(project), labels(project, "good.png"), labels(project, "z.png")) == (
        ["good.png", "z.png"],
        None,
        ["dog"],
    )


def test_a_json_file_that_fits_two_images_is_not_guessed_at(project, tmp_path):
    items = import_files(project, tmp_path, {"1.jpg": RED, "1.png": BLUE, "1.json": CAT})
    assert items["1.json"] == ("failed", "it could belong to 1.jpg and 1.png; name it like 1.jpg.json")


def test_importing_twice_changes_nothing(project, tmp_path):
    for _ in range(2):
        items = import_files(project, tmp_path, {"a.png": RED, "a.json": CAT})
    assert set(items.values()) == {("done", "already in the project"), ("done", "fx: already in the project")}
    assert (project.images.count(), Annotation.objects.count()) == (1, 1)


def test_another_image_under_a_taken_name_is_refused_and_so_are_its_marks(project, tmp_path):
    import_files(project, tmp_path / "one", {"a.png": RED})
    items = import_files(project, tmp_path / "two", {"a.png": BLUE, "a.json": DOG})
    assert [state for state, _ in items.values()] == ["failed", "failed"]
    with open_original(project.images.get().sha256) as file:
        assert file.read() == RED
    assert labels(project, "a.png") is None


def test_files_named_one_by_one_bring_their_marks_and_keep_apart(project, tmp_path):
    write_files(tmp_path, {"a/1.jpg": RED, "a/1.json": CAT, "b/1.jpg": BLUE, "b/1.json": DOG, "b/2.json": DOG})
    job = import_paths(project, [tmp_path / "a/1.jpg", tmp_path / "b/1.jpg"])
    run_jobs()
    assert (labels(project, "a/1.jpg"), labels(project, "b/1.jpg"), job.items.count()) == (["cat"], ["dog"], 4)


def test_accepted_marks_need_no_review_even_when_there_are_none(project, tmp_path):
    import_files(project, tmp_path, {"a.png": RED, "a.json": CAT, "b.png": RED, "b.json": fx_file()}, accepted=True)
    assert (exported_labels(project, "a.png"), exported_labels(project, "b.png")) == (["cat"], [])


def test_a_file_that_is_imported_again_as_accepted_is_accepted_and_not_stored_twice(project, tmp_path):
    for accepted in (False, True, True):
        import_files(project, tmp_path, {"a.png": RED, "a.json": CAT}, accepted=accepted)
    assert (exported_labels(project), Annotation.objects.count(), project.images.get().reviews.count()) == (
        ["cat"],
        1,
        1,
    )


def test_a_file_never_replaces_a_review(project, first, tmp_path):
    import_files(project, tmp_path, {"a.png": RED, "a.json": CAT})
    first.review()
    items = import_files(project, tmp_path, {"a.json": DOG}, accepted=True)
    assert "history only" in items["a.json"][1]
    assert exported_labels(project) == ["cat"]


def test_a_zip_from_a_mac_gives_one_image_and_no_error(project, tmp_path):
    archive = zipped({"XX.jpg": RED, "__MACOSX/._a.jpg": b"junk", ".DS_Store": b"junk"})
    items = import_files(project, tmp_path, {"photos.zip": archive.replace(b"XX.jpg", "é.jpg".encode())})
    assert items == {"é.jpg": ("done", "80x50 PNG")}


def test_paths_in_a_zip_cannot_climb_out(project, tmp_path):
    archive = zipped({"../up.png": RED, "C:\\x.png": RED, "/root.png": RED, "win\\a.png": RED})
    items = import_files(project, tmp_path, {"photos.zip": archive})
    assert names(project) == ["root.png", "win/a.png"]
    assert "outside" in items["../up.png"][1]


def test_a_zip_that_would_swell_is_refused_unread(project, tmp_path, monkeypatch):
    monkeypatch.setattr(unpack_archives, "FREE_EXPANSION", 1000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.png", bytes(10**7))
    assert "times its size" in import_files(project, tmp_path, {})["big.zip"][1]


def test_a_link_back_to_its_own_folder_is_not_followed_for_ever(project, tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    assert list(import_files(project, tmp_path, {"a.png": RED})) == ["a.png"]


def test_an_upload_in_several_requests_is_one_job(project, lead):
    def send(name, data, **more):
        form = {"file": SimpleUploadedFile("upload", data), "name": name, **more}
        return lead.client.post("/api/v1/projects/street/imports/", form).json()["id"]

    job = send("set/photos.zip", zipped({"a.png": RED}))
    assert send("set/a.json", CAT, job=job) == job
    run_jobs()
    assert labels(project, "set/a.png") == ["cat"]


def test_a_changed_file_replaces_its_earlier_marks_even_with_ones_seen_before(project, tmp_path):
    for marks, label in ((CAT, "cat"), (DOG, "dog"), (CAT, "cat")):
        import_files(project, tmp_path, {"a.png": RED, "a.json": marks}, accepted=True)
        assert exported_labels(project) == [label]


def test_an_image_is_not_handed_out_before_its_marks_are_in(project, first, tmp_path):
    import_paths(project, [write_files(tmp_path, {"a.png": RED, "a.json": CAT})])
    run_next(Q())
    assert (project.images.count(), first.next()) == (1, None)


def test_a_models_reply_saved_with_its_code_fence_is_read(project, tmp_path):
    import_files(project, tmp_path, {"a.png": RED, "a.json": b"```json\n" + CAT + b"\n```\n"})
    assert labels(project, "a.png") == ["cat"]


@pytest.mark.parametrize(("counts", "state"), [("0Pm3", "done"), ("0Pm4", "failed")])
def test_a_pixel_mask_comes_in_only_if_its_runs_fill_the_image(project, tmp_path, counts, state):
    marks = fx_file(fx_box("cat", mask={"size": [50, 80], "counts": counts}))
    assert import_files(project, tmp_path, {"a.png": RED, "a.json": marks})["a.json"][0] == state


def test_links_in_a_tar_are_not_followed(project, tmp_path):
    (tmp_path / "secret.png").write_bytes(RED)
    archive = tarred({"link.png": str(tmp_path / "secret.png"), "../up.png": RED, "a.png": BLUE})
    assert set(failures(import_files(project, tmp_path / "set", {"set.tar": archive}))) == {"link.png", "../up.png"}
    assert names(project) == ["a.png"]


def test_a_tar_that_would_swell_is_refused_unread(project, tmp_path, monkeypatch):
    monkeypatch.setattr(unpack_archives, "FREE_EXPANSION", 1000)
    items = import_files(project, tmp_path, {"big.tgz": tarred({"a.png": bytes(10**7)}, "w:gz")})
    assert "times its size" in items["big.tgz"][1]


def test_a_folder_registered_in_place_is_not_copied_and_a_changed_file_is_not_passed_off(project, viewer, tmp_path):
    data = picture_bytes(colour=(1, 2, 3))
    import_files(project, tmp_path / "set", {"a.png": data}, in_place=True)
    image = project.images.get()
    assert not default_storage.exists(f"originals/{image.sha256[:2]}/{image.sha256}")
    (tmp_path / "set").rename(tmp_path / "moved")
    with pytest.raises(Refused, match="import that again"):
        open_original(image.sha256)
    import_files(project, tmp_path / "moved", {}, in_place=True)
    with open_original(image.sha256) as file:
        assert file.read() == data
    (tmp_path / "moved/a.png").write_bytes(RED + b"more")
    with pytest.raises(Refused, match="has been changed"):
        open_original(image.sha256)


def test_label_files_wait_for_the_last_request_of_an_upload(project, lead):
    def send(files, **options):
        uploads = [(name, SimpleUploadedFile("upload", data)) for name, data in files.items()]
        job = import_uploads(project, lead.user, uploads, **options)
        run_jobs()
        return job

    job = send({"a.png": RED, "a.txt": b"0 .5 .5 .2 .2"}, more=True)
    assert labels(project, "a.png") is None
    send({"classes.txt": b"cat"}, job=job)
    assert (labels(project, "a.png"), job.items.count()) == (["cat"], 3)


def test_a_dry_run_in_the_browser_can_be_imported_with_no_second_upload(project, lead):
    job = import_uploads(
        project, lead.user, [("s.zip", SimpleUploadedFile("s", zipped({"a.png": RED, "a.json": CAT})))], dry_run=True
    )
    run_jobs()
    assert (names(project), "Import these files" in lead.get(f"jobs/{job.pk}/").text) == ([], True)
    lead.post(f"jobs/{job.pk}/import/")
    run_jobs()
    assert labels(project, "a.png") == ["cat"]


@pytest.mark.parametrize("pack", [dict, lambda files: {"set.zip": zipped(files)}])
def test_a_dry_run_on_the_command_line_leaves_nothing_behind(db, tmp_path, capsys, settings, pack):
    data = picture_bytes(colour=(3, 2, 1))
    folder = write_files(tmp_path, pack({"a.png": data, "a.json": CAT, "b.png": b"?"}))
    with pytest.raises(CommandError, match="1 failed"):
        call_command("import", "new", folder, dry_run=True)
    assert capsys.readouterr().out == "1 image would be added\na.json: fx: 1 mark\n"
    assert not Project.objects.exists()
    assert not list(Path(default_storage.location).rglob(f"{hashlib.sha256(data).hexdigest()}*"))
    assert not list(settings.DATA_DIR.glob("dry-run-*"))


def test_an_upload_that_is_abandoned_reads_what_came_and_says_that_the_rest_did_not(project, lead):
    uploads = [(name, SimpleUploadedFile("upload", data)) for name, data in {"a.png": RED, "a.json": CAT}.items()]
    job = import_uploads(project, lead.user, uploads, more=True)
    lead.client.post(f"/api/v1/projects/street/imports/{job.pk}/abandon/")
    with pytest.raises(Refused, match="stopped waiting"):
        import_uploads(project, lead.user, [("b.png", SimpleUploadedFile("upload", RED))], job=job)
    run_jobs()
    assert labels(project, "a.png") == ["cat"]
    assert "never arrived" in job.items.get(state="failed").outcome


@pytest.mark.parametrize(("folder", "state"), [("", "failed"), ("street", "skipped")])
def test_a_readme_is_refused_if_it_was_picked_and_skipped_if_its_folder_was(project, lead, folder, state):
    form = {"file": SimpleUploadedFile("README", b"Photos."), "folder": folder}
    lead.client.post("/api/v1/projects/street/imports/", form)
    assert project.jobs.get().items.get().state == state


def test_a_models_inventories_are_read_from_a_file_named_like_an_exports_responses(project, tmp_path):
    row = {"image": "a.png", "response": street_inventory()}
    import_files(project, tmp_path, {"a.png": RED, "responses.jsonl": json.dumps(row).encode()})
    assert "bicycle" in labels(project, "a.png")
