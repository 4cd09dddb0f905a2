"""There is one way to change an image, and one way to store a mark."""

import re
from pathlib import Path

import numpy as np
import pytest
from django.db import transaction

from judging.marks import BLANK, Mark
from judging.rle import PixelMask
from judging.strap.convert import inventory_to_marks
from judging.strap.inventory import read_inventory
from labeler.datasets.change_images import change_image
from labeler.datasets.current import current_marks
from labeler.datasets.first_marks import FirstMarks, add_first_marks
from labeler.datasets.models import Verdict
from labeler.datasets.tallies import count_states
from labeler.projects.access import member_of
from labeler.projects.models import Role
from labeler.review.gold.hands import HeldMark, under_current_names
from labeler.review.history import restore_version
from tests.build import MODEL, box, cat_and_dog, make_image, street_inventory


@pytest.fixture
def marks():
    """Between them they have a value in every field."""
    mask = PixelMask.from_array(np.tri(500, 800, dtype=bool))
    keypoints = [{"name": "nose", "at": (0.2, 0.3), "state": "hidden"}, {"name": "ear", "at": None, "state": "absent"}]
    marks = [
        box("cat", tag="pet", color="red", score=0.25, mask=mask, extra={"a": [1.5, None]}),
        inventory_to_marks(read_inventory(street_inventory()))[0][0],
        Mark(shape="line", points=[(0, 0.1), (1, 0.5)], label="", color=""),
        Mark(label="too dark"),
        Mark(shape="skeleton", box=(0.1, 0.2, 0.5, 0.6), label="dog", keypoints=keypoints),
        Mark(shape="rotated", points=[(0.1, -0.1), (0.4, 0.2), (0.3, 0.3), (0, 0)], label="ship"),
    ]
    unused = [name for name, blank in BLANK.items() if all(getattr(mark, name) == blank for mark in marks)]
    assert unused == [], "give these fields a value above"
    return marks


def test_every_field_of_a_mark_survives_every_path(project, lead, marks):
    def from_api(values):
        return [Mark(**{name: value[name] for name in BLANK}) for value in values]

    singly, in_bulk = make_image(project, "a.png", marks), make_image(project, "b.png")
    with transaction.atomic():
        add_first_marks([FirstMarks(in_bulk, marks, None, "")], MODEL)
    for image in (singly, in_bulk):
        image.refresh_from_db()
        assert [row.to_mark() for row in image.annotation.mark_rows()] == marks
        assert [row.to_mark() for row in image.marks.named()] == marks
        assert [row.to_mark() for row in current_marks([image])[image.pk]] == marks
        assert from_api(lead.open(image).json()["marks"]) == marks
    listed = lead.client.get(f"/api/v1/projects/{project.slug}/marks/").json()["results"]
    assert from_api(listed) == marks * 2

    held = [HeldMark(id=1, value=mark, origin=0).model_dump_json() for mark in marks]
    assert under_current_names(project.pk, [HeldMark.model_validate_json(text).value for text in held]) == marks


def test_every_field_of_a_mark_survives_a_fix_and_a_restore(project, lead, marks):
    image = make_image(project, "a.png", marks)
    item = lead.open(image).json()
    review = lead.submit(item, fix={"too dark": {"label": "dim"}, "person": {"tag": "rider"}}).json()["review"]
    fixed = [marks[0], marks[1].changed(tag="rider"), marks[2], Mark(label="dim"), *marks[4:]]
    assert [row.to_mark() for row in current_marks([image])[image.pk]] == fixed
    restore_version(image.pk, member_of(lead.user, project, Role.LEAD), f"a{item['annotation']['id']}", review)
    assert [row.to_mark() for row in current_marks([image])[image.pk]] == marks


def test_a_field_that_was_added_after_the_release_leaves_older_marks_dumps_alone():
    """Imports and submissions are recognised by hashes of these."""
    assert " ".join(Mark().model_dump()) == "shape box points label tag color score mask extra strap"


def test_marks_proposed_beside_the_labels_leave_them_current(project, lead):
    image = make_image(project, marks=cat_and_dog())
    path, body = f"projects/street/images/{image.pk}/annotations/", {"author": "v2", "marks": [box("cow").model_dump()]}
    for beside, labels in ((True, ["cat", "dog"]), (False, ["cow"])):
        assert lead.api(path, beside=beside, **body).status_code == 201
        assert [row.label.name for row in current_marks([image])[image.pk]] == labels


ADDS = r"\.(\w*create|bulk_update)\("
HISTORY = "(Annotation|Mark|Review|Verdict)"
WRITES = re.compile(
    rf"\b{HISTORY}\.objects{ADDS}|\.(annotations|marks|reviews|verdicts){ADDS}"
    rf"|insert(_rows)?\(\s*{HISTORY}\b|\b(Change|refresh_state)\("
)


def test_only_the_entrance_adds_to_an_images_history():
    source = Path(__file__).parents[2] / "labeler"
    writers = {str(path.relative_to(source)) for path in source.rglob("*.py") if WRITES.search(path.read_text())}
    derivers = {"datasets/state.py", "operations/audit.py"}
    derivers |= {"deleting/bin_images.py", "deleting/take_back.py"}  # which hide or show rows, and add none
    assert writers - derivers == {"datasets/change_images.py", "datasets/first_marks.py"}, "use `change_image`"


def test_a_change_derives_the_state_and_records_one_event(project):
    image = make_image(project)
    with change_image(image.pk, job=7) as change:
        annotation = change.propose(cat_and_dog(), None, MODEL)
        assert change.image.state == "unreviewed"
        change.add_verdicts(MODEL, [verdict := Verdict(subject="image", decision="reject")])
    [event] = project.events.all()
    added = {"annotations": [annotation.pk], "verdicts": [verdict.pk]}
    assert event.details == {"image": image.pk, "old": "unmarked", "new": "rejected", "job": 7, **added}
    assert count_states(project) == {"rejected": 1}


def test_a_change_that_adds_nothing_or_fails_leaves_nothing(project):
    image = make_image(project)
    with change_image(image.pk):
        pass
    with pytest.raises(ZeroDivisionError), change_image(image.pk) as change:
        change.propose([box("cat")], None, MODEL).pk / 0
    assert (project.events.count(), image.annotations.count(), count_states(project)) == (0, 0, {"unmarked": 1})
