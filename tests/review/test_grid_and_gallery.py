import io

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from judging.rle import PixelMask
from labeler.gallery import pages
from labeler.review import grid
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import box, encoded, exported_labels, make_image, run_jobs, state_of, street_inventory


@pytest.fixture
def images(project):
    return [
        make_image(project, "a.png", [box("cat", score=0.6), box("dog", score=0.95)]),
        make_image(project, "b.png", [box("cat", score=0.9)]),
        make_image(project, "sub/c.png", [box("cat", score=0.8)]),
    ]


def sheet(reviewer, previous=None, flag=(), **form):
    if previous:
        form["lease"] = [lease.pk for lease in previous["leases"]]
        form["flagged"] = [crop.mark.pk for crop in previous["crops"] if crop.mark.score in flag]
    return reviewer.post("grid/next/", label="cat", **form).context


def scores(context):
    return [crop.mark.score for crop in context["crops"]]


def test_the_grid_rejects_the_flagged_and_accepts_the_rest(project, images, first):
    shown = sheet(first)
    assert scores(shown) == [0.9, 0.8, 0.6]
    assert scores(sheet(first, shown, flag=[0.8])) == []
    assert [exported_labels(project, image.name) for image in images] == [["cat"], ["cat"], []]
    assert [state_of(image) for image in images] == ["partial", "reviewed", "reviewed"]


def test_the_grid_and_the_editor_never_hand_out_the_same_image(images, first, second, lead, monkeypatch):
    monkeypatch.setattr(grid, "SHEET_SIZE", 1)
    assert lead.next()["image"]["name"] == "a.png"
    assert (scores(sheet(first, order="least-sure")), scores(sheet(second, order="least-sure"))) == ([0.8], [0.9])
    assert lead.open(images[1]).status_code == 409


def test_the_grid_keeps_to_a_queues_images_and_marks(project, images, first):
    make_image(project, "sub/d.png", [box("cat", score=0.85), box("cat", score=0.3), box("dog", score=0.75)])
    queue = add_queue(project, "Sure", {"name": "sub/", "min_score": 0.7}, Order.NAME, 1)
    assert dict(first.get("grid/", queue=queue.pk).context["labels"]) == {"cat": 2, "dog": 1}
    shown = sheet(first, queue=queue.pk)
    assert scores(shown) == [0.85, 0.8]
    assert sheet(first, shown, queue=queue.pk)["following"] == [("dog", 1)]


def test_an_image_stays_in_a_queue_of_the_unreviewed_until_the_grid_has_done_all_its_labels(project, images, first):
    sheet(first, sheet(first))
    make_image(project, "d.png", [box("cat"), box("bird")])
    queue = add_queue(project, "New", {"state": "unreviewed"}, Order.NAME, 1)
    assert sheet(first, sheet(first, queue=queue.pk), queue=queue.pk)["following"] == [("bird", 1)]


def test_the_grid_does_not_lead_back_to_a_label_that_others_hold(images, first, second):
    make_image(images[0].project, "z.png", [box("bird")])
    sheet(second)
    assert sheet(first)["following"] == [("bird", 1)]


def test_the_grid_stops_counting_in_a_large_project(images, first, monkeypatch):
    monkeypatch.setattr(grid, "MAX_COUNTED", 1)
    assert dict(first.get("grid/").context["labels"]) == {"cat": None, "dog": None}
    assert sheet(first)["left"] == 2


def test_leaving_one_sheet_does_not_give_up_the_next(images, first, second):
    left = sheet(first)
    sheet(first)
    sheet(first, left, leave="")
    assert scores(sheet(second)) == []


def test_a_blind_queue_has_no_grid(project, images, first):
    queue = add_queue(project, "Twice", {}, Order.NAME, 2)
    assert first.get("grid/", queue=queue.pk)["Location"].endswith(f"/review/?queue={queue.pk}")
    assert "reviewed blind" in first.post("grid/next/", label="cat", queue=queue.pk).text


