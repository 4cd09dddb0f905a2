import html
import re

import pytest

from labeler.datasets.change_images import propose_marks
from labeler.datasets.models import Kind, Who
from labeler.quality.costs import costs_of
from tests.build import box, make_image, run_jobs
from tests.quality.conftest import accept_on_import

LEFT, RIGHT, BELOW = (0.1, 0.1, 0.3, 0.5), (0.6, 0.1, 0.8, 0.5), (0.4, 0.7, 0.5, 0.9)
CAT, DOG = box("cat", LEFT, score=0.9), box("d&g", RIGHT, score=0.8)


def labelled(project, name, truth=(CAT, DOG), **predictions):
    image = make_image(project, name, list(truth))
    accept_on_import(image)
    for author, marks in predictions.items():
        assert propose_marks(image.pk, marks, None, Who(Kind.MODEL, author)).aside
    return image


def compared(lead, **query):
    response = lead.client.get("/api/v1/projects/street/quality/comparison/", {"first": "old", "second": "new"} | query)
    assert response.status_code == 200, response.content
    return response.json()


def cells(source):
    return {(cell["truth"], cell["predicted"]): cell["count"] for cell in source["confusion"]}


@pytest.fixture
def images(project):
    return [
        labelled(project, "same.png", old=[CAT, DOG], new=[CAT, DOG]),
        labelled(
            project, "worse.png", old=[CAT, DOG], new=[CAT, box("cat", RIGHT, score=0.8), box("cat", BELOW, score=0.8)]
        ),
        labelled(project, "better.png", old=[DOG], new=[CAT, DOG, box("cat", BELOW, score=0.1)]),
        labelled(project, "alone.png", old=[CAT, DOG]),
    ]


def test_two_models_are_measured_on_the_images_that_both_marked(project, lead, images):
    found = compared(lead, min_score=0.5)
    old, new = found["sources"]
    assert (found["images"], found["one_sided"]) == (3, 1)
    assert cells(old) == {("cat", "cat"): 2, ("cat", None): 1, ("d&g", "d&g"): 3}
    assert cells(new) == {("cat", "cat"): 3, ("d&g", "d&g"): 2, ("d&g", "cat"): 1, (None, "cat"): 1}
    # Two objects of three, with nothing wrong before them, reach 67 of COCO's 101 points of recall.
    ap50 = [source["scores"]["labels"][label]["ap50"] for source in (old, new) for label in ("cat", "d&g")]
    assert ap50 == pytest.approx([67 / 101, 1, 1, 67 / 101])
    assert found["worse"] == [{"image": images[1].pk, "name": "worse.png", "first": 0, "second": 2}]
    assert [one["name"] for one in found["better"]] == ["better.png"]
    assert cells(compared(lead, min_score=0)["sources"][1])[None, "cat"] == 2
    assert cells(compared(lead, missing_is_empty=True)["sources"][1])["cat", None] == 1


def test_every_figure_on_the_page_opens_its_images(project, lead, images):
    page = lead.get("quality/compare/").text
    links = {html.unescape(url) for url in re.findall(r'href="([^"]+/compare/images/[^"]*)"', page)}
    shown = {url: set(re.findall(r">(\w+)\.png</a>", lead.client.get(url).text)) for url in links}
    assert len(shown) > 12
    assert all(shown.values())
    assert {url.split("&", 2)[2]: names for url, names in shown.items() if "&side=1&t" in url or "among" in url} == {
        "among=worse": {"worse"},
        "among=better": {"better"},
        "side=1&truth=cat&predicted=cat": {"same", "worse", "better"},
        "side=1&truth=d%26g&predicted=d%26g": {"same", "better"},
        "side=1&truth=d%26g&predicted=cat": {"worse"},
        "side=1&truth=&predicted=cat": {"worse"},
    }


def test_unchecked_images_and_marks_in_a_crowd_count_for_nothing(project, lead):
    crowd = box("cat", (0.3, 0.6, 0.9, 1), extra={"iscrowd": 1})
    labelled(project, "crowd.png", [CAT, crowd], old=[CAT, box("cat", BELOW, score=0.95)])
    in_bulk = make_image(project, "bulk.png")
    propose_marks(in_bulk.pk, [DOG], None, Who(Kind.MODEL, "old"))
    lead.post("images/bulk/", action="accept-marks", image=in_bulk.pk)
    run_jobs()
    found = compared(lead, second="")
    [old] = found["sources"]
    assert (found["unchecked"], cells(old), old["scores"]["ap50"]) == (1, {("cat", "cat"): 1}, pytest.approx(1))


def test_a_folder_of_files_is_one_source_and_the_truth_is_none(project, lead):
    for name in "ab":
        propose_marks(labelled(project, f"{name}.png").pk, [CAT], None, Who(Kind.IMPORT, f"run 2/{name}.txt"))
    sources = lead.client.get("/api/v1/projects/street/quality/sources/").json()["sources"]
    assert sources == [{"name": "run 2/*.txt", "kind": "import", "images": 2}]
    assert compared(lead, first="run 2/*.txt", second="")["sources"][0]["errors"] == 2
    assert "Nothing named “other” has marked" in lead.get("quality/compare/", first="other").text


def test_a_model_that_ran_only_beside_the_labels_is_credited_with_no_accepted_mark(project, images):
    for route, plan in (("old", {"annotate": {"route": "old"}}), ("vlm", {"judge": {"route": "vlm"}})):
        project.jobs.create(kind="plan", title=route, settings={"plan": plan}).calls.create(route=route, outcome="ok")
    assert [(cost.route, cost.accepted) for cost in costs_of(project).routes] == [("old", 0), ("vlm", 8)]
