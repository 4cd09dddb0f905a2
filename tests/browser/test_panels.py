import json

import pytest
from playwright.sync_api import expect

from judging.strap.inventory import Object
from labeler.datasets.models import Verdict
from labeler.datasets.state import refresh_state
from tests.build import box, cat_and_dog, export, exported_marks, make_image, state_of, street_inventory


def inventory_of(project):
    return json.loads(export(project, "strap")["a.png.strap.json"])


def test_every_field_of_an_object_has_a_control_and_edits_are_exported(project, edit):
    make_image(project, inventory=street_inventory())
    editor = edit()
    panel = editor.tab("Object")
    fields = {slot.get_attribute("data-field").split(".")[0] for slot in panel.locator("[data-field]").all()}
    assert fields == Object.model_fields.keys()

    panel.get_by_label("Materials").press_sequentially("denim, wool")
    panel.get_by_label("Occluded by").select_option("3: bicycle")
    panel.get_by_label("Visibility").select_option("occluded")
    panel.get_by_role("button", name="Add rendition").click()
    panel.get_by_label("Depicts").fill("a rider")
    panel.get_by_role("button", name="Add to text on it").click()
    panel.get_by_label("Text", exact=True).fill("No. 7")
    panel.get_by_role("button", name="Remove associated items 1").click()
    editor.drag((0.5, 0.5), (0.6, 0.2))  # the anchor
    editor.submit()
    assert inventory_of(project)["objects"][0] == street_inventory()["objects"][0] | {
        "location": {"anchor_point": pytest.approx([0.6, 0.2], abs=0.005), "bounding_box": [0.3, 0.1, 0.7, 0.9]},
        "attributes": street_inventory()["objects"][0]["attributes"] | {"materials": ["denim", "wool"]},
        "occluded_by_id": 3,
        "visibility": "occluded",
        "rendition": {"medium": "", "depicts": "a rider"},
        "text_on_object": [{"text": "No. 7", "location_on_object": None, "legibility": "clear"}],
        "associated_items": [],
    }


def test_findings_are_walked_through_and_put_right_by_key(project, edit):
    inventory = street_inventory()
    person, backpack, bicycle, _, dog = inventory["objects"]
    person["intrinsic_parts"] = ["head", "Left Arm"]
    person["associated_items"][0] |= {"covers": ["Left Arm", "back"], "object_id": 9}
    backpack |= {"confusable_with": [{"class": "bag", "reason": "small"}], "group_id": 2}
    backpack["location"]["anchor_point"] = [0.9, 0.9]
    bicycle["location"]["bounding_box"] = [0.8, 0.4, 0.2, 0.95]
    dog["id"] = 4
    inventory["interactions"][1] |= {"object_ids": [3, 4]}
    inventory["interactions"][1]["direction"]["to_object_id"] = 3
    image = make_image(project, inventory=inventory)
    editor = edit()
    left = editor.page.locator(".next-finding")
    for count in (10, 9, 8, 7, 6, 5, 4, 3, 1):  # one new id does for both objects that shared one
        expect(left).to_contain_text(f"⚠ {count} rule finding")
        editor.press("Shift+F")
        with editor.page.expect_response("**/check/"):
            editor.press("Enter")
    expect(left).to_be_hidden()
    editor.submit()
    image.refresh_from_db()
    person, backpack, bicycle, *dogs = inventory_of(project)["objects"]
    assert (image.findings, person["intrinsic_parts"]) == ("", ["head", "left_arm", "back"])
    assert (backpack["location"]["anchor_point"], [dog["id"] for dog in dogs]) == ([0.36, 0.3], [5, 4])


def test_a_walk_goes_on_past_an_image_that_a_colleague_holds(project, visit, first, second):
    for name in ("a.png", "b.png"):
        make_image(project, name, cat_and_dog())
    second.next()
    page = visit(first, "images/walk/?label=cat")
    page.get_by_role("link", name="Go on to the next").click()
    expect(page.locator("[data-part=name]")).to_have_text("b.png")


