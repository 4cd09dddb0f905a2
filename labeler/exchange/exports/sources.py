"""Where an export's data comes from: the project as it is today, or a version.

A writer that reads versions takes all that it writes from here, through `Selection`. Whatever is added to `Today` has
to be frozen too, in `freeze_versions.py`.
"""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, cast

from django.db.models import F, QuerySet
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.keypoints import under_names
from labeler.certificates.records import manifest_records, revocation_notice
from labeler.datasets.current import CurrentMark, current_marks
from labeler.datasets.filters import NO_SPLIT, Filters, filter_images
from labeler.datasets.models import Image, Label, Mark, Question, Review, Verdict
from labeler.datasets.state import Standing, stands_rejected
from labeler.exchange.exports.deal_splits import Place, places_of
from labeler.exchange.exports.number_images import image_ids
from labeler.exchange.models import ImageFields
from labeler.exchange.options import ExportOptions
from labeler.id_lists import among
from labeler.projects.models import Project
from labeler.statements import fetch
from labeler.versions.count_contents import Counts, count_contents, unsearched
from labeler.versions.make_versions import find_version
from labeler.versions.models import Version
from labeler.versions.read_versions import VersionReader

Images = Sequence[Image]


class Judged(NamedTuple):
    """All that `Standing` weighs of a verdict, at far less cost than a model."""

    pk: int
    mark_id: int | None
    annotation_id: int | None
    judge_kind: str
    judge: str
    is_revoked: bool


class Today:
    def __init__(self, project: Project, filters: Filters | None = None, only: Image | None = None) -> None:
        images = filter_images(project, filters or {})
        self.project, self.images = project, images.filter(pk=only.pk) if only else images

    @cached_property
    def labels(self) -> list[Label]:
        """Every row, earlier names too, in the order that they were added."""
        return list(Label.objects.filter(project=self.project).select_related("merged_into").order_by("number"))

    def keypoints(self) -> Iterable[tuple[str, Sequence[str]]]:
        """Each label's name, with the names of the points that its skeletons have."""
        names = {label.pk: label.current.name for label in self.labels}
        defined = {one.name: own.points for one in self.labels if one.defined and (own := one.definition.skeleton)}
        skeletons = Mark.objects.filter(image__project=self.project, is_current=True, shape="skeleton").order_by("pk")
        found: dict[str, dict[str, None]] = {}
        for label_id, keypoints in skeletons.values_list("label", "keypoints").iterator():
            name = names.get(label_id, "")
            points = under_names([one["name"] for one in keypoints or ()], defined.get(name, ()))
            found.setdefault(name, {}).update(dict.fromkeys(points))
        return [(name, list(points)) for name, points in found.items()]

    def page(self, after: str, size: int, state: str = "") -> list[Image]:
        """By name, each with its `annotation`."""
        images = self.images.filter(state=state) if state else self.images
        return fetch(images.filter(name__gt=after).order_by("name")[:size], "annotation")

    def places(self, images: Images) -> dict[int, Place]:
        return places_of(images)

    def marks(self, images: Images) -> Mapping[int, list[CurrentMark]]:
        return current_marks(images)

    def fields(self, images: Images) -> dict[int, dict[str, Any]]:
        rows = ImageFields.objects.filter(image__in=among(image.pk for image in images))
        return dict(rows.values_list("image", "values"))

    def coco_ids(self, images: Images) -> dict[int, int]:
        return image_ids(images)

    def questions(self, images: Images) -> QuerySet[Question]:
        return Question.objects.filter(image__in=images)

    def verdicts(self, images: Images) -> Iterator[Verdict]:
        """By image name."""
        return _in_order(open_verdicts(images))

    def standing(self, images: Images) -> Standing:
        verdicts = Verdict.objects.filter(image__in=images, advisory=False)
        return _standing(map(Judged._make, verdicts.values_list(*Judged._fields)))

    def stands_rejected(self, image: Image) -> bool:
        return stands_rejected(image)

    def has_splits(self) -> bool:
        return self.images.exclude(split="").exists()

    def stored_splits(self) -> set[str]:
        return set(self.project.images.values_list("split", flat=True).distinct())

    def count_images(self) -> int:
        return self.images.count()

    def count_unsearched(self) -> int:
        return self.images.filter(unsearched()).count()

    def counts(self) -> Counts:
        return count_contents(self.images)

    def certificates(self) -> list[dict[str, Any]]:
        return manifest_records(self.project)

    def record(self) -> dict[str, Any]:
        """For the manifest."""
        return {}

    def warnings(self) -> list[str]:
        return []


