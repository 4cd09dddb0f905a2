import io
import re

from PIL import Image
from playwright.sync_api import expect

from tests.build import box, make_image
from tests.certificates.build import frozen
from tests.review.test_huge_pictures import SIZE, SPECK, SPECK_BOX, is_sharp, strip


def seen(page, left, top, right, bottom):
    clip = {"x": left, "y": top, "width": right - left, "height": bottom - top}
    return Image.open(io.BytesIO(page.screenshot(clip=clip)))


def middle_of_stripe(editor, left):
    corners = [editor.at(x / SIZE[0], y / SIZE[1]) for x, y in ((left + 0.5, 302), (left + 1.5, 306))]
    return seen(editor.page, *corners[0], *corners[1])


def test_zooming_shows_the_tiles_and_the_marks_in_view(project, edit):
    others = [box("post", (x / 700, 0.44, (x + 0.5) / 700, 0.46)) for x in range(700)]
    make_image(project, "a.jpg", [box("wall", (0, 0, 1, 1)), box("speck", SPECK_BOX), *others], data=strip())
    editor = edit()
    page, asked = editor.page, []
    page.on("request", lambda request: asked.append(request.url))
    expect(page.locator("[data-part=crowd]")).to_be_visible()

    editor.press("z", "a")

    expect(page.locator(".stage .tiles")).to_be_visible()
    expect(page.locator(".stage .tiles")).to_have_attribute("data-waiting", "0")
    expect(page.locator("[data-part=crowd]")).to_be_hidden()
    assert 2 < page.locator(".stage [data-key]").count() < 30
    editor.press("h")
    expect(page.locator(".stage")).to_have_class(re.compile("overlays-hidden"))
    dark, light = (middle_of_stripe(editor, SPECK[0] + x).convert("L").getextrema() for x in (4, 6))
    assert (dark[1] < 40, light[0] > 215) == (True, True)
    assert not [url for url in asked if "/full/" in url]


def test_an_audit_shows_a_speck_sharply(project, visit, lead, first):
    make_image(project, "a.jpg", [box("speck", SPECK_BOX, score=0.9)] * 100, data=strip())
    frozen(project, error=0.5, audits=1)
    page = visit(first, "audit/")
    page.wait_for_selector("audit-desk[data-audit]:not([data-audit=''])")
    page.keyboard.down("h")
    stage = page.locator("[data-part=close]").bounding_box()
    x, y = stage["x"] + stage["width"] / 2, stage["y"] + stage["height"] / 2
    assert is_sharp(seen(page, x - 12, y - 6, x + 12, y + 6))
