"""Which images and marks an export holds. Every format gets the same ones."""

import bisect
import hashlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

from django.db.models import QuerySet

from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene, empty_scene
from judging.strap.repair import without
from labeler.datasets.current import CurrentMark, current_marks
from labeler.datasets.filters import filter_images
from labeler.datasets.models import Decision, Image, State, Verdict, scene_of
from labeler.datasets.state import Standing, stands_rejected
from labeler.exchange.exports.number_classes import Classes
from labeler.exchange.exports.snapshot import snapshot
from labeler.exchange.options import SPLITS, ExportOptions
from labeler.projects.models import Project

FIRST_BATCH, BATCH_MARKS = 25, 2500
JUDGED = ("pk", "mark_id", "annotation_id", "judge_kind", "judge", "is_revoked")
LEFT_OUT = {
    State.UNMARKED: "images not reviewed",
    State.REJECTED: "rejected images",
    State.REWORK: "images sent back for rework",
    State.DISPUTED: "images in dispute",
}


@dataclass(frozen=True)
class Chosen:
    image: Image  # with its current `annotation`
    rows: list[CurrentMark]
    marks: list[MarkValue]  # one for each row, with no reference left to an object that is not among them
    scene: Scene | None
    split: str  # empty unless a split was asked for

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
    splits: Counter[str] = field(default_factory=Counter)
    accepted_by: Counter[tuple[str, str]] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Chosen]:
        for batch in self.batches():
            yield from batch

    @cached_property
    def classes(self) -> Classes:
        return Classes(self.project)

    def parts(self) -> Iterator[Self]:
        """One selection for each part of the split. They share this one's counts and classes."""
        for name, share in zip(SPLITS, self.options.split, strict=False):
            if share:
                part = replace(self, part=name)
                part.classes = self.classes
                yield part

    def images(self) -> QuerySet[Image]:
        """Those that meet the filter, in whatever state."""
        images = filter_images(self.project, self.options.filters)
        return images.filter(pk=self.only.pk) if self.only else images

    def split_of(self, image: Image) -> str:
        """By content, so copies of a picture stay together, and none moves from test to train as the project grows."""
        if not (shares := self.options.split):
            return ""
        draw = hashlib.sha256(f"{self.options.seed} {image.sha256}".encode()).digest()
        place = int.from_bytes(draw[:6]) / 2**48 * sum(shares)
        return SPLITS[bisect.bisect(list(itertools.accumulate(shares))[:-1], place)]

    def batches(self) -> Iterator[list[Chosen]]:
        """Each is sized by how crowded the images of the last were, so that memory stays flat."""
        in_order, after, size = self.images().select_related("annotation").order_by("name"), "", FIRST_BATCH
        while True:
            with snapshot():  # or an image's state and scene could be older than its marks
                page = list(in_order.filter(name__gt=after)[:size])
                images = [image for image in page if self.part in ("", self.split_of(image))]
                rows = current_marks([image for image in images if self._may_be_chosen(image)])
            if not page:
                return
            after = page[-1].name
            if not images:
                continue
            crowding = sum(map(len, rows.values())) / (len(rows) or 1)
            size = math.ceil(BATCH_MARKS / max(crowding, 10))
            batch = [chosen for image in images if (chosen := self._choose(image, rows[image.pk]))]
            self.accepted_by.update(self._judges(batch))
            yield batch

    def leave_out(self, batch: list[Chosen], reason: str) -> None:
        """For a writer that finds it cannot use images that it was given."""
        self.left_out[reason] += len(batch)
        self.exported.subtract({"images": len(batch), "marks": sum(len(chosen.rows) for chosen in batch)})
        self.splits -= Counter(chosen.split for chosen in batch)
        self.accepted_by -= self._judges(batch)

    def _judges(self, batch: list[Chosen]) -> Counter[tuple[str, str]]:
        accepted = [row for chosen in batch for row in chosen.rows if row.decision]
        if not accepted:
            return Counter()
        verdicts = Verdict.objects.filter(image__in={row.image_id for row in accepted}, advisory=False)
        # Named tuples have all that is weighed, and cost far less than models.
        standing = Standing(cast(Iterable[Verdict], verdicts.values_list(*JUDGED, named=True)))
        return Counter((v.judge_kind, v.judge) for row in accepted if (v := standing.on_mark(row)))

    def _may_be_chosen(self, image: Image) -> bool:
        """Saves reading the marks of those that are sure to be left out."""
        return self.options.marks == "all" or image.state in (State.REVIEWED, State.PARTIAL)

    def _choose(self, image: Image, rows: list[CurrentMark]) -> Chosen | None:
        self.on_image()
        if reason := self._reason_to_leave_out(image, rows):
            self.left_out[reason] += 1
            return None
        kept, dropped = [], []
        for row in rows:
            if reason := self._reason_to_drop(row):
                self.left_out[reason] += 1
                dropped.append(row.to_mark())
            else:
                kept.append(row)
        self.exported.update(images=1, marks=len(kept))
        if split := self.split_of(image):
            self.splits[split] += 1
        marks, scene = without([row.to_mark() for row in kept], dropped, scene_of(image.annotation))
        return Chosen(image, kept, marks, scene, split)

    def _reason_to_drop(self, row: CurrentMark) -> str | None:
        options = self.options
        if row.decision == Decision.REJECT:
            return "rejected marks"
        if not row.decision and options.marks == "accepted":
            return "undecided marks on partly reviewed images"
        if options.tags and not (row.tag and row.tag.name in options.tags):
            return "marks with other tags"
        if options.labels and not (row.label and row.label.current.name in options.labels):
            return "marks with other labels"
        return None

    def _reason_to_leave_out(self, image: Image, rows: list[CurrentMark]) -> str | None:
        if image.state == State.REVIEWED:
            return None
        reason = LEFT_OUT.get(State(image.state), LEFT_OUT[State.UNMARKED])
        in_round = image.state in (State.COLLECTING, State.DISPUTED)
        if in_round and stands_rejected(image):
            return LEFT_OUT[State.REJECTED]
        if self.options.marks == "all":
            return reason if image.annotation is None or image.state == State.REJECTED else None
        # With nothing accepted yet, a partly reviewed image would pass for one that was found empty.
        has_accepted = image.state == State.PARTIAL and any(row.decision == Decision.ACCEPT for row in rows)
        return None if has_accepted else reason