class Frozen:
    """Answers as `Today` did when the version was made."""

    def __init__(self, version: Version, filters: Filters) -> None:
        if others := filters.keys() - {"state", "split"}:
            raise Refused(
                f"A version's export takes only the filters state and split, since {min(others)} would ask about "
                "today's data. To keep a part of the images, make a version of that part."
            )
        self.version, self._reader = version, VersionReader(version)
        self._wanted = {name: "" if value == NO_SPLIT else value for name, value in filters.items()}
        self._rows = version.images.filter(**self._wanted)
        self.project = copy.copy(version.project)
        self.project.name, self.project.slug = version.project_names["name"], version.project_names["slug"]

    @property
    def labels(self) -> list[Label]:
        return list(self._reader.labels.values())

    def keypoints(self) -> Iterable[tuple[str, Sequence[str]]]:
        return [(name, points) for name, points in self.version.keypoints]

    def page(self, after: str, size: int, state: str = "") -> list[Image]:
        rows = self._rows.filter(state=state) if state else self._rows
        return self._reader.images(rows.filter(name__gt=after).order_by("name")[:size])

    def places(self, images: Images) -> dict[int, Place]:
        return {pk: Place(*place) for pk, *place in self._reader.rows(images).values_list("image", *Place._fields)}

    def marks(self, images: Images) -> Mapping[int, list[CurrentMark]]:
        return self._reader.marks(images)

    def fields(self, images: Images) -> dict[int, dict[str, Any]]:
        rows = self._reader.rows(images).filter(fields__isnull=False).values_list("image", "fields")
        return {pk: fields for pk, fields in rows if fields}

    def coco_ids(self, images: Images) -> dict[int, int]:
        return dict(self._reader.rows(images).values_list("image", "coco_id"))

    def questions(self, images: Images) -> QuerySet[Question]:
        return Question._base_manager.filter(
            image__in=self._reader.rows(images).filter(has_question=True).values("image")
        )

    def verdicts(self, images: Images) -> Iterator[Verdict]:
        are_revoked = self._verdicts(images)
        for verdict in _in_order(Verdict._base_manager.filter(image__in=images)):
            if verdict.pk in are_revoked:
                verdict.is_revoked = are_revoked[verdict.pk]
                yield verdict

    def standing(self, images: Images) -> Standing:
        are_revoked = self._verdicts(images)
        rows = Verdict._base_manager.filter(image__in=images, advisory=False).values_list(*Judged._fields[:-1])
        return _standing(Judged._make((*row, are_revoked[row[0]])) for row in rows if row[0] in are_revoked)

    def _verdicts(self, images: Images) -> dict[int, bool]:
        """The ids of those that the version holds, and whether each was revoked by then."""
        found: dict[int, bool] = {}
        for ids, revoked in self._reader.rows(images).values_list("verdicts", "revoked"):
            found |= dict.fromkeys(ids, False) | dict.fromkeys(revoked or (), True)
        return found

    def stands_rejected(self, image: Image) -> bool:
        return self._reader.rows([image]).filter(is_rejected=True).exists()

    def has_splits(self) -> bool:
        return any(self.counts().splits)

    def stored_splits(self) -> set[str]:
        return set(self.version.images.values_list("split", flat=True).distinct()) | set(self.version.counts.splits)

    def count_images(self) -> int:
        return self._rows.count()

    def count_unsearched(self) -> int:
        return sum(group.images for group in self.counts().images if group.is_unsearched)

    def counts(self) -> Counts:
        """With any images that were erased since."""
        counts = self.version.counts
        return Counts([*filter(self._is_wanted, counts.images)], [*filter(self._is_wanted, counts.marks)])

    def _is_wanted(self, group: object) -> bool:
        return all(getattr(group, name) == value for name, value in self._wanted.items())

    def certificates(self) -> list[dict[str, Any]]:
        return cast(list[dict[str, Any]], self.version.certificates)

    def record(self) -> dict[str, Any]:
        version = self.version
        return {
            "from_version": {
                "name": version.name,
                "note": version.note,
                "made": version.made,
                "filters": version.filters,
                "images": version.counts.total_images,
                "erased": version.erased,
                "audit": version.audit,
            }
        }

    def warnings(self) -> list[str]:
        version, found = self.version, []
        if erased := version.erased:
            were, are = pluralize(erased, "was,were"), pluralize(erased, "is,are")
            found.append(f"{erased:,} of this version's images {were} erased after it was made, and {are} left out.")
        if version.made and (notice := revocation_notice(version.project, version.made)):
            found.append(notice.replace("this export", "this version"))
        return found


Source = Today | Frozen


def source_of(project: Project, options: ExportOptions, only: Image | None = None) -> Source:
    if options.from_version:
        return Frozen(find_version(project, options.from_version), options.filters)
    return Today(project, options.filters, only)


def open_verdicts(images: Images) -> QuerySet[Verdict]:
    """All but the opinions of a blind round that is not settled."""
    verdicts = Verdict.objects.filter(image__in=images)
    return verdicts.exclude(review__action=Review.Action.OPINION, review__version=F("image__version"))


def _in_order(verdicts: QuerySet[Verdict]) -> Iterator[Verdict]:
    verdicts = verdicts.select_related("image", "mark__label__merged_into")
    return verdicts.defer("mark__geometry", "mark__mask", "mark__strap").order_by("image__name", "pk").iterator()


def _standing(verdicts: Iterable[Judged]) -> Standing:
    return Standing(cast(Iterable[Verdict], verdicts))
