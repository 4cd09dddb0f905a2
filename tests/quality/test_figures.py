"""Each figure is worked out by hand here, and each link is followed."""

import html
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from labeler.datasets.change_images import change_image, propose_marks
from labeler.datasets.models import Kind, Review, Who
from labeler.quality import costs, outcomes
from labeler.quality.accuracy import accuracies
from labeler.quality.agreement import agreement_in
from labeler.quality.pages.figures import PARTS
from labeler.quality.progress import progress_in
from labeler.quality.scoreboard import scoreboard
from labeler.review.models import Gold, Order
from labeler.review.queues import add_queue
from labeler.review.record_reviews import accept_undecided
from tests.build import box, cat_and_dog, make_image
from tests.quality.conftest import accept_on_import, furnish_figures, make_gold, mix, with_a_ghost

BIRD = {"a": box("bird", (0.8, 0.05, 0.9, 0.2)).model_dump()}


def counts(share):
    return share and (share.hits, share.total)


def sources_of(project):
    return {source.name: source for source in scoreboard(outcomes.sample_outcomes(project).outcomes)}


def test_progress_counts_an_image_once_on_the_day_that_it_was_finished(project, first):
    images = [make_image(project, f"{number}.png", cat_and_dog()) for number in range(9)]
    for image in (*images[:4], images[0]):
        first.submit(first.open(image).json())
    now = timezone.now()
    project.created = now - timedelta(days=9)
    ages = [timedelta(days=2, seconds=seconds) for seconds in (30, 20, 0)] + [timedelta(seconds=12), timedelta()]
    for review, age in zip(Review.objects.order_by("pk"), ages, strict=True):
        Review.objects.filter(pk=review.pk).update(created=now - age)
    progress = progress_in(project)
    assert [(p.finished, p.finished_by_end) for p in progress.periods if p.finished] == [(2, 2), (2, 4)]
    assert progress.days_left == 9  # five images at four a week
    assert [(pace.name, pace.reviews, pace.seconds) for pace in progress.paces] == [("first", 5, 12)]


def test_accuracy_counts_images_marks_and_what_was_passed_on(project, lead, first, second):
    golds = [make_gold(project, lead, f"gold{number}.png") for number in range(4)]
    make_image(project, "real.png", cat_and_dog())
    mix(project)
    first.review(reject=["ghost"])
    wrong = first.review()
    first.act(first.next(), "skip")
    one, other = accuracies(project)
    assert (counts(one.images), counts(one.decisions), one.mistakes) == ((1, 2), (5, 6), {"extra": 1})
    assert (one.passed_on, one.unseen, other.images, other.unseen) == (1, 1, None, len(golds))
    lead.post("quality/gold/change/", remove=wrong["image"]["id"])
    assert counts(accuracies(project)[0].images) == (1, 1)


def test_agreement_names_conflicts_and_gives_alpha(project, first, second):
    make_image(project, "a.png", with_a_ghost())
    make_image(project, "b.png", with_a_ghost())
    queue = add_queue(project, "q", {}, Order.NAME, 2)
    first.review(queue, reject=["ghost"])
    first.review(queue, fix={"cat": {"box": [0.1, 0.2, 0.3, 0.6]}})
    second.review(queue, reject=["ghost"])
    second.review(queue, reject=["ghost"], fix={"dog": {"label": "fox"}}, added=BIRD)
    agreement = agreement_in(project)
    [pair] = agreement.pairs
    assert (pair.first, pair.second, pair.images, counts(pair.matched)) == ("first", "second", 2, (2, 6))
    assert pair.conflicts == {"missing": 1, "extra": 1, "wrong-label": 1, "low-overlap": 1}
    # Six units, three of them split; seven accepts, two fixes and three rejects.
    assert agreement.on_verdicts.value == pytest.approx(1 - 6 * 11 / (144 - 49 - 4 - 9))
    # Six objects, three split; four cats, three dogs, two nothings, a fox, a ghost and a bird.
    assert agreement.on_objects.value == pytest.approx(1 - 6 * 11 / (144 - 16 - 9 - 4 - 3))


def test_a_model_and_a_judge_are_measured_against_what_people_kept(project, first):
    image = make_image(project, marks=with_a_ghost())
    for mark, score in zip(image.annotation.mark_rows(), (0.8, 0.3, 0.6), strict=True):
        advice = {"decision": "accept" if score > 0.5 else "reject", "score": score, "advisory": True}
        image.verdicts.create(subject="mark", mark=mark, judge="vlm", judge_kind="model", **advice)
    first.review(reject=["ghost"], fix={"dog": {"box": [0.5, 0.3, 0.85, 0.8]}}, added=BIRD)
    propose_marks(image.pk, [box("bird", (0.8, 0.05, 0.9, 0.19))], None, Who(Kind.MODEL, "later"))
    make_image(project, "unreviewed.png", cat_and_dog())
    sources = sources_of(project)
    detr, later, judge = (sources[name].overall for name in ("detr", "later", "vlm"))
    assert (counts(detr.precision), counts(detr.recall), detr.auroc) == ((2, 3), (2, 3), 1)
    assert detr.calibration_error == pytest.approx((0.1 + 0.4 + 0.55) / 3)
    by_label = {one.label: (counts(one.precision), counts(one.recall)) for one in sources["detr"].labels}
    assert (by_label["ghost"], by_label["bird"]) == (((0, 1), None), (None, (0, 1)))
    assert (counts(later.precision), counts(later.recall)) == ((1, 1), (1, 3))
    assert (counts(judge.precision), counts(judge.recall), counts(judge.caught)) == ((1, 2), (1, 2), (0, 1))


