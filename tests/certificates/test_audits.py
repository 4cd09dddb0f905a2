from django.utils import timezone

from judging.certify.slices import Outcome
from labeler.certificates.audits import ask_for_audits, audits_left
from labeler.certificates.evidence import weigh_audits
from labeler.certificates.models import Audit
from labeler.datasets.labels import rename_label
from labeler.datasets.models import Label, Mark, Review
from labeler.review.models import Lease, Order
from labeler.review.queues import add_queue
from tests.build import box, make_image
from tests.certificates.build import answer, frozen, herd, take


def entry_of(audit):
    return Audit.objects.get(pk=audit["id"]).entry


def test_an_auditor_is_told_no_score_verdict_or_rank(project, first):
    for image in herd(project, 4):
        for mark in image.marks.all():
            advice = {"subject": "mark", "decision": "accept", "advisory": True, "judge_kind": "model"}
            image.verdicts.create(mark=mark, judge="oracle", score=0.4242, **advice)
    Mark.objects.update(extra={"confidence": 0.4242}, score=0.4242, judge_score=0.4242)
    certificate = frozen(project, audits=5)
    reply = first.api("projects/street/audits/next/", count=5)
    assert len(reply.json()["audits"]) == 5
    for text in (reply.text, first.get("audit/").text):
        assert not any(secret in text for secret in ("4242", "oracle", "score", "verdict", "band"))
    places = list(certificate.entries.order_by("pk").values_list("place", flat=True))
    assert sorted(places) == list(range(120)) != places


def test_an_answer_is_a_persons_verdict_and_can_be_repeated_or_corrected(project, first):
    herd(project, 4)
    frozen(project, audits=1)
    [audit] = take(first)
    for word, outcome, reviews in (
        ("accept", Outcome.RIGHT, 1),
        ("accept", Outcome.RIGHT, 1),
        ("reject", Outcome.WRONG, 2),
    ):
        assert answer(first, audit, word).status_code == 204
        entry = entry_of(audit)
        assert (entry.outcome, entry.mark.decision, Review.objects.count()) == (outcome, word, reviews)
    assert answer(first, audit, "skip").status_code == 409
    assert take(first) == []


def test_an_audit_holds_its_image_and_goes_to_one_person_at_a_time(project, first, second):
    [image] = herd(project, 1, cats=120)
    frozen(project, audits=1)
    [audit] = take(first)
    assert (take(second), second.open(image).status_code) == ([], 409)
    assert take(first, holding=[audit["id"]]) == []
    assert answer(second, audit).status_code == 404

    Lease.objects.update(expires=timezone.now())
    [again] = take(second)
    answer(second, again, "reject")
    answer(first, audit, "accept")
    entry = entry_of(audit)
    assert (entry.outcome, entry.mark.decision) == (Outcome.WRONG, "reject"), "the first answer counts"


def test_a_skipped_audit_counts_against_until_someone_else_answers(project, first, second):
    herd(project, 4, ghosts=1)
    certificate = frozen(project, error=0.5, audits=12)
    skipped = take(first, 12)
    for audit in skipped:
        answer(first, audit, "skip")
    evidence = weigh_audits(certificate)
    assert (evidence.skipped, evidence.certified, take(first)) == (12, None, [])
    assert not Mark.objects.exclude(decision="").exists()
    for audit in take(second, 12):
        answer(second, audit, "accept")
    evidence = weigh_audits(certificate)
    assert (evidence.skipped, evidence.certified.audits) == (0, 12)


def test_audits_end_once_the_whole_set_passes_and_go_on_if_it_no_longer_does(project, first, second):
    herd(project, 4, cats=30, ghosts=0)
    certificate = frozen(project, error=0.2, audits=100)
    take(first)
    certificate.entries.exclude(outcome=None).update(outcome=Outcome.RIGHT)
    assert (take(first), weigh_audits(certificate).certified.audits, audits_left(project)) == ([], 50, 0)
    for _ in range(3):
        second.review()
    assert weigh_audits(certificate).certified is None
    ask_for_audits(certificate, 1)
    assert take(first)


def test_answering_only_the_easy_audits_proves_nothing(project, first):
    herd(project, 4, cats=10, ghosts=20)
    certificate = frozen(project, audits=40)
    held = []
    while audits := take(first, 20, holding=held):
        held += [audit["id"] for audit in audits]
        for audit in audits:
            if audit["label"] == "cat":
                answer(first, audit)
    evidence = weigh_audits(certificate)
    assert evidence.audits > 8
    assert (evidence.slices[-1].wrong, evidence.certified) == (0, None)


def test_a_mark_that_changed_after_the_freeze_is_audited_as_it_was_and_keeps_its_verdict(project, first, second):
    herd(project, 1, cats=100, ghosts=0)
    frozen(project, audits=1)
    second.review(fix={"cat": {"label": "dog"}})
    [audit] = take(first)
    assert (audit["label"], audit["bounds"][1::2]) == ("cat", [0.2, 0.6])
    answer(first, audit, "reject")
    assert entry_of(audit).outcome == Outcome.WRONG
    assert set(Mark.objects.filter(is_current=True).values_list("decision", flat=True)) == {"accept"}


def test_an_audit_does_not_end_a_round_of_blind_reviews(project, first, second):
    [image] = herd(project, 1, cats=100, ghosts=0)
    frozen(project, audits=1)
    second.review(add_queue(project, "blind", {}, Order.NAME, 2))
    [audit] = take(first)
    answer(first, audit)
    image.refresh_from_db()
    assert (entry_of(audit).outcome, image.state) == (Outcome.RIGHT, "collecting")


def test_only_the_less_sure_of_two_twins_is_shown_as_a_possible_duplicate(project, first):
    marks = [box("cat", (n / 50, 0.2, (n + 0.9) / 50, 0.6 + s / 10), score=s) for n in range(50) for s in (0.8, 0.9)]
    make_image(project, marks=marks)
    frozen(project, audits=20)
    assert {(entry_of(audit).mark.score, len(audit["twins"])) for audit in take(first, 20)} == {(0.9, 0), (0.8, 1)}


def test_marks_of_two_merged_labels_can_be_twins(project, first):
    places = [(n / 50, 0.2, (n + 0.9) / 50, 0.6) for n in range(50)]
    make_image(project, marks=[box(label, at, score=s) for at in places for label, s in (("cat", 0.9), ("kit", 0.8))])
    rename_label(Label.objects.get(name="kit"), "cat")
    frozen(project, audits=8)
    assert {(entry_of(audit).mark.score, len(audit["twins"])) for audit in take(first, 8)} == {(0.9, 0), (0.8, 1)}


def test_a_rejected_mark_makes_no_other_a_duplicate(project, lead, first):
    marks = [box("cat", (n / 100, 0.2, (n + 0.9) / 100, 0.6 + s / 10), score=s) for n in range(100) for s in (0.8, 0.9)]
    item = lead.open(make_image(project, marks=marks)).json()
    lead.act(item, "submit", verdicts={mark["id"]: "reject" for mark in item["marks"] if mark["score"] == 0.9})
    frozen(project, audits=5)
    assert [audit["twins"] for audit in take(first, 5)] == [[]] * 5


def test_two_auditors_on_one_image_both_decide_their_marks(project, first, second):
    herd(project, 1, cats=100, ghosts=0)
    frozen(project, audits=3)
    one, two = take(first, 2)
    answer(first, one)
    [three] = take(second)
    answer(first, two, "reject")
    answer(second, three)
    assert [entry_of(audit).mark.decision for audit in (one, two, three)] == ["accept", "reject", "accept"]
