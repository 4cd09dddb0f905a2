"""What a member may see of others' work: all but what would give away gold, or an opinion in an unsettled round."""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from labeler.datasets.models import Annotation, Kind, Mark, MarkQuerySet, Review, State, Verdict
from labeler.datasets.models.words import FINISHED_STATES
from labeler.projects.access import Member
from labeler.review.models import Thread


def hidden_opinions(member: Member) -> QuerySet[Review]:
    """Others' opinions in rounds that are not settled. A lead sees a disputed round, since they have to settle it."""
    in_round = Review.objects.filter(action=Review.Action.OPINION, version=F("image__version"))
    others = in_round.exclude(user=member.user)
    return others.exclude(image__state=State.DISPUTED) if member.can_lead else others


def visible_verdicts(member: Member) -> QuerySet[Verdict]:
    hidden = hidden_opinions(member).filter(pk=OuterRef("review"))
    return Verdict.objects.filter(~Exists(hidden), image__project=member.project, image__binned=0)


def visible_annotations(member: Member) -> QuerySet[Annotation]:
    # An opinion with no fix points at the annotation that was handed out, which is no secret.
    hidden = hidden_opinions(member).filter(
        annotation=OuterRef("pk"), annotation__aside=True, annotation__author_kind=Kind.PERSON
    )
    return Annotation.objects.filter(~Exists(hidden), image__project=member.project, image__binned=0)


def visible_marks(member: Member) -> MarkQuerySet:
    """The marks of `visible_annotations`, current or not."""
    return Mark.objects.filter(Exists(visible_annotations(member).filter(pk=OuterRef("annotation"))))


def visible_threads(member: Member) -> QuerySet[Thread]:
    """Leads read all, and a tested member only their own. One from a blind review shows once its image is done."""
    threads = Thread.objects.filter(image__project=member.project, image__binned=0)
    if member.can_lead:
        return threads
    own = Q(user=member.user) | Q(addressee=member.user)
    is_over = Q(image__state__in=FINISHED_STATES)
    return threads.filter(own if member.is_tested else own | Q(is_blind=False) | is_over)
