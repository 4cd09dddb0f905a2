"""Imports store an image's first marks in bulk, and tallies count states. Both have to agree with the slow way."""

import json

import pytest

from labeler.datasets import tallies
from labeler.datasets.models import Image, Mark, Tally
from labeler.datasets.state import refresh_state
from labeler.datasets.tallies import count_states, recount_states
from tests.build import cat_and_dog, fx_box, fx_file, import_files, make_image, picture_bytes, street_inventory


@pytest.mark.parametrize("accepted", [False, True])
def test_first_marks_leave_the_state_that_is_derived_from_them(project, tmp_path, accepted):
    inventory = street_inventory()
    inventory["objects"][0]["count"] = 3
    marks = {
        "scored": fx_file(fx_box("cat", score=0.4), fx_box("dog", tag="pet"), {"label": "dusk"}),
        "empty": fx_file(),
        "flawed": json.dumps(inventory).encode(),
    }
    files = {f"{name}.png": picture_bytes() for name in marks} | {f"{name}.json": data for name, data in marks.items()}
    import_files(project, tmp_path, files, accepted=accepted)
    stored = [list(model.objects.order_by("pk").values()) for model in (Image, Mark)]
    for image in project.images.all():
        refresh_state(image)
    assert [list(model.objects.order_by("pk").values()) for model in (Image, Mark)] == stored
    assert count_states(project) == {"reviewed" if accepted else "unreviewed": 3}


def test_tallies_stay_few_and_true(transactional_db, project, first, monkeypatch):
    monkeypatch.setattr(tallies, "MOST_ROWS", 4)
    stale = [make_image(project, f"{number}.png", cat_and_dog()) for number in range(8)]
    first.review()
    first.review(image="reject")
    for image in stale:
        refresh_state(image)
    assert count_states(project) == recount_states(project) == {"unreviewed": 6, "reviewed": 1, "rejected": 1}
    assert Tally.objects.count() <= 8
