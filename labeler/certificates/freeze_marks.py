"""Starting a certificate: its set, the ranking and the random order are fixed before anything is drawn."""

from array import array
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull
from numpy.random import default_rng

from judging.certify.bounds import Counts
from judging.certify.ranking import Ranking
from judging.certify.slices import Terms, bands_of
from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.job_kinds import FREEZE
from labeler.certificates.models import Certificate, Entry, Stage, Unit
from labeler.certificates.whole_images import awaiting_verdicts, doubts_of, open_images
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.filters import Filters, filter_images, filter_marks
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Decision, Label, Mark, MarkQuerySet, Question
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item
from labeler.pipelines.rank_marks import learn_ranking, load_marks, load_signals
from labeler.pipelines.routes import author_of, route_to, routes_for
from labeler.projects.models import Project
from labeler.review.queues import default_queue, queue_images

FILTERS = ("label", "name", "min_score", "max_score")
ERRORS, CONFIDENCES = (0.001, 0.5), (0.5, 0.999)
FEWEST, MOST_CORRECTIONS = 100, 100
BATCH = 2000
LACKING = "It cannot accept a mark that lacks a required attribute. Review those, or make the attribute optional."


@dataclass(frozen=True)
class Candidates:
    ids: dict[str, Sequence[int]]  # by the entry's column
    doubts: Sequence[float]  # the chance that the certificate's decision on each would be wrong
    is_guess: bool


def open_marks(project: Project, filters: Filters, decision: str) -> MarkQuerySet:
    """The undecided marks that a certificate may decide.

    Those that await blind reviews, or an issued certificate's job, are left to them. A question's witnesses are right
    only together with its answer, which no audit shows. A mark that lacks a required attribute can only be rejected.
    """
    asked = Question.objects.filter(image=OuterRef("pk"))
    images = queue_images(default_queue(project)).filter(~Exists(asked), pk=OuterRef("image"))
    if "name" in filters:
        images = images.filter(pk__in=filter_images(project, {"name": filters["name"]}).values("pk"))
    marks = filter_marks(project, filters).filter(Exists(images), decision="").exclude(shape="note")
    if decision == Decision.ACCEPT:
        marks = marks.exclude(lacks_attributes(project.pk))
    if not (awaiting := awaiting_verdicts(project)).exists():
        return marks
    marks = marks.exclude(image__in=awaiting.exclude(image=None).values("image"))
    # Not `Exists`, or PostgreSQL compares every mark with every covered one until its statistics have caught up.
    cover = Subquery(awaiting.filter(Q(mark=OuterRef("pk")) | Q(mark=OuterRef("basis"))).values("pk")[:1])
    return marks.filter(IsNull(cover, True))


@transaction.atomic
def start_certificate(
    project: Project,
    user: User | None,
    decision: Decision,
    filters: Filters,
    error: float,
    confidence: float,
    unit: Unit = Unit.MARKS,
    corrections: int = 0,
) -> Certificate:
    for name, value, (low, high) in (("error", error, ERRORS), ("confidence", confidence, CONFIDENCES)):
        if not low <= value <= high:
            raise Refused(f"The {name} must be from {low} to {high}, which is {low * 100:g}% to {high * 100:g}%.")
    _require_suited(unit, decision, filters, corrections)
    candidates = open_images(project, filters) if unit == Unit.IMAGES else open_marks(project, filters, decision)
    _require_enough(project, unit, candidates[:FEWEST].count())
    terms = {"decision": decision, "unit": unit, "corrections": corrections, "error": error, "confidence": confidence}
    certificate = project.certificates.create(user=user, filters=filters, **terms)
    name = certificate.judge.name
    certificate.job = start_job(project, FREEZE, f"Freeze {name}", [Item(name=name)], user, id=certificate.pk)
    certificate.save(update_fields=["job"])
    return certificate


def freeze_item(item: Item) -> Store:
    freezing = Certificate.objects.filter(pk=item.job.settings["id"], stage=Stage.FREEZING)
    if (certificate := freezing.first()) is None:
        raise Skipped("it was revoked")
    ranking = learn_ranking(certificate.project_id, certificate.created)
    found = (_weigh_images if certificate.is_on_images else _weigh_marks)(certificate, ranking)
    _require_enough(certificate.project, Unit(certificate.unit), len(found.doubts))
    order = np.argsort(found.doubts, kind="stable")
    terms = Terms.of(np.array(found.doubts)[order], certificate.error, certificate.confidence, is_guess=found.is_guess)
    _write_entries(certificate, {name: np.array(ids)[order] for name, ids in found.ids.items()}, terms)
    labels = _labels_shown(certificate)

    def store() -> str:
        frozen = {"ranking": asdict(ranking), "sizes": terms.sizes.tolist(), "forecast": terms.forecast.tolist()}
        freezing.update(stage=Stage.AUDITING, labels=labels, is_guess=terms.is_guess, **frozen)
        return f"{len(order):,} {certificate.unit}"

    return store


