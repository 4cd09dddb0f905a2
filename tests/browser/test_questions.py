from playwright.sync_api import expect

from labeler.datasets.change_images import propose_marks
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import MODEL, box
from tests.questions.rows import FRACTIONS, make_question, scores


def test_drawing_the_witnesses_answers_a_count(project, edit):
    make_question(project)
    make_question(project, "b.png", answer="C", kind="point_map", witnesses={"nose": [400, 250]})
    editor = edit()
    page, answer = editor.page, editor.page.get_by_label("Answer", exact=True)
    expect(page.get_by_role("group", name="The question")).to_contain_text("How many cats are there?")
    for corners in FRACTIONS:
        editor.drag(corners[:2], corners[2:])
    expect(answer).to_have_value("2")
    editor.press("Enter")
    editor.shows("b.png")
    editor.wait_until_saved()
    assert scores(project)["first"][:2] == ("2", 1)
    assert scores(project)["first"][2] > 0.97

    editor.click((0.5, 0.5))
    editor.label("nose")
    editor.press("Enter")
    expect(answer).to_be_focused()
    editor.press("c", "Enter", "Enter")
    expect(page.locator("review-editor")).to_have_attribute("data-state", "empty")
    editor.wait_until_saved()
    assert project.questions.get(image__name="b.png").scores.get().overall > 0.99


def test_a_count_that_differs_from_its_witnesses_is_pointed_out(project, edit, visit, lead):
    image = make_question(project, prompt=f"How many {MARKUP}?", task=MARKUP)
    marks = [box("witness", corners) for corners in [(0, 0, 0.05, 0.05), *FRACTIONS]]
    propose_marks(image.pk, marks, None, MODEL, answer="4")
    editor = edit()
    page, note = editor.page, editor.page.locator("[data-part=witnesses]")
    expect(note).to_contain_text("It has 3 witnesses")
    assert_sound(page)
    editor.press("Enter")
    expect(page.locator(".tip")).to_contain_text("The answer is not the number of witnesses")
    note.get_by_role("button", name="Use 3").click()
    editor.press("x")
    expect(page.get_by_label("Answer", exact=True)).to_have_value("2")
    editor.press("5")
    expect(note).to_contain_text("It has 2 witnesses")
    editor.press("Enter", "Enter")
    expect(page.locator("review-editor")).to_have_attribute("data-state", "empty")
    editor.wait_until_saved()
    assert scores(project) == {"first": ("5", 0, 1)}

    page = visit(lead, "questions/")
    assert_sound(page)
    page.locator(".tile a").click()
    expect(page.locator(".answers")).to_contain_text("The count differs from its witnesses")
    assert_sound(page)
