"""The two plots that show whether learning is paying off."""

from dataclasses import dataclass

from django.urls import reverse

from labeler.learning.corrections import corrections_over_time
from labeler.plots import Axis, Plot, Point, Series, count, plot
from labeler.projects.models import Project

MOST_MODELS = 50


@dataclass(frozen=True)
class Curves:
    learning: Plot
    corrections: Plot | None


def curves_of(project: Project, reviewed: int) -> Curves | None:
    """None until there is a model."""
    models = project.learned_models.order_by("-number").values_list("number", "reviewed", "scores")[:MOST_MODELS]
    points = [
        Point(images, scores["ap50"], url=reverse("learned-model", args=[project.slug, number]), note=f"Model {number}")
        for number, images, scores in reversed(models)
    ]
    if not points:
        return None
    images = Axis("Images reviewed", count, is_whole=True)
    score = Axis("Score on unseen images (AP50)", "{:.2g}".format, high=1)
    work = [
        Point(one.reviewed, one.corrections, note=f"Over {one.images} images")
        for one in corrections_over_time(project, reviewed)
    ]
    each = Axis("Corrections an image", "{:.3g}".format)
    return Curves(
        plot("Each model's score, by the images reviewed before it", images, score, [Series("AP50", points)]),
        plot("Corrections an image, over time", images, each, [Series("Corrections", work, tone="info")])
        if work
        else None,
    )
