import pytest

from judging.marks import Mark
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Image, Kind, Who
from labeler.inspection import health_figures
from labeler.inspection.health_audits import Tally
from labeler.inspection.health_models import ErrorEstimate
from labeler.review.record_reviews import accept_undecided
from labeler.versions.make_versions import start_version
from tests.build import box, make_image, run_jobs

API = "/api/v1/projects/street/"
SMALL, LARGE = (0, 0, 0.02, 0.032), (0.5, 0.4, 0.9, 1)  # 16 pixels a side, and about 310


def accept(*images):
    for image in images:
        with change_image(image.pk) as change:
            accept_undecided(change, Who(Kind.IMPORT, "labels.json"))


@pytest.fixture
def marked(project):
    tap, note = Mark(shape="point", points=[(0.99, 0.01)], label="tap"), Mark(label="A note")
    images = [
        make_image(project, "a.png", [box("cat", SMALL), box("cat", LARGE), box("dog", LARGE), note]),
        make_image(project, "b.png", [box("cat", LARGE), tap]),
        make_image(project, "c.png", []),
        make_image(project, "unmarked.png"),
    ]
    for image, split in zip(images, ["train", "val"], strict=False):
        Image.objects.filter(pk=image.pk).update(split=split)
    return images


def filled(bins):
    return {one["start"]: one["count"] for one in bins if one["count"]}


def behind(person, **query):
    found, path = {}, f"{API}health/images/"
    while path:
        page, query = person.client.get(path, query).json(), None
        found |= {one["image"]["name"]: len(one["marks"]) for one in page["results"]}
        path = page["next"]
    return found


def test_objects_are_counted_by_label_split_size_place_and_image(project, marked, viewer):
    health = viewer.client.get(f"{API}health/").json()
    assert health["balance"] == {"cat": {"train": 2, "val": 1}, "dog": {"train": 1}, "tap": {"val": 1}}
    assert filled(health["sizes"]) == {16: 1, 256: 3}
    assert (health["places"][0][0], health["places"][0][7], health["places"][5][5]) == (1, 1, 3)
    assert filled(health["objects_an_image"]) == {0: 1, 2: 1, 3: 1}
    assert filled(viewer.client.get(f"{API}health/", {"label": "dog"}).json()["objects_an_image"]) == {0: 2, 1: 1}
    assert "The val split has no “dog”" in viewer.get("health/").text


def test_rejected_marks_and_images_are_not_counted(project, marked, first):
    first.submit(first.open(marked[0]).json(), reject=["dog"])
    first.submit(first.open(marked[1]).json(), image="reject")
    health = first.client.get(f"{API}health/").json()
    assert (health["balance"], filled(health["sizes"])) == ({"cat": {"train": 2}}, {16: 1, 256: 1})


@pytest.mark.parametrize("most", [1, 5000])
def test_each_figure_opens_exactly_what_it_counts(marked, viewer, monkeypatch, most):
    monkeypatch.setattr(health_figures, "MOST_IMAGES", most)
    assert behind(viewer, size=256, limit=1) == {"a.png": 2, "b.png": 1}
    assert behind(viewer, size=256, label="dog") == {"a.png": 1}
    assert behind(viewer, label="cat", split="val") == behind(viewer, cell=7) == {"b.png": 1}
    assert behind(viewer, objects=0, label="dog") == {"b.png": 0, "c.png": 0}


def test_a_large_project_is_sampled_and_says_so(marked, viewer, monkeypatch):
    monkeypatch.setattr(health_figures, "MOST_IMAGES", 2)
    assert "a random sample of" in viewer.get("health/").text


def test_suspects_are_counted_by_label_and_kind(project, marked, first):
    for mark in marked[0].marks.exclude(shape="note"):
        project.suspects.create(kind="loose", score=0.5, image=mark.image, mark=mark, label=mark.label)
    project.suspects.create(kind="leak", score=0.5, image=marked[0], other=marked[1])
    counts = first.client.get(f"{API}health/").json()["suspects"]
    assert counts == {"cat": {"loose": 2}, "dog": {"loose": 1}, "": {"leak": 1}}
    assert "suspects/fix/?kind=loose&amp;label=dog" in first.get("health/").text


def take(person, count, **more):
    return person.api("projects/street/drawn-marks/next/", count=count, **more).json()["audits"]


def answer(person, audit, word):
    return person.api(f"projects/street/drawn-marks/{audit['id']}/", answer=word)


def test_an_audit_draws_only_accepted_marks_and_gives_no_figure_until_it_is_finished(marked, lead, first, second):
    assert "nothing to audit" in lead.api("projects/street/error-estimates/").text
    accept(marked[0])
    estimate = lead.api("projects/street/error-estimates/", count=50).json()
    assert (estimate["accepted"], estimate["left"]) == (3, 3)
    assert lead.api("projects/street/error-estimates/").status_code == 409
    mine, [theirs] = take(first, 2), take(second, 5)
    assert sorted(one["label"] for one in [*mine, theirs]) == ["cat", "cat", "dog"]
    for audit in mine:
        answer(first, audit, "accept")
    assert answer(second, mine[0], "reject").status_code == 409
    latest = lambda: lead.client.get(f"{API}error-estimates/").json()["results"][0]  # noqa: E731
    assert (latest()["error"], latest()["claim"]) == (None, "")
    answer(second, theirs, "reject")
    assert latest()["interval"] == pytest.approx([1 / 3, 1 / 3])
    assert marked[0].marks.filter(decision="reject").count() == 0
    assert lead.client.delete(f"{API}error-estimates/{estimate['id']}/").status_code == 409
    accept(marked[1])
    assert "nothing of 2 that were accepted later" in lead.get("health/").text


def test_the_interval_is_clopper_pearsons_and_unsure_answers_only_widen_it():
    estimate = ErrorEstimate(accepted=10_000)
    assert Tally(estimate, 194, 6, 0, 0).rates == pytest.approx((0.03, 0.0111, 0.0642), abs=1e-4)
    assert Tally(estimate, 190, 6, 4, 0).rates[1:] == pytest.approx((0.0111, 0.0900), abs=1e-4)


def test_a_version_carries_the_latest_finished_estimate(project, marked, lead):
    accept(marked[0], marked[1])
    lead.api("projects/street/error-estimates/", count=2)
    for audit, word in zip(take(lead, 2), ["accept", "reject"], strict=True):
        answer(lead, audit, word)
    lead.api("projects/street/error-estimates/", count=2)
    version = start_version(project, "v1")
    run_jobs()
    version.refresh_from_db()
    assert [version.audit[key] for key in ("drawn_from", "audited", "wrong", "accepted_since")] == [5, 2, 1, 0]
    assert "1.3% to 98.7% of them were wrong" in version.audit["claim"]
