from random import Random

import pytest

from labeler.datasets.models import Kind, Who
from labeler.review.gold import dealing
from labeler.review.gold.keys import add_gold
from labeler.review.recording import accept_undecided
from tests.build import box, cat_and_dog, make_image

ON_IMPORT = Who(Kind.RULE, "accepted on import")


@pytest.fixture(autouse=True)
def seeded_dealer(monkeypatch):
    monkeypatch.setattr(dealing, "random", Random(0))


def mix(project, rate=1, planted=0):
    project.gold_rate, project.planted_rate = rate, planted
    project.save()


def with_a_ghost():
    return [*cat_and_dog(), box("ghost", (0.1, 0.7, 0.3, 0.9), score=0.55)]


def make_gold(project, lead, name="gold.png"):
    """The model saw a cat, a dog and a ghost, and the lead rejected the ghost."""
    image = make_image(project, name, with_a_ghost())
    assert lead.submit(lead.open(image).json(), reject=["ghost"]).status_code == 200
    add_gold(project, project.images.filter(pk=image.pk))
    image.refresh_from_db()
    return image


def accept_on_import(image):
    image.refresh_from_db()
    accept_undecided(image, ON_IMPORT)
