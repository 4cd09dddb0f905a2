import html
import re
from collections import Counter
from random import Random

import pytest

from labeler.datasets.change_images import propose_marks
from labeler.datasets.models import Mark, Review
from labeler.projects.access import Member
from labeler.projects.models import Role
from labeler.quality.accuracy import accuracies
from labeler.review.gold import crops
from labeler.review.gold.keys import add_gold
from labeler.review.grid import SHEET_SIZE
from labeler.review.leases import live_leases
from labeler.review.models import CropAttempt, Order
from labeler.review.queues import add_queue
from tests.build import MODEL, box, make_image, picture_bytes
from tests.deleting.build import erase
from tests.quality.conftest import accept_on_import, make_gold, mix
from tests.questions.rows import make_question


@pytest.fixture(autouse=True)
def seeded_crops(monkeypatch):
    monkeypatch.setattr(crops, "random", Random(0))
    monkeypatch.setattr(crops, "MAX_CHANCE", 1)


def sheet(person, label="cat", after=None, flagged=(), **form):
    """Submits the sheet `after`, and returns the next."""
    leases = [lease.pk for lease in after.context["leases"]] if after else []
    return person.post("grid/next/", label=label, lease=leases, flagged=flagged, **form)


def marks_on(page):
    return [crop.mark for crop in page.context["crops"]]


@pytest.mark.parametrize(
    ("label", "is_flagged", "is_right"),
    [("cat", False, True), ("cat", True, False), ("ghost", True, True), ("ghost", False, False)],
)
def test_a_gold_crop_is_graded_and_decides_nothing(project, lead, first, label, is_flagged, is_right):
    gold = make_gold(project, lead)
    real = make_image(project, "real.png", [box(label, score=0.7)])
    mix(project)
    page = sheet(first, label)
    shown, _ = marks_on(page)
    for _ in range(2):
        sheet(first, label, page, flagged=[shown.pk] * is_flagged)
    assert CropAttempt.objects.values_list("image", "is_right").get() == (gold.pk, is_right)
    assert list(Review.objects.filter(user=first.user).values_list("image", flat=True)) == [real.pk]
    assert (accuracies(project)[0].crops.hits, accuracies(project)[0].unseen) == (is_right, 1)


def test_a_grade_goes_when_its_gold_is_erased_but_not_with_the_crop_beside_it(project, lead, first):
    gold, real = make_gold(project, lead), make_image(project, "real.png", [box("cat")])
    mix(project)
    sheet(first, after=sheet(first))
    erase(real)
    assert accuracies(project)[0].crops.hits == 1
    erase(gold)
    assert not CropAttempt.objects.exists()


def test_a_gold_crop_is_drawn_like_its_neighbour(project, lead, first):
    make_gold(project, lead, "gold/1.png")
    make_image(project, "street/2.png", [box("cat", score=0.73)])
    mix(project)
    page = sheet(first)
    gold, real = re.findall(r'<label class="crop".*?</label>', page.text, re.DOTALL)
    assert re.sub(r"of=[^\"]+|[\d.]+", "", gold) == re.sub(r"of=[^\"]+|[\d.]+", "", real)
    assert (gold.count("0.73"), len(page.context["leases"]), "to go" in page.text) == (1, 2, False)
    for url in re.findall(r'<image href="([^"]+)"', page.text):
        assert first.client.get(html.unescape(url))["Content-Type"] == "image/jpeg"
    assert first.get("grid/crop/", of="made up").status_code == 400
    for lease in page.context["leases"]:
        assert first.act({"lease": lease.pk}, "reopen").status_code == first.open(lease.image).status_code == 404


def test_a_full_sheet_stays_full_and_is_the_same_when_it_is_loaded_again(project, first):
    pairs = [
        box(label, (n / 12, y, (n + 0.8) / 12, y + 0.2)) for n in range(12) for label, y in (("cat", 0), ("dog", 0.7))
    ]
    accept_on_import(make_image(project, "gold.png", pairs))
    add_gold(project, project.images.all())
    for number in range(SHEET_SIZE // 2 + 2):
        make_image(project, f"real{number}.png", [box("cat")], data=picture_bytes())
    mix(project, 0.5, planted=1)
    pages = [sheet(first), sheet(first)]
    assert [(m.pk, m.geometry) for m in marks_on(pages[0])] == [(m.pk, m.geometry) for m in marks_on(pages[1])]
    real = {mark.pk for mark in marks_on(pages[1]) if mark.image.name.startswith("real")}
    assert (len(marks_on(pages[1])), len(real)) == (SHEET_SIZE, SHEET_SIZE / 2)
    assert {pk for lease in live_leases() for pk in lease.marks} == real

    sheet(first, after=pages[1])
    assert set(Mark.objects.filter(verdicts__judge="first").values_list("pk", flat=True)) == real
    answered = CropAttempt.objects.exclude(decision="")
    assert Counter(answered.values_list("is_right", flat=True)) == {False: 12}
    assert not answered.filter(plant="").exists()


def test_gold_crops_have_names_that_the_queue_could_hold(project, lead, first):
    for name in ("day1.png", "night1.png", "day2.png"):
        make_gold(project, lead, name)
    for number in range(2, 5):
        make_image(project, f"night{number}.png", [box("cat")])
    mix(project)
    page = sheet(first, queue=add_queue(project, "Night", {"name": "night"}, Order.NAME, 1).pk)
    assert {mark.image.name for mark in marks_on(page)} == {f"night{number}.png" for number in range(1, 5)}


def test_the_undecided_marks_of_a_gold_image_are_no_work_for_those_it_tests(project, lead, first):
    make_question(project)
    propose_marks(project.images.get().pk, [box("cat")], None, MODEL)
    add_gold(project, project.images.all())
    mix(project)
    assert (len(marks_on(sheet(first))), len(marks_on(sheet(lead)))) == (0, 1)


@pytest.mark.parametrize(("rate", "share"), [(0.2, 0.2), (0.5, 1 / 3)])
def test_gold_crops_come_at_the_projects_rate_up_to_a_third(project, first, settings, monkeypatch, rate, share):
    monkeypatch.undo()
    settings.SECRET_KEY = "so that the draws are the same in every run"
    mix(project, rate)
    member = Member(first.user, project, Role.REVIEWER)
    gold = sum(crops.is_drawn(member, Mark(pk)) for pk in range(4000))
    assert gold / (gold + 4000) == pytest.approx(share, abs=0.04)


def test_correcting_a_gold_image_grades_its_crops_again(project, lead, first):
    gold = make_gold(project, lead)
    make_image(project, "real.png", [box("ghost", score=0.7)])
    mix(project)
    sheet(first, "ghost", sheet(first, "ghost"))
    assert accuracies(project)[0].crops.hits == 0
    assert "Accepted a wrong crop: ghost" in lead.get("quality/crops/", name="first").text
    lead.submit(lead.open(gold).json())
    assert accuracies(project)[0].crops.hits == 1
