import io

from judging.learning.boards import draw_board
from judging.learning.scores import Scores
from labeler.datasets.files import store_original
from labeler.learning.models import Loop
from tests.build import box, encoded, make_image


def scores(ap50=0.9, objects=100, **more):
    shares = {"ap": ap50 / 2, "precision": 0.9, "recall": 0.8, "threshold": 0.4}
    return Scores(**{"objects": objects, "ap50": ap50, "images": 5, "labels": {}} | shares | more)


def add_model(project, number=1, in_use=True, weights=b"weights", reviewed=5, **figures):
    """A model's row, for tests that never run it."""
    Loop.objects.get_or_create(project=project)
    return project.learned_models.create(
        number=number,
        weights=store_original(io.BytesIO(weights)),
        reviewed=reviewed,
        examples={"cat": 5},
        scores=scores(**figures).model_dump(),
        in_use=in_use,
        seconds=1,
    )


SIDE, DEFECTS = 336, ("open", "speck")


def board(number):
    """Its picture's bytes, and its true marks."""
    picture, labels, boxes = draw_board(number, SIDE, DEFECTS)
    return encoded(picture), [box(label, corners) for label, corners in zip(labels, boxes, strict=True)]


def add_boards(project, numbers, reviewer=None):
    """With a reviewer, they get their true marks and are reviewed. Otherwise they have no marks."""
    images = []
    for number in numbers:
        data, marks = board(number)
        images.append(make_image(project, f"{number}.png", marks if reviewer else None, data=data))
        if reviewer:
            assert reviewer.submit(reviewer.open(images[-1]).json()).status_code == 200
    return images


def make_brief(patch, share=1.0):
    """The real training, with a fraction of its work."""
    for name, cells in (("VIEW_CELLS", 9000), ("CLOSE_UP_CELLS", 3000), ("STEP_CELLS", 250_000)):
        patch.setattr(f"judging.learning.recipe.{name}", cells * share)
    patch.setattr("judging.learning.recipe.PICTURE_CELLS", (200, 330))
    patch.setattr("judging.learning.turns.MOST_COMPARED", 12)
