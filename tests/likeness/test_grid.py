from labeler.datasets.change_images import change_image
from labeler.datasets.models import Kind, Who
from labeler.review import grid
from labeler.review.record_reviews import accept_undecided
from tests.build import box, exported_labels, make_image, state_of
from tests.likeness.build import patches, places


def sheet(person, previous=None, flag=(), **form):
    if previous:
        form["lease"] = [lease.pk for lease in previous["leases"]]
        form["flagged"] = [crop.mark.pk for crop in previous["crops"] if places([crop.mark])[0] in flag]
    return person.post("grid/next/", label="pear", **form).context


def shown(context):
    return places(crop.mark for crop in context["crops"])


def test_the_grid_puts_the_oddest_first_or_the_alike_together(project, images, first):
    patches(project, "d", "green pear")  # which the model has not seen
    assert shown(sheet(first, order="oddest"))[::4] == ["c1", "d0"]
    assert shown(sheet(first, order="alike")) == ["a1", "b1", "c0", "c1", "d0"]


def test_an_order_by_looks_says_what_it_needs(project, first):
    patches(project, "a", "green pear")
    assert "Search page" in sheet(first, order="oddest")["refusal"]


def test_accepted_marks_are_gone_through_once_and_the_flagged_are_rejected(project, images, first, second, monkeypatch):
    monkeypatch.setattr(grid, "SHEET_SIZE", 3)
    for image in images:
        with change_image(image.pk) as change:
            accept_undecided(change, Who(Kind.IMPORT, "labels.json"))
    assert shown(sheet(first)) == []
    one = sheet(first, order="oddest", show="unseen")
    assert shown(one)[0] == "c1"
    two = sheet(first, one, flag=["c1"], order="oddest", show="unseen")
    assert sorted(shown(one) + shown(two)) == ["a1", "b1", "c0", "c1"]
    assert shown(sheet(first, two, show="unseen")) == shown(sheet(second, show="unseen")) == []
    assert (exported_labels(project, "c"), state_of(images[2])) == (["pear"], "reviewed")

    since = second.client.get("/projects/street/grid/?show=accepted", follow=True).context["through"].since
    again = sheet(second, show="accepted", since=since)
    assert shown(again) == ["a1", "b1", "c0"]
    assert shown(sheet(second, again, show="accepted", since=since)) == []


def test_a_tested_reviewer_gets_no_order_or_marks_that_would_give_gold_away(project, images, first):
    project.gold_rate = 0.1
    project.save()
    assert "by score only" in sheet(first, order="alike")["refusal"]
    assert "only undecided" in first.post("grid/next/", label="pear", show="accepted").text
    assert "Oddest" not in first.get("grid/").text


def test_the_grid_shows_the_label_that_was_asked_for_among_any_number(project, first):
    make_image(project, marks=[box(f"kind {number}") for number in range(600)])
    for label in ("kind 599", "no such label"):
        page = first.get("grid/", label=label)
        assert (page.context["label"], f'"{label}" selected' in page.text) == (label, True)
    assert "kind 598" in page.text