def test_after_a_choice_with_the_mouse_letters_are_keys_again_and_a_bad_number_is_dropped(project, edit):
    make_image(project, inventory=street_inventory())
    editor = edit()
    panel = editor.tab("Object")
    panel.get_by_label("Salience").fill("7")
    panel.get_by_label("Visibility").focus()
    panel.get_by_label("Visibility").dispatch_event("pointerdown")
    panel.get_by_label("Visibility").select_option("occluded")
    expect(panel.get_by_label("Salience")).to_have_value("1")
    expect(panel.get_by_role("alert")).to_contain_text("Salience: 7 was not kept")
    editor.press("j")
    expect(panel.get_by_role("heading")).to_have_text("2: backpack")


def test_a_number_out_of_range_is_pointed_out_and_references_follow_a_new_id(project, edit):
    inventory = street_inventory()
    inventory["objects"][2]["salience"] = 0.8
    inventory["interactions"].append(inventory["interactions"][0] | {"kind": "holding"})
    make_image(project, inventory=inventory)
    editor = edit()
    names = editor.page.locator(".stage .link.directed text")
    assert abs(names.first.bounding_box()["y"] - names.last.bounding_box()["y"]) >= 14
    editor.press("j", "j")
    panel = editor.tab("Object")
    for name, text in [("Id", "12"), ("Salience", "1.5")]:  # on its way to 12, the id is the person's
        panel.get_by_label(name, exact=True).select_text()
        editor.page.keyboard.type(text)
    expect(panel.get_by_role("alert")).to_contain_text(["It is still 0.8."])
    editor.submit()
    expect(editor.page.locator(".tip")).to_contain_text("1.5 was not kept")
    editor.submit()
    exported = inventory_of(project)
    _, _, bicycle, dog, _ = exported["objects"]
    assert (bicycle["id"], bicycle["salience"], dog["occluded_by_id"]) == (12, 0.8, 12)
    assert [one["object_ids"] for one in exported["interactions"]] == [[1, 12], [12, 4, 5], [1, 12]]


def test_findings_come_and_go_beside_their_fields_without_disturbing_typing(project, edit, context):
    make_image(project, inventory=street_inventory())
    editor = edit()
    context.route("**/check/", lambda route: route.continue_() if "denim" in route.request.post_data else route.abort())
    panel = editor.tab("Object")
    editor.press("e")
    editor.label("gnu")  # the reply will reword the description, and find that it lacks a wider class
    panel.get_by_label("Materials").fill("denim,")
    expect(editor.page.locator(".next-finding")).to_be_visible()
    editor.page.keyboard.type(" wool")
    expect(panel.get_by_label("Materials")).to_have_value("denim, wool")
    finding = panel.locator('[data-field="hierarchy.coarser_levels"]')
    expect(finding).to_contain_text("Give at least one wider class")
    panel.get_by_label("Salience").fill("0.4")
    expect(finding).to_be_empty()
    expect(panel.get_by_label("Salience")).to_be_focused()


def test_an_interaction_with_an_added_object_is_drawn_and_exported(project, edit):
    make_image(project, inventory=street_inventory())
    editor = edit()
    arrows = editor.page.locator(".stage .link.directed text")
    editor.press("b")
    editor.drag((0.8, 0.1), (0.9, 0.3))
    editor.label("kite")
    panel = editor.tab("Scene")
    panel.get_by_role("button", name="Add to interactions").click()
    entry = panel.locator(".entry").nth(2)
    entry.get_by_label("Objects 2", exact=True).select_option("6: kite")
    entry.get_by_label("Kind").fill("flying")
    entry.get_by_label("Has a direction").check()
    entry.get_by_role("combobox", name="From").select_option("1: person")
    entry.get_by_role("combobox", name="To").select_option("6: kite")
    expect(arrows).to_have_text(["riding", "flying"])
    editor.rows.filter(has_text="bicycle").get_by_label("Reject", exact=False).dispatch_event("click")
    expect(arrows).to_have_text(["flying"])
    editor.submit()
    assert [(i["kind"], i["object_ids"]) for i in inventory_of(project)["interactions"]] == [
        ("beside", [4, 5]),
        ("flying", [1, 6]),
    ]


def test_extra_fields_are_shown_and_keep_their_types(project, edit):
    make_image(project, marks=[box("cat", extra={"code": "007", "size": 3, "gone": True})])
    editor = edit()
    page = editor.page
    page.get_by_role("textbox", name="code").fill("008")
    page.get_by_role("textbox", name="size").fill("4")
    page.get_by_label("Remove the field gone").click()
    page.get_by_label("Name of a new field").fill("sure")
    page.get_by_label("Value of the new field").fill("true")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("textbox", name="Tag").fill("pet")
    editor.submit()
    fields = {"label": "cat", "tag": "pet", "code": "008", "size": 4, "sure": True}
    assert exported_marks(project) == [{"shape": "box", "box": [0.1, 0.2, 0.5, 0.6], **fields}]


