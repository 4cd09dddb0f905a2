import pytest

from labeler.jobs.models import Item
from tests.build import cat_and_dog, make_image, run_jobs, street_inventory

RULES = {"judge": {"route": "rules"}}


@pytest.fixture
def paid_route(routes_file):
    routes_file.write_text(
        '[paid]\nkind = "openai"\nmodel = "m"\nbase_url = "http://127.0.0.1:9/secret"\nprice_call = 0.25\n'
        '[theirs]\nkind = "openai"\nmodel = "m"\nprojects = ["other"]\n'
    )


def test_a_plan_is_estimated_started_cancelled_and_retried(project, api):
    inventory = street_inventory()
    inventory["objects"][3]["occluded_by_id"] = 99
    image = make_image(project, inventory=inventory)
    make_image(project, "b.png", cat_and_dog())
    run = {"plan": RULES, "filter": {"finding": "any"}}
    assert api.post("plans/estimate/", **run)["lines"] == [{"what": "Judge", "route": "rules", "calls": 1, "cost": 0}]
    assert api.all("jobs/") == []

    job = api.post("plans/start/", **run)
    assert (job["state"], job["has_ended"], job["user"]) == ("pending", False, "owner")
    assert api.post(f"{job['url']}cancel/")["state"] == "cancelled"
    assert api.all(f"{job['url']}items/", "image", state="cancelled") == [image.pk]
    assert api.post(f"{job['url']}retry/")["counts"]["pending"] == 1
    run_jobs()
    assert (api.get(job["url"])["state"], api.all("jobs/", "has_ended", kind="judge")) == ("done", [True])
    assert set(api.all("verdicts/", "image", judge="rules", decision="reject")) == {image.pk}


def test_a_plan_with_nothing_to_do_or_no_sense_starts_no_job(project, api):
    assert api.post("plans/start/", plan=RULES) is None
    assert "no route 'absent'" in api.refusal("POST", "plans/start/", {"plan": {"judge": {"route": "absent"}}})
    assert "at least one step" in api.refusal("POST", "plans/start/", {"plan": {}})
    assert not project.jobs.exists()


def test_a_paid_plan_has_to_name_its_budget(project, api, paid_route):
    make_image(project)
    plan = {"annotate": {"route": "paid"}}
    assert "about $0.25" in api.refusal("POST", "plans/start/", {"plan": plan})
    job = api.post("plans/start/", plan=plan | {"budget": 0})
    run_jobs()
    assert "budget" in api.get(job["url"])["error"]
    api.put(f"{job['url']}budget/", budget=2)
    assert api.get(f"{job['url']}budget/") == {"budget": 2, "spent": 0}
    assert Item.objects.get().state == "pending"


def test_routes_say_nothing_of_servers_or_of_other_projects(api, paid_route):
    routes = {route["name"]: route for route in api.all("routes/")}
    assert (routes["paid"]["price_call"], routes["sam"]["does"], "theirs" in routes) == (0.25, ["segment"], False)
    assert "secret" not in str(routes)
    assert api.post("routes/rules/test/")["title"] == "Test the route rules"


def test_a_pipeline_takes_the_defaults_of_the_models_page(api):
    saved = api.put("pipeline/", plan={"judge": {"criteria": ["In focus"]}})
    assert (saved["plan"]["judge"]["subject"], api.get("pipeline/")) == ("image", saved)
    assert api.put("pipeline/", **saved) == saved
    api.delete("pipeline/")
    assert api.get("pipeline/") == {"plan": None}


def test_keeping_a_take_rejects_the_other_pictures(project, api):
    image, repaired = make_image(project, marks=cat_and_dog()), make_image(project, "repaired.png")
    job = api.post("plans/start/", plan=RULES)
    for number, picture in enumerate((image, repaired), start=1):
        image.takes.create(job_id=job["id"], number=number, picture=picture)
    _, second = api.all(f"images/{image.pk}/takes/")
    assert (second["number"], second["picture"]) == (2, repaired.pk)
    api.post(f"images/{image.pk}/takes/{second['id']}/keep/")
    assert api.all("images/", "name", state="rejected") == ["a.png"]
