import pytest

from labeler.pipelines.forms import PlanForm, initial_from
from labeler.pipelines.models import Call
from labeler.pipelines.pages.presets import PRESETS
from labeler.pipelines.plan import make_plan
from tests.build import exported_labels, make_image, run_jobs
from tests.pipelines.replies import BY_CRITERIA, REPAIR, cell_box

REPLY = {"marks": [cell_box("cat")]}
FORM = {"annotate__route": "openai", "annotate__prompt": "Mark the cats."}


def as_shown(person, tab):
    """What the form would send if nobody changed it."""
    fields = [
        field for _, shown, folded in person.get(f"models/?{tab}").context["sections"] for field in shown + folded
    ]
    return {field.name: field.value() for field in fields if field.value()}


@pytest.mark.parametrize(
    ("tab", "title"),
    [
        ("annotate", "Annotate with detr"),
        ("segment", "Segment with sam"),
        ("judge", "Judge with detr"),
        ("criteria", "Judge with openai"),
        ("retake", "Repair what people rejected"),
        ("answer", "Answer with openai"),
    ],
)
def test_each_tab_opens_ready_to_start(project, service, lead, tab, title):
    assert PlanForm(project, as_shown(lead, tab)).plan(**PRESETS[tab].fixed).title == title


def test_the_pipeline_tab_has_every_field(project, lead):
    sections = lead.get("models/?pipeline").context["sections"]
    assert {field.name for _, shown, folded in sections for field in shown + folded} == PlanForm.base_fields.keys()


def test_a_free_plan_starts_at_once_and_its_criteria_join_the_reviewers(project, lead):
    make_image(project)
    for criteria in ("No glare", "Sharp"):
        lead.post("models/?criteria", action="start", judge__route="glare", judge__criteria=criteria)
    project.refresh_from_db()
    assert (project.jobs.count(), project.criteria_list) == (2, ["No glare", "Sharp"])


def test_the_page_starts_only_a_plan_whose_cost_it_has_shown(project, service, lead):
    make_image(project)
    service.will(REPLY)
    shown = lead.post("models/", action="estimate", **FORM).context
    assert (shown["estimate"].lines[0].calls, shown["estimate"].cost) == (1, pytest.approx(0.01, abs=0.001))
    lead.post("models/", action="start", seen=shown["seen"], **FORM | {"annotate__route": "gemini"})
    assert project.jobs.count() == 0
    lead.post("models/", action="start", seen=shown["seen"], **FORM)
    run_jobs()
    assert exported_labels(project, everything=True) == ["cat"]


def test_a_route_is_tested_from_the_page_with_a_real_call_each_time(project, service, lead):
    service.will({"colour": "red"})
    for _ in range(2):
        lead.post("models/routes/anthropic/test/")
        run_jobs()
    assert "calls a red square “red”" in project.jobs.last().items.get().outcome
    assert Call.objects.count() == 2 * 5 + 1, "each test's five, and STRAP's schema refused once"


@pytest.mark.parametrize(
    "parts",
    [
        {"segment": {}},
        {
            "judge": BY_CRITERIA,
            "on_reject": REPAIR | {"tags": ["a", "b"], "then": "skip"},
            "queue": "Rest",
            "budget": 2,
        },
    ],
)
def test_the_form_shows_a_saved_pipeline_as_it_was_saved(project, service, parts):
    annotate = {
        "route": "openai",
        "prompt": "${{ a }}",
        "shapes": ["box"],
        "fields": {"size": ["s", "m"], "n": "number"},
    }
    plan = make_plan(project, annotate=annotate, variables={"a": "b"}, **parts)
    assert PlanForm(project, initial_from(plan)).plan() == plan


def test_the_form_that_the_top_bar_opens_keeps_its_tab_and_a_new_criterion_is_kept(project, lead, service):
    make_image(project)
    project.criteria = "No text."
    project.save()
    address = lead.get("models/").context["address"]
    form = {"judge__route": "openai", "judge__criteria": "No text.\nNo logo.", "action": "start"}
    page = lead.client.post(address, form)
    assert (page.context["name"], "No logo." in page.text) == ("criteria", True)
    lead.client.post(address, form | {"seen": page.context["seen"]})
    project.refresh_from_db()
    assert (project.jobs.count(), project.criteria_list) == (1, ["No text.", "No logo."])


def test_the_api_takes_the_plan_that_the_page_does(project, lead, service):
    make_image(project)
    answer = lead.api("projects/street/plans/estimate/", plan={"judge": BY_CRITERIA, "on_reject": REPAIR})
    assert (answer.status_code, len(answer.json()["lines"])) == (200, 3)


@pytest.mark.parametrize("page", ["models/routes/", "models/", ""])
def test_a_mistake_in_the_routes_file_breaks_no_page(project, lead, routes_file, page):
    make_image(project)
    routes_file.write_text('[gpt]\nkind = "opnai"\nmodel = "m"')
    answer = lead.get(page)
    assert (answer.status_code, "“opnai”" in answer.text or not page) == (200, True)
