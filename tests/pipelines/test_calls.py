"""Money and limits: the cache, the budget, rate limits, and the record of calls."""

import pytest
from django.db.models import Q

from judging.errors import Refused
from judging.money import dollars
from judging.routes import openai_api
from labeler.jobs.control import retry_job
from labeler.jobs.progress import progress_of
from labeler.jobs.run_items import claim, run_item, run_next
from labeler.jobs.terminal import finish_job
from labeler.pipelines.budgets import close_interrupted_calls
from labeler.pipelines.calls import RecordedModel
from labeler.pipelines.plan import make_plan
from labeler.projects.find_projects import get_or_add_project
from labeler.quality.costs import costs_of
from tests.build import let_leases_expire, make_image, picture_bytes, run_jobs, run_plan, start, street_inventory
from tests.pipelines.services import Answer
from tests.servers import free_port, wait_for

REPLY = {"marks": [{"label": "cat", "shape": "box", "cells": ["B3", "D6"], "tag": ""}]}
MARK_CATS = {"route": "openai", "prompt": "Mark the cats.", "shapes": ["box"]}


@pytest.fixture
def images(project):
    return [make_image(project, f"{n}.png", data=picture_bytes(colour=(n * 30, 0, 0))) for n in range(6)]


def summary(job):
    return progress_of([job])[0].summary


def test_every_call_is_recorded_with_its_raw_reply(project, service, viewer):
    make_image(project)
    service.will("not json", REPLY)
    job = run_plan(project, annotate=MARK_CATS)
    calls = job.calls.order_by("pk").values_list("outcome", "input_tokens", "output_tokens", "cost")
    assert list(calls) == [("invalid", 1000, 200, 0.004), ("ok", 1000, 200, 0.004)]
    assert job.spending.spent == pytest.approx(0.008)
    assert "not json" in viewer.get(f"jobs/{job.pk}/calls/").text


def test_running_again_costs_nothing_but_another_project_shares_no_reply(project, service):
    other, _ = get_or_add_project("other")
    service.will("not json", REPLY)
    for where in (project, other):
        make_image(where)
    counts = [
        run_plan(where, annotate=MARK_CATS | {"again": True}).calls.count() for where in (project, project, other)
    ]
    assert counts == [2, 0, 1]


def test_an_item_that_runs_twice_pays_once_and_stores_one_result(project, service):
    image = make_image(project)
    service.will(REPLY)
    start(project, annotate=MARK_CATS)
    slow = claim(Q())
    let_leases_expire()
    quick = claim(Q())
    run_item(slow)
    run_item(quick)
    assert (len(service.seen), image.annotations.count()) == (1, 1)


def test_a_job_stops_within_its_budget_and_goes_on_when_that_is_raised(project, images, service, lead):
    service.will(REPLY)
    job = run_plan(project, annotate=MARK_CATS, budget=0.015)
    assert (summary(job), job.spending.spent) == ("3 done, 3 failed", pytest.approx(0.012))
    assert "stopped at its budget" in job.error
    page = lead.get(f"jobs/{job.pk}/").text
    assert ("budget of $0.015: $0.012 is spent" in page, "Raise it and go on" in page, "Retry" in page) == (
        True,
        True,
        False,
    )
    lead.post(f"jobs/{job.pk}/budget/", budget=1)
    run_jobs()
    assert (summary(job), len(service.seen)) == ("6 done", 6)


def test_a_rate_limit_pauses_the_whole_route_in_the_table(project, images, service):
    service.will(Answer(ending="limit"), REPLY)
    job = start(project, annotate=MARK_CATS)
    wait_for(lambda: not run_next(Q()) and summary(job) == "6 done")
    assert service.seen[1].time - service.seen[0].time >= 0.7


def test_waiting_does_not_renew_the_tries_but_a_retry_does(project, service):
    make_image(project)
    service.will(*["junk", "junk", Answer(ending="limit")] * 2, "junk", "junk", REPLY)
    job = run_plan(project, annotate=MARK_CATS)
    assert (summary(job), job.calls.filter(outcome="invalid").count()) == ("1 failed", 3)
    retry_job(job)
    wait_for(lambda: not run_next(Q()) and summary(job) != "1 waiting")
    assert job.calls.filter(outcome="invalid").count() == 6


@pytest.mark.django_db(transaction=True)
def test_copies_of_an_image_are_paid_for_once(project, service):
    for name in ("a.png", "b.png"):
        make_image(project, name)
    service.will(Answer(REPLY, delay=0.5))
    assert (finish_job(start(project, annotate=MARK_CATS)).summary, len(service.seen)) == ("2 done", 1)


