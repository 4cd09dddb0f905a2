"""Reads what models and files marked on reviewed images, beside what people kept there."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from judging.errors import Refused
from judging.marks import Mark as MarkValue
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Review, State
from labeler.pipelines.rank_marks import bounds_of
from labeler.pipelines.routes import author_of, route_to
from labeler.projects.models import Project
from labeler.quality.outcomes import NO_LABEL, by_image, checks_among
from labeler.quality.progress import LOOKED_AT
from labeler.review.gold.keys import is_certified
from labeler.review.gold.looks import is_own_file

MAX_IMAGES, MAX_MARKS = 1000, 60_000
MAX_LISTED, MAX_SOURCES = 20_000, 100  # the latest annotations, in which sources are looked for
BATCH = 50


@dataclass(frozen=True)
class Source:
    name: str
    kind: Kind
    images: int  # reviewed ones, among the latest annotations


@dataclass(frozen=True)
class Predicted:
    image: Image
    truth: list[MarkValue]
    crowds: list[MarkValue]
    marks: list[list[MarkValue]]  # of each source


@dataclass(frozen=True)
class Predictions:
    images: list[Predicted]
    left_out: Counter[str]
    is_sampled: bool


def sources_in(project: Project) -> list[Source]:
    """The models and files that have marked reviewed images, the newest first by when each began."""
    latest = _proposals(project).select_related("image").only("author", "author_kind", "image__stem").order_by("-pk")
    images = defaultdict(set)
    for one in reversed(list(latest[:MAX_LISTED])):
        images[_name_of(one, one.image), Kind(one.author_kind)].add(one.image_id)
    return [Source(name, kind, len(ids)) for (name, kind), ids in reversed(images.items())][:MAX_SOURCES]


def load_predictions(project: Project, names: Sequence[str], *, missing_is_empty: bool = False) -> Predictions:
    """The sources' marks, on a sample of the images that people checked in full and no named model learned from."""
    proposals = _proposals(project)
    for name in names:
        if not proposals.filter(_by(name)).exists():
            raise Refused(f"Nothing named “{name:.200}” has marked a reviewed image.")
    proposals = proposals.filter(Q(*map(_by, names), _connector=Q.OR))
    marked = project.images.filter(Exists(proposals.filter(image=OuterRef("pk"))), state=State.REVIEWED)
    models = [model for model in project.learned_models.all() if author_of(route_to(model)) in names]
    was_taught = Q(pk__in=project.images.filter(taught__in=models).values("pk"))
    left_out = Counter(taught=marked.filter(was_taught).count() if models else 0)
    marked = marked.exclude(was_taught) if models else marked
    if not missing_is_empty:  # here too, so that one source's many images do not crowd the shared ones out
        shared = marked.filter(*(Exists(proposals.filter(_by(name), image=OuterRef("pk"))) for name in names))
        left_out["one_sided"], marked = marked.count() - shared.count(), shared
    drawn = list(marked.annotate(is_certified=is_certified()).order_by("shuffle", "pk")[: MAX_IMAGES + 1])
    found: list[Predicted] = []
    for start in range(0, min(len(drawn), MAX_IMAGES), BATCH):
        if sum(len(marks) for one in found for marks in (one.truth, *one.marks)) > MAX_MARKS:
            return Predictions(found, left_out, is_sampled=True)
        batch = drawn[start : min(start + BATCH, MAX_IMAGES)]
        checked = _fully_checked([image for image in batch if not image.is_certified])
        left_out["unchecked"] += len(batch) - len(checked)
        found += _read(checked, proposals, names)
    return Predictions(found, left_out, len(drawn) > MAX_IMAGES)


def _proposals(project: Project) -> QuerySet[Annotation]:
    """Models' and files' annotations on reviewed images, without imported truth, which is the reference."""
    as_truth = Review.objects.filter(image=OuterRef("image"), annotation=OuterRef("pk"), action="bulk", user=None)
    proposed = Annotation.objects.filter(image__project=project, image__state=State.REVIEWED, parent=None)
    return proposed.filter(~Exists(as_truth)).exclude(author_kind=Kind.PERSON)


def _name_of(annotation: Annotation, image: Image) -> str:
    """Its source's name. A folder of files, one for each image, is one source: `labels/*.txt`."""
    if not is_own_file(annotation, image):
        return annotation.author
    return posixpath.join(posixpath.dirname(annotation.author), f"*{posixpath.splitext(annotation.author)[1]}")


def _by(name: str) -> Q:
    folder, star, suffix = name.rpartition("*")
    in_folder = Q(author_kind=Kind.IMPORT, author__startswith=folder, author__endswith=suffix)
    in_folder &= Q(author__icontains=F("image__stem"))
    return Q(author=name) | in_folder if star else Q(author=name)


def _fully_checked(images: Sequence[Image]) -> list[Image]:
    """Those that someone checked as a whole. People who saw only crops could find nothing missing."""
    reviews = by_image(Review.objects.filter(image__in=images, action__in=[*LOOKED_AT, Review.Action.BULK]))
    return [one for one in images if any(check.action != Review.Action.GRID for check in checks_among(reviews[one.pk]))]


def _read(images: Sequence[Image], proposals: QuerySet[Annotation], names: Sequence[str]) -> list[Predicted]:
    known = {image.pk: image for image in images}
    latest = {
        (one.image_id, _name_of(one, known[one.image_id])): one.pk
        for one in proposals.filter(image__in=images).only("image", "author", "author_kind").order_by("pk")
    }
    wanted = Q(annotation__in=latest.values()) | Q(is_current=True, decision=Decision.ACCEPT)
    rows = by_image(Mark.objects.filter(wanted, image__in=images).named().defer("strap", "mask"))
    found = []
    for image in images:
        boxes = [(row, _as_box(row)) for row in rows[image.pk] if row.kind.has_area]
        kept = [(row.extra.get("iscrowd"), box) for row, box in boxes if row.is_current and row.decision == "accept"]
        marks = [[box for row, box in boxes if row.annotation_id == latest.get((image.pk, name))] for name in names]
        truth, crowds = ([box for is_crowd, box in kept if bool(is_crowd) == wanted] for wanted in (False, True))
        found.append(Predicted(image, truth, crowds, marks))
    return found


def _as_box(row: Mark) -> MarkValue:
    return MarkValue(
        shape="box", box=bounds_of(row), label=row.label.current.name if row.label else NO_LABEL, score=row.score
    )
