import pytest
from django.core.management import CommandError, call_command

from judging.certify.slices import Outcome
from labeler.certificates.audits import ask_for_audits
from labeler.certificates.evidence import weigh_audits
from labeler.certificates.freeze_marks import start_certificate
from labeler.certificates.frozen import is_frozen
from labeler.certificates.models import Unit
from labeler.certificates.records import manifest_records
from labeler.datasets.change_images import propose_marks
from labeler.datasets.models import Decision, Label
from tests.build import MODEL, box, exported_labels, make_image, picture_bytes, run_jobs, state_of

LEFT, RIGHT = (0.1, 0.2, 0.3, 0.6), (0.6, 0.2, 0.8, 0.6)
BIRD = {"new": {"shape": "box", "box": [0.4, 0.1, 0.5, 0.3], "label": "bird"}}


@pytest.fixture(autouse=True)
def few_images(monkeypatch):
    monkeypatch.setattr("labeler.certificates.freeze_marks.FEWEST", 8)


def pairs(project, count, name="sure", score=0.99, left_out=0.0):
    images = [make_image(project, f"{name}{n}.png", data=picture_bytes()) for n in range(count)]
    marks = [box("cat", LEFT, score=0.99), box("dog", RIGHT, score=score)]
    for image in images:
        propose_marks(image.pk, marks, None, MODEL, left_out=left_out)
    return images


def frozen(project, audits=0, corrections=0):
    certificate = start_certificate(project, None, Decision.ACCEPT, {}, 0.5, 0.9, Unit.IMAGES, corrections)
    run_jobs()
    if audits:
        ask_for_audits(certificate, audits)
    certificate.refresh_from_db()
    return certificate


def take(person, *holding):
    response = person.api("projects/street/audits/images/next/", holding=[item["lease"] for item in holding])
    assert response.status_code in (200, 204), response.content
    return response.json() if response.status_code == 200 else None


def outcome(certificate, item):
    weigh_audits(certificate)
    return Outcome(certificate.entries.get(image=item["image"]["id"]).outcome)


@pytest.mark.parametrize("allowed", [0, 1])
def test_an_image_is_wrong_once_it_needs_more_corrections_than_are_allowed(project, first, allowed):
    pairs(project, 12)
    certificate = frozen(project, audits=8, corrections=allowed)
    for corrections, work in [
        (0, {}),
        (1, {"added": BIRD}),
        (1, {"reject": ["dog"]}),
        (1, {"fix": {"cat": {"box": [0.1, 0.2, 0.31, 0.6]}}}),
        (1, {"fix": {"cat": {"label": "dog", "box": [0.1, 0.2, 0.4, 0.6]}}}),
        (2, {"reject": ["dog"], "added": BIRD}),
        (2, {"image": "reject"}),
    ]:
        item = take(first)
        assert first.submit(item, **work).status_code == 200
        assert outcome(certificate, item) == (Outcome.WRONG if corrections > allowed else Outcome.RIGHT), work


def test_only_a_full_review_of_the_frozen_marks_is_an_audit(project, lead, first, second):
    pairs(project, 12)
    certificate = frozen(project, audits=4)
    items = []
    for _ in range(4):
        items.append(take(first, *items))
    assert take(second) is None
    in_bulk, sent_back, marked_again, corrected = items
    first.act(sent_back, "rework", comment="Look again")
    first.submit(corrected)
    for item in (in_bulk, marked_again):
        first.act(item, "release")
    lead.post("images/bulk/", action="accept-marks", image=in_bulk["image"]["id"])
    propose_marks(marked_again["image"]["id"], [box("cat")], None, MODEL)
    run_jobs()
    assert [outcome(certificate, item).name for item in items] == ["WAITING", "WAITING", "SKIPPED", "RIGHT"]

    first.submit(first.act(corrected, "reopen").json(), reject=["cat"])
    while item := take(second):
        second.submit(item)
    assert [outcome(certificate, item).name for item in items] == ["RIGHT", "RIGHT", "SKIPPED", "WRONG"]


def test_weak_marks_and_strong_leftovers_rank_last_and_reviewed_images_are_never_frozen(project, first):
    [reviewed], _ = pairs(project, 1, "done"), first.review()
    doubtful = [*pairs(project, 2, "weak", score=0.75), *pairs(project, 2, "missing", left_out=0.65)]
    pairs(project, 6)
    entries = frozen(project).entries.order_by("place").values_list("image", flat=True)
    assert (len(entries), set(entries[6:])) == (10, {image.pk for image in doubtful})
    assert list(project.images.exclude(is_frozen(project))) == [reviewed]


def test_its_images_end_finished_until_it_is_revoked(project, lead, first, capsys):
    images = pairs(project, 30)
    empty = make_image(project, "empty.png", marks=[])
    call_command("certify", "street", "start", "--images", "--error", "0.5", "--confidence", "0.9")
    assert "there is no forecast" in capsys.readouterr().out
    certificate = project.certificates.get()
    lead.post(f"certificates/{certificate.pk}/audits/", audits=10)
    assert first.get("audit/").url.endswith("/audit/images/")
    while item := take(first):
        first.submit(item)
    changed, overruled, kept, *_ = (image for image in images if state_of(image) == "unreviewed")
    propose_marks(changed.pk, [box("cat")], None, MODEL)
    lead.post(f"certificates/{certificate.pk}/issue/")
    run_jobs()
    assert (
        list(project.images.exclude(state="reviewed"))
        == list(project.images.filter(~is_frozen(project), version=0))
        == [changed]
    )
    assert (state_of(empty), exported_labels(project, kept.name)) == ("reviewed", ["cat", "dog"])

    first.submit(first.open(overruled).json(), reject=["dog"])
    [record] = manifest_records(project)
    assert record["claim"] == (
        "20 images were accepted without a person. With 90% confidence, at most 50% of them need any correction. "
        "People have since decided 1 of them, which leaves 19 on its word alone."
    )
    lead.post(f"certificates/{certificate.pk}/revoke/")
    run_jobs()
    assert (state_of(kept), state_of(empty), state_of(overruled)) == ("unreviewed", "unreviewed", "reviewed")
    names = project.events.filter(name__startswith="certificate").order_by("pk").values_list("name", flat=True)
    assert list(names) == ["certificate.issued", "certificate.revoked"]


def test_images_whose_label_has_changed_are_left_to_people(project, first):
    pairs(project, 10)
    certificate = frozen(project, audits=1)
    Label.objects.filter(name="dog").update(merged_into=Label.objects.get(name="cat"))
    first.submit(item := take(first))
    assert (outcome(certificate, item), weigh_audits(certificate).slices[-1].undecided) == (Outcome.SKIPPED, 0)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--images", "--reject"], "can only accept"),
        (["--images", "--label", "cat"], "takes no label"),
        (["--images", "--corrections", "-1"], "from 0 to 100"),
        (["--corrections", "1"], "Only a certificate on whole images"),
        (["--images"], "images with marks that nobody has reviewed, and this set has 0"),
    ],
)
def test_terms_that_make_no_sense_are_refused(project, flags, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("certify", "street", "start", *flags)
