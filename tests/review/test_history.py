import pytest

from labeler.datasets.change_images import propose_marks
from labeler.review.pages import history
from tests.build import MODEL, box, cat_and_dog, exported_labels, make_image, state_of


@pytest.fixture
def image(project, first, second):
    image = make_image(project, marks=cat_and_dog())
    first.review(reject=["dog"], fix={"cat": {"label": "lynx"}})
    second.submit(second.open(image).json(), image="reject")
    return image


def versions(reviewer, image):
    return reviewer.get(f"images/{image.pk}/history/").context["versions"][::-1]


def restore(lead, image, number):
    image.refresh_from_db()
    return lead.post(f"images/{image.pk}/restore/", version=versions(lead, image)[number].key, seen=image.version)


def test_every_version_shows_who_made_it_and_its_verdicts_at_the_time(image, viewer):
    seen = [
        (v.who, [(row.label.name, given and given.decision) for row, given in v.marks()])
        for v in versions(viewer, image)
    ]
    assert seen == [
        ("detr", [("cat", None), ("dog", None)]),
        ("first", [("lynx", "accept"), ("dog", "reject")]),
        ("second", [("lynx", "accept"), ("dog", "accept")]),
    ]


def test_restoring_a_review_brings_back_its_verdicts_and_erases_nothing(project, image, lead):
    restore(lead, image, 1)
    assert (state_of(image), exported_labels(project), len(versions(lead, image))) == ("reviewed", ["lynx"], 4)


def test_restoring_the_models_version_puts_the_image_back_in_the_queue(project, image, lead, first):
    restore(lead, image, 0)
    assert [(mark["label"], mark["verdict"]) for mark in first.next()["marks"]] == [("cat", None), ("dog", None)]


def test_marks_that_came_after_a_review_can_be_applied_by_restoring_them(project, image, lead):
    propose_marks(image.pk, [box("cow")], None, MODEL)
    restore(lead, image, 3)
    assert exported_labels(project, everything=True) == ["cow"]


def test_a_restore_from_an_outdated_page_is_refused(image, lead):
    response = lead.post(f"images/{image.pk}/restore/", version=versions(lead, image)[0].key, seen=0)
    assert "reviewed again" in response.text
    assert state_of(image) == "rejected"


def test_a_long_history_comes_in_pages_and_any_version_can_be_shown(image, viewer, monkeypatch):
    monkeypatch.setattr(history, "LISTED", 2)
    path = f"images/{image.pk}/history/"
    latest = viewer.get(path).context
    assert [(one.who, summary) for one, summary in latest["listed"]] == [
        ("second", "2 accepted"),
        ("first", "1 accepted, 1 rejected"),
    ]
    earlier = viewer.get(path, after=latest["earlier"], version=latest["earlier"]).context
    assert ([one.who for one in earlier["versions"]], earlier["earlier"]) == (["detr"], "")
    assert [given.decision for _, given in earlier["marks"]] == ["accept", "reject"]
