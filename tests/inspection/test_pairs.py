import pytest

from tests.build import cat_and_dog, make_image, run_jobs
from tests.inspection.build import answer, listed, suspect


@pytest.fixture
def images(project):
    """a, b and c are copies in a chain, and so are d and e."""
    made = {name: make_image(project, f"{name}.png", cat_and_dog()) for name in "abcde"}
    for name, split in zip("abcde", ("train", "val", "val", "test", "test"), strict=True):
        project.images.filter(pk=made[name].pk).update(split=split)
    for kind, one, other, score in (
        ("leak", "a", "b", 0.9),
        ("near-duplicate", "b", "c", 0.8),
        ("near-duplicate", "d", "e", 0.7),
    ):
        suspect(made[one], kind, other=made[other], score=score)
    return made


def splits(project):
    return {name[0]: split for name, split in project.images.values_list("name", "split")}


def pairs(person):
    return [(row["kind"], row["image_name"][0], row["other_name"][0]) for row in listed(person)]


def test_keeping_one_bins_the_other_and_pairs_its_copies_with_the_kept_one(project, images, lead, first):
    leak = project.suspects.get(kind="leak")
    assert "Both to train" in lead.get("suspects/fix/").text
    assert answer(first, leak, "fix", keep=images["a"].pk).status_code == 403
    assert answer(lead, leak, "fix", keep=images["d"].pk).status_code == 400
    answer(lead, leak, "fix", keep=images["a"].pk)
    assert (sorted(splits(project)), pairs(lead)) == (list("acde"), [("leak", "a", "c"), ("near-duplicate", "d", "e")])
    answer(lead, leak, "reopen")
    assert (sorted(splits(project)), pairs(lead)[0]) == (list("abcde"), ("leak", "a", "b"))


@pytest.mark.parametrize("at_once", [False, True])
def test_mending_a_leak_moves_every_copy(project, images, lead, at_once):
    if at_once:
        lead.post("suspects/copies/", action="move-leaks")
    else:
        lead.post("suspects/answer/", suspect=project.suspects.get(kind="leak").pk, split="train")
    run_jobs()
    assert splits(project) == {"a": "train", "b": "train", "c": "train", "d": "test", "e": "test"}
    assert "leak" not in [kind for kind, _, _ in pairs(lead)]


def test_all_at_once_the_copy_with_accepted_marks_stays(project, images, lead):
    lead.submit(lead.open(images["b"]).json())
    assert lead.api("projects/street/suspects/drop-copies/").status_code == 202
    run_jobs()
    assert (sorted(splits(project)), pairs(lead)) == (["b", "d"], [])
