"""Marks by label and split, ready for `versions/histogram.html`."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import QuerySet

from labeler.datasets.models import Image, State
from labeler.versions.count_contents import Counts, count_marks_on

SPLITS = ("train", "val", "test", "")


class Bar(NamedTuple):
    split: str
    marks: int
    start: str  # in percent of the largest label's marks
    width: str


class LabelRow(NamedTuple):
    label: str
    marks: int
    bars: list[Bar]


class Histogram(NamedTuple):
    splits: list[str]
    rows: list[LabelRow]  # the largest first


def count_by_label(
    images: QuerySet[Image], *, only_accepted: bool, labels: Collection[int] | None = None
) -> Counter[tuple[str, str]]:
    """Counts marks by label and split, but for those that are rejected, held or on a rejected image."""
    groups = count_marks_on(images.exclude(state=State.REJECTED), labels)
    if only_accepted:
        return Counts([], groups).accepted
    counts = Counter[tuple[str, str]]()
    for group in groups:
        counts[group.label, group.split] += 0 if group.is_held else group.marks
    return +counts


def by_label_and_split(marks: Counter[tuple[str, str]]) -> dict[str, dict[str, int]]:
    labels: dict[str, dict[str, int]] = {}
    for (label, split), count in sorted(marks.items()):
        labels.setdefault(label, {})[split] = count
    return labels


def histogram_of(marks: Counter[tuple[str, str]], splits: list[str]) -> Histogram:
    """Lays out `marks`, which are by label and split. `splits` are shown even if they have none."""
    shown = [split for split in SPLITS if split in splits or any(own == split for _, own in marks)]
    totals = Counter[str]()
    for (label, _), count in marks.items():
        totals[label] += count
    most, rows = max(totals.values(), default=1) or 1, []
    for label in sorted(totals, key=lambda label: (-totals[label], label)):
        start, bars = 0, []
        for split in shown:
            count = marks[label, split]
            bars.append(Bar(split, count, f"{100 * start / most:.2f}", f"{100 * count / most:.2f}"))
            start += count
        rows.append(LabelRow(label, totals[label], bars))
    return Histogram(shown, rows)
