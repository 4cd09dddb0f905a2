from datetime import timedelta

import pytest
from django.utils import timezone

from judging.errors import Refused
from labeler.certificates.issue_certificates import issue_certificate
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Review, Who
from labeler.quality.progress import finishing_reviews
from labeler.review.gold.keys import add_gold
from labeler.review.models import Attempt, Order
from labeler.review.queues import add_queue
from labeler.review.record_reviews import record_review
from labeler.review.submission import Submission
from tests.build import box, make_image, run_jobs, state_of
from tests.certificates.build import audit_all, frozen, herd, issued
from tests.certificates.conftest import seeded_draws  # noqa: F401
from tests.quality.conftest import make_gold, mix


def test_gold_arrives_partly_certified_as_other_work_does(project, lead, first, second):
    gold = make_gold(project, lead)
    images = herd(project, 20, cats=5, ghosts=1)
    issued(project, first, label="cat")
    queue = add_queue(project, "not audited", {}, Order.NAME, 1)
    for image in images:
        if image.reviews.exclude(user=None).exists():
            second.act(second.open(image).json(), "skip")
    mix(project)

    def verdicts(item):
        return item["image"]["state"], {m["label"]: m["verdict"] for m in item["marks"] if m["label"] != "dog"}

    item = second.next(queue)
    real = second.next(queue, holding=[item["lease"]])
    assert (item["image"]["id"], verdicts(item)) == (gold.pk, verdicts(real))
    assert verdicts(item)[1]["cat"]["judge_kind"] == "certificate"
    second.act(item, "submit", verdicts={mark["id"]: "accept" for mark in item["marks"] if not mark["verdict"]})
    assert list(Attempt.objects.values_list("decisions", "mistakes")) == [(2, {"extra": 1})]
    assert verdicts(second.act(item, "reopen").json())[1]["cat"] == verdicts(real)[1]["cat"]


def test_an_image_that_only_audits_finished_is_no_gold(project, first):
    image = make_image(project, marks=[box("cat")])
    verdicts = Submission(verdicts={str(image.marks.get().pk): "accept"})
    with change_image(image.pk) as change:
        record_review(change, Who.person(first.user), Review.Action.AUDIT, verdicts, image.annotation)
    assert state_of(image) == "reviewed"
    with pytest.raises(Refused, match="review of the whole image"):
        add_gold(project, project.images.all())


def test_a_certified_image_is_finished_when_the_certificate_is_applied(project, first):
    herd(project, 20, cats=5, ghosts=0)
    certificate, now, day = frozen(project, error=0.5, audits=12), timezone.now(), timedelta(days=1)
    audit_all(first)
    Review.objects.update(created=now - 2 * day)
    issue_certificate(certificate, None)
    run_jobs()
    earlier, today = (finishing_reviews(project, start, start + 2 * day) for start in (now - 3 * day, now - day))
    assert (earlier.count(), today.count()) == (0, 20)