def test_imported_truth_measures_models_and_not_itself(project):
    image = make_image(project)
    propose_marks(image.pk, cat_and_dog(), None, Who(Kind.IMPORT, "truth.json"))
    accept_on_import(image)
    propose_marks(image.pk, with_a_ghost(), None, Who(Kind.MODEL, "detr"))
    assert {name: counts(source.overall.precision) for name, source in sources_of(project).items()} == {"detr": (2, 3)}


def test_files_about_one_image_each_are_measured_as_one_source(project, first):
    for name in ("1", "2"):
        image = make_image(project, f"images/{name}.png")
        propose_marks(image.pk, cat_and_dog(), None, Who(Kind.IMPORT, f"labels/{name}.txt"))
        first.review()
    assert [counts(source.overall.precision) for source in sources_of(project).values()] == [(4, 4)]


def test_marks_that_were_accepted_in_bulk_do_not_count_as_right(project, lead, first):
    image = make_image(project, marks=with_a_ghost())
    item = first.next()
    first.act(item, "submit", verdicts={item["marks"][0]["id"]: "accept"})
    image.refresh_from_db()
    with change_image(image.pk) as change:
        accept_undecided(change, Who.person(lead.user))
    assert sources_of(project) == {}
    lead.submit(lead.open(image).json(), reject=["ghost"])
    assert counts(sources_of(project)["detr"].overall.precision) == (2, 3)


def test_the_grid_says_nothing_about_recall(project, first):
    make_image(project, marks=[box("cat", score=0.9)])
    sheet = first.post("grid/next/", label="cat")
    first.post("grid/next/", label="cat", lease=[lease.pk for lease in sheet.context["leases"]])
    figures = sources_of(project)["detr"].overall
    assert (counts(figures.precision), figures.recall) == ((1, 1), None)


def test_gold_attempts_are_in_no_models_figures(project, lead, first):
    make_gold(project, lead)
    make_image(project, "real.png", cat_and_dog())
    before = sources_of(project)
    mix(project, planted=1)
    first.review()
    assert sources_of(project) == before


def test_cost_per_accepted_mark_and_samples_that_say_so(project, lead, monkeypatch):
    for number in range(4):
        make_image(project, f"{number}.png", with_a_ghost())
        lead.review(reject=["ghost"], added=BIRD)
    job = project.jobs.create(kind="judge", title="Judge")
    for route, outcome, cost in (("detr", "ok", 0.4), ("vlm", "ok", 1), ("vlm", "invalid", 0.2), ("vlm", "running", 9)):
        job.calls.create(route=route, outcome=outcome, cost=cost)
    found = costs.costs_of(project)
    assert [cost.per_accepted for cost in (*found.routes, found.total)] == pytest.approx([0.4 / 8, 1.2 / 12, 1.6 / 12])
    assert not any("random sample" in lead.get("quality/", part=part).text for part in PARTS)
    monkeypatch.setattr(costs, "MAX_IMAGES", 2)
    monkeypatch.setattr(outcomes, "MAX_IMAGES", 2)
    assert costs.costs_of(project).total.accepted == 12
    assert "estimated from a random sample" in lead.get("quality/", part="costs").text
    assert "a random sample of 2 images" in lead.get("quality/", part="models").text


def test_every_figure_links_to_a_page_with_items(project, lead, first, second):
    furnish_figures(project, lead, first, second, "a & b+c")
    pages = "".join(lead.get("quality/", part=part).text for part in PARTS) + lead.get("quality/gold/").text
    links = {html.unescape(url) for url in re.findall(r'<a[^>]* href="([^"]+/quality/\w+/[^"]*)"', pages)}
    links = {url for url in links if "/compare/" not in url}  # a page of its own, and no figure
    assert {url.split("/")[4] for url in links} == {"reviews", "attempts", "opinions", "outcomes", "spending", "gold"}
    for url in links:
        assert re.search('class="figure"|/calls/', lead.client.get(url).text), url
    figures = lead.client.get("/api/v1/projects/street/quality/").json()
    assert figures["agreement"]["pairs"][0]["conflicts"] == {"extra": 1}
    assert figures["costs"]["total"]["per_accepted"] > 0


def test_an_empty_project_and_bad_links_are_explained(project, lead):
    for part in PARTS:
        assert 'class="hint"' in lead.get("quality/", part=part).text
    for page, query in (
        ("reviews", {"start": "0001-01-01T00:00+23:00", "end": "2026-01-01"}),
        ("attempts", {"image": "9" * 30}),
        ("outcomes", {"name": "\0"}),
    ):
        assert lead.get(f"quality/{page}/", **query).status_code == 400


def test_a_lead_chooses_gold_and_sets_its_rate(project, lead):
    for number in range(5):
        accept_on_import(make_image(project, f"{number}.png", cat_and_dog()))
    assert "Make some images gold first" in lead.post("quality/gold/", rate=10, planted=50).text
    assert "1 image is now gold" in lead.post("images/bulk/", action="add-gold", scope="all", filters="name=3").text
    assert "2 more images are gold" in lead.post("quality/gold/change/", count=2).text
    assert lead.api("projects/street/gold/").json() == {"added": 2}
    lead.post("quality/gold/", rate=12.5, planted=0)
    assert lead.client.get("/api/v1/projects/street/gold/rates/").json() == {"gold_rate": 0.125, "planted_rate": 0}
    lead.post("images/bulk/", action="remove-gold", scope="all")
    assert not Gold.objects.exists()
