from playwright.sync_api import expect

from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import box, make_image
from tests.inspection.build import marks_on, suspect


def test_suspects_are_fixed_skipped_and_undone_by_keys(transactional_db, project, first, visit):
    image = make_image(project, f"{MARKUP}.png", [box(MARKUP), box("dog", (0.6, 0.1, 0.9, 0.4))])
    make_image(project, marks=[box("fox")])
    wrong = suspect(image, "wrong-label", on=MARKUP, better_label="dog", score=0.9)
    stray = suspect(image, "not-there", on="dog")
    page = visit(first, "suspects/")
    assert_sound(page)
    page.goto(page.url + "fix/")

    def press(on, *keys):
        expect(page.locator(f"[data-ready] [data-suspect='{on.pk}']" if on else "[data-ready] .empty")).to_be_visible()
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    assert_sound(page)
    press(wrong, "f")
    assert marks_on(image)[0][0] == "dog"
    press(stray, "z")
    press(wrong, "l", "f", "Enter")
    press(stray, "s")
    page.get_by_text("Start from the top").click()
    press(stray, "r")
    expect(page.get_by_text("1 of the last 2")).to_be_visible()
    assert [(label, decision) for label, _, decision in marks_on(image)] == [("fox", "accept"), ("dog", "")]
