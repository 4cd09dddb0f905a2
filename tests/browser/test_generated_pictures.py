from PIL import Image
from playwright.sync_api import expect

from tests.build import encoded, export, make_image, run_jobs


def test_pictures_are_judged_repaired_and_compared_without_a_command(visit, project, lead):
    picture = Image.new("RGB", (400, 250), "teal")
    picture.paste("white", (100, 50, 160, 90))
    make_image(project, data=encoded(picture))
    page = visit(lead, "models/?criteria")
    estimate = page.locator("#estimate")
    expect(estimate).to_contain_text("smolvlm is a small model")
    page.get_by_label("Criteria for the picture").fill("No glare")
    page.get_by_label("Judge", exact=True).select_option("glare")
    expect(estimate).to_contain_text("Judge glare")
    expect(page.get_by_label("Edits pictures with")).to_be_hidden()
    page.get_by_label("With what is rejected").select_option("repair")
    expect(estimate).to_contain_text("Further takes")
    page.get_by_role("button", name="Start").click()
    page.wait_for_url("**/jobs/*/")
    page.goto("about:blank")
    run_jobs()

    page = visit(lead, "models/takes/")
    expect(page.locator(".takes figure")).to_contain_text(["parts are burnt out", "To review"])
    page.get_by_role("button", name="Keep take 2").click()
    expect(page.locator(".takes .kept")).to_contain_text("Kept")
    assert [name[:8] for name in export(project) if name.endswith(".annotations.json")] == ["a.take2-"]
