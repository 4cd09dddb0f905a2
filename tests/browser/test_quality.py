from playwright.sync_api import expect

from labeler.review.models import Attempt
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import cat_and_dog, make_image
from tests.quality.conftest import furnish_figures, make_gold, mix


def test_the_quality_pages_are_sound(transactional_db, project, lead, first, second, visit):
    furnish_figures(project, lead, first, second, MARKUP)
    page = visit(lead, "quality/")
    expect(page.locator(".waiting")).to_have_count(0)
    assert_sound(page)
    page.emulate_media(color_scheme="dark")
    page.get_by_role("combobox", name="Label").select_option("cat")
    expect(page.locator("#models")).to_contain_text("Right, of cat")
    assert_sound(page)
    page.locator("#models .plot a").first.click()
    expect(page.locator(".case").first).to_contain_text("cat 0.90: right")
    assert_sound(page)
    for path in ("quality/gold/", "quality/opinions/", "quality/spending/"):
        assert_sound(visit(lead, path))


def test_gold_is_reviewed_and_corrected_in_the_editor_like_any_image(transactional_db, project, lead, edit):
    make_gold(project, lead)
    make_image(project, "real.png", cat_and_dog())
    mix(project)
    editor = edit()
    editor.shows("gold.png")
    expect(editor.page.get_by_role("link", name="History")).to_be_hidden()
    editor.submit()
    editor.shows("real.png")
    editor.press("p")
    editor.shows("gold.png")
    assert Attempt.objects.get().mistakes == {"extra": 1}
    editor.press("j", "j", "j", "x")
    editor.submit()
    editor.shows("real.png")
    editor.submit()
    expect(editor.page.get_by_text("Nothing left for you")).to_be_visible()
    assert Attempt.objects.get().mistakes == {}
