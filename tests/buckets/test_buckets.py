"""Against SeaweedFS."""

import io
import json
import os
import subprocess
import zipfile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from PIL import Image as Pillow

from judging.errors import Refused
from labeler.buckets import register_objects
from labeler.buckets.prefixes import import_prefixes, within
from labeler.datasets import bucket_objects, files
from labeler.datasets.files import original_name
from labeler.exchange.exports.write_exports import start_export
from labeler.jobs.progress import progress_of
from labeler.operations.s3 import BucketStorage
from tests import seaweed
from tests.build import cat_and_dog, fx_box, fx_file, make_image, picture_bytes, run_jobs
from tests.review.test_huge_pictures import is_sharp, strip
from tests.servers import free_port, process


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    command, options = seaweed.service(tmp_path_factory.mktemp("buckets") / "seaweed", port := free_port())
    with process(command, stderr=subprocess.DEVNULL, **options) as server:
        seaweed.make_bucket(port, "team")
        yield port
        server.kill()


def act_as(monkeypatch, identity):
    for name, value in (seaweed.keys(identity) | {"AWS_EC2_METADATA_DISABLED": "true", "no_proxy": "*"}).items():
        monkeypatch.setenv(name, value)
    bucket_objects._client_for.cache_clear()


@pytest.fixture
def s3(port, settings, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:  # a developer's own must play no part
        monkeypatch.delenv(name)
    act_as(monkeypatch, "writer")
    settings.S3_ENDPOINT, settings.MEDIA_ROOT = f"http://127.0.0.1:{port}", tmp_path
    settings.IMPORT_BUCKETS = [("", "s3://team/photos/"), ("", "s3://absent/")]
    settings.EXPORT_BUCKETS = [("street", "s3://team/exports/")]
    return seaweed.client(port)


def put(s3, files):
    for name, content in files.items():
        s3.put_object(Bucket="team", Key=f"photos/{name}", Body=content)


def latest(project):
    return project.jobs.order_by("pk").last()


def test_images_are_registered_with_no_copy_and_new_ones_are_picked_up(project, lead, s3, monkeypatch, capsys):
    monkeypatch.setattr(register_objects, "PAGE", 2)
    blue, red, green = (picture_bytes(colour=colour) for colour in ("blue", "red", "green"))
    put(s3, {"day/a+b café.png": blue, "day/a+b café.json": fx_file(fx_box("cat")), "day/deep/2.png": red})
    put(s3, {"day/cut.png": red[:60], "day/film.mp4": b"film", "day/.DS_Store": b"", "daylight/3.png": green})
    lead.post("buckets/", address="s3://team/photos/day")
    run_jobs()
    first, deep = project.images.order_by("name")
    assert (first.name, first.marks.count(), deep.name) == ("day/a+b café.png", 1, "day/deep/2.png")
    unread = latest(project).items.exclude(state="done").values_list("name", "state")
    assert dict(unread) == {"day/cut.png": "failed", "day/film.mp4": "skipped"}
    assert not any(default_storage.exists(original_name(image.sha256)) for image in (first, deep))
    original = f"/api/v1/projects/street/images/{first.pk}/files/original/"
    assert lead.client.get(original).getvalue() == blue

    put(s3, {"day/new.png": green})
    fetched = []
    bucket_objects.bucket_client().meta.events.register(
        "before-parameter-build.s3.GetObject", lambda params, **_: fetched.append(params["Key"])
    )
    assert "Pick up new ones" in lead.get("buckets/").text
    lead.post(f"buckets/imports/{latest(project).pk}/again/")
    run_jobs()
    assert (project.images.count(), first.annotations.count()) == (3, 1)
    assert {key for key in fetched if key.endswith(".png")} == {"photos/day/new.png", "photos/day/cut.png"}

    put(s3, {"day/a+b café.png": red})
    s3.delete_object(Bucket="team", Key="photos/day/new.png")
    assert "has been changed since" in lead.client.get(original).json()["error"]["message"]
    with pytest.raises(CommandError, match="2 problems"):
        call_command("check", "--only", "files")
    assert "no longer in its bucket" in capsys.readouterr().out


def test_the_command_imports_and_says_at_once_what_is_wrong_with_an_address(project, s3, capsys):
    put(s3, {"night/1.png": picture_bytes()})
    call_command("bucket", "street", "s3://team/photos/night/")
    assert list(project.images.values_list("name", flat=True)) == ["night/1.png"]
    for address, cause in (("s3://team/photos/nigh", "There is nothing under"), ("s3://absent/", "NoSuchBucket")):
        with pytest.raises(CommandError, match=cause):
            call_command("bucket", "street", address)


@pytest.mark.parametrize(
    "address",
    [
        "s3://team/",
        "s3://team/photos2/",
        "s3://team/photos/../secret/",
        "s3://team/photos//",
        "s3://other/",
        "team/photos",
    ],
)
def test_only_what_is_under_a_prefix_listed_for_the_project_can_be_named(project, settings, address):
    settings.IMPORT_BUCKETS = [("street", "s3://team/photos/"), ("another", "s3://other/")]
    assert within(import_prefixes(project), "s3://team/photos/a") == ("s3://team/photos/", "s3://team/photos/a/")
    with pytest.raises(Refused):
        within(import_prefixes(project), address)


def test_an_export_is_sent_whole_once_it_is_done(project, lead, s3, monkeypatch):
    make_image(project, marks=cat_and_dog())
    export = start_export(project, lead.user, "coco", marks="all", images=True)
    send = f"projects/street/exports/{export.pk}/send/"
    assert lead.api(send, address="s3://team/photos/").status_code == 400, "that one is only for importing"
    act_as(monkeypatch, "reader")
    lead.api(send, address="s3://team/exports/")
    run_jobs()
    assert "AccessDenied" in latest(project).items.get(state="failed").outcome
    act_as(monkeypatch, "writer")
    lead.post("buckets/send/", export=export.pk, address="s3://team/exports/june")
    run_jobs()
    assert progress_of([latest(project)])[0].state == "done"
    folder = f"exports/june/street-coco-{export.pk}/"
    keys = [entry["Key"] for entry in s3.list_objects_v2(Bucket="team", Prefix="exports/")["Contents"]]
    sent = {key.removeprefix(folder): s3.get_object(Bucket="team", Key=key)["Body"].read() for key in keys}
    archive = zipfile.ZipFile(io.BytesIO(lead.client.get(f"/api/v1/{send.replace('send', 'download')}").getvalue()))
    assert sent == {name: archive.read(name) for name in archive.namelist()}
    assert len(json.loads(sent["annotations.json"])["annotations"]) == 2


def test_a_custom_endpoint_is_sent_no_checksum_that_it_may_lack(s3, settings):
    storage, headers = BucketStorage(bucket_name="team", endpoint_url=settings.S3_ENDPOINT), []
    storage.connection.meta.client.meta.events.register(
        "before-send", lambda request, **_: headers.extend(request.headers)
    )
    storage.save("plain", ContentFile(b"plain"))
    assert storage.open("plain").read() == b"plain"
    assert ("Authorization" in headers, [name for name in headers if "checksum" in name.lower()]) == (True, [])


def test_a_huge_pictures_tiles_are_read_from_the_bucket_by_range(s3, settings, project, monkeypatch):
    storage, ranges = BucketStorage(bucket_name="team", endpoint_url=settings.S3_ENDPOINT), []
    monkeypatch.setattr(files, "default_storage", storage)
    image = make_image(project, data=strip())
    files.pyramid_of(image)
    storage.connection.meta.client.meta.events.register(
        "before-send.s3.GetObject", lambda request, **_: ranges.append("Range" in request.headers)
    )
    assert is_sharp(Pillow.open(files.open_tile(image, 0, 17, 0)))
    assert ranges == [True, True]
