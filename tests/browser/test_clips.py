"""A maintainer imports a clip with an unknown index, fixes it and exports it, all in the browser."""

import zipfile

from playwright.sync_api import expect

from judging.rpx.layout import ClipKey
from judging.rpx.mapping import PLACEHOLDER, entry_for
from labeler.clips.catalogue import add_object
from labeler.clips.identities import give_identity, identity_of
from labeler.clips.import_clips import import_clip_rows
from tests.browser.test_every_page import MARKUP, assert_sound
from tests.build import run_jobs, write_files
from tests.clips.build import assert_masks, catalogue_files, clip_files, import_clip, prompts_of

PIXEL = """([x, y]) => {
  const canvas = document.querySelector("canvas");
  const scale = Math.min(canvas.width / 64, canvas.height / 40);
  const at = [canvas.width / 2 + (x - 32) * scale, canvas.height / 2 + (y - 20) * scale];
  return [...canvas.getContext("2d").getImageData(...at, 1, 1).data];
}"""


def drop(page, folder, scene=None):
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 300, "data": data})
    if scene:
        page.get_by_role("textbox", name="Scene").fill(scene)
        page.keyboard.press("Enter")
    page.wait_for_url("**/jobs/*/")
    run_jobs()


def test_a_clip_with_an_unknown_index_is_imported_fixed_and_exported(visit, lead, tmp_path):
    write_files(tmp_path, catalogue_files() | clip_files())
    drop(visit(lead, ""), tmp_path / "scenes/scene058/ego", scene="scene058")  # a browser is not told the parent
    drop(page := visit(lead, ""), tmp_path / "objects_meta")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    page.get_by_role("link", name="Clips").click()
    page.get_by_role("link", name="2 unidentified").click()

    frame = page.locator("output")
    expect(frame).to_contain_text("Frame 00000")
    assert page.evaluate(PIXEL, [22, 16]) != page.evaluate(PIXEL, [22, 30]), "index 3 is drawn"
    page.keyboard.press("ArrowRight")
    expect(frame).to_contain_text("Frame 00001")
    assert page.evaluate(PIXEL, [22, 16]) == page.evaluate(PIXEL, [22, 30]), "index 3 is hidden here"

    page.keyboard.press("i")
    expect(page.get_by_role("heading", name="What is index 8?")).to_be_visible()
    page.get_by_label("Object in the catalogue").select_option(label="mug (dark gray)")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.locator("[data-index='8']")).to_contain_text("dark gray mug")
    expect(frame).to_contain_text("Frame 00001")

    page.keyboard.press("g")
    expect(frame).to_contain_text("Frame 00002")
    page.keyboard.press("i")
    page.get_by_role("button", name="It is no object").click()
    page.get_by_text("working…").wait_for()
    run_jobs()
    expect(page.locator("[data-index='10006']")).to_have_count(0)
    page.get_by_role("button", name="Accept 3 frames").click()
    page.get_by_text("working…").wait_for()
    run_jobs()
    expect(frame).to_contain_text("Frame 00002 · Reviewed")

    page.get_by_role("link", name="Export…").click()
    page.get_by_role("button", name="Export", exact=True).click()
    page.wait_for_url("**/jobs/*/")
    run_jobs()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert prompts_of(files) == {1: "white boot", 3: "grey tall boot", 8: "dark gray mug"}
    assert_masks(files, {10006: 0})


def test_every_page_is_sound_and_the_editor_leads_back(transactional_db, project, visit, lead, tmp_path):
    clip = import_clip(project, tmp_path)
    row = add_object(project, MARKUP, MARKUP, colors=[MARKUP], functions=[MARKUP])
    give_identity(clip, 5, identity_of(row), lead.user)
    unknown = {1: entry_for(1, PLACEHOLDER)}, ""
    import_clip_rows(project, {ClipKey(f"{MARKUP}{number}", "0"): unknown for number in range(22)})
    for path in ("clips/", "clips/catalogue/", f"clips/catalogue/{row.pk}/", "clips/coverage/"):
        assert_sound(page := visit(lead, path))
    expect(page.get_by_text("1 of 23 clips has gaps")).to_be_visible()  # in three requests
    expect(page.locator("#findings tr")).to_have_count(24)

    page.get_by_role("link", name="scene058/ego").last.click()
    expect(page.locator("output")).to_contain_text("Frame 00002")
    page.emulate_media(color_scheme="dark")
    assert_sound(page)
    page.keyboard.press("i")
    assert_sound(page)
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    page.get_by_role("link", name="←").click()
    expect(page.locator("output")).to_contain_text("Frame 00002")