def _weigh_marks(certificate: Certificate, ranking: Ranking) -> Candidates:
    """Each open mark's doubt. With no verdicts to learn from, it is a guess unless a stock detector scored most."""
    project, ids, doubts, backed = certificate.project, array("q"), array("d"), 0
    marks = open_marks(project, certificate.filters, certificate.decision).order_by("pk")
    unlike = {name for name, route in routes_for(project).items() if route.kind != "detector"}
    unlike |= {author_of(route_to(model)) for model in project.learned_models.all()}
    author = Coalesce("basis__annotation__author", "annotation__author")
    for images in in_name_order(project.images.filter(is_open=True).only("name", "project")):
        chosen = list(marks.filter(image__in=images).values_list("pk", "image", "score", author))
        signals = load_signals(load_marks({image for _, image, _, _ in chosen}))
        chances = ranking.chances([signals[pk] for pk, *_ in chosen])
        ids.extend(pk for pk, *_ in chosen)
        doubts.extend((1 - chances if certificate.decision == Decision.ACCEPT else chances).tolist())
        backed += sum(score is not None and name not in unlike for _, _, score, name in chosen)
    return Candidates({"mark_id": ids}, doubts, is_guess=not ranking.verdicts and backed <= len(ids) / 2)


def _weigh_images(certificate: Certificate, ranking: Ranking) -> Candidates:
    """Each open image's doubt. It is always a guess, since no verdict on a mark says how often objects are missed."""
    image_ids, annotation_ids, doubts = array("q"), array("q"), array("d")
    for images in in_name_order(open_images(certificate.project, certificate.filters)):
        image_ids.extend(image.pk for image in images)
        annotation_ids.extend(image.annotation_id or 0 for image in images)
        doubts.extend(doubts_of(images, ranking, certificate.corrections))
    return Candidates({"image_id": image_ids, "annotation_id": annotation_ids}, doubts, is_guess=True)


def _write_entries(certificate: Certificate, ranked: dict[str, Counts], terms: Terms) -> None:
    """Stores the set in a random order, in short transactions. Nothing reads it until the stage changes."""
    # Clears what an earlier attempt left. The stage is tested since this one may have stalled while another finished.
    certificate.entries.filter(certificate__stage=Stage.FREEZING).delete()
    places = default_rng().permutation(terms.sizes[-1])  # unseeded, so that nobody can choose the draw
    columns = {name: ids[places] for name, ids in ranked.items()}
    columns |= {"place": places, "band": bands_of(places, terms.sizes), "turn": np.arange(len(places))}
    rows = np.column_stack(list(columns.values()))
    for start in range(0, len(rows), BATCH):
        Entry.objects.bulk_create(
            Entry(certificate=certificate, **dict(zip(columns, row, strict=True)))
            for row in rows[start : start + BATCH].tolist()
        )


def _labels_shown(certificate: Certificate) -> dict[str, str]:
    if certificate.is_on_images:
        used = Mark.objects.filter(image__in=certificate.entries.values("image"), is_current=True).values("label")
        labels = Label.objects.filter(pk__in=used)
    else:
        labels = Label.objects.filter(pk__in=certificate.entries.values("mark__label"))
    return {label.name: label.current.name for label in labels.select_related("merged_into")}


def _require_suited(unit: Unit, decision: Decision, filters: Filters, corrections: int) -> None:
    if unit == Unit.MARKS:
        if corrections:
            raise Refused("Only a certificate on whole images can allow corrections.")
    elif decision == Decision.REJECT:
        raise Refused("A certificate on whole images can only accept them.")
    elif filters.keys() - {"name"}:
        raise Refused("A certificate on whole images covers all their marks, so it takes no label or score.")
    elif not 0 <= corrections <= MOST_CORRECTIONS:
        raise Refused(f"An image may be allowed from 0 to {MOST_CORRECTIONS} corrections.")


def _require_enough(project: Project, unit: Unit, count: int) -> None:
    if count < FEWEST:
        what = "images with marks that nobody has reviewed" if unit == Unit.IMAGES else "undecided marks"
        lacking = Mark.objects.filter(lacks_attributes(project.pk), is_current=True, decision="")
        why = LACKING if lacking.filter(image__project=project).exists() else "So few are quicker to review."
        raise Refused(f"A certificate needs at least {FEWEST} {what}, and this set has {count}. {why}")
