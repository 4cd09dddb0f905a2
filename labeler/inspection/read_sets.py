"""A project's images and marks, as the checks take them."""

import functools
from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, QuerySet
from PIL import Image as Pillow

from judging import geometry
from judging.errors import Refused
from judging.geometry import Box
from judging.learning.examples import Example
from judging.matching import area_overlap
from labeler.datasets.current import current_marks
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Decision, Image, Mark, Question, State
from labeler.learning.choose_examples import pixels_of
from labeler.projects.models import Project


@dataclass
class LabelledSet:
    """Each list has an entry for an image."""

    ids: list[int] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    marks: list[list[int]] = field(default_factory=list)  # the ids of each example's boxes
    label_ids: dict[str, int] = field(default_factory=dict)
    accepted: set[int] = field(default_factory=set)  # marks' ids
    outlined: set[int] = field(default_factory=set)  # those that are more than their boxes
    rejected: defaultdict[int, list[tuple[str, Box]]] = field(default_factory=lambda: defaultdict(list))  # by place
    unreadable: dict[int, str] = field(default_factory=dict)  # by place, its name

    def overlap(self, image: int, mark: int, twin: int) -> float:
        """Two things that cross can have the same box."""
        ids = [self.marks[image][mark], self.marks[image][twin]]
        if self.outlined.isdisjoint(ids):
            return 1
        rows = [row.to_mark() for row in Mark.objects.filter(pk__in=ids).named()]
        return area_overlap(rows[0], rows[1], self.examples[image].size) if len(rows) == 2 else 0

    def load(self, place: int, name: str, sha256: str) -> Pillow.Image:
        """One lost file does not stop hours of work. It is named at the end, and raises no suspect."""
        try:
            return pixels_of(sha256)
        except (Refused, FileNotFoundError):
            self.unreadable[place] = name
            return Pillow.new("RGB", (64, 64))


def inspected_images(project: Project) -> QuerySet[Image]:
    """A question's marks back its answer, and are not meant to cover every object."""
    return project.images.exclude(state=State.REJECTED).filter(~Exists(Question.objects.filter(image=OuterRef("pk"))))


def read_set(project: Project) -> LabelledSet:
    """Accepted and undecided marks alike. Crowds, points, lines and unlabelled marks only take up their place."""
    found = LabelledSet()
    for batch in in_name_order(inspected_images(project)):
        marks = current_marks(batch)
        for image in batch:
            place, ids, labels, boxes, crowds = len(found.ids), [], [], [], []
            for row in marks[image.pk]:
                mark = row.to_mark()
                if mark.bounds is None:
                    continue
                box = geometry.clipped(mark.bounds)
                if row.decision == Decision.REJECT:
                    found.rejected[place].append((mark.label or "", box))
                elif not (mark.kind.has_area and mark.label and row.label) or mark.extra.get("iscrowd"):
                    crowds.append(geometry.clipped(geometry.grown(box, 1 / image.width, 1 / image.height)))
                else:
                    ids.append(row.pk)
                    labels.append(mark.label)
                    boxes.append(box)
                    found.label_ids[mark.label] = row.label.current.pk
                    found.accepted.update([row.pk] * (row.decision == Decision.ACCEPT))
                    found.outlined.update([row.pk] * bool(mark.points or mark.mask))
            load = functools.partial(found.load, place, image.name, image.sha256)
            found.ids.append(image.pk)
            found.marks.append(ids)
            found.examples.append(Example(image.size, load, labels, boxes, crowds))
    return found
