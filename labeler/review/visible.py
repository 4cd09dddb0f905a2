"""Which annotations and verdicts a member may see: all but other people's opinions in a round that is not settled."""

from django.db.models import Exists, F, OuterRef, QuerySet

from labeler.datasets.models import Annotation, Kind, Review, State, Verdict
from labeler.projects.access import Member


def hidden_opinions(member: Member) -> QuerySet[Review]:
    """A lead sees a round once it is in dispute, since they have to settle it."""
    in_round = Review.objects.filter(action=Review.Action.OPINION, version=F("image__version"))
    others = in_round.exclude(user=member.user)
    return others.exclude(image__state=State.DISPUTED) if member.can_lead else others


def visible_verdicts(member: Member) -> QuerySet[Verdict]:
    hidden = hidden_opinions(member).filter(pk=OuterRef("review"))
    return Verdict.objects.filter(~Exists(hidden), image__project=member.project)


def visible_annotations(member: Member) -> QuerySet[Annotation]:
    # An opinion with no fix points at the annotation that was handed out, which is no secret.
    hidden = hidden_opinions(member).filter(
        annotation=OuterRef("pk"), annotation__aside=True, annotation__author_kind=Kind.PERSON
    )
    return Annotation.objects.filter(~Exists(hidden), image__project=member.project)
