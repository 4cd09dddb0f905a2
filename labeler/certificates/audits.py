"""Drawing audits, handing them out under leases, and storing the answers."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from judging.certify.planning import ROUND, Outlook
from judging.certify.slices import Outcome, weigh
from judging.errors import Refused
from labeler.accounts.models import User
from labeler.certificates.evidence import count_undecided, load_draws
from labeler.certificates.models import LADDERS, Audit, Certificate, Entry, Stage, Unit
from labeler.datasets.change_images import Change, change_image
from labeler.datasets.filter_attributes import lacks_attributes
from labeler.datasets.models import Decision, Image, Kind, Review, Who
from labeler.datasets.state import Standing, open_opinions
from labeler.errors import Conflict
from labeler.projects.models import Project
from labeler.review.leases import grant, live_leases, lock_first, open_to, release_leases, with_room
from labeler.review.models import Lease
from labeler.review.queues import blind_queues, queue_images
from labeler.review.record_reviews import record_review
from labeler.review.submission import MarkVerdict, Submission

MOST_AUDITS = 20_000
MOST_WAITING = 10 * ROUND  # or images that others hold would have the whole budget drawn before any answer is in


def lock_for_audits(certificate: Certificate) -> Certificate:
    """Locks the certificate, so that no audit is drawn while it is being issued. Refuses one at any other stage."""
    certificate = Certificate.objects.select_for_update(no_key=True).get(pk=certificate.pk)
    if certificate.stage != Stage.AUDITING:
        raise Conflict(f"Certificate {certificate.pk} is {certificate.get_stage_display().lower()}, not being audited.")
    return certificate


@transaction.atomic
def ask_for_audits(certificate: Certificate, more: int) -> None:
    certificate = lock_for_audits(certificate)
    if not 1 <= more <= MOST_AUDITS - certificate.budget:
        raise Refused(f"Ask for at least one audit. A certificate takes at most {MOST_AUDITS:,} in all.")
    certificate.budget = min(certificate.budget + more, certificate.marks)
    certificate.save(update_fields=["budget"])


def being_audited(project: Project, unit: Unit | None = None) -> QuerySet[Certificate]:
    auditing = project.certificates.filter(stage=Stage.AUDITING, budget__gt=0).order_by("pk")
    return auditing.filter(unit=unit) if unit else auditing


def audits_left(project: Project, user: User | None = None, unit: Unit | None = None) -> int:
    return sum(audits_left_in(certificate, user) for certificate in being_audited(project, unit))


def audits_left_in(certificate: Certificate, user: User | None = None) -> int:
    """The most audits that are left for this person. Drawing ends early if the whole set passes."""
    done = Q(outcome__in=[Outcome.RIGHT, Outcome.WRONG]) | certificate.of_deleted
    if certificate.is_on_images:
        done |= Q(outcome=Outcome.SKIPPED)
    elif user:
        done |= Q(Exists(Audit.objects.filter(entry=OuterRef("pk"), lease__user=user, answer=Audit.Answer.SKIP)))
    return certificate.budget - certificate.entries.filter(done, outcome__isnull=False).count()


@transaction.atomic
def take_audits(user: User, project: Project, count: int, holding: Collection[int] = ()) -> list[Audit]:
    """Leases up to `count` audits, drawing more as needed. It releases the user's own, but for those in `holding`."""
    own = Audit.objects.filter(lease__in=live_leases().filter(user=user, image__project=project), answer="")
    release_leases(Lease.objects.filter(pk__in=own.exclude(pk__in=holding).values("lease")))
    taken: list[Audit] = []
    for certificate in being_audited(project, Unit.MARKS).select_for_update(no_key=True) if count else []:
        taken += _lease(user, certificate, count - len(taken), holding)
        while len(taken) < count and draw_round(certificate):
            taken += _lease(user, certificate, count - len(taken), holding)
    return taken


def answer_audit(audit: Audit, answer: Audit.Answer) -> None:
    """Stores an answer, or corrects it. The bound uses the answer of the first auditor who judged the mark."""
    with change_image(audit.lease.image_id) as change:
        audit.refresh_from_db(fields=["answer", "answered", "review"])
        if answer == audit.answer:
            return
        if answer != Audit.Answer.SKIP:
            audit.review = _decide_mark(audit, change, Decision(answer)) or audit.review
            audit.answered = audit.answered or timezone.now()
        elif audit.answer:
            raise Conflict("An answer can be changed to the other one, but not taken back.")
        audit.answer = answer
        audit.save(update_fields=["answer", "answered", "review"])
        Lease.objects.filter(pk=audit.lease_id).update(review=audit.review, expires=timezone.now())
        Entry.objects.filter(pk=audit.entry_id).update(outcome=_outcome(audit.entry))


