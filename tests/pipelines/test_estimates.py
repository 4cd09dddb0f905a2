import hashlib

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from judging.geometry import Size
from judging.pictures import Header
from labeler.datasets.images import image_fields
from labeler.datasets.models import Image
from labeler.datasets.tallies import tally
from labeler.pipelines import estimates
from labeler.pipelines.plan import make_plan
from labeler.pipelines.start_plans import start_plan
from tests.build import cat_and_dog, make_image

ROUTES = '[paid]\nkind = "openai"\nmodel = "m"\nprice_call = 0.01\n'


@pytest.fixture
def large(project, routes_file, monkeypatch):
    """2,000 unmarked images in folders of four, of which an estimate looks at about 300."""
    routes_file.write_text(ROUTES)
    monkeypatch.setattr(estimates, "COUNTED", 500)
    monkeypatch.setattr(estimates, "SAMPLE", 300)
    names = [f"{number // 4}/{number}.png" for number in range(2000)]
    header = Header(Size(8, 5), "PNG", 1, 1)
    fields = {name: image_fields(name, hashlib.sha256(name.encode()).hexdigest(), header) for name in names}
    Image.objects.bulk_create(Image(project=project, name=name, **fields[name]) for name in names)
    tally(project.pk, "", "unmarked", len(names))
    return project


def test_a_large_project_is_estimated_from_a_sample_and_its_budget_from_the_count(large):
    plan = make_plan(large, annotate={"route": "paid", "prompt": "cats"})
    half = large.images.filter(name__regex=r"[02468]\.png")

    sampled = estimates.estimate(large, plan, half)

    assert not sampled.is_exact
    assert sampled.images == pytest.approx(1000, rel=0.15)
    assert sampled.cost == pytest.approx(sampled.images * 0.01)
    assert "sample" in sampled.caveats[-1]
    assert start_plan(large, plan, half).spending.budget == 20


def test_a_few_chosen_images_of_a_large_project_are_counted(large):
    plan = make_plan(large, annotate={"route": "paid", "prompt": "cats"})

    counted = estimates.estimate(large, plan, large.images.filter(name__startswith="7/"))

    assert (counted.is_exact, counted.images, counted.caveats) == (True, 4, [])


def test_work_that_the_sample_misses_is_never_shown_as_free(large):
    image = make_image(large, marks=cat_and_dog())
    Image.objects.filter(pk=image.pk).update(shuffle=2**31 - 1)

    sampled = estimates.estimate(large, make_plan(large, judge={"route": "paid"}), large.images.all())

    assert sampled.cost > 0
    assert "on 0 to" in sampled.caveats[-1]


def test_images_that_go_together_are_estimated_by_their_folders(large):
    plan = make_plan(large, annotate={"route": "paid", "prompt": "cats"}, together=True)

    assert estimates.estimate(large, plan, large.images.all()).lines[0].calls == pytest.approx(500, abs=5)


def test_a_rare_filter_is_run_once_and_marks_are_counted_on_a_few_images(large, monkeypatch):
    monkeypatch.setattr(estimates, "MARKS_COUNTED_ON", 2)
    for number in range(5):
        make_image(large, f"rare{number}.png", cat_and_dog())
    plan = make_plan(large, judge={"route": "smolvlm"})

    with CaptureQueriesContext(connection) as queries:
        counted = estimates.estimate(large, plan, large.images.filter(name__icontains="rare"))

    assert (counted.is_exact, counted.images, counted.lines[0].calls) == (True, 5, 10)
    assert sum("rare" in query["sql"] for query in queries) == 1
