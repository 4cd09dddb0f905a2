"""Certificates on whole images: which images they may take, how those rank, and what a review says of one."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from judging.certify.ranking import Ranking
from judging.certify.slices import Outcome
from judging.certify.whole_images import LEFT_OUT, ImageFacts, doubts_of_images
from labeler.certificates.missed import reviewed_in_full
from labeler.certificates.models import Certificate, Entry, Stage
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.filters import Filters, filter_images
from labeler.datasets.models import Annotation, Decision, Image, Label, Mark, Question, Review, State, Verdict
from labeler.pipelines.rank_marks import load_marks, load_signals
from labeler.projects.models import Project
from labeler.review.queues import default_queue, queue_images

BY_CERTIFICATES = Review.Action.CERTIFY, Review.Action.REVOKE


def open_images(project: Project, filters: Filters) -> QuerySet[Image]:
    """Those with proposed marks that nobody has ever reviewed. So none of them trained a model or fitted the ranking.

    It leaves out those that await blind reviews or an issued certificate's job, those with a question, and those
    with a mark that lacks a required attribute.
    """
    reviews = Review.objects.filter(image=OuterRef("pk")).exclude(action__in=BY_CERTIFICATES)
    asked = Question.objects.filter(image=OuterRef("pk"))
    lacking = Mark.objects.filter(lacks_attributes(project.pk), image=OuterRef("pk"), is_current=True)
    images = queue_images(default_queue(project)).filter(~Exists(reviews), ~Exists(asked), state=State.UNREVIEWED)
    images = images.exclude(Exists(lacking))
    if filters:
        images = images.filter(pk__in=filter_images(project, filters).values("pk"))
    if (awaiting := awaiting_verdicts(project)).exists():
        for path in ("image", "mark__image"):
            images = images.filter(~Exists(awaiting.filter(**{path: OuterRef("pk")})))
    return images


def awaiting_verdicts(project: Project) -> QuerySet[Entry]:
    issued = project.certificates.filter(stage=Stage.ISSUED)
    return Entry.objects.filter(certificate__in=issued, is_covered=True, is_applied=False)


def as_frozen(certificate: Certificate) -> Q:
    """A condition on entries: the image's marks are the frozen ones, perhaps with masks, under the same labels."""
    is_masked = Q(image__annotation__parent=F("annotation"), image__annotation__author_kind="model")
    same = Q(image__annotation=F("annotation")) | is_masked
    if changed := certificate.changed_labels():
        same &= ~Q(Exists(Mark.objects.filter(image=OuterRef("image"), is_current=True, label__in=changed)))
    return same


def doubts_of(images: Sequence[Image], ranking: Ranking, corrections: int) -> list[float]:
    """The chance that each needs more than so many corrections."""
    marks = load_marks([image.pk for image in images])
    signals, left_out = load_signals(marks), _left_out(images)
    facts = [
        ImageFacts(
            [signals[row.pk] for row in marks.get(image.pk, []) if row.is_current and row.pk in signals],
            left_out[image.pk],
        )
        for image in images
    ]
    return doubts_of_images(facts, ranking, corrections)


def grade_audits(certificate: Certificate) -> None:
    """Brings the outcomes of its drawn images up to date with their reviews, in whichever queue those were done."""
    stale = certificate.entries.filter(outcome__isnull=False).exclude(review=F("image__version"))
    untouched = Q(image__version=0, image__annotation=F("annotation"), outcome=Outcome.WAITING)
    if not (entries := list(stale.exclude(untouched).select_related("annotation", "image__annotation"))):
        return
    in_full = Image.objects.filter(reviewed_in_full(), pk__in=[entry.image_id for entry in entries])
    finished, changed = set(in_full.values_list("pk", flat=True)), certificate.changed_labels()
    for entry in entries:
        image, frozen = entry.image, entry.annotation
        assert image is not None
        assert frozen is not None
        if image.binned or not _is_auditable(image, frozen, changed):
            outcome = Outcome.SKIPPED
        elif image.state == State.REJECTED:
            outcome = Outcome.WRONG
        elif image.pk in finished and image.state == State.REVIEWED:
            outcome = Outcome.WRONG if count_corrections(image, frozen) > certificate.corrections else Outcome.RIGHT
        else:
            outcome = Outcome.WAITING
        # Unless a review has come in since this was read, which the next call grades.
        unchanged = Entry.objects.filter(pk=entry.pk, image__version=image.version)
        unchanged.update(outcome=outcome, review=image.version or None)


def count_corrections(image: Image, frozen: Annotation) -> int:
    """The frozen marks that were rejected or changed, and the marks that were added."""
    rows = {row.pk: row for row in image.marks.only("image", "replaces", "basis", "is_current", "decision")}
    proposed = {row.pk for row in frozen.mark_rows()}
    accepted = [row for row in rows.values() if row.is_current and row.decision == Decision.ACCEPT]

    def was_added(row: Mark) -> bool:
        while row.pk not in proposed and row.replaces_id:
            row = rows[row.replaces_id]
        return row.pk not in proposed

    as_they_were = {pk for row in accepted for pk in (row.pk, row.basis_id)}
    return len(proposed - as_they_were) + sum(map(was_added, accepted))


def _is_auditable(image: Image, frozen: Annotation, changed: Collection[Label]) -> bool:
    """Whether a review of the image is one of the frozen marks."""
    parents, last = dict(image.annotations.values_list("pk", "parent")), image.annotation_id
    while last and last != frozen.pk:
        last = parents[last]
    return last == frozen.pk and not (changed and any(row.label in changed for row in frozen.mark_rows()))


def _left_out(images: Sequence[Image]) -> dict[int, list[float]]:
    """What the annotator's threshold left out of each, and what a judge's second pass found beside its marks."""
    scores = defaultdict(list)
    annotations = Annotation.objects.filter(pk__in=[image.annotation_id for image in images]).select_related("parent")
    proposals = [one.parent if one.parent and one.only_adds_masks else one for one in annotations]
    for proposal in proposals:
        if proposal.left_out is not None:
            scores[proposal.image_id].append(proposal.left_out)
    advice = Verdict.objects.filter(annotation__in=[*annotations, *proposals], advisory=True).order_by("pk")
    latest = {image: signals for image, signals in advice.values_list("image", "signals") if LEFT_OUT in signals}
    for image, signals in latest.items():
        scores[image].append(signals[LEFT_OUT])
    return scores
