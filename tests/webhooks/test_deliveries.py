import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from labeler.events.models import Event
from labeler.events.record_events import record_event
from labeler.operations.housekeeping import tidy
from labeler.projects.find_projects import get_or_add_project
from labeler.webhooks import send_deliveries
from labeler.webhooks.change_webhooks import add_webhook, change_webhook
from labeler.webhooks.models import EVENTS, Delivery
from labeler.webhooks.send_deliveries import WAITS, claim_webhooks, deliver_due
from tests.servers import wait_for
from tests.webhooks.receiver import receiving


@pytest.fixture
def receiver(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with receiving() as receiver:
        settings.WEBHOOK_HOSTS = [receiver.url]
        yield receiver


def listen(project, receiver, path="/hook", events=tuple(EVENTS)):
    webhook = add_webhook(project, receiver.url + path, events)
    receiver.secrets[path] = webhook.secret
    return webhook


def deliver(*, hurry=False):
    if hurry:
        Delivery.objects.exclude(due=None).update(due=timezone.now())
    for webhook in claim_webhooks():
        deliver_due(webhook)


def names(receiver):
    return [event["type"] for _, _, event in receiver.seen]


def test_a_webhook_gets_its_own_projects_later_events_of_the_kinds_it_chose(project, lead, receiver):
    record_event(project.pk, "version.made", version=0)
    webhook = listen(project, receiver, events=["version.made"])
    record_event(get_or_add_project("other")[0].pk, "version.made")
    record_event(project.pk, "job.ended")
    event = record_event(project.pk, "version.made", lead.user, version=1, name="café")
    change_webhook(webhook, events=list(EVENTS))
    deliver(), deliver(hurry=True)
    data = {"project": "street", "user": "lead", "version": 1, "name": "café"}
    assert [seen[2] for seen in receiver.seen] == [
        {"type": "version.made", "timestamp": event.created.isoformat(), "data": data}
    ]


def test_an_event_that_commits_after_a_later_one_is_not_lost_and_tidying_repeats_none(project, receiver):
    listen(project, receiver)
    slow = record_event(project.pk, "model.trained")
    record_event(project.pk, "job.ended")
    Event.objects.filter(pk=slow.pk).delete()
    deliver()
    slow.save()
    deliver()
    for model in (Event, Delivery):
        model.objects.update(created=timezone.now() - timedelta(days=31))
    for _ in range(2):
        tidy(), deliver()
    assert (names(receiver), Delivery.objects.count()) == (["job.ended", "model.trained"], 0)


def test_failures_back_off_under_one_id_and_end_in_the_log_from_where_they_can_be_sent_again(project, owner, receiver):
    webhook, waits = listen(project, receiver), []
    receiver.answers = [(503, {"Retry-After": "42"})] + [(500, {})] * len(WAITS)
    record_event(project.pk, "job.ended")
    for _ in range(len(WAITS) + 1):
        deliver(hurry=True), deliver()
        due = (delivery := Delivery.objects.get()).due
        waits.append(due and (due - timezone.now()).total_seconds())
    assert (waits[:-1], delivery.state) == (pytest.approx([42, *WAITS[1:]], abs=4), "failed")
    assert "Status 503" in owner.get(f"webhooks/{webhook.pk}/", delivery=delivery.pk).text
    owner.post(f"webhooks/{webhook.pk}/deliveries/{delivery.pk}/again/")
    deliver()
    assert (Delivery.objects.get().state, len(receiver.seen)) == ("done", len(WAITS) + 2)
    assert {seen[1] for seen in receiver.seen} == {delivery.message_id}


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [((307, {"Location": "/moved"}), "not followed"), ((410, {}), "is paused"), (("trickle", {}), "No answer in 1 s")],
)
def test_an_odd_answer_is_no_delivery(project, receiver, answer, outcome, monkeypatch):
    monkeypatch.setattr(send_deliveries, "TIMEOUT_SECONDS", 1 if answer[0] == "trickle" else 15)
    webhook, receiver.answers = listen(project, receiver), [answer]
    receiver.secrets["/moved"] = webhook.secret
    record_event(project.pk, "job.ended")
    deliver()
    delivery = Delivery.objects.get()
    assert (delivery.state, outcome in delivery.attempts[0]["outcome"], len(receiver.seen)) == ("pending", True, 1)
    assert delivery.webhook.is_paused == (answer[0] == 410)


def test_a_receiver_that_hangs_holds_up_no_other(transactional_db, project, receiver, settings):
    with receiving() as dead:
        settings.WEBHOOK_HOSTS = [dead.url, receiver.url]
        listen(project, dead), listen(project, receiver)
        dead.answers = [("trickle", {})]
        record_event(project.pk, "job.ended")
        stuck, other = sorted(claim_webhooks(), key=lambda webhook: webhook.pk)
        thread = threading.Thread(target=send_deliveries._deliver_in_thread, args=[stuck])
        thread.start()
        wait_for(lambda: dead.seen)
        deliver_due(other)
        record_event(project.pk, "model.trained")
        deliver()
        assert (names(receiver), names(dead)) == (["job.ended", "model.trained"], ["job.ended"])
    thread.join()


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.example.com.example.org/",
        "https://example.org/hooks.example.com",
        "https://hooks.example.com@example.org/",
        "https://a:b@hooks.example.com/",
        "http://hooks.example.com/",
        "https://hooks.example.com:8443/",
        "https://hooks.example.com\\.example.org/",
        "hooks.example.com",
        "https://[",
    ],
)
def test_only_a_listed_host_can_be_chosen(project, owner, settings, url):
    """Nothing is sent: no worker runs here."""
    settings.WEBHOOK_HOSTS = ["https://hooks.example.com"]
    assert owner.api("projects/street/webhooks/", url=url).status_code == 400
    assert owner.api("projects/street/webhooks/", url="https://HOOKS.example.com:443/a?b=c").status_code == 201


def test_a_host_that_the_operator_has_struck_off_gets_nothing(project, receiver, settings):
    listen(project, receiver)
    settings.WEBHOOK_HOSTS = ["http://127.0.0.1:1"]
    record_event(project.pk, "job.ended")
    deliver()
    assert (receiver.seen, "operator lists" in Delivery.objects.get().attempts[0]["outcome"]) == ([], True)


def test_an_owner_adds_tests_pauses_and_deletes_one_on_its_pages(project, owner, receiver):
    receiver.secrets["/hook"] = owner.post("webhooks/", url=f"{receiver.url}/hook", events=["job.ended"]).context[
        "secret"
    ]
    page = f"webhooks/{project.webhooks.get().pk}/"
    assert "whsec_" not in owner.get(page).text + owner.client.get("/api/v1/projects/street/webhooks/").text

    def outcome_of_a_test():
        owner.post(page, action="test"), deliver()
        [newest, *_] = owner.client.get(f"/api/v1/projects/street/{page}deliveries/").json()["results"]
        return newest["state"], [attempt["outcome"] for attempt in newest["attempts"]]

    assert outcome_of_a_test() == ("done", ["Status 204"])
    owner.post(page, action="secret")
    assert outcome_of_a_test() == ("failed", ["Status 401"])
    owner.post(page, action="pause")
    assert outcome_of_a_test() == ("pending", [])
    assert "No webhooks yet" in owner.post(page, action="delete").text
