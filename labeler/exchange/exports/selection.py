"""Which images and marks an export holds. Every format gets the same ones."""

import copy
import difflib
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

from django.db.models import QuerySet

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene, empty_scene
from judging.strap.repair import without
from labeler.datasets.current import CurrentMark
from labeler.datasets.filters import filter_images
from labeler.datasets.models import Decision, Image, State, Tag, scene_of
from labeler.exchange.exports.deal_splits import splits_of
from labeler.exchange.exports.number_classes import Classes
from labeler.exchange.exports.risks import Contents
from labeler.exchange.exports.snapshot import snapshot
from labeler.exchange.exports.sources import source_of
from labeler.exchange.exports.write_pictures import picture_name
from labeler.exchange.options import SPLITS, ExportOptions
from labeler.exchange.overlap import read_ahead
from labeler.exchange.spool import Spool
from labeler.projects.models import Project

FIRST_BATCH, BATCH_MARKS, REJECTED_BATCH = 25, 5000, 200
IN_ROUND, NEVER_EXPORTED = (State.COLLECTING, State.DISPUTED), (State.REJECTED, State.UNMARKED)
# All that decides whether a mark is exported, and where it is counted. A page's marks are of a few such sorts.
SORT = attrgetter("decision", "label_id", "tag_id", "shape")
LEFT_OUT: dict[str, str] = {
    State.UNMARKED: "images not reviewed",
    State.REJECTED: "rejected images",
    State.REWORK: "images sent back for rework",
    State.DISPUTED: "images in dispute",
    State.PENDING: "images awaiting approval",
    State.UNAPPROVED: "images awaiting approval",
}


class Page(NamedTuple):
    """Some images as they were at one moment. The rest is by image id."""

    images: list[Image]
    splits: dict[int, str]
    rows: Mapping[int, list[CurrentMark]]
    described: Mapping[int, dict[str, Any]]


class MarksOf(Sequence[MarkValue]):
    """The rows' marks, made when first asked for. That is a third of the cost of an export that can do without."""

    def __init__(self, rows: list[CurrentMark]) -> None:
        self._rows = rows

    @cached_property
    def _marks(self) -> list[MarkValue]:
        return [row.to_mark() for row in self._rows]

    def __getitem__(self, place: Any) -> Any:
        return self._marks[place]

    def __iter__(self) -> Iterator[MarkValue]:
        return iter(self._marks)

    def __len__(self) -> int:
        return len(self._rows)


@dataclass(slots=True)
class Chosen:
    image: Image  # with its current `annotation`
    rows: list[CurrentMark]
    marks: Sequence[MarkValue]  # one for each row, with no reference left to an object that is not among them
    scene: Scene | None
    split: str  # which may be empty
    name: str  # the image's, with another suffix if the export holds it as another type
    fields: dict[str, Any] = field(default_factory=dict)  # what its import said of the image, such as its licence

    def __iter__(self) -> Iterator[tuple[CurrentMark, MarkValue]]:
        return zip(self.rows, self.marks, strict=True)

    @property
    def has_scene_fields(self) -> bool:
        return self.scene is not None and self.scene != empty_scene()


