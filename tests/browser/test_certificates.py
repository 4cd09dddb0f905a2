from playwright.sync_api import expect

from labeler.certificates.models import Audit
from labeler.datasets.models import Label
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import run_jobs
from tests.certificates.build import herd
from tests.servers import wait_for


def test_a_lead_certifies_marks_with_one_key_an_audit(visit, project, lead):
    herd(project, 4, cats=30, ghosts=0)
    Label.objects.update(name=MARKUP)
    page = visit(lead, "certificates/")
    assert_sound(page)
    page.get_by_label("Bearable error").fill("50")
    page.get_by_role("button", name="Freeze and rank").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Freezing")
    run_jobs()
    page.get_by_label("More audits", exact=True).fill("12")
    page.get_by_role("button", name="Ask for these").click()
    page.get_by_role("link", name="Audit", exact=True).click()

    desk = page.locator("audit-desk")

    def press(key):
        page.wait_for_selector("audit-desk[data-audit]:not([data-audit=''])")
        shown = desk.get_attribute("data-audit")
        page.keyboard.press(key)
        expect(desk).not_to_have_attribute("data-audit", shown)

    press("x")
    assert_sound(page)
    press("z")
    expect(desk).to_contain_text("You said: reject")
    for _ in range(12):
        press("a")
    expect(page.get_by_text("You answered 12 audits")).to_be_visible()
    wait_for(lambda: Audit.objects.filter(answer="accept").count() == 12)

    page.get_by_role("link", name="See the certificates").click()
    page.get_by_role("link", name=f"Certificate {project.certificates.get().pk}").click()
    page.get_by_role("button", name="Issue and accept them").click()
    expect(page.get_by_text("108 marks were accepted without a person")).to_be_visible()
    assert_sound(page)
