"""A strip of 16,400 by 600 pixels is huge by its length, and quick to make."""

import functools
import io

import pytest
from django.core.files.storage import default_storage
from PIL import Image as Pillow

from judging.errors import Refused
from judging.pyramids import write_pyramid
from labeler.datasets import files
from labeler.jobs import convert_pictures
from labeler.jobs.models import Item
from labeler.review.gold.keys import add_gold
from tests.build import box, encoded, import_files, make_image, run_jobs
from tests.deleting.build import erase
from tests.quality.conftest import mix

SIZE, SPECK = (16_400, 600), (9000, 300, 9012, 308)
SPECK_BOX = tuple(edge / SIZE[index % 2] for index, edge in enumerate(SPECK))


@functools.cache
def strip():
    """Grey, with a speck of stripes two pixels wide, which the preview blurs away."""
    picture = Pillow.new("RGB", SIZE, "grey")
    for x in range(SPECK[0], SPECK[2], 2):
        picture.paste("white" if x % 4 else "black", (x, SPECK[1], x + 2, SPECK[3]))
    return encoded(picture, "JPEG", quality=95)


def shown(response):
    assert response.status_code == 200, response.content
    return Pillow.open(io.BytesIO(response.getvalue()))


def is_sharp(picture):
    darkest, lightest = picture.convert("L").getextrema()
    return darkest < 30 and lightest > 225


@pytest.fixture
def as_web_process(settings, tmp_path, monkeypatch):
    settings.MEDIA_ROOT = tmp_path / "media"
    monkeypatch.setattr(files, "converter", convert_pictures.await_worker)
    monkeypatch.setattr(files, "PATIENCE_SECONDS", 0)


def test_an_import_makes_the_tiles_and_pages_then_need_no_original(project, first, tmp_path, as_web_process):
    assert import_files(project, tmp_path / "in", {"a.jpg": strip()})["a.jpg"] == ("done", "16400x600 JPEG")
    image = project.images.get()
    default_storage.delete(files.original_name(image.sha256))
    about = first.open(image).json()["image"]

    assert shown(first.client.get(about["preview"])).size == (2048, 75)
    assert is_sharp(shown(first.client.get(about["tiles"].format(level=0, column=17, row=0))))
    assert first.client.get(about["tiles"].format(level=0, column=33, row=0)).status_code == 404
    assert is_sharp(Pillow.open(files.open_crop(image, SPECK_BOX)))
    left, _, right, _ = files.crop_window(SPECK_BOX, image.size)
    assert right - left < 170


def test_the_tiles_of_gold_are_named_and_served_as_any_others(project, lead, first):
    gold = make_image(project, "gold.jpg", [box("cat")], data=strip())
    lead.review()
    add_gold(project, project.images.all())
    make_image(project, "real.jpg", [box("cat")], data=strip())
    mix(project)

    about = first.next()["image"]

    assert about["id"] == gold.pk
    assert about["tiles"] == about["preview"].replace("preview", "tile-{level}-{column}-{row}")
    assert shown(first.client.get(about["tiles"].format(level=1, column=0, row=0))).size == (512, 300)


@pytest.mark.parametrize("is_meanwhile", [False, True])
def test_erasing_takes_the_tiles_even_while_they_are_being_made(project, as_web_process, monkeypatch, is_meanwhile):
    image = make_image(project, data=strip())
    if is_meanwhile:
        monkeypatch.setattr(files, "write_pyramid", lambda *given: (erase(image), write_pyramid(*given))[1])
        with pytest.raises(Refused, match="erased"):
            files.convert_huge(image, files.TILES)
    else:
        files.convert_huge(image, files.TILES)
        erase(image)
    assert not default_storage.exists(files.derived_prefix(image.sha256) + files.TILES)


def test_an_ordinary_picture_has_no_tiles(project, first):
    about = first.open(make_image(project)).json()["image"]
    assert about["tiles"] is None
    assert first.client.get(about["preview"].replace("preview", "tile-0-0-0")).status_code == 404


@pytest.mark.parametrize(("variant", "size"), [("tile-5-0-0", (512, 19)), ("full", SIZE)])
def test_a_picture_stored_without_tiles_is_converted_once_by_a_worker(project, first, as_web_process, variant, size):
    path = f"/api/v1/projects/street/images/{make_image(project, data=strip()).pk}/files/{variant}/"

    answers = [first.client.get(path) for _ in range(3)]

    assert {answer.status_code for answer in answers} == {409}
    assert "preparing" in answers[0].json()["error"]["message"]
    assert Item.objects.count() == 1
    run_jobs()
    assert shown(first.client.get(path)).size == size


def test_a_conversion_that_fails_says_why_and_is_not_started_by_every_tile(project, first, as_web_process):
    image = make_image(project, data=strip())
    default_storage.save(files.original_name(image.sha256), io.BytesIO(strip()[:5000]))
    path = f"/api/v1/projects/street/images/{image.pk}/files/tile-0-0-0/"
    first.client.get(path)
    run_jobs()

    assert "damaged" in first.client.get(path).json()["error"]["message"]
    assert Item.objects.count() == 1
