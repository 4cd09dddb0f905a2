"""Erasing images and deleting projects. What is left is searched byte by byte, on disk and in a bucket."""

import base64
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from PIL import Image as Pillow

from judging.marks import Mark
from labeler.buckets.prefixes import import_prefixes
from labeler.buckets.register_objects import register_prefix
from labeler.datasets import files
from labeler.datasets.change_images import propose_marks
from labeler.datasets.models import Image, LinkedFile
from labeler.deleting import remove_files
from labeler.deleting.bin_images import bin_of
from labeler.deleting.erase_images import start_erasing
from labeler.exchange.exports.write_exports import archive_name, start_export
from labeler.jobs.control import cancel_job, retry_job
from labeler.jobs.models import Item
from labeler.likeness.find_copies import near_duplicates
from labeler.pipelines.embeddings import embeddings_folder
from labeler.pipelines.routes import routes_for
from labeler.projects.access import Member
from labeler.projects.find_projects import find_project, get_or_add_project, rename_project
from labeler.projects.models import Project, Role
from labeler.storage import StorageFailed
from labeler.teamwork.threads import Place, start_thread
from labeler.versions.make_versions import start_version
from tests.build import (
    MODEL,
    box,
    cat_and_dog,
    encoded,
    export,
    import_files,
    make_image,
    run_jobs,
    run_plan,
    write_files,
)
from tests.clips.build import import_clip
from tests.deleting.build import delete, erase, problems, ran, restore

SECRET = "Wilhelmina"  # it is in the image's name, and in all that is said of it


def burnt_picture(seed=0):
    picture = Pillow.fromarray(np.random.default_rng(seed).integers(0, 120, (120, 200, 3), dtype=np.uint8))
    picture.paste("white", (50, 30, 90, 60))
    return encoded(picture)


@pytest.fixture
def data(transactional_db, settings, tmp_path):
    """A data folder of its own. The database is in the tests' common one."""
    settings.DATA_DIR, settings.MEDIA_ROOT = tmp_path / "data", tmp_path / "data/files"
    settings.DATA_DIR.mkdir()
    return settings.DATA_DIR


def on_disk(folder):
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock"}


def in_database():
    """Each table, and for SQLite also its file and its log, whose free pages could hold what was deleted."""
    tables = {
        model._meta.label: b" ".join(
            bytes(value) if isinstance(value, bytes | memoryview) else str(value).encode()
            for row in model._base_manager.values_list()
            for value in row
        )
        for model in apps.get_models()
    }
    path = Path(connection.settings_dict["NAME"])
    own = path.parent.glob(f"{path.name}*") if connection.vendor == "sqlite" else []
    return tables | {str(file): file.read_bytes() for file in own}