def test_timeouts_are_bounded_and_counted_as_spent(project, service):
    make_image(project)
    service.will(Answer(delay=0.6))
    job = run_plan(project, annotate=MARK_CATS | {"route": "slow-openai"})
    assert job.items.get().outcome == "timed out: no reply in 0.3 s, after 3 tries"
    assert job.spending.spent > 0.012


def test_a_server_that_is_down_stops_the_job_and_says_so(project, images, routes_file):
    routes_file.write_text(f'[openai]\nkind = "openai"\nmodel = "m"\nbase_url = "http://127.0.0.1:{free_port()}"')
    assert "cannot be reached" in run_plan(project, annotate=MARK_CATS).error


def test_a_missing_key_is_named_before_any_call(project, images, service, monkeypatch):
    monkeypatch.delenv("TEST_KEY")
    job = run_plan(project, annotate=MARK_CATS)
    assert ("Set TEST_KEY" in job.error, job.spending.spent) == (True, pytest.approx(0))


@pytest.mark.django_db(transaction=True)
def test_calls_run_side_by_side_up_to_the_routes_concurrency(project, images, service):
    service.will(Answer(REPLY, delay=1.5))
    assert finish_job(start(project, annotate=MARK_CATS)).summary == "6 done"
    assert service.most_at_once == 2


def test_the_operator_can_keep_a_route_to_some_projects(project, routes_file):
    routes_file.write_text('[detr]\nprojects = ["other"]')
    with pytest.raises(Refused, match="no route 'detr'"):
        make_plan(project, annotate={})


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({}, "at least one step"),
        ({"annotate": {"route": "sam"}}, "that can annotate"),
        ({"annotate": {"route": "owl"}}, "needs a prompt"),
        ({"annotate": MARK_CATS | {"prompt": "Find ${{ item }}"}}, "“item” has no value"),
        ({"annotate": MARK_CATS | {"fields": {"label": "text"}}}, "own fields"),
        ({"annotate": {}, "judge": {}, "on_reject": {"action": "regenerate"}}, "cannot be told"),
        ({"judge": {"report": "verdict"}, "on_reject": {"action": "repair"}}, "needs the judge's marks"),
        ({"judge": {"route": "glare"}, "together": True}, "its own rules"),
        ({"judge": {"route": "rules", "criteria": ["No text"]}}, "its own rules"),
        ({"annotate": {}, "queue": "rest"}, "needs a judge"),
        ({"on_reject": {"action": "regenerate"}, "from_people": True}, "only fills marked areas"),
        ({"judge": {}, "from_people": True}, "to repair or to regenerate"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_before_it_starts(project, service, parts, cause):
    with pytest.raises(Refused, match=cause):
        make_plan(project, **parts)


def test_dropped_connections_count_as_spent_and_stop_at_the_budget(project, images, service):
    service.will(Answer(ending="drop"))
    job = run_plan(project, annotate=MARK_CATS, budget=0.015)
    assert (len(service.seen), "stopped at its budget" in job.error) == (2, True)
    assert 0.008 < job.spending.spent <= 0.015


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_call_that_its_worker_never_ended_is_interrupted_and_counted(project, service, monkeypatch, is_killed):
    def stop(route, request):
        close_interrupted_calls()
        assert job.calls.get().outcome == "running", "while its worker lives"
        raise KeyboardInterrupt

    make_image(project)
    job = start(project, annotate=MARK_CATS)
    monkeypatch.setattr(openai_api, "send", stop)
    if is_killed:
        monkeypatch.setattr(RecordedModel, "_end", lambda *arguments, **fields: None)
    with pytest.raises(KeyboardInterrupt):
        run_next(Q())
    close_interrupted_calls()
    job.spending.refresh_from_db()
    assert (job.calls.get().outcome, costs_of(project).total.cost) == ("interrupted", job.spending.spent)
    assert job.spending.spent > 0.004


def test_a_refused_schema_costs_one_call_for_the_route_and_small_ones_are_still_enforced(
    project, images, service, lead
):
    inventory = street_inventory()
    service.will(*[inventory] * 6, REPLY)
    job = run_plan(project, annotate={"route": "anthropic"})
    assert (summary(job), len(service.refusals), job.spending.spent) == ("6 done", 1, pytest.approx(0.024))
    assert "goes in the prompt instead" in lead.get(f"jobs/{job.pk}/calls/").text
    assert "Its service refused a schema" in lead.get("models/routes/").text
    run_plan(project, annotate=MARK_CATS | {"route": "anthropic", "again": True})
    assert [seen.schema is None for seen in service.seen] == [True] * 6 + [False] * 6


def test_small_sums_are_not_shown_as_nothing():
    shown = [dollars(amount) for amount in (0, -1e-18, 0.00001, 0.004, 0.015, 0.1, 0.1234, 1234.567)]
    assert shown == ["$0.00", "$0.00", "under $0.0001", "$0.004", "$0.015", "$0.10", "$0.1234", "$1,234.57"]
