"""What a data set holds: labels by split, objects by size and place, objects an image, and the images behind each.

An object is a current mark that is not rejected, held or a note, on an image that is not rejected.
"""

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from judging import geometry
from labeler.datasets.current import CurrentMark, current_marks
from labeler.datasets.labels import label_ids
from labeler.datasets.models import Decision, Image, Label, Mark, State
from labeler.datasets.sample_images import in_sample
from labeler.datasets.tallies import count_states
from labeler.inspection.open_suspects import open_suspects
from labeler.paging import Page
from labeler.projects.models import Project

SIZES = (0, 4, 8, 16, 32, 64, 128, 256, 512, 1024)  # where each bin starts, as the side of a square, in pixels
CROWDS = (0, 1, 2, 3, 5, 10, 20, 50, 100)
CELLS = 8  # across and down
MOST_IMAGES, MOST_MARKS = 5000, 50_000  # that one request reads
BATCH = 250
NO_SPLIT = "none"
LEFT_OUT = (State.UNMARKED, State.REJECTED)


@dataclass(frozen=True)
class Bin:
    """One figure of the page. What is None does not narrow it."""

    label: str | None = None
    split: str | None = None
    size: int | None = None  # one of SIZES
    cell: int | None = None  # row by row from the top left
    objects: int | None = None  # one of CROWDS


@dataclass
class Spread:
    images: int = 0
    is_sample: bool = False
    sizes: Counter[int] = field(default_factory=Counter)
    cells: Counter[int] = field(default_factory=Counter)
    crowds: Counter[int] = field(default_factory=Counter)


def counted_marks(project: Project, label: str | None = None) -> QuerySet[Mark]:
    marks = Mark.objects.filter(image__project=project, is_current=True, decision__in=["", Decision.ACCEPT])
    marks = marks.exclude(image__state__in=LEFT_OUT).exclude(shape="note").exclude(label__in=_held(project))
    return marks if label is None else marks.filter(label__in=label_ids(project, label))


def balance_of(project: Project) -> dict[str, Counter[str]]:
    """Objects by label and split, the commonest label first. Those with no label are under ""."""
    rows = counted_marks(project).values_list(Coalesce("label__merged_into__name", "label__name"), "image__split")
    return _by_label(rows.annotate(Count("pk")), NO_SPLIT)


def suspects_by_label(project: Project) -> dict[str, Counter[str]]:
    """Open suspects by label and kind. Those about whole images are under ""."""
    rows = open_suspects(project).values_list(Coalesce("label__merged_into__name", "label__name"), "kind")
    return _by_label(rows.annotate(Count("pk")), "")


def spread_of(project: Project, label: str | None = None) -> Spread:
    """A large project's are those of a random sample of its images, which is the same each time."""
    spread, counts = Spread(), count_states(project)
    share = min(1, MOST_IMAGES / max(1, counts.total() - sum(counts[state] for state in LEFT_OUT)))
    sample = project.images.filter(in_sample(share)).exclude(state__in=LEFT_OUT)
    images = list(sample.order_by("shuffle", "pk").only("project", "width", "height"))
    for image, marks in _with_objects(project, images, label):
        spread.images += 1
        spread.crowds[_start(CROWDS, len(marks))] += 1
        spread.sizes.update(size for mark in marks if (size := _size(mark, image)) is not None)
        spread.cells.update(map(_cell, marks))
    spread.is_sample = share < 1 or spread.images < len(images)
    return spread


def images_in(
    project: Project, wanted: Bin, after: str, count: int
) -> tuple[Page[Image], dict[int, list[CurrentMark]]]:
    """By name, with each one's objects that fall in the bin. A short page need not be the last."""
    images = project.images.exclude(state__in=LEFT_OUT).filter(name__gt=after.replace("\0", "")).order_by("name")
    if wanted.split is not None:
        images = images.filter(split="" if wanted.split == NO_SPLIT else wanted.split)
    if wanted.label is not None and wanted.objects != 0:
        images = images.filter(Exists(counted_marks(project, wanted.label).filter(image=OuterRef("pk"))))
    candidates, found, last = list(images[: MOST_IMAGES + 1]), list[Image](), None
    inside: dict[int, list[CurrentMark]] = {}
    for last, marks in _with_objects(project, candidates[:MOST_IMAGES], wanted.label):
        own = [m for m in marks if wanted.size in (None, _size(m, last)) and wanted.cell in (None, _cell(m))]
        if bool(own) if wanted.objects is None else _start(CROWDS, len(own)) == wanted.objects:
            if len(found) == count:
                return Page(found, found[-1].name), inside
            found.append(last)
            inside[last.pk] = own
    return Page(found, last.name if last and last != candidates[-1] else ""), inside


def span(starts: Sequence[int], start: int, *, is_whole: bool) -> str:
    """A bin in words."""
    if start == starts[-1]:
        return f"{start:,} or more"
    end = starts[starts.index(start) + 1] - is_whole
    return str(start) if start == end else f"{start} to {end:,}"


def _with_objects(
    project: Project, images: Sequence[Image], label: str | None
) -> Iterator[tuple[Image, list[CurrentMark]]]:
    """It stops early once it has read MOST_MARKS."""
    labels, held, read = None if label is None else set(label_ids(project, label)), set(_held(project)), 0
    for start in range(0, len(images), BATCH):
        if read >= MOST_MARKS:
            return
        marks = current_marks(batch := images[start : start + BATCH], shapes_only=True)
        read += sum(map(len, marks.values()))
        for image in batch:
            own = (m for m in marks[image.pk] if m.decision != Decision.REJECT and m.shape != "note")
            yield image, [m for m in own if m.label_id not in held and (labels is None or m.label_id in labels)]


def _held(project: Project) -> list[int]:
    labels = Label.objects.filter(project=project).alias(now=Coalesce("merged_into__hold", "hold"))
    return list(labels.exclude(now="").values_list("pk", flat=True))


def _by_label(rows: Iterable[tuple[str | None, str, int]], blank: str) -> dict[str, Counter[str]]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, column, count in rows:
        counts[label or ""][column or blank] += count
    return dict(sorted(counts.items(), key=lambda row: (-row[1].total(), row[0])))


def _bounds(mark: CurrentMark) -> geometry.Box:
    return geometry.in_order(mark.geometry) if mark.kind.has_box else geometry.bounds(mark.geometry)


def _size(mark: CurrentMark, image: Image) -> int | None:
    side = math.sqrt(geometry.area(_bounds(mark)) * image.width * image.height)
    return _start(SIZES, round(side, 2)) if mark.kind.has_area else None


def _cell(mark: CurrentMark) -> int:
    across, down = (min(CELLS - 1, max(0, int(share * CELLS))) for share in geometry.centre(_bounds(mark)))
    return down * CELLS + across


def _start(starts: Sequence[int], value: float) -> int:
    return starts[bisect.bisect_right(starts, value) - 1]
