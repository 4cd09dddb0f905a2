"""Works out what changed between two versions, and on which images."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from judging.errors import Refused
from labeler.datasets.current import CurrentMark
from labeler.datasets.models import Decision, Image, State
from labeler.datasets.models.words import FINISHED_STATES
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import UNFINISHED, Item
from labeler.statements import insert_rows
from labeler.versions.job_kinds import COMPARE
from labeler.versions.models import Comparison, Difference, Version, VersionImage
from labeler.versions.pair_marks import Pair, pair_marks
from labeler.versions.read_versions import VersionReader, lock_unerased

Kind = Difference.Kind
BATCH = 200
MOST_AT_ONCE = 1000  # changed images. More are compared by a job.
Change = tuple[str, str, str]  # its kind, its label, and the label that it had if that was another


@dataclass(frozen=True)
class Sides:
    """One image in both versions. It is None in one that lacks it."""

    old: Image | None
    new: Image | None
    pairs: list[Pair]  # of its marks that are not rejected

    @property
    def image(self) -> Image:
        found = self.new or self.old
        assert found is not None
        return found


class Comparer:
    def __init__(self, old: Version, new: Version) -> None:
        self.old, self.new = VersionReader(old), VersionReader(new)

    def name_of(self, mark: CurrentMark) -> str:
        """Its label as the new version names it, so that renaming or merging a label relabels no mark."""
        return str((self.new.labels.get(mark.label_id) or mark.label).current.name) if mark.label else ""

    def suspects(self) -> list[QuerySet[VersionImage]]:
        """Rows that may have changed, with each image once. An annotation settles which marks an image has."""
        old, new = (one.version.images.alias(current=Coalesce("annotation", 0)) for one in (self.old, self.new))
        alike = old.filter(**{name: OuterRef(name) for name in ("image", "state", "split", "current", "decisions")})
        return [new.filter(~Exists(alike)), old.filter(~Exists(new.filter(image=OuterRef("image"))))]

    def sides(self, image_ids: Sequence[int]) -> list[Sides]:
        old, new = ({image.pk: image for image in one.images(one.rows(image_ids))} for one in (self.old, self.new))
        before, after = _standing_marks(self.old, old), _standing_marks(self.new, new)
        return [
            Sides(old.get(pk), new.get(pk), pair_marks(before.get(pk, []), after.get(pk, []), self.name_of))
            for pk in image_ids
            if pk in old or pk in new
        ]

    def changes(self, sides: Sides) -> Counter[Change]:
        changes = Counter[Change]((kind, "", "") for kind in _image_changes(sides.old, sides.new))
        changes.update(change for pair in sides.pairs for change in self.mark_changes(pair))
        return changes

    def mark_changes(self, pair: Pair) -> Iterator[Change]:
        old, new = pair
        if old is None or new is None:
            yield from ((Kind.MARKS_ADDED if new else Kind.MARKS_REMOVED, self.name_of(m), "") for m in pair if m)
            return
        label = self.name_of(new)
        if old.pk != new.pk:
            if self.name_of(old) != label:
                yield Kind.MARKS_RELABELLED, label, self.name_of(old)
            if any(getattr(old, name) != getattr(new, name) for name in ("shape", "geometry", "mask", "keypoints")):
                yield Kind.MARKS_RESHAPED, label, ""
            # STRAP's details follow the box and the label.
            is_restated = old.strap != new.strap and (self.name_of(old), old.geometry) == (label, new.geometry)
            if is_restated or (old.tag_id, old.extra) != (new.tag_id, new.extra):
                yield Kind.MARKS_EDITED, label, ""
        if old.decision != new.decision:
            yield Kind.MARKS_ACCEPTED if new.decision else Kind.MARKS_REOPENED, label, ""


def _standing_marks(reader: VersionReader, images: dict[int, Image]) -> dict[int, list[CurrentMark]]:
    marks = reader.marks([image for image in images.values() if image.state != State.REJECTED])
    return {pk: [mark for mark in own if mark.decision != Decision.REJECT] for pk, own in marks.items()}


def _image_changes(old: Image | None, new: Image | None) -> Iterator[str]:
    if old is None or new is None:
        yield Kind.IMAGES_ADDED if new else Kind.IMAGES_REMOVED
        return
    if old.split != new.split:
        yield Kind.IMAGES_MOVED
    if old.state != new.state:
        if new.state in FINISHED_STATES:
            yield Kind.IMAGES_FINISHED if new.state == State.REVIEWED else Kind.IMAGES_REJECTED
        elif old.state in FINISHED_STATES:
            yield Kind.IMAGES_REOPENED
    before, after = old.annotation, new.annotation
    if before and after and (before.answer, before.scene) != (after.answer, after.scene):
        yield Kind.IMAGES_DESCRIBED


def comparison_of(old: Version, new: Version, *, wait: bool = False, retry: bool = True) -> Comparison:
    """Compares two versions, once. A large comparison gets a job, unless the caller can `wait`.

    With `retry`, a job that failed or was cancelled is followed by a new one.
    """
    comparison = Comparison.objects.get_or_create(old=old, new=new)[0]
    if comparison.is_done:
        return comparison
    if wait or not (comparison.job_id or any(rows[MOST_AT_ONCE:].exists() for rows in Comparer(old, new).suspects())):
        _compare(comparison)
    else:
        with transaction.atomic():
            comparison = Comparison.objects.select_for_update().get(pk=comparison.pk)
            if not (comparison.is_done or is_under_way(comparison)) and (retry or not comparison.job_id):
                title = f"Compare versions {old.name} and {new.name}"
                comparison.job = start_job(new.project, COMPARE, title, [Item(name=title)], None)
                comparison.save(update_fields=["job"])
    return comparison


def is_under_way(comparison: Comparison) -> bool:
    return Item.objects.filter(job=comparison.job_id or 0, state__in=UNFINISHED).exists()


def compare_item(item: Item) -> Store:
    if (comparison := Comparison.objects.filter(job=item.job).first()) is None:
        raise Refused("One of the versions was deleted.")
    _compare(comparison)
    return lambda: "compared"


def _compare(comparison: Comparison) -> None:
    """Stores the differences a batch at a time, each unless it is there. So it may run twice, or side by side."""
    comparer = Comparer(comparison.old, comparison.new)
    for rows in comparer.suspects():
        after = ""
        while batch := list(rows.filter(name__gt=after).order_by("name").values_list("image", "name")[:BATCH]):
            after, ids = batch[-1][1], [pk for pk, _ in batch]
            found = [
                (comparison.pk, sides.image.pk, sides.image.name, str(kind), label, was, count)
                for sides in comparer.sides(ids)
                for (kind, label, was), count in comparer.changes(sides).items()
            ]
            with transaction.atomic():
                if not list(Comparison.objects.select_for_update().filter(pk=comparison.pk).values("pk")):
                    raise Refused("One of the versions was deleted.")
                stored = comparison.differences.filter(image__in=ids).values_list("image", flat=True)
                wanted = lock_unerased(ids) - set(stored)
                columns = ("comparison_id", "image_id", "name", "kind", "label", "was", "count")
                insert_rows(Difference, columns, [row for row in found if row[1] in wanted])
    comparison.is_done = True
    Comparison.objects.filter(pk=comparison.pk).update(is_done=True)
