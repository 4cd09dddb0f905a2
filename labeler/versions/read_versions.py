"""Reads a version's images, marks and labels as they were."""

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property

from django.db.models import Exists, OuterRef, Q, QuerySet

from labeler.datasets.current import CurrentMark, read_marks
from labeler.datasets.models import OPEN_STATES, Annotation, Decision, Image, Label, Mark
from labeler.versions.models import Version, VersionImage

LETTERS = {"": "-", Decision.ACCEPT.value: "a", Decision.REJECT.value: "r"}
DECISIONS = {letter: decision for decision, letter in LETTERS.items()}
MOST_IDS = 10_000  # in one query


def lock_unerased(image_ids: Iterable[int]) -> set[int]:
    """Locks the images and returns those not erased, so that no row is stored that an erasing has missed."""
    images = Image.with_deleted.filter(pk__in=list(image_ids)).select_for_update(no_key=True).order_by("pk")
    return {pk for pk, is_erased in images.values_list("pk", "is_erased") if not is_erased}


def freeze_labels(version: Version) -> None:
    """Copies the labels into the version, but for the texts of notes, which erasing has to remove."""
    has_marks = Exists(Mark.objects.filter(label=OuterRef("pk"), is_current=True).exclude(shape="note"))
    has_aliases = Exists(Label.objects.filter(merged_into=OuterRef("pk")))
    is_text = Q(is_listed=False, hold="", merged_into=None, category__isnull=True, class_number=None)
    is_text &= Q(~has_marks, ~has_aliases)
    version.labels = list(Label.objects.filter(project=version.project_id).exclude(is_text).order_by("number").values())
    version.label_ids = [row["id"] for row in version.labels]


class VersionReader:
    """Reads a version as models. They are for reading only: saving one would write the past over the present."""

    def __init__(self, version: Version) -> None:
        self.version = version

    @cached_property
    def labels(self) -> dict[int, Label]:
        """The labels as they were, by id."""
        known = {field.attname for field in Label._meta.concrete_fields}
        then = {row["id"]: Label(**{name: row[name] for name in known & row.keys()}) for row in self.version.labels}
        for label, pk in zip(then.values(), self.version.label_ids, strict=True):
            label.pk = pk
        for label in then.values():
            label.merged_into = then[label.merged_into_id] if label.merged_into_id else None
        return {label.pk: label for label in then.values()}

    def rows(self, images: Iterable[Image | int]) -> QuerySet[VersionImage]:
        return self.version.images.filter(image__in=list(images))

    def images(self, rows: QuerySet[VersionImage]) -> list[Image]:
        """The images of these rows as they were, whether or not they are in the bin now."""
        found = list(rows.values_list("image", "state", "split", "annotation"))
        images = Image._base_manager.in_bulk([row[0] for row in found])
        annotations = Annotation._base_manager.in_bulk([row[-1] for row in found if row[-1]])
        for pk, state, split, annotation in found:
            if image := images.get(pk):  # unless it is being erased
                image.state, image.is_open, image.split = state, state in OPEN_STATES, split
                image.annotation = annotations.get(annotation)
        return [images[row[0]] for row in found if row[0] in images]

    def marks(self, images: Sequence[Image]) -> dict[int, list[CurrentMark]]:
        """Each image's marks in order, with the labels and decisions of the time."""
        rows = list(self.rows(images).values_list("image", "marks", "decisions", "judge_scores"))
        ids = itertools.chain.from_iterable(row[1] for row in rows)
        found: dict[int, CurrentMark] = {}
        while some := list(itertools.islice(ids, MOST_IDS)):
            for own in read_marks(Mark._base_manager.filter(pk__in=some)).values():
                found |= {mark.pk: mark for mark in own}
        by_image: dict[int, list[CurrentMark]] = {image.pk: [] for image in images}
        for image_id, mark_ids, letters, scores in rows:
            for pk, letter, score in zip(mark_ids, letters, scores or itertools.repeat(None), strict=False):
                if mark := found.get(pk):
                    mark.decision, mark.judge_score = DECISIONS[letter], score  # type: ignore[attr-defined]
                    if mark.label:
                        mark.label = self.labels.get(mark.label_id) or Label(
                            pk=mark.label_id, name=mark.label.name, number=0
                        )
                    by_image[image_id].append(mark)
        return by_image
