"""Counts the marks on a filter's images by label and split, from a sample if the project is large."""

from collections import Counter
from typing import NamedTuple

from django.db.models import Count, QuerySet

from labeler.datasets.filters import Filters, filter_images
from labeler.datasets.labels import current_labels
from labeler.datasets.models import Image, State
from labeler.datasets.sample_images import in_sample
from labeler.datasets.tallies import count_states
from labeler.projects.models import Project
from labeler.versions.histograms import count_by_label

SAMPLED = 4000  # images
FEW_SAMPLED = 50  # marks of a label. With fewer in the sample, all of its marks are counted.


class SplitCounts(NamedTuple):
    marks: Counter[tuple[str, str]]  # by label and split
    images: dict[str, int]  # by split
    is_exact: bool


def count_by_split(project: Project, filters: Filters, *, only_accepted: bool, estimate: bool) -> SplitCounts:
    """With `estimate`, common labels are scaled up from a sample. Rare labels and narrow filters are exact."""
    images, total = filter_images(project, filters), count_states(project).total()
    sampled = in_sample(SAMPLED / max(total, SAMPLED))
    sample = images.filter(sampled)
    if not estimate or total <= 2 * SAMPLED or sample.count() < SAMPLED / 10:
        return SplitCounts(count_by_label(images, only_accepted=only_accepted), _by_split(images), is_exact=True)

    scale = total / project.images.filter(sampled).count()
    found, hits = count_by_label(sample, only_accepted=only_accepted), Counter[str]()
    for (label, _), count in found.items():
        hits[label] += count
    rare = {name: pk for name, pk in current_labels(project).values_list("name", "pk") if hits[name] < FEW_SAMPLED}
    marks = Counter({key: _rounded(count * scale) for key, count in found.items() if key[0] not in rare})
    marks += count_by_label(images, only_accepted=only_accepted, labels=rare.values())
    return SplitCounts(marks, {split: _rounded(n * scale) for split, n in _by_split(sample).items()}, is_exact=False)


def _by_split(images: QuerySet[Image]) -> dict[str, int]:
    return dict(images.exclude(state=State.REJECTED).order_by().values_list("split").annotate(Count("pk")))


def _rounded(count: float) -> int:
    return int(float(f"{count:.2g}"))
