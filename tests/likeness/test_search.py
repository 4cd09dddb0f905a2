from types import SimpleNamespace

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from judging.errors import RouteUnavailable
from labeler.datasets.files import original_name
from labeler.datasets.models import Mark
from labeler.likeness import embed_images, prepare_search, search, search_by_words
from labeler.likeness.embed_images import update_embeddings
from labeler.likeness.search import similar_images, similar_marks
from labeler.likeness.vectors import mark_vectors
from labeler.pipelines import clicks
from labeler.projects.find_projects import get_or_add_project
from labeler.review.models import Order
from labeler.review.queues import add_queue
from tests.build import exported_labels, run_jobs
from tests.likeness.build import colour_vector, mark_of, patches, places

API = "/api/v1/projects/street/"


def like(mark, count=2, among=None):
    return places(one for one, _ in similar_marks(mark.image.project, mark.pk, count, among))


def decide(person, marks, action, **more):
    return person.api("projects/street/marks/decide/", mark_ids=[mark.pk for mark in marks], action=action, **more)


def test_the_most_alike_come_first_and_only_from_this_project(project, images):
    other, _ = get_or_add_project("other")
    patches(other, "z", "red apple")
    update_embeddings(other)
    assert like(mark_of(images[0])) == ["c1", "b0"]
    assert len(like(mark_of(images[0]), 50)) == 6
    assert [image.name for image, _ in similar_images(project, images[0].pk, 5)] == ["b", "c"]


def test_only_new_marks_are_embedded_and_a_relabelled_one_keeps_its_vector(project, images, asked, first):
    item = first.open(images[2]).json()
    pear, red = (mark["id"] for mark in item["marks"])
    first.act(item, "submit", fixes={red: {"label": "apple"}, pear: {"box": [0, 0.3, 0.1, 0.7]}})
    assert like(mark_of(images[0]), 1) == ["c1"]
    assert update_embeddings(project) == 1
    assert asked == [(0, 0.3, 0.1, 0.7)]
    assert len(mark_vectors(Mark.objects.all())[0]) == 7


def test_a_filter_finds_marks_that_are_not_among_the_nearest(project, images, monkeypatch, viewer):
    monkeypatch.setattr(search, "SPARE", 1)
    path = f"{API}marks/{mark_of(images[0]).pk}/similar/"
    labels = lambda **query: [one["mark"]["label"] for one in viewer.client.get(path, query).json()["results"]]  # noqa: E731
    assert labels(count=1, label="plum") == ["plum"]
    assert labels(count=1, other_than="pear") == ["apple"]
    assert labels(show="accepted") == []


def test_search_works_without_its_index_and_the_next_visit_builds_that_again(project, images, first):
    names = [space.file_name for space in project.spaces.all()]
    default_storage.delete(names[0])
    with open(default_storage.path(names[1]), "wb") as file:  # noqa: PTH123
        file.write(b"damaged" * 100)
    assert like(mark_of(images[0])) == ["c1", "b0"]
    first.post("search/progress/")
    run_jobs()
    assert all(default_storage.size(name) > 1000 for name in names)


def test_a_visit_catches_up_once_and_not_after_a_lead_has_cancelled(project, images, first, viewer, lead):
    assert "data-preparing" not in first.post("search/progress/").text
    new = mark_of(patches(project, "d", "red apple"))
    assert viewer.client.get(f"{API}marks/{new.pk}/similar/").status_code == 400
    assert "data-preparing" not in viewer.post("search/progress/").text
    assert "data-preparing" in first.post("search/progress/").text
    first.post("search/progress/")
    lead.post(f"jobs/{project.jobs.get().pk}/cancel/")
    assert "stopped early" in first.post("search/progress/").text
    lead.post("search/prepare/")
    run_jobs()
    assert like(new) == ["a0", "c1"]
    state = viewer.client.get(f"{API}search/").json()
    assert state["likeness"] == {"is_prepared": True, "is_behind": False, "job": None}


