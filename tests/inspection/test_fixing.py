import pytest

from judging.marks import Mark
from labeler.datasets.models import State
from labeler.learning.choose_examples import teachable
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import box, cat_and_dog, make_image, state_of
from tests.inspection.build import answer, listed, marks_on, suspect

CAT, DOG, ELSEWHERE = (0.1, 0.2, 0.4, 0.6), (0.5, 0.3, 0.9, 0.8), (0.0, 0.7, 0.2, 0.9)
FIXES = {
    "wrong-label": ({"on": "cat", "better_label": "dog"}, [("dog", CAT, "accept"), ("dog", DOG, "")]),
    "loose": ({"on": "cat", "better_box": ELSEWHERE}, [("cat", ELSEWHERE, "accept"), ("dog", DOG, "")]),
    "not-there": ({"on": "cat"}, [("cat", CAT, "reject"), ("dog", DOG, "")]),
    "missing": (
        {"box": ELSEWHERE, "better_label": "cat"},
        [("cat", CAT, ""), ("dog", DOG, ""), ("cat", ELSEWHERE, "accept")],
    ),
}


@pytest.fixture
def image(project):
    return make_image(project, marks=cat_and_dog())


def shown(person, **query):
    return person.get("suspects/fix/", **query).context["suspect"]


@pytest.mark.parametrize("kind", FIXES)
def test_a_fix_is_one_review_however_often_it_is_sent_and_can_be_undone(image, first, kind):
    fields, fixed = FIXES[kind]
    one, other, before = suspect(image, kind, **fields), suspect(image, "tiny", on="dog", score=0.1), marks_on(image)
    assert shown(first) == one
    for _ in range(2):
        assert answer(first, one, "fix").json()["outcome"] == "fixed"
    assert (marks_on(image), image.reviews.get().user) == (fixed, first.user)
    assert [row["id"] for row in listed(first)] == [other.pk]

    assert answer(first, one, "reopen").status_code == 200
    assert marks_on(image) == before
    assert [row["id"] for row in listed(first)] == [one.pk, other.pk]
    answer(first, one, "fix")
    assert marks_on(image) == fixed


def test_a_reviewed_image_stays_fit_to_learn_from(project, image, first):
    first.review()
    one = suspect(image, "wrong-label", on="cat", better_label="dog")
    for verb in ("fix", "reopen"):
        assert answer(first, one, verb).status_code == 200
        assert (state_of(image), list(teachable(project))) == (State.REVIEWED, [image])


def test_an_image_that_was_sent_back_stays_so(image, first):
    first.act(first.next(), "rework", comment="Look again")
    answer(first, suspect(image, "loose", on="cat", better_box=ELSEWHERE), "fix")
    assert state_of(image) == State.REWORK


def test_another_label_can_be_chosen_but_not_made_up(project, image, first):
    make_image(project, "b.png", [box("fox")])
    one = suspect(image, "wrong-label", on="cat", better_label="dog")
    assert [answer(first, one, "fix", label=name).status_code for name in ("wolf", "cat", "fox")] == [400, 400, 200]
    assert marks_on(image)[0] == ("fox", CAT, "accept")


def test_a_polygon_is_never_turned_into_a_box(project, first):
    image = make_image(project, marks=[Mark(shape="polygon", points=[(0.1, 0.1), (0.5, 0.1), (0.3, 0.6)], label="cat")])
    one = suspect(image, "loose", on="cat", better_box=ELSEWHERE)
    assert "Fix in the editor" in first.get("suspects/fix/").text
    assert answer(first, one, "fix").status_code == 400


def test_two_people_get_different_suspects_and_only_one_answer_counts(image, first, second):
    one, other = suspect(image, "not-there", on="cat", score=0.9), suspect(image, "not-there", on="dog")
    assert [shown(first), shown(second), shown(first)] == [one, other, one]
    answer(first, one, "dismiss")
    assert "first has already answered" in second.post("suspects/answer/", suspect=one.pk, answer="fix").text
    assert answer(second, one, "reopen").status_code == 403
    assert not image.reviews.exists()


def test_work_in_the_editor_is_respected_and_closes_the_suspects_that_it_fixes(image, first, second):
    one = suspect(image, "not-there", on="cat")
    suspect(image, "missing", box=ELSEWHERE, better_label="cat", score=0.1)
    assert shown(first) == one
    item = second.next()
    assert (shown(first), answer(first, one, "fix").status_code) == (None, 409)
    second.submit(item, reject=["cat"], added={"new": box("cat", ELSEWHERE).model_dump()})
    page = first.get("suspects/fix/")
    assert (page.context["suspect"], page.context["rate"].answers, listed(first)) == (None, [True], [])


def test_a_fix_is_not_undone_over_later_work(image, first, second):
    answer(first, one := suspect(image, "not-there", on="cat"), "fix")
    second.review()
    assert answer(first, one, "reopen").status_code == 409


def test_a_fix_does_not_pass_over_blind_reviews(project, image, first, second, lead):
    one, queue = suspect(image, "not-there", on="cat"), add_queue(project, "Blind", {}, Order.NAME, 2)
    assert (shown(first), answer(first, one, "fix").status_code) == (None, 409)
    second.review(queue)
    assert (shown(lead), answer(lead, one, "fix").status_code) == (None, 409)


def test_the_page_says_when_the_suspects_have_run_dry(project, first, viewer):
    image = make_image(project, marks=[box(f"label {number}") for number in range(22)])
    for number in range(22):
        if number == 21:
            assert "good place to stop" not in viewer.get("suspects/").text
        answer(first, suspect(image, "tiny", on=f"label {number}"), "fix" if number < 4 else "dismiss")
    page = viewer.get("suspects/").text
    assert "2 of the last 20" in page
    assert "good place to stop" in page