def test_a_thumbnail_shows_the_masks_that_are_not_rejected(project, first):
    def masked(label, colour, rows, columns):
        pixels = np.zeros((500, 800), bool)
        pixels[rows, columns] = True
        return box(label, color=colour, mask=PixelMask.from_array(pixels))

    def overlay():
        [(_, figure, _)] = first.get("images/").context["tiles"]
        return figure.masks_url, np.asarray(Image.open(io.BytesIO(first.client.get(figure.masks_url).content)))

    cat, dog = masked("cat", "red", slice(100, 200), slice(400, 700)), masked("dog", "blue", slice(0, 50), slice(0, 20))
    make_image(project, marks=[cat, dog])
    url, pixels = overlay()
    assert (pixels.shape, np.count_nonzero(pixels[..., 3])) == ((250, 400, 4), 50 * 150 + 25 * 10)
    assert (pixels[50:100, 200:350] == (255, 0, 0, 255)).all()
    first.review(reject=["dog"])
    assert (overlay()[0] != url, np.count_nonzero(overlay()[1][..., 3])) == (True, 50 * 150)


def test_a_filters_images_open_one_after_another(images, first):
    url, opened = "/projects/street/images/walk/?label=cat&max_score=0.85", []
    while "config" in (page := first.client.get(url, follow=True)).context:
        opened.append(page.context["config"]["history"])
        url = page.context["config"]["done"]
    assert opened == [f"/projects/street/images/{image.pk}/history/" for image in images[::2]]
    assert "That was the last image with label cat" in page.text


def test_a_crop_shows_its_mark(project, viewer):
    picture = Image.new("RGB", (3000, 1000), "blue")
    picture.paste("red", (2400, 100, 2460, 200))
    image = make_image(project, marks=[box("cat", (0.8, 0.1, 0.82, 0.2))], data=encoded(picture))
    response = viewer.client.get(f"/api/v1/projects/street/marks/{image.marks.get().pk}/crop/")
    crop = Image.open(io.BytesIO(response.getvalue()))
    assert (crop.size, crop.getpixel((160, 160))[0] > 240, crop.getpixel((5, 5))[2] > 240) == ((320, 320), True, True)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"state": "reviewed"}, ["a.png"]),
        ({"label": "cat", "min_score": 0.85}, ["b.png"]),
        ({"label": "unknown"}, []),
        ({"author": "first"}, ["a.png"]),
        ({"judge": "first", "verdict": "reject"}, ["a.png"]),
        ({"judge": "second"}, []),
        ({"finding": "group-of-one"}, ["d.png"]),
        ({"name": "SUB/"}, ["sub/c.png"]),
        ({"name": "%"}, []),
        ({"min_score": "many"}, []),
    ],
)
def test_the_gallery_filters(project, images, first, filters, expected):
    make_image(project, "d.png", inventory=street_inventory() | {"objects": street_inventory()["objects"][:4]})
    first.review(reject=["dog"], fix={"cat": {"tag": "checked"}})
    assert [image.name for image in first.get("images/", **filters).context["page"].rows] == expected


def test_the_gallery_pages_through_everything(images, viewer, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    page = viewer.get("images/").context["page"]
    rest = viewer.get("images/", after=page.next).context["page"]
    assert (page.rows + rest.rows, rest.next) == (images, "")


def test_a_filter_is_saved_as_a_queue(project, images, lead):
    lead.post("queues/new/", name="Sure", order="name", opinions=1, filters="label=cat&min_score=0.85")
    assert lead.next(project.queues.get())["image"]["name"] == "b.png"


def test_a_bulk_action_touches_only_matching_marks_and_no_one_elses_work(project, images, first, lead):
    first.open(images[1])
    lead.post("images/bulk/", action="accept-marks", scope="all", filters="min_score=0.85")
    run_jobs()
    assert [exported_labels(project, image.name) for image in images] == [["dog"], None, None]
    assert project.jobs.get().items.get(name="b.png").outcome == "someone has it open"


@pytest.mark.parametrize(
    ("action", "state"), [("reject-images", "rejected"), ("rework", "rework"), ("reject-marks", "unmarked")]
)
def test_a_bulk_action_on_selected_images(images, lead, action, state):
    lead.post("images/bulk/", action=action, comment="blurred", image=[images[0].pk])
    run_jobs()
    assert [state_of(image) for image in images] == [state, "unreviewed", "unreviewed"]


@pytest.mark.parametrize("what", ["", "images/", "queues/", "labels/", "grid/", "review"])
def test_queries_do_not_grow_with_images_or_marks(project, lead, what):
    def count(prefix, size):
        for number in range(size):
            make_image(project, f"{prefix}{number}.png", [box(f"label {n}", tag="t") for n in range(size)])
        with CaptureQueriesContext(connection) as queries:
            lead.review() if what == "review" else lead.get(what)
        return len(queries)

    assert count("z", 2) == count("a", 12)
