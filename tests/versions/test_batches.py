"""Finding a batch of images, putting it in order, and giving it a split or a tag."""

import re

import pytest

from judging.marks import Mark
from labeler.datasets.filters import count_up_to
from labeler.datasets.sort_images import Sort
from labeler.gallery import pages
from tests.build import box, cat_and_dog, import_files, make_image, picture_bytes, run_jobs

API = "/api/v1/projects/street/"


def shown(person, **query):
    response = person.get("images/", **query)
    return re.findall(r"<bdi>(\w+)\.png</bdi>", response.text)


def listed(person, **query):
    response = person.client.get(f"{API}images/", query)
    assert response.status_code == 200, response.text
    return [image["name"].removesuffix(".png") for image in response.json()["results"]]


def act(person, action, *images, **values):
    scope = {"image": [image.pk for image in images]} if images else {"scope": "all"}
    response = person.post("images/bulk/", action=action, **scope, **values)
    run_jobs()
    return response


def splits(project):
    return dict(project.images.values_list("name", "split"))


@pytest.fixture
def images(project, tmp_path):
    speck = box("cat", (0, 0, 0.02, 0.05), score=0.2, extra={"colour": "red"})  # 16 by 25 pixels
    made = {
        "a": make_image(project, "a.png", cat_and_dog()),
        "b": make_image(project, "b.png", [speck, box("dog"), Mark(shape="point", points=((0.5, 0.5),))]),
        "c": make_image(project, "c.png", data=picture_bytes((90, 50))),
    }
    import_files(project, tmp_path, {"d.png": picture_bytes()}, split="val")
    return made | {"d": project.images.get(name="d.png")}


def test_the_page_and_the_api_filter_alike(images, lead):
    act(lead, "add-tag", images["a"], images["c"], tag=" night ")
    cases = [
        ({"split": "val"}, "d"),
        ({"split": "none"}, "abc"),
        ({"import_job": images["d"].job_id}, "d"),
        ({"image_tag": "night"}, "ac"),
        ({"min_marks": 3}, "b"),
        ({"max_marks": 0}, "cd"),
        ({"min_marks": 1, "max_marks": 2}, "a"),
        ({"max_size": 20}, "b"),
        ({"max_size": 19.9}, ""),
        ({"label": "dog", "max_size": 20}, ""),
        ({"label": "cat", "min_size": 21}, "a"),
        ({"attribute": "colour=red"}, "b"),
    ]
    for query, names in cases:
        assert shown(lead, **query) == listed(lead, **query) == list(names), query
    assert lead.client.get(f"{API}images/{images['a'].pk}/").json()["tags"] == ["night"]
    assert lead.client.get(f"{API}image-tags/").json()["results"] == [{"name": "night", "images": 2}]
    offered = lead.get("images/suggestions/").text
    assert '<option value="night">' in offered
    assert f'<option value="{images["d"].job_id}" label="' in offered
    refused = lead.get("images/", min_marks="many", sort="best").text
    assert "Marks from: Enter a whole number." in refused
    assert "Order: Select a valid choice" in refused


def test_matches_are_counted_up_to_a_limit_however_crowded_the_images(project):
    for name, cats in {"a": 9, "b": 1, "c": 1}.items():
        make_image(project, f"{name}.png", [box("cat")] * cats)
    assert [count_up_to(project, {"label": "cat"}, most) for most in (1, 2, 4, 9)] == [1, 2, 3, 3]


def test_every_order_pages_through_each_image_once(images, lead, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 1)
    orders = {}
    for sort in Sort:
        names, found, following = [], [], f"{API}images/?sort={sort}&limit=1"
        while page := shown(lead, sort=sort.value, after=f"{names[-1]}.png" if names else ""):
            names += page
        while following:
            answer = lead.client.get(following).json()
            found, following = [*found, answer["results"][0]["name"][0]], answer["next"]
        assert names == found
        orders[sort.value] = "".join(names)
    assert sorted(orders.pop("random")) == list("abcd")
    assert orders == {
        **{"name": "abcd", "newest": "dcba", "oldest": "abcd", "least-sure": "bacd", "most-marks": "badc"},
        **{"fewest-marks": "cdab", "largest": "bacd", "smallest": "dcab"},
    }


def test_a_split_is_set_in_bulk_and_undoing_spares_later_changes(images, project, lead):
    act(lead, "set-split", split="test")
    job = project.jobs.latest("pk")
    act(lead, "set-split", images["b"], split="train")
    for _ in range(2):  # a double click
        lead.post(f"jobs/{job.pk}/undo/")
    run_jobs()
    assert splits(project) == {"a.png": "", "b.png": "train", "c.png": "", "d.png": "val"}
    assert project.jobs.filter(title__startswith="Undo").count() == 1


def test_a_tag_is_removed_and_put_back_through_the_api(images, lead):
    arrange = lambda action: lead.api("projects/street/arrangements/", action=action, value="night", filter={})  # noqa: E731
    act(lead, "add-tag", images["a"], tag="night")
    job = arrange("remove-tag").json()
    run_jobs()
    assert listed(lead, image_tag="night") == []
    lead.api(f"projects/street/jobs/{job['id']}/undo/")
    run_jobs()
    assert listed(lead, image_tag="night") == ["a"]


def test_dealing_is_stored_spares_those_with_a_split_and_keeps_takes_together(images, project, lead):
    job = project.jobs.first()
    images["a"].takes.create(job=job, number=1, picture=images["c"])
    act(lead, "deal-splits", shares="0/0/1")
    assert splits(project) == {"a.png": "test", "b.png": "test", "c.png": "test", "d.png": "val"}
    act(lead, "set-split", images["c"], split="train")
    assert splits(project) == {"a.png": "train", "b.png": "test", "c.png": "train", "d.png": "val"}


@pytest.mark.parametrize(
    ("action", "value"), [("set-split", "valid"), ("deal-splits", ""), ("deal-splits", "all"), ("add-tag", " ")]
)
def test_a_value_that_does_not_fit_its_action_is_refused(project, lead, action, value):
    make_image(project)
    assert lead.api("projects/street/arrangements/", action=action, value=value, filter={}).status_code == 400
    assert not project.jobs.exists()


def test_marks_are_counted_by_label_and_split(images, lead):
    act(lead, "set-split", images["a"], split="train")
    lead.submit(lead.open(images["a"]).json(), reject=["dog"])
    counts = lambda **query: lead.client.get(f"{API}label-counts/", query).json()["labels"]  # noqa: E731
    assert counts() == {"": {"": 1}, "cat": {"": 1, "train": 1}, "dog": {"": 1}}
    assert counts(marks="accepted") == counts(split="train") == {"cat": {"train": 1}}
    assert "images/?label=cat&amp;split=train" in lead.get("images/by-label/").text
