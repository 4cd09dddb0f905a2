from playwright.sync_api import expect

from labeler.certificates.issue_certificates import issue_certificate, revoke_certificate
from labeler.certificates.models import Audit
from labeler.datasets.models import Label
from tests.browser.editor import Editor
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import box, make_image, picture_bytes, run_jobs, state_of
from tests.certificates.build import audit_all, frozen, herd
from tests.servers import wait_for


def test_a_lead_certifies_marks_with_one_key_an_audit(visit, project, lead):
    herd(project, 4, cats=30, ghosts=0)
    Label.objects.update(name=MARKUP)
    page = visit(lead, "certificates/")
    assert_sound(page)
    page.get_by_label("Error rate to stay under").fill("50")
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
    expect(page.get_by_text("has accepted none so far")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("108 marks were accepted without a person")).to_be_visible()
    assert_sound(page)


def test_a_lead_certifies_whole_images_by_audits_in_the_editor(visit, project, lead):
    data = picture_bytes()
    for number in range(100):
        make_image(project, f"{number}.png", [box("cat", score=0.9)], data=data)
    page = visit(lead, "certificates/")
    expect(page.get_by_label("Corrections allowed")).to_be_hidden()
    page.get_by_label("What to do").select_option("images")
    expect(page.get_by_label("Corrections allowed")).to_be_visible()
    page.get_by_label("Error rate to stay under").fill("50")
    page.get_by_label("Confidence").fill("80")
    page.get_by_role("button", name="Freeze and rank").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Freezing")
    run_jobs()
    expect(page.get_by_text("there is no forecast")).to_be_visible()
    page.get_by_label("More audits", exact=True).fill("10")
    page.get_by_role("button", name="Ask for these").click()
    page.get_by_role("link", name="Audit", exact=True).click()

    editor, name = Editor(page), page.locator("[data-part=name]")
    for number in range(10):
        editor.settle()
        shown = name.text_content()
        if number == 9:
            page.get_by_role("button", name="Reject cat").click()
        page.locator("[data-action=submit]").click()
        expect(name).not_to_have_text(shown)
    page.get_by_role("link", name="See the certificates").click()
    page.get_by_role("link", name=f"Certificate {project.certificates.get().pk}").click()
    page.get_by_role("button", name="Issue and accept them").click()
    expect(page.get_by_text("has accepted none so far")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("90 images were accepted without a person")).to_be_visible()
    expect(page.get_by_text("found 1 error")).to_be_visible()
    assert_sound(page)
    assert not project.images.exclude(state="reviewed").exists()


def test_the_editor_leaves_untouched_marks_to_their_certificate(visit, project, first, second):
    images = herd(project, 25, cats=4, ghosts=1)
    certificate = frozen(project, error=0.5, audits=12, label="cat")
    audit_all(first)
    issue_certificate(certificate, None)
    run_jobs()
    submitted, drafted, *_ = [image for image in images if not image.reviews.exclude(user=None).exists()]

    def reject_a_cat(image):
        editor = Editor(visit(second, f"images/{image.pk}/"))
        editor.page.get_by_role("button", name="Reject cat").first.click()
        expect(editor.rows.get_by_text("Certified")).to_have_count(3)
        editor.wait_until_saved()
        return editor

    editor = reject_a_cat(drafted)
    reject_a_cat(submitted).page.locator("[data-action=submit]").click()
    own = submitted.verdicts.filter(judge="second", subject="mark").order_by("mark")
    wait_for(own.exists)
    assert list(own.values_list("mark__label__name", "decision")) == [("cat", "reject"), ("ghost", "accept")]
    assert state_of(submitted) == "reviewed"

    revoke_certificate(certificate, None, "")
    run_jobs()
    assert submitted.marks.filter(decision="").count() == 3
    editor.page.reload()
    expect(editor.rows.locator("[aria-pressed=true]")).to_have_count(1)
