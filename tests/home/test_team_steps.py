from tests.build import cat_and_dog, make_image
from tests.home.test_next_step import buttons, steps
from tests.teamwork.calls import assign, call


def test_assigned_work_is_offered_to_its_people_alone(project, lead, first, second):
    make_image(project, "a.png", cat_and_dog())
    assign(lead, first)
    assert [step.title for step in steps(first)] == ["1 image left in “Monday”"]
    assert "Inbox" in first.get("").content.decode()
    for other in (lead, second):
        assert steps(other)[0].title == "The rest is with other people"


def test_work_that_awaits_approval_is_not_finished(project, lead, first):
    make_image(project, "a.png", cat_and_dog())
    call(lead, "approval-rules/")
    first.review()
    assert steps(first)[0].title == "1 image awaiting approval"
    assert buttons(lead)[0] == "Approve"


def test_a_question_leads_the_lead_to_it(project, lead, first):
    make_image(project, "a.png", cat_and_dog())
    assert first.act(first.next(), "ask", text="Is a lynx a cat?").status_code < 300
    assert buttons(lead)[0] == "Answer"
