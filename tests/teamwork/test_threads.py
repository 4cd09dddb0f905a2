from datetime import timedelta

import pytest
from django.utils import timezone

from labeler.review.gold.keys import add_gold, set_rates
from labeler.review.models import Order
from labeler.review.queues import add_queue
from labeler.teamwork import notices
from labeler.teamwork.models import Notice
from tests.build import cat_and_dog, make_image
from tests.teamwork.calls import assign, call, inbox, refusal


def ask(person, text="Is this a cat?", **place):
    item = person.next()
    response = person.act(item, "ask", text=text, **place)
    assert response.status_code == 201, response.content
    return item, response.json()


def test_a_question_goes_to_the_leads_and_its_image_waits_for_the_asker(project, image, lead, owner, first, second):
    item, thread = ask(first)
    assert first.act(item, "ask", text="Is this a cat?").json()["id"] == thread["id"]
    assert (first.next(), second.next(), second.open(image).status_code) == (None, None, 409)
    assert [inbox(one) for one in (lead, owner, second)] == [["first asked about a.png"]] * 2 + [[]]
    for _ in range(2):
        page = lead.post(f"threads/{thread['id']}/", text="<b>Yes</b>")
    assert page.text.count("&lt;b&gt;Yes") == 1
    assert (inbox(first), inbox(owner, is_read=False), second.next()) == (["lead answered on a.png"], [], None)
    make_image(project, "0.png", cat_and_dog())
    again = first.next()
    assert (again["image"]["name"], again["open_threads"]) == ("a.png", 1)


def test_a_lead_can_open_an_assigned_image_that_was_asked_about(image, lead, first):
    assign(lead, first)
    ask(first)
    assert lead.submit(lead.open(image).json()).status_code == 200


def test_a_thread_is_open_until_its_people_resolve_it(image, lead, first, second):
    _, thread = ask(first, mark=image.marks.first().pk)
    path = f"threads/{thread['id']}/"
    assert thread["box"] == [0.1, 0.2, 0.4, 0.6]
    assert call(second, f"{path}comments/", text="I wonder too")["awaits_answer"]
    refusal(second, path, "PATCH", 403, is_resolved=True)
    assert call(first, path, "PATCH", is_resolved=True)["resolved"]
    assert first.next()["open_threads"] == 0
    assert call(first, f"{path}comments/", text="Or is it?")["awaits_answer"]
    assert "Is this a cat?" in lead.get("threads/", show="unanswered").text


@pytest.mark.parametrize("body", [{"text": " "}, {"text": "x" * 5001}, {"mark": 10**9}, {"box": [0.5, 0, 0.1, 1]}])
def test_a_bad_comment_is_refused(image, first, body):
    assert refusal(first, "threads/", **{"image": image.pk, "text": "x"} | body)
    assert not image.threads.exists()


def test_a_question_in_a_blind_review_is_hidden_and_holds_up_nobody(project, image, lead, first, second):
    add_queue(project, "blind", {}, Order.NAME, 2)
    _, thread = ask(first, "I think the dog is a wolf")
    assert second.review()["open_threads"] == 0
    assert second.get(f"threads/{thread['id']}/").status_code == 404
    call(lead, f"threads/{thread['id']}/comments/", text="Decide it yourself")
    first.review()
    assert second.get(f"threads/{thread['id']}/").status_code == 200


def test_threads_do_not_give_gold_away(project, image, lead, first):
    lead.review()
    call(lead, "threads/", image=image.pk, text="This one is gold")
    add_gold(project, project.images.all())
    set_rates(project, 1, 0)
    make_image(project, "day/b.png", cat_and_dog())
    item, thread = ask(first, mark=10**9)
    assert (item["open_threads"], thread["name"]) == (0, "day/a.png")
    assert call(first, "threads/", "GET")["results"] == [thread]
    assert "dog" not in first.get(f"threads/{thread['id']}/").text


def test_unread_notices_are_mailed_together_once_and_again_after_a_failure(
    images, lead, first, settings, mailoutbox, monkeypatch
):
    def refuse(*_):
        raise OSError("the server is down")

    def later():
        Notice.objects.exclude(mail_due=None).update(mail_due=timezone.now() - timedelta(seconds=1))
        notices.mail_notices()

    settings.SENDS_MAIL, settings.SITE_URL, lead.user.email = True, "https://example.com", "lead@example.com"
    lead.user.save()
    threads = [ask(first, f"Question {number}")[1] for number in range(3)]
    lead.get(f"threads/{threads[0]['id']}/")
    notices.mail_notices()
    with monkeypatch.context() as patch:
        patch.setattr(notices, "mail_to", refuse)
        later()
    assert mailoutbox == []
    later(), later()
    [mail] = mailoutbox
    assert (mail.to, mail.subject) == (["lead@example.com"], "[Street] first asked about b.png, and 1 more")
    assert "Question 0" not in mail.body
    link = mail.body.split("Question 2\nhttps://example.com")[1].split()[0]
    assert "Question 2" in lead.client.get(link, follow=True).text
    assert inbox(lead, is_read=False) == ["first asked about b.png"]
