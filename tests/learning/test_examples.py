"""What a model learns from, and what it must never learn from."""

import pytest

from judging.errors import Refused
from judging.learning.examples import Example, hold_out, require_enough
from judging.marks import Mark
from labeler.datasets.change_images import change_image
from labeler.datasets.labels import add_labels, rename_label
from labeler.datasets.models import Hold, Label, Who
from labeler.learning import choose_examples
from labeler.learning.choose_examples import choose_images, examples_of, teachable
from labeler.review.record_reviews import accept_undecided
from tests.build import box, cat_and_dog, fx_box, fx_file, import_files, make_image, picture_bytes
from tests.certificates.build import herd, issued


def taught(project):
    images = choose_images(project)
    return {image.name: list(one.labels) for image, one in zip(images, examples_of(images), strict=True)}


def example(*labels):
    return Example((80, 50), None, labels, [(0.1, 0.1, 0.3, 0.4)] * len(labels))


def test_accepted_and_fixed_marks_are_objects_and_the_rest_is_background(project, first, tmp_path):
    make_image(project, "a.png", [*cat_and_dog(), box("cake")])
    first.review(reject=["cake"], fix={"cat": {"label": "lynx"}})
    make_image(project, "empty.png", [])
    first.review()
    files = {"b.png": picture_bytes(), "b.png.annotations.json": fx_file(fx_box("puppy"))}
    import_files(project, tmp_path, files, accepted=True)
    rename_label(Label.objects.get(project=project, name="puppy"), "dog")
    assert taught(project) == {"a.png": ["lynx", "dog"], "empty.png": [], "b.png": ["dog"]}


def test_a_held_label_teaches_nothing_and_a_dropped_one_is_background(project, first):
    make_image(project, "a.png", [*cat_and_dog(), box("cake")])
    first.review()
    for name, hold in (("dog", Hold.HELD), ("cake", Hold.DROPPED)):
        Label.objects.filter(project=project, name=name).update(hold=hold)
    [one] = examples_of(choose_images(project))
    assert (one.labels, len(one.crowds)) == (["cat"], 1)


def test_only_images_that_someone_vouched_for_as_a_whole_teach(project, first, lead):
    names = ["whole", "test", "rejected", "partly", "bulk", "undecided"]
    images = {name: make_image(project, f"{name}.png", cat_and_dog()) for name in names}
    for name, body in {"whole": {}, "test": {}, "rejected": {"image": {"decision": "reject"}}}.items():
        assert first.submit(first.open(images[name]).json(), **body).status_code == 200
    project.images.filter(name="test.png").update(split="test")
    item = first.open(images["partly"]).json()
    assert first.act(item, "submit", verdicts={item["marks"][0]["id"]: "accept"}).status_code == 200
    with change_image(images["bulk"].pk) as change:
        accept_undecided(change, Who.person(lead.user))
    assert project.images.get(name="bulk.png").state == "reviewed"
    assert list(taught(project)) == ["whole.png"]


def test_certified_marks_are_neither_objects_nor_background(project, first):
    image = herd(project)[0]
    issued(project, first, label="cat")
    assert not teachable(project).exists()
    item = first.open(image).json()
    certified = image.verdicts.filter(judge_kind="certificate").count()
    undecided = image.marks.filter(decision="").values_list("pk", flat=True)
    assert first.act(item, "submit", verdicts=dict.fromkeys(map(str, undecided), "reject")).status_code == 200
    [one] = examples_of(choose_images(project))
    assert len(one.crowds) == certified > 0
    assert len(one.labels) == image.verdicts.filter(judge_kind="person", decision="accept", mark__isnull=False).count()


def test_a_polygon_teaches_its_box_and_a_crowd_a_point_or_a_note_teach_nothing(project, first):
    roof = Mark(shape="polygon", label="roof", points=[(0.1, 0.5), (0.3, 0.2), (0.6, 0.4)])
    others = [
        box("bird", extra={"iscrowd": 1}),
        Mark(shape="point", label="tap", points=[(0.5, 0.5)]),
        Mark(label="dusk"),
    ]
    make_image(project, marks=[roof, *others])
    first.review()
    [one] = examples_of(choose_images(project))
    assert (one.labels, one.boxes, one.crowds) == (["roof"], [(0.1, 0.2, 0.6, 0.5)], [(0.1, 0.2, 0.5, 0.6)])


def test_a_large_project_is_sampled_and_keeps_its_rare_label(project, tmp_path, monkeypatch):
    monkeypatch.setattr(choose_examples, "MOST_IMAGES", 4)
    files = {f"{number}.png": picture_bytes() for number in range(30)}
    files |= {f"{name}.annotations.json": fx_file(fx_box("rare" if name == "7.png" else "usual")) for name in files}
    import_files(project, tmp_path, files, accepted=True)
    assert sorted(taught(project).values()) == [["rare"], ["usual"], ["usual"], ["usual"]]


def test_too_few_examples_are_counted_by_label(project, first, lead):
    add_labels(project, ["bird"])
    make_image(project, marks=[box("cat"), *cat_and_dog()])
    first.review()
    message = lead.api("projects/street/learned-models/").json()["error"]["message"]
    assert "3 more of “cat”, 4 more of “dog”, 5 more of “bird”, and 3 more images" in message
    assert not project.jobs.exists()


def test_one_label_with_enough_examples_will_do():
    require_enough([example("cat", "cat"), example("cat"), example("cat"), example("cat", "dog")])
    with pytest.raises(Refused, match="1 more of “cat”"):
        require_enough([example("cat")] * 4)


@pytest.mark.parametrize("seed", range(5))
def test_new_images_are_held_out_first_but_never_a_labels_only_example(seed):
    examples = [example("cat")] * 9 + [example("cat", "lynx"), example("cat"), example("cat")]
    held = hold_out(examples, {9, 10, 11}, seed)
    assert (len(held), held & {9, 10, 11}) == (3, {10, 11})
