import json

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
    assert fields == Object.model_fields.keys() - {"basic_label"}

    panel.get_by_label("Materials").press_sequentially("denim, wool")
    panel.get_by_label("Occluded by").select_option("3: bicycle")
    panel.get_by_label("Visibility").select_option("occluded")
    panel.get_by_role("button", name="Add rendition").click()
    panel.get_by_label("Depicts").fill("a rider")
    panel.get_by_role("button", name="Add to text on it").click()
    panel.get_by_label("Text", exact=True).fill("No. 7")
    panel.get_by_role("button", name="Remove associated items 1").click()
    editor.submit()
    assert inventory_of(project)["objects"][0] == street_inventory()["objects"][0] | {
        "attributes": street_inventory()["objects"][0]["attributes"] | {"materials": ["denim", "wool"]},
        "occluded_by_id": 3,
        "visibility": "occluded",
        "rendition": {"medium": "", "depicts": "a rider"},
        "text_on_object": [{"text": "No. 7", "location_on_object": None, "legibility": "clear"}],
        "associated_items": [],
    }


def test_a_finding_shows_beside_its_field_until_it_is_fixed(project, edit):
    inventory = street_inventory()
    inventory["objects"][0]["intrinsic_parts"] = ["head"]
    make_image(project, inventory=inventory)
    editor = edit()
    panel = editor.tab("Object")
    finding = panel.locator('[data-field="associated_items.0.covers"]')
    expect(finding).to_contain_text("“back” is not a listed part")
    panel.get_by_role("textbox", name="Parts").fill("head, back")
    expect(finding).to_be_empty()
    expect(panel.get_by_role("textbox", name="Parts")).to_be_focused()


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


def test_a_judges_verdict_criteria_and_evidence_show_beside_the_image(project, edit):
    image = make_image(project, marks=cat_and_dog())
    advice = {"image": image, "judge_kind": "model", "judge": "vlm", "advisory": True, "decision": "reject"}
    criteria, evidence = [{"criterion": "Plausible paws", "passed": False}], [box("fifth paw").model_dump()]
    Verdict.objects.create(subject="image", criteria=criteria, evidence=evidence, **advice)
    Verdict.objects.create(subject="mark", mark=image.marks.first(), score=0.12, comment="a cushion", **advice)
    refresh_state(image)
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