def test_a_long_pass_goes_in_steps_and_past_an_unreadable_image(project, asked, lead, monkeypatch):
    monkeypatch.setattr(prepare_search, "STEP_SECONDS", 0)
    lost, *others = (
        patches(project, name, f"{colour} x") for name, colour in zip("abc", ["red", "green", "blue"], strict=True)
    )
    default_storage.delete(original_name(lost.sha256))
    lead.api("projects/street/search/")
    run_jobs()
    assert "such as a, which" in project.jobs.get().items.get(state="done").outcome
    assert like(mark_of(others[0])) == ["c0"]


def test_without_the_model_the_page_says_what_to_install(project, asked, lead, monkeypatch):
    def absent():
        raise RouteUnavailable("Install the local extra.")

    monkeypatch.setattr(embed_images, "learned_back_end", absent)
    patches(project, "a", "red apple")
    lead.post("search/prepare/")
    run_jobs()
    assert "Install the local extra." in lead.post("search/progress/").text


def test_many_marks_are_relabelled_or_decided_as_ordinary_reviews(project, images, first):
    assert decide(first, [mark_of(images[2], 1), mark_of(images[0])], "relabel", label="apple").json()["decided"] == 2
    decide(first, [mark_of(images[0], 1)], "reject")
    assert (exported_labels(project, "a"), exported_labels(project, "c")) == (["apple"], ["apple"])
    assert [review.user for review in images[0].reviews.all()] == [first.user] * 2
    assert like(mark_of(images[0]), 1) == ["c1"]
    assert "a1" not in like(mark_of(images[1], 1), 50)


def test_marks_that_are_held_changed_or_blind_are_left_alone(project, images, first, second):
    stale = mark_of(images[2], 1)
    decide(first, [stale], "relabel", label="apple")
    second.open(images[0])
    add_queue(project, "Twice", {"name": "b"}, Order.NAME, 2)
    answer = decide(first, [mark_of(images[0]), mark_of(images[1]), stale, mark_of(images[2])], "reject").json()
    assert answer["decided"] == 1
    assert [one["reason"] for one in answer["left"]] == [
        "second has a open. Try again in a while.",
        "b is being reviewed blind.",
        "The mark has been changed since.",
    ]
    assert "Nothing was changed" in decide(first, [stale], "accept").text
    theirs = mark_of(patches(get_or_add_project("other")[0], "z", "red apple"))
    assert "no mark" in decide(first, [theirs], "accept").text
    assert "Name the label" in decide(first, [mark_of(images[2])], "relabel", label=" ").text


@pytest.mark.parametrize("query", [{"mark": "x"}, {"count": 10**6}, {"show": "x"}, {"words": "a" * 999}])
def test_a_bad_search_is_refused(viewer, query):
    assert viewer.get("search/", **query).status_code in (302, 400)


def test_words_find_images_through_a_worker(project, images, lead, monkeypatch):
    model = SimpleNamespace(
        embed_pictures=lambda route, pictures: [*map(colour_vector, pictures)],
        embed_words=lambda route, words: colour_vector(Image.new("RGB", (2, 1), words)) / 9999,
    )
    for module in (embed_images, search_by_words):
        monkeypatch.setattr(module, "back_end", lambda route: model)
    monkeypatch.setattr(clicks, "time", SimpleNamespace(monotonic=lambda: 0, sleep=lambda seconds: run_jobs()))
    assert "not prepared" in lead.client.get(f"{API}search/images/", {"words": "black"}).text
    lead.api("projects/street/search/", words=True)
    run_jobs()
    found = lead.client.get(f"{API}search/images/", {"words": "black", "count": 1}).json()["results"]
    assert [one["image"]["name"] for one in found] == ["c"]
    assert [tile[0].name for tile in lead.get("search/", words="white", label="plum").context["tiles"]] == ["a"]
