from random import Random

import pytest

from labeler.datasets.change_images import change_image
from labeler.datasets.models import Kind, Who
from labeler.review.gold import dealing
from labeler.review.gold.keys import add_gold
from labeler.review.models import Order
from labeler.review.queues import add_queue
from labeler.review.record_reviews import accept_undecided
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
    with change_image(image.pk) as change:
        accept_undecided(change, ON_IMPORT)


def furnish_figures(project, lead, first, second, name):
    """Something for every figure, with this text as a label and in the names of an image and a judge."""
    make_gold(project, lead, f"{name}.png")
    make_gold(project, lead, "other.png")
    image = make_image(project, "real.png", [box(name, score=0.7), *cat_and_dog()])
    advice = {"decision": "accept", "score": 0.8, "advisory": True, "judge": name, "judge_kind": "model"}
    image.verdicts.create(subject="mark", mark=image.marks.earliest("pk"), **advice)
    image.verdicts.create(subject="image", **advice)
    project.jobs.create(kind="judge", title=name).calls.create(route=name, outcome="ok", cost=0.01)
    mix(project, planted=1)
    first.review()
    first.act(first.next(), "rework", comment=name)
    mix(project, 0)
    queue = add_queue(project, "blind", {}, Order.NAME, 2)
    first.review(queue, reject=[name])
    second.review(queue)
    lead.submit(lead.open(image).json(), reject=[name])
