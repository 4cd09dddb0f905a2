import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from labeler.exchange.formats import WRITERS
from tests.build import box, cat_and_dog, fx_box, fx_file, make_image, picture_bytes, run_jobs, zipped


def upload(api, files, **form):
    parts = [SimpleUploadedFile("upload", data) for data in files.values()]
    return api.client.post("/api/v1/projects/street/imports/", {"file": parts, "name": list(files)} | form)


def exported(api, **options):
    job = api.post("exports/", **options)
    run_jobs()
    return zipfile.ZipFile(io.BytesIO(api.send("GET", f"exports/{job['id']}/download/").getvalue()))


def test_an_import_may_come_in_several_requests(api):
    job = upload(api, {"a/1.png.annotations.json": fx_file(fx_box("cat"))}, more=True, accepted=True).json()
    run_jobs()
    assert not api.get(job["url"])["has_ended"]
    upload(api, {"rest.zip": zipped({"a/1.png": picture_bytes()})}, job=job["id"])
    run_jobs()
    assert api.get(job["url"])["state"] == "done"
    assert [(image["name"], image["state"]) for image in api.all("images/")] == [("a/1.png", "reviewed")]


def test_a_dry_run_changes_nothing_until_it_is_confirmed(api):
    job = upload(api, {"1.png": picture_bytes()}, dry_run=True).json()
    run_jobs()
    assert api.all("images/") == []
    real = api.post(f"imports/{job['id']}/confirm/")
    run_jobs()
    assert api.all("images/", "name") == ["1.png"]
    assert "not a dry run" in api.refusal("POST", f"imports/{real['id']}/confirm/")


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"file": []}, "file: Field required"),
        ({"file": "photo.jpg"}, "file[0]"),
        ({"name": ["a.png", "b.png"]}, "one for each"),
        ({"dryrun": True}, "dryrun: Extra inputs"),
        ({"accepted": "perhaps"}, "accepted:"),
    ],
)
def test_a_mistaken_upload_starts_no_job(project, api, form, cause):
    assert cause in upload(api, {"1.png": picture_bytes()}, **form).json()["error"]["message"]
    assert not project.jobs.exists()


def test_too_many_files_at_once_are_refused_with_the_limit(api):
    response = upload(api, {f"{number}.png": b"x" for number in range(101)})
    assert (response.status_code, "100 files" in response.json()["error"]["message"]) == (413, True)


def test_an_export_holds_what_its_filter_chooses(project, api):
    make_image(project, "a/1.png", cat_and_dog())
    make_image(project, "b/1.png", cat_and_dog())
    archive = exported(api, format="coco", marks="all", labels=["dog"], filter={"name_contains": "b/"})
    coco = json.loads(archive.read("annotations.json"))
    assert ([image["file_name"] for image in coco["images"]], len(coco["annotations"])) == (["b/1.png"], 1)


def test_an_export_is_checked_at_once_and_fetched_only_when_done(project, api):
    assert "no format 'xls'" in api.refusal("POST", "exports/", {"format": "xls"})
    assert "two or three shares" in api.refusal("POST", "exports/", {"format": "coco", "split": [1]})
    job = api.post("exports/", format="coco")
    assert "it is waiting" in api.refusal("GET", f"exports/{job['id']}/download/")


def test_a_format_that_needs_a_role_needs_it_to_be_fetched_too(api, viewer, script_of, monkeypatch):
    monkeypatch.setitem(WRITERS, "fx", WRITERS["fx"]._replace(role="owner"))
    job = api.post("exports/", format="fx")
    run_jobs()
    script_of(viewer).refusal("POST", "exports/", {"format": "fx"}, status=403)
    script_of(viewer).refusal("GET", f"exports/{job['id']}/download/", status=403)


def test_one_image_is_the_file_that_an_export_holds(project, api, first):
    image = make_image(project, "a/é.png", [*cat_and_dog(), box("kite")])
    first.review(reject=["dog"])
    direct = [found["name"] for found in api.all("formats/") if found["has_image_file"]]
    assert {"coco", "fx", "strap", "class-masks", "instance-masks", "edit-masks"} <= set(direct)
    for name in direct:
        held = exported(api, format=name).read(WRITERS[name].image_file.format(image.name))
        assert api.send("GET", f"images/{image.pk}/export/{name}/").getvalue() == held, name


def test_an_unreviewed_image_is_refused_and_not_given_as_empty(project, api):
    path = f"images/{make_image(project, marks=cat_and_dog()).pk}/export"
    assert "not reviewed" in api.refusal("GET", f"{path}/class-masks/")
    marks = json.loads(api.send("GET", f"{path}/fx/", marks="all", labels=["cat"]).getvalue())["annotations"]
    assert [mark["label"] for mark in marks] == ["cat"]
    assert "no single file" in api.refusal("GET", f"{path}/crops/")