def test_a_person_fails_the_image_on_a_criterion_and_marks_where(project, edit):
    project.criteria, project.guidelines = "No watermark\nIn focus", "Box every pet."
    project.save()
    image = make_image(project, marks=cat_and_dog())
    editor = edit()
    expect(editor.tab("Guide")).to_have_text("Box every pet.")
    panel = editor.tab("Image")
    panel.get_by_role("group", name="In focus").get_by_role("button", name="Pass").click()
    watermark = panel.get_by_role("group", name="No watermark")
    watermark.get_by_role("button", name="Fail").click()
    watermark.get_by_role("button", name="Mark where").click()
    editor.drag((0.7, 0.8), (0.95, 0.95))
    editor.submit()
    verdict = Verdict.objects.get(subject="image")
    assert [(result["criterion"], result["passed"]) for result in verdict.criteria] == [
        ("In focus", True),
        ("No watermark", False),
    ]
    assert ([mark["label"] for mark in verdict.evidence], state_of(image)) == (["No watermark"], "rejected")


def judge_rejects(image):
    advice = {"image": image, "judge_kind": "model", "judge": "vlm", "advisory": True, "decision": "reject"}
    criteria, evidence = [{"criterion": "Plausible paws", "passed": False}], [box("fifth paw").model_dump()]
    Verdict.objects.create(subject="image", criteria=criteria, evidence=evidence, **advice)
    if mark := image.marks.first():
        Verdict.objects.create(subject="mark", mark=mark, score=0.12, comment="a cushion", **advice)
    refresh_state(image)


def test_a_person_corrects_the_judges_marks_on_one_picture_and_agrees_on_the_next(project, edit):
    project.criteria = "Shows ${{ image.stem }}"
    project.save()
    for name in ("a.png", "b.png"):
        judge_rejects(make_image(project, name))
    editor = edit()
    expect(editor.page.get_by_role("tabpanel").get_by_role("group")).to_contain_text(["Shows a", "vlm: ✕ Fails"])
    expect(editor.page.get_by_role("button", name="Accept the image anyway")).to_be_visible()
    editor.drag((0.3, 0.4), (0.5, 0.4))
    editor.press("b")
    editor.drag((0.8, 0.7), (0.9, 0.9))
    expect(editor.page.locator(".stage .evidence text")).to_have_text(["! fifth paw", "! fails here"])
    editor.press("Enter")
    editor.shows("b.png")
    editor.press("Shift+A")
    editor.wait_until_saved()
    corrected, agreed = Verdict.objects.filter(subject="image", judge_kind="person").order_by("pk")
    assert [round(mark["box"][0], 2) for mark in (*corrected.evidence, *agreed.evidence)] == [0.3, 0.8, 0.1]
    assert (agreed.decision, agreed.criteria[0]["criterion"]) == ("reject", "Plausible paws")


def test_a_judges_verdict_criteria_and_evidence_show_beside_the_image(project, edit):
    judge_rejects(make_image(project, marks=cat_and_dog()))
    page = edit().page
    expect(page.locator(".advice")).to_contain_text("✕ Fails: Plausible paws")
    expect(page.locator(".stage .evidence text")).to_have_text("! vlm: fifth paw")
    expect(page.locator(".mark-details")).to_contain_text("vlm rejects 0.12 · a cushion")


def test_derived_details_keep_following_the_label_after_another_field_is_edited(project, edit):
    make_image(project, inventory=street_inventory())
    editor = edit()
    panel = editor.tab("Object")
    editor.press("e")
    editor.label("dog")
    expect(panel.get_by_label("Description")).to_have_value("dog at the center")
    panel.get_by_label("Salience").fill("0.8")
    editor.press("Escape", "e")
    editor.label("bus")
    editor.submit()
    bus = inventory_of(project)["objects"][0]
    assert (bus["brief_description"], bus["salience"]) == ("bus at the center", 0.8)
    assert bus["hierarchy"]["coarser_levels"][0]["label"] == "road vehicle"