def holding(stored, traces):
    """The names of the files that hold any, in their name or content, or inside a zip."""
    found = []
    for name, content in stored.items():
        if name.endswith(".zip"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                content += b"".join(map(archive.read, archive.namelist()))
        found += [name] if any(trace in name.encode() + content for trace in traces) else []
    return found


def middle(content):
    return content[len(content) // 2 :][:48]


def use_everywhere(project, owner, service, folder):
    """Returns the image, and pieces of all that has come from it."""
    picture, name = burnt_picture(), f"{SECRET}.png"
    shape = {"label": "face", "shape_type": "rectangle", "points": [[20, 20], [90, 80]], "description": SECRET}
    labelme = {"version": "5.4", "shapes": [shape], "imagePath": name, "imageWidth": 200, "imageHeight": 120}
    labelme["imageData"] = base64.b64encode(picture).decode()
    import_files(project, folder, {name: picture, f"{SECRET}.json": json.dumps(labelme).encode()})
    image = project.images.get(name=name)
    assert image.marks.count() == 1
    propose_marks(image.pk, [box("face", extra={"who": SECRET}), Mark(label=f"{SECRET} at home")], None, MODEL)
    service.will({"reason": f"It shows {SECRET}.", "verdict": "reject"})
    run_plan(project, judge={"route": "openai", "report": "verdict"}, budget=1)
    run_plan(project, judge={"route": "glare"}, on_reject={"action": "repair"})
    take = image.takes.get(number=2).picture
    owner.submit(owner.open(image).json(), image={"decision": "accept", "comment": f"This is {SECRET}"})
    start_thread(Member(owner.user, project, Role.OWNER), image.pk, f"Is this {SECRET}?", Place(), is_question=True)
    near_duplicates(project)
    ran(start_version(project, "v1").job)
    with files.open_original(image.sha256) as original:
        files.store_pyramid(image.sha256, original)  # as a huge picture has
    embeddings_folder().mkdir()
    (embeddings_folder() / "0.pt").write_text(SECRET)
    traces = [SECRET.encode(), SECRET.lower().encode(), middle(labelme["imageData"].encode())]
    for one in (image, take):
        opened = [files.open_original(one.sha256), files.open_crop(one, (0.1, 0.2, 0.5, 0.6))]
        for file in (*opened, *(files.open_variant(one, variant) for variant in files.LONGEST_SIDE)):
            with file:
                traces.append(middle(file.read()))
        traces.append(one.sha256.encode())
    traces.append(middle(bytes(image.fingerprint.numbers)))
    for format_name in ("yolo", "crops", "archive"):
        ran(start_export(project, owner.user, format_name, marks="all", images=True))
    return image, traces


@pytest.mark.parametrize("where", ["disk", "bucket"])
def test_nothing_of_an_erased_image_is_left(where, request, settings, project, owner, service, tmp_path, data):
    def stored():
        keys = [one["Key"] for one in bucket.list_objects_v2(Bucket="team")["Contents"]] if bucket else []
        objects = {key: bucket.get_object(Bucket="team", Key=key)["Body"].read() for key in keys}
        return on_disk(data) | in_database() | objects

    if bucket := where == "bucket" and request.getfixturevalue("s3"):
        options = {"bucket_name": "team", "location": "truemark", "endpoint_url": settings.S3_ENDPOINT}
        in_bucket = {"BACKEND": "labeler.operations.s3.BucketStorage", "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": in_bucket}
    image, traces = use_everywhere(project, owner, service, tmp_path / "in")
    other = make_image(project, "other.png", cat_and_dog(), data=burnt_picture(1))
    before = stored()
    assert all(holding(before, [trace]) for trace in traces), "or the search below could not fail"

    owner.post(f"images/{image.pk}/delete/")
    question = owner.post("bin/erase/", scope="all")
    assert "1 other image, made from it by repairs or retakes" in question.text
    owner.post("bin/erase/", scope="all", until=question.context["until"])
    assert ran(project.jobs.latest("pk")) == ["2 images erased, 1 of them as takes of the others"]
    owner.client.logout()  # its session holds the last page's messages
    assert holding(stored(), traces) == []
    assert (list(project.images.all()), bin_of(project).count(), problems()) == ([other], 0, [])
    assert json.loads(export(project, from_version="v1")["manifest.json"])["from_version"]["erased"] == 2
    archive = export(project, "archive")
    assert len([name for name in archive if name.startswith("files/")]) == 1
    call_command("import", "copy", write_files(tmp_path / "archive", archive))
    assert (find_project("copy").images.count(), problems()) == (1, [])


def test_a_picture_stays_while_another_image_has_the_same_bytes(project, data):
    ours, theirs = (make_image(one, data=burnt_picture()) for one in (project, get_or_add_project("other")[0]))
    files.open_variant(ours, "thumbnail").close()
    delete(theirs)
    assert erase(ours) == ["1 image erased; the picture of 1 stays, since another image has the same bytes"]
    assert (len(on_disk(data)), problems()) == (2, [])
    ran(start_erasing(theirs.project, bin_of(theirs.project), None))
    assert on_disk(data) == {}


def test_exports_that_cannot_hold_it_stay_and_the_others_can_be_made_again(project, owner, data):
    make_image(project, "kept.png", cat_and_dog())
    ran(earlier := start_export(project, owner.user, "fx", marks="all"))
    image = make_image(project, "gone.png", cat_and_dog(), data=burnt_picture())
    ran(holds_it := start_export(project, owner.user, "fx", marks="all"))
    delete(image)
    ran(later := start_export(project, owner.user, "fx", marks="all"))
    ran(archive := start_export(project, owner.user, "archive"))
    ran(start_erasing(project, bin_of(project), None))
    jobs = earlier, holds_it, later, archive
    assert [default_storage.exists(archive_name(job)) for job in jobs] == [True, False, True, False]
    assert "Its zip was removed" in owner.get(f"jobs/{holds_it.pk}/").text
    retry_job(holds_it)
    assert ran(holds_it)[0].startswith("Exported 1 image")


def test_a_file_that_was_registered_in_place_stays_where_it_lies(project, data, tmp_path):
    import_files(project, tmp_path / "in", {"a.png": burnt_picture()}, in_place=True)
    files.open_variant(project.images.get(), "thumbnail").close()
    erase(project.images.get())
    assert (on_disk(data), LinkedFile.objects.count(), (tmp_path / "in/a.png").exists()) == ({}, 0, True)


def test_looking_for_new_objects_in_a_bucket_leaves_a_deleted_image_in_the_bin(project, s3):
    s3.put_object(Bucket="team", Key="photos/a.png", Body=burnt_picture(2))
    ran(register_prefix(project, None, "s3://team/photos/"))
    delete(project.images.get())
    ran(register_prefix(project, None, "s3://team/photos/"))
    assert project.images.count() == 0


def test_only_what_is_still_in_the_bin_and_was_asked_about_is_erased(project, owner):
    asked, restored, later = (make_image(project, f"{n}.png", data=burnt_picture(n)) for n in range(3))
    assert owner.api("projects/street/bin/erase/", image_ids=[asked.pk]).status_code == 400
    delete(asked, restored)
    until = owner.post("bin/erase/", scope="all").context["until"]
    delete(later)
    owner.post("bin/erase/", scope="all", until=until)
    owner.api("projects/street/bin/restore/", image_ids=[restored.pk])
    run_jobs()
    assert [image.is_erased for image in Image.with_deleted.order_by("pk")] == [True, False, False]
    assert restore(project) == ["1 image restored"]


def test_a_lead_can_neither_stop_an_erasing_nor_start_one_again_that_its_owner_stopped(project, owner, lead):
    delete(make_image(project))
    job = start_erasing(project, bin_of(project), owner.user)
    assert lead.api(f"projects/street/jobs/{job.pk}/cancel/").status_code == 403
    owner.post(f"jobs/{job.pk}/cancel/")
    assert ['id="retry"' in one.get(f"jobs/{job.pk}/").text for one in (owner, lead)] == [True, False]
    assert lead.post(f"jobs/{job.pk}/retry/").status_code == 403
    run_jobs()
    assert bin_of(project).count() == 1


def test_neither_an_outage_of_the_storage_nor_cancelling_leaves_an_erased_images_file(project, data, monkeypatch):
    delete(make_image(project))
    job = start_erasing(project, bin_of(project), None)
    with monkeypatch.context() as patch:
        patch.setattr(remove_files, "original_name", lambda _: (_ for _ in ()).throw(StorageFailed("it is down")))
        run_jobs()
    assert (job.items.get().outcome, len(on_disk(data)), problems()) == ("it is down", 1, [])
    cancel_job(job)
    Item.objects.update(not_before=None)
    assert (ran(job), on_disk(data)) == (["1 image erased"], {})


def test_a_deleted_project_leaves_no_row_and_no_file_but_those_of_others(project, owner, service, data, tmp_path):
    other = get_or_add_project("other")[0]
    import_clip(other, tmp_path / "theirs")
    before = on_disk(data), export(other, "archive")
    use_everywhere(project, owner, service, tmp_path / "in")
    import_clip(project, tmp_path / "ours")
    assert "Nothing was deleted" in owner.post("settings/delete/", name="other").text
    assert owner.client.delete("/api/v1/projects/street/?name=Street").status_code == 204
    assert (owner.get("").status_code, get_or_add_project("Street")[1]) == (404, True)
    run_jobs()
    assert sorted(Project.objects.values_list("slug", flat=True)) == ["other", "street"]
    assert ((on_disk(data), export(other, "archive")), problems()) == (before, [])


def test_a_renamed_project_keeps_its_old_addresses_and_names(project, owner, lead, stranger):
    get_or_add_project("Taken")
    assert lead.client.patch("/api/v1/projects/street/", {"name": "Mine"}, "application/json").status_code == 403
    assert "is taken" in owner.post("settings/", name="taken").text
    owner.post("settings/", name="Main road")
    renamed = owner.client.patch("/api/v1/projects/street/", {"name": "Motorway"}, "application/json").json()
    assert (renamed["slug"], lead.get("images/").status_code, stranger.get("").status_code) == ("motorway", 200, 404)
    assert {find_project(name) for name in ("street", "Main road", "motorway")} == {project}
    assert get_or_add_project("street") == (project, False)
    owner.post("settings/", name="Street")
    assert find_project("motorway").slug == "street"


def test_what_knew_a_project_by_its_name_follows_a_rename(project, settings, routes_file, tmp_path):
    settings.IMPORT_BUCKETS = [("Street", "s3://team/photos/")]
    routes_file.write_text('[own]\nkind = "detector"\nmodel = "ours"\nprojects = ["street"]\n')
    images = [make_image(project, f"{name}.png", cat_and_dog()) for name in "ab"]
    call_command("export", "street", "--format", "fx", "--marks", "all", "--out", tmp_path / "out")
    rename_project(project, "Road")
    delete(images[0])
    call_command("export", "street", "--format", "fx", "--marks", "all", "--out", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("*.png*")] == ["b.png.annotations.json"]
    call_command("import", "copy", write_files(tmp_path / "archive", export(project, "archive")))
    given = [(import_prefixes(one), "own" in routes_for(one)) for one in (project, find_project("copy"))]
    assert given == [(["s3://team/photos/"], True), ([], False)]
    assert restore(find_project("copy")) == ["1 image restored"], "an archive holds the bin"
