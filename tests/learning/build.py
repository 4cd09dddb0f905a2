import io

from judging.learning.scores import Scores
from labeler.datasets.files import store_original


def scores(ap50=0.9, objects=100, **more):
    shares = {"ap": ap50 / 2, "precision": 0.9, "recall": 0.8, "threshold": 0.4}
    return Scores(**{"objects": objects, "ap50": ap50, "images": 5, "labels": {}} | shares | more)


def add_model(project, number=1, in_use=True, weights=b"weights", reviewed=5, **figures):
    """A model's row, for tests that never run it."""
    return project.learned_models.create(
        number=number,
        weights=store_original(io.BytesIO(weights)),
        reviewed=reviewed,
        examples={"cat": 5},
        scores=scores(**figures).model_dump(),
        in_use=in_use,
        seconds=1,
    )
