"""Starting a certificate: its marks, their ranking and their random order are fixed before anything is drawn."""

from array import array
from dataclasses import asdict

import numpy as np
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, Subquery
from django.db.models.lookups import IsNull
from numpy.random import default_rng

from judging.certify.bounds import Counts, Floats
from judging.certify.ranking import Ranking
from judging.certify.slices import Terms, bands_of
from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.job_kinds import FREEZE
from labeler.certificates.models import Certificate, Entry, Stage
from labeler.datasets.filters import Filters, filter_images, filter_marks
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Decision, Label, MarkQuerySet, Question
from labeler.jobs.control import start_job
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item
from labeler.pipelines.rank_marks import learn_ranking, load_marks, load_signals
from labeler.projects.models import Project
from labeler.review.queues import default_queue, queue_images

FILTERS = ("label", "name", "min_score", "max_score")
ERRORS, CONFIDENCES = (0.001, 0.5), (0.5, 0.999)
FEWEST_MARKS = 100
BATCH = 2000


def open_marks(project: Project, filters: Filters) -> MarkQuerySet:
    """The undecided marks that a certificate may decide.

    Those that await blind reviews, or an issued certificate's job, are left to them. A question's witnesses are right
    only together with its answer, which no audit shows.
    """
    asked = Question.objects.filter(image=OuterRef("pk"))
    images = queue_images(default_queue(project)).filter(~Exists(asked), pk=OuterRef("image"))
    if "name" in filters:
        images = images.filter(pk__in=filter_images(project, {"name": filters["name"]}).values("pk"))
    marks = filter_marks(project, filters).filter(Exists(images), decision="").exclude(shape="note")
    issued = project.certificates.filter(stage=Stage.ISSUED)
    awaiting = Entry.objects.filter(certificate__in=issued, is_covered=True, is_applied=False)
    if not awaiting.exists():
        return marks
    # Not `Exists`, or PostgreSQL compares every mark with every covered one until its statistics have caught up.
    cover = Subquery(awaiting.filter(Q(mark=OuterRef("pk")) | Q(mark=OuterRef("basis"))).values("pk")[:1])
    return marks.filter(IsNull(cover, True))


@transaction.atomic
def start_certificate(
    project: Project, user: User | None, decision: Decision, filters: Filters, error: float, confidence: float
) -> Certificate:
    for name, value, (low, high) in (("error", error, ERRORS), ("confidence", confidence, CONFIDENCES)):
        if not low <= value <= high:
            raise Refused(f"The {name} must be from {low} to {high}, which is {low * 100:g}% to {high * 100:g}%.")
    _require_enough(open_marks(project, filters)[:FEWEST_MARKS].count())
    certificate = project.certificates.create(
        user=user, decision=decision, filters=filters, error=error, confidence=confidence
    )
    name = certificate.judge.name
    certificate.job = start_job(project, FREEZE, f"Freeze {name}", [Item(name=name)], user, id=certificate.pk)
    certificate.save(update_fields=["job"])
    return certificate


def freeze_item(item: Item) -> Store:
    freezing = Certificate.objects.filter(pk=item.job.settings["id"], stage=Stage.FREEZING)
    if (certificate := freezing.first()) is None:
        raise Skipped("it was revoked")
    ranking = learn_ranking(certificate.project_id, certificate.created)
    ids, chances = _rank(certificate, ranking)
    _require_enough(len(ids))
    doubts = 1 - chances if certificate.decision == Decision.ACCEPT else chances
    order = np.argsort(doubts, kind="stable")
    terms = Terms.of(doubts[order], certificate.error, certificate.confidence)
    _write_entries(certificate, ids[order], terms)
    used = Label.objects.filter(pk__in=certificate.entries.values("mark__label")).select_related("merged_into")
    labels = {label.name: label.current.name for label in used}

    def store() -> str:
        frozen = {"ranking": asdict(ranking), "sizes": terms.sizes.tolist(), "forecast": terms.forecast.tolist()}
        freezing.update(stage=Stage.AUDITING, labels=labels, **frozen)
        return f"{len(ids):,} marks"

    return store


def _rank(certificate: Certificate, ranking: Ranking) -> tuple[Counts, Floats]:
    marks, ids, chances = open_marks(certificate.project, certificate.filters), array("q"), array("d")
    for images in in_name_order(certificate.project.images.filter(is_open=True).only("name", "project")):
        chosen = dict(marks.filter(image__in=images).order_by("pk").values_list("pk", "image"))
        signals = load_signals(load_marks(set(chosen.values())))
        ids.extend(chosen)
        chances.extend(ranking.chances([signals[pk] for pk in chosen]).tolist())
    return np.array(ids), np.array(chances)


def _write_entries(certificate: Certificate, ranked: Counts, terms: Terms) -> None:
    """In many short transactions, so that reviewers never wait. Nothing reads them until the stage changes."""
    # Those of an attempt that died. One that only stalled may get here after another has finished.
    certificate.entries.filter(certificate__stage=Stage.FREEZING).delete()
    places = default_rng().permutation(len(ranked))  # unseeded, so that nobody can choose the draw
    rows = np.column_stack([ranked[places], places, bands_of(places, terms.sizes), np.arange(len(places))])
    for start in range(0, len(rows), BATCH):
        Entry.objects.bulk_create(
            Entry(certificate=certificate, mark_id=mark, place=place, band=band, turn=turn)
            for mark, place, band, turn in rows[start : start + BATCH].tolist()
        )


def _require_enough(count: int) -> None:
    if count < FEWEST_MARKS:
        raise Refused(
            f"A certificate needs at least {FEWEST_MARKS} undecided marks, and this set has {count}. "
            "So few are quicker to review."
        )
