import csv
from datetime import UTC, datetime

from labeler.datasets.models import Review
from tests.build import box
from tests.teamwork.calls import call, refusal


def counts(person, **span):
    days = call(person, "work-report/", "GET", **span)["days"]
    return {day.pop("person"): {n: v for n, v in day.items() if v and n not in ("day", "minutes")} for day in days}


def test_each_persons_work_is_counted_and_a_reviewer_sees_only_their_own(images, lead, first, second):
    call(lead, "approval-rules/", person="first")
    first.review(reject=["dog"], fix={"cat": {"label": "lynx"}}, added={"a": box("bird").model_dump()})
    lead.act(call(lead, "approvals/next/"), "rework", comment="Look again")
    first.review(reject=["dog"])
    lead.submit(call(lead, "approvals/next/"))
    second.act(second.next(), "ask", text="Why?")
    own = {"images": 1, "accepted": 2, "rejected": 1, "drawn": 1, "fixed": 1, "returned": 1}
    assert counts(lead) == {"first": own, "lead": {"approved": 1, "sent_back": 1}, "second": {"questions": 1}}
    assert counts(first) == {"first": own}
    assert "second" in lead.get("work-report/").text


def test_the_csv_has_local_days_and_no_formula(images, lead, first, settings):
    settings.TIME_ZONE, first.user.username = "Asia/Tokyo", "+1"
    first.user.save()
    for minute in (1, 3, 11):
        first.review()
        Review.objects.filter(pk=Review.objects.latest("pk").pk).update(
            created=datetime(2025, 3, 1, 20, minute, tzinfo=UTC)
        )
    response = lead.get("work-report/", first="2025-03-02", last="2025-03-02", csv="")
    [row] = csv.DictReader(response.content.decode("utf-8-sig").splitlines())
    assert [row[name] for name in ("person", "day", "images", "minutes")] == ["'+1", "2025-03-02", "3", "10"]
    assert "at most 366" in refusal(lead, "work-report/", "GET", first="2020-01-01")
    assert "2000" in refusal(lead, "work-report/", "GET", last="0001-01-01")