def draw_round(certificate: Certificate) -> bool:
    """Draws one round, if the budget allows it and it could add anything. The caller has locked the certificate."""
    terms, draws = certificate.terms, load_draws(certificate)
    room, waiting = certificate.budget - len(draws.bands), int((draws.outcomes == Outcome.WAITING).sum())
    if room <= 0 or waiting >= MOST_WAITING:
        return False
    if not len(draws.bands):  # the last moment at which no answer can have a say in the tests
        terms = Outlook(terms, draws).planned(certificate.budget)
        certificate.ladders = LADDERS.dump_python(terms.ladders, mode="json")
        certificate.save(update_fields=["ladders"])
    outlook = Outlook(terms, draws)
    index = outlook.slice_to_draw_from(weigh(terms, draws), room + waiting)
    if index is None:  # the whole set passes, unless too many of its marks were decided since the freeze
        index = outlook.slice_to_draw_from(weigh(terms, draws, count_undecided(certificate)), room + waiting)
    if index is None:
        certificate.budget = len(draws.bands)  # so that no page goes on asking for audits
        certificate.save(update_fields=["budget"])
        return False
    # No mark may be passed over, whatever has happened to it since the freeze, or the sample would not be random.
    undrawn = certificate.entries.filter(outcome=None, band__lte=index).order_by("turn")
    chosen = list(undrawn.values_list("pk", flat=True)[: min(ROUND, room)])
    Entry.objects.filter(pk__in=chosen).update(source=index, outcome=Outcome.WAITING)
    skip_deleted(certificate.project)
    return bool(chosen)


def skip_deleted(project: Project) -> None:
    """Skips the audits of deleted images. They then count as wrong, so that deleting never proves a bound."""
    for certificate in being_audited(project):
        certificate.entries.filter(certificate.of_deleted, outcome=Outcome.WAITING).update(outcome=Outcome.SKIPPED)


def _lease(user: User, certificate: Certificate, count: int, holding: Collection[int]) -> list[Audit]:
    in_own_editor = live_leases().filter(user=user, marks__isnull=True).values("image")
    free = with_room(open_to(certificate.project.images.all(), user), user, 1).exclude(pk__in=in_own_editor)
    busy = Q(lease__in=live_leases()) | Q(pk__in=holding) | Q(lease__user=user, answer=Audit.Answer.SKIP)
    entries = certificate.entries.filter(
        Exists(free.filter(pk=OuterRef("mark__image"))),
        ~Exists(Audit.objects.filter(busy, entry=OuterRef("pk"))),
        outcome__in=[Outcome.WAITING, Outcome.SKIPPED],
    )
    return [
        entry.audits.create(lease=grant(user, image, 1, [entry.mark.pk]))
        for entry in entries.select_related("mark").order_by("turn")[:count]
        if entry.mark and (image := lock_first(free.filter(pk=entry.mark.image_id)))
    ]


def _decide_mark(audit: Audit, change: Change, decision: Decision) -> Review | None:
    """Records the answer as a verdict too, unless the mark has changed or that would upset someone else's work."""
    image, frozen, user = change.image, audit.entry.mark_id, audit.lease.user
    rows = image.marks.filter(Q(pk=frozen) | Q(basis=frozen), is_current=True)
    row = (rows.exclude(lacks_attributes(image.project_id)) if decision == Decision.ACCEPT else rows).first()
    if row is None or not audit.entry.stands_as(row):
        return None
    stands = Standing(image.verdicts.filter(advisory=False)).on_mark(row)
    if stands and stands.judge_kind == Kind.PERSON and stands.review_id != audit.review_id:
        return None
    if not _is_free(image, user):
        if audit.review_id:
            raise Conflict(f"Someone else is reviewing {image.name}, so your first answer stands for now.")
        return None
    submission = Submission(verdicts={str(row.pk): MarkVerdict(decision=decision)})
    return record_review(change, Who.person(user), Review.Action.AUDIT, submission, image.annotation)


def _is_free(image: Image, user: User) -> bool:
    """Whether nobody else is reviewing it, openly or blind. Other auditors do not count."""
    held = live_leases().filter(~Exists(Audit.objects.filter(lease=OuterRef("pk"))), image=image, version=image.version)
    is_blind = any(queue_images(queue).filter(pk=image.pk).exists() for queue in blind_queues(image.project))
    return not is_blind and not open_opinions(image) and not held.exclude(user=user).exists()


def _outcome(entry: Entry) -> Outcome:
    first = entry.audits.filter(answer__in=Decision.values).order_by("answered").first()
    if first is None:
        return Outcome.SKIPPED
    return Outcome.RIGHT if first.answer == entry.certificate.decision else Outcome.WRONG
