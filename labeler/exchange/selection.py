"""Which images and marks an export holds. Every format gets the same ones."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene
from judging.strap.repair import without
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Decision, Image, Mark, State, scene_of
from labeler.datasets.state import stands_rejected
from labeler.projects.models import Project

LEFT_OUT = {
    State.UNMARKED: "images not reviewed",
    State.REJECTED: "rejected images",
    State.REWORK: "images sent back for rework",
    State.DISPUTED: "images in dispute",
}


@dataclass(frozen=True)
class Chosen:
    image: Image
    rows: list[Mark]
    marks: list[MarkValue]  # one for each row, with no reference left to an object that is not among them
    scene: Scene | None


@dataclass
class Selection:
    project: Project
    undecided_too: bool
    tags: list[str] = field(default_factory=list)
    on_image: Callable[[], None] = lambda: None
    exported: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Chosen]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[list[Chosen]]:
        self.exported.update(images=0, marks=0)
        for images in in_name_order(self.project.images.select_related("annotation"), 200):
            rows = defaultdict(list)
            for row in Mark.objects.filter(image__in=images, is_current=True).named():
                rows[row.image_id].append(row)
            yield [chosen for image in images if (chosen := self._choose(image, rows[image.pk]))]

    def _choose(self, image: Image, rows: list[Mark]) -> Chosen | None:
        self.on_image()
        if reason := self._reason_to_leave_out(image, rows):
            self.left_out[reason] += 1
            return None
        kept, dropped = [], []
        for row in rows:
            if row.decision == Decision.REJECT:
                reason = "rejected marks"
            elif not row.decision and not self.undecided_too:
                reason = "undecided marks on partly reviewed images"
            elif self.tags and not (row.tag and row.tag.name in self.tags):
                reason = "marks with other tags"
            else:
                kept.append(row)
                continue
            self.left_out[reason] += 1
            dropped.append(row.to_mark())
        self.exported.update(images=1, marks=len(kept))
        scene = scene_of(image.annotation)
        return Chosen(image, kept, *without([row.to_mark() for row in kept], dropped, scene))

    def _reason_to_leave_out(self, image: Image, rows: list[Mark]) -> str | None:
        if image.state == State.REVIEWED:
            return None
        reason = LEFT_OUT.get(State(image.state), LEFT_OUT[State.UNMARKED])
        in_round = image.state in (State.COLLECTING, State.DISPUTED)
        if in_round and stands_rejected(image):
            return LEFT_OUT[State.REJECTED]
        if self.undecided_too:
            return reason if image.annotation is None or image.state == State.REJECTED else None
        # With nothing accepted yet, a partly reviewed image would pass for one that was found empty.
        has_accepted = image.state == State.PARTIAL and any(row.decision == Decision.ACCEPT for row in rows)
        return None if has_accepted else reason
