from playwright.sync_api import expect

from tests.build import box, exported_marks, make_image, run_jobs


def test_a_team_defines_its_labels_first_and_reviewers_and_models_are_held_to_them(project, visit, edit, lead):
    page = visit(lead, "labels/")
    page.get_by_label("New labels").fill("car, arm")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="car", exact=True).click()
    page.get_by_label("Description").fill("Any private car")
    page.get_by_label("Box or mask").check()
    for name, kind in [("paint", "Choice"), ("mistake", "Text"), ("parked", "Yes or no"), ("doors", "Number")]:
        page.get_by_role("button", name="Add an attribute").click()
        page.keyboard.type(name)
        page.get_by_label("Type").last.select_option(label=kind)
    page.get_by_label("Remove this attribute").nth(1).click()
    page.get_by_label("Required").first.check()
    page.get_by_label("Default").nth(2).fill("no")
    page.get_by_label("Highest").last.fill("5")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("A choice needs options")).to_be_visible()
    page.get_by_label("Choices").first.fill("red, blue")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_text("box or mask · with paint, parked, doors")).to_be_visible()
    page.get_by_role("link", name="arm", exact=True).click()
    page.get_by_role("heading", name="Skeleton").click()
    page.get_by_label("Keypoints").fill("elbow, hand")
    page.get_by_label("Lines between").fill("elbow - hand")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Close the list").click()
    expect(page.get_by_role("heading", name="The list is closed")).to_be_visible()

    make_image(project, marks=[box("cars"), box("teddy bear", (0.6, 0.6, 0.9, 0.9))])
    page.reload()
    page.get_by_role("row", name="teddy bear").get_by_role("button", name="Drop").click()
    expect(page.get_by_role("heading", name="1 label is held")).to_be_visible()
    page.get_by_role("button", name="Map").click()
    expect(page.get_by_text("“cars” now counts as “car”.")).to_be_visible()
    run_jobs()

    editor = edit()
    details, tip = editor.page.locator(".mark-details"), editor.page.locator("[data-part=tip]")
    editor.press("Enter")
    expect(tip).to_have_text("This car needs its “paint”.")
    expect(details).to_contain_text("Any private car")
    editor.press("Shift+Digit1", "Shift+Digit1", "Shift+Digit2", "Shift+Digit3")
    expect(details.get_by_label("doors")).to_be_focused()
    editor.press("9")
    expect(details.get_by_role("alert")).to_contain_text("9 was not kept")
    editor.press("Backspace", "4", "Enter", "b")
    editor.drag((0.6, 0.1), (0.9, 0.4))
    editor.label("crr")
    expect(editor.page.get_by_text("No label that this mark may have matches")).to_be_visible()
    editor.press("Backspace", "Backspace", "Enter", "Shift+Digit1", "Shift+K", "2")
    editor.click((0.1, 0.8), (0.4, 0.9))
    editor.submit()
    first, second, arm = exported_marks(project)
    assert [[mark.get(name) for name in ("label", "paint", "parked", "doors")] for mark in (first, second)] == [
        ["car", "blue", True, 4],
        ["car", "red", False, None],
    ]
    assert [point["name"] for point in arm["skeleton"]] == ["elbow", "hand"]
