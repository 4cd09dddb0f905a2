from playwright.sync_api import expect

from labeler.exchange.imports.stages import Stage
from tests.build import picture_bytes, run_jobs, write_files


def test_an_upload_that_breaks_off_tells_its_import_not_to_wait(project, visit, lead, tmp_path):
    write_files(tmp_path, {f"{number}.txt": b"" for number in range(51)} | {"0.png": picture_bytes()})
    page = visit(lead, "")
    page.route("**/imports/", lambda route: route.fulfill(status=400))
    page.route("**/imports/", lambda route: route.continue_(), times=1)  # only the first request goes through
    with page.expect_response("**/abandon/"):
        page.locator("[type=file]").set_input_files(sorted(tmp_path.glob("*.*")))
    expect(page.locator("file-drop")).to_contain_text("50 of 52 files were sent")
    run_jobs()
    assert project.jobs.get().items.get(stage=Stage.ARRIVAL).state == "failed"
    assert project.images.get().annotation is not None