@dataclass
class Selection:
    project: Project
    options: ExportOptions
    on_image: Callable[[], None] = lambda: None
    only: Image | None = None
    part: str = ""  # one part of the split
    exported: Counter[str] = field(default_factory=lambda: Counter(images=0, marks=0))
    left_out: Counter[str] = field(default_factory=Counter)
    contents: Contents = field(default_factory=Contents)
    names: Spool = field(default_factory=Spool)  # by split
    accepted_by: Counter[tuple[str, str]] = field(default_factory=Counter)

    _dropped: set[int] = field(default_factory=set)  # of the latest batch

    def __post_init__(self) -> None:
        self.source = source_of(self.project, self.options, self.only)
        self.project = self.source.project

    def check(self) -> None:
        """Refuses labels and tags that the project lacks, before anything is written."""
        _ = self.options.labels and self.labels, self.options.tags and self.tags

    def __iter__(self) -> Iterator[Chosen]:
        for batch in self.batches():
            yield from batch

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.source)

    @cached_property
    def labels(self) -> set[str]:
        """Those asked for, by the names that the export gives them."""
        return _meant(self.options.labels, {row.name: row.current.name for row in self.source.labels}, "label")

    @cached_property
    def tags(self) -> set[str]:
        return _meant(
            self.options.tags, {tag.name: tag.name for tag in Tag.objects.filter(project=self.project)}, "tag"
        )

    @property
    def splits(self) -> dict[str, int]:
        """How many images each has had so far."""
        return {split: count for split, count in self.contents.splits.items() if split}

    @cached_property
    def is_split(self) -> bool:
        """For a writer that has to know before its first image."""
        return self.options.has_parts or self.source.has_splits()

    def parts(self) -> Iterator[Self]:
        """One selection for each split. They share this one's counts and classes."""
        shares = dict(zip(SPLITS, self.options.split, strict=False))
        stored = set() if self.options.redeal else self.source.stored_splits()
        for name in SPLITS:
            if shares.get(name) or name in stored or (name == "train" and not shares):
                part = copy.copy(self)
                part.part, part.classes = name, self.classes
                yield part

    def images(self) -> QuerySet[Image]:
        """Those that meet the filter today, in whatever state. It is not for a writer that reads versions."""
        images = filter_images(self.project, self.options.filters)
        return images.filter(pk=self.only.pk) if self.only else images

    def rejected_images(self) -> Iterator[list[Image]]:
        after = ""
        while page := self.source.page(after, REJECTED_BATCH, State.REJECTED):
            after = page[-1].name
            yield self._in_part(page, splits_of(page, self.options, self.source.places))

    def _in_part(self, images: list[Image], splits: dict[int, str]) -> list[Image]:
        return [image for image in images if self.part in ("", splits[image.pk] or "train")]

    def _pages(self) -> Iterator[Page]:
        """Each is sized by how crowded the images of the last were, so that memory stays flat."""
        source, after, size = self.source, "", FIRST_BATCH
        while True:
            with snapshot():  # or an image's state and scene could be older than its marks
                page = source.page(after, size)
                splits = splits_of(page, self.options, source.places)
                images = self._in_part(page, splits)
                rows = source.marks([image for image in images if self._may_be_chosen(image)])
                described = source.fields(images)
            if not page:
                return
            after = page[-1].name
            if images:
                crowding = sum(map(len, rows.values())) / (len(rows) or 1)
                size = math.ceil(BATCH_MARKS / max(crowding, 10))
                yield Page(images, splits, rows, described)

    def batches(self) -> Iterator[list[Chosen]]:
        for page in read_ahead(self._pages(), singly=1):
            rows = list(itertools.chain(*page.rows.values()))
            sorts = dict(zip(map(SORT, rows), rows, strict=True))  # each with one of its marks
            reasons = {sort: why for sort, row in sorts.items() if (why := self._reason_to_drop(row))}
            batch = [chosen for image in page.images if (chosen := self._choose(image, page, reasons))]
            self.accepted_by.update(self._judges(batch))
            yield batch
            self._count([chosen for chosen in batch if chosen.image.pk not in self._dropped], sorts)
            self._dropped.clear()

    def _count(self, batch: list[Chosen], sorts: Mapping[Any, CurrentMark]) -> None:
        contents, by_split = self.contents, defaultdict(list)
        for chosen in batch:
            by_split[chosen.split].append(chosen.rows)
        for split, own in itertools.groupby(batch, lambda chosen: chosen.split or "train"):
            self.names.extend(split, [chosen.name for chosen in own])
        self.exported.update(images=len(batch), marks=sum(len(chosen.rows) for chosen in batch))
        contents.described += sum(bool(chosen.fields) for chosen in batch)
        if self.options.marks == "accepted":
            contents.unfinished += [chosen.image.state for chosen in batch].count(State.PARTIAL)
        for split, rows in by_split.items():
            contents.images[split] += len(rows)
            for sort, count in Counter(map(SORT, itertools.chain(*rows))).items():
                if (row := sorts[sort]).shape != "note":
                    contents.marks[split, row.label.current.name if row.label else ""] += count

    def leave_out(self, batch: list[Chosen], reason: str) -> None:
        """For a writer that finds it cannot use images that it was given."""
        self.left_out[reason] += len(batch)
        self._dropped.update(chosen.image.pk for chosen in batch)
        self.accepted_by -= self._judges(batch)

    def _judges(self, batch: list[Chosen]) -> Counter[tuple[str, str]]:
        accepted = [row for chosen in batch for row in chosen.rows if row.decision]
        if not accepted:
            return Counter()
        standing = self.source.standing([chosen.image for chosen in batch])
        return Counter((v.judge_kind, v.judge) for row in accepted if (v := standing.on_mark(row)))

    def _may_be_chosen(self, image: Image) -> bool:
        """Saves reading the marks of those that are sure to be left out."""
        return self.options.marks == "all" or image.state in (State.REVIEWED, State.PARTIAL)

    def _choose(self, image: Image, page: Page, reasons: Mapping[Any, str]) -> Chosen | None:
        """`reasons` says why each sort of mark is dropped, if it is."""
        self.on_image()
        kept = rows = page.rows.get(image.pk, [])
        if reason := self._reason_to_leave_out(image, rows):
            self.left_out[reason] += 1
            return None
        dropped = []
        if reasons:
            kept = [row for row in rows if SORT(row) not in reasons]
            dropped = [row for row in rows if SORT(row) in reasons]
            self.left_out.update(reasons[SORT(row)] for row in dropped)
        marks: Sequence[MarkValue] = MarksOf(kept)
        scene = scene_of(image.annotation)
        if dropped and any(row.strap for row in dropped):
            marks, scene = without(marks, [row.to_mark() for row in dropped], scene)
        name = picture_name(image) if self.options.images else image.name
        return Chosen(image, kept, marks, scene, page.splits[image.pk], name, page.described.get(image.pk, {}))

    def _reason_to_drop(self, row: CurrentMark) -> str | None:
        options = self.options
        if row.decision and row.decision == Decision.REJECT:
            return "rejected marks"
        if row.label and row.label.current.hold and row.shape != "note":
            return f"marks whose label is {row.label.current.hold}"
        if not row.decision and options.marks == "accepted":
            return "undecided marks on partly reviewed images"
        if options.tags and not (row.tag and row.tag.name in self.tags):
            return "marks with other tags"
        if options.labels and not (row.label and row.label.current.name in self.labels):
            return "marks with other labels"
        return None

    def _reason_to_leave_out(self, image: Image, rows: list[CurrentMark]) -> str | None:
        if image.state == State.REVIEWED:
            return None
        if image.state in IN_ROUND and self.source.stands_rejected(image):
            return LEFT_OUT[State.REJECTED]
        if self.options.marks == "all":
            is_kept = image.annotation_id is not None and image.state not in NEVER_EXPORTED
        elif image.state == State.PARTIAL and self.options.marks == "finished":
            return "partly reviewed images"
        else:  # with nothing accepted yet, a partly reviewed image would pass for one that was found empty
            is_kept = image.state == State.PARTIAL and any(row.decision == Decision.ACCEPT for row in rows)
        return None if is_kept else LEFT_OUT.get(image.state, LEFT_OUT[State.UNMARKED])


def _meant(asked: list[str], names: dict[str, str], what: str) -> set[str]:
    """A name may be an earlier one, or in another case. An unknown one is refused, since it would empty the export."""
    meant = set()
    for name in asked:
        alike = {now for known, now in names.items() if known.strip().casefold() == name.strip().casefold()}
        if not alike:
            close = difflib.get_close_matches(name, names, 1)
            raise Refused(f"There is no {what} “{name:.80}”." + "".join(f" Did you mean “{one}”?" for one in close))
        meant |= {names[name]} if name in names else alike
    return meant
