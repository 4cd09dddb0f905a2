"""How much work each image took: the boxes that people drew, moved, relabelled or rejected."""

from collections import Counter
from dataclasses import dataclass

from labeler.datasets.models import Annotation, Decision, Kind, Mark, Review, State, Verdict
from labeler.projects.models import Project

MOST_REVIEWS = 1000  # the latest, so that the page costs the same in any project
MOST_POINTS = 20


@dataclass(frozen=True)
class Stretch:
    """Some images that were reviewed one after another."""

    reviewed: int  # how many had been, by its end
    images: int
    corrections: float  # an image


def corrections_over_time(project: Project, total: int) -> list[Stretch]:
    """`total` is how many images have been reviewed in all."""
    latest = (
        project.images.filter(state=State.REVIEWED).order_by("-version").values_list("pk", "version")[:MOST_REVIEWS]
    )
    versions = dict(latest)
    in_editor = Review.objects.filter(image__in=versions, action=Review.Action.REVIEW).values_list("image", flat=True)
    images = sorted(set(in_editor), key=versions.__getitem__)
    fixes = Annotation.objects.filter(image__in=images, author_kind=Kind.PERSON, aside=False)
    made = Mark.objects.filter(annotation__in=fixes)
    rejected = Verdict.objects.filter(
        image__in=images, mark__isnull=False, decision=Decision.REJECT, judge_kind=Kind.PERSON, advisory=False
    ).exclude(mark__in=made)
    counts = Counter(made.values_list("image", flat=True)) + Counter(rejected.values_list("image", flat=True))
    size, before = max(2, -(-len(images) // MOST_POINTS)), total - len(images)
    stretches = (images[start : start + size] for start in range(0, len(images), size))
    return [
        Stretch(before + number * size + len(some), len(some), sum(counts[image] for image in some) / len(some))
        for number, some in enumerate(stretches)
    ]
