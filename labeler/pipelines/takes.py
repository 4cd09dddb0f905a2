"""The takes that loops have made: which pictures wait for one, and which take is kept."""

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from labeler.datasets.change_images import Change, change_image, is_reviewed
from labeler.datasets.models import Decision, Image, Kind, Review, State, Verdict, Who
from labeler.datasets.state import open_opinions
from labeler.pipelines.models import Take
from labeler.projects.access import Member
from labeler.projects.models import Project
from labeler.review.history import restore_version, versions_of
from labeler.review.leases import overtake_leases
from labeler.review.record_reviews import accepted, record_review
from labeler.review.submission import ImageVerdict, Submission


def rejected_pictures(images: QuerySet[Image], *, with_evidence: bool) -> QuerySet[Image]:
    """Those that a person rejected and no other take stands in for. Of one picture's takes, only the latest."""
    verdicts = Verdict.objects.filter(
        subject=Verdict.Subject.IMAGE, decision=Decision.REJECT, judge_kind=Kind.PERSON, advisory=False
    )
    verdicts = verdicts.exclude(evidence=[]) if with_evidence else verdicts
    is_later = Q(Exists(verdicts.filter(image=OuterRef("picture"))), picture__gt=OuterRef("pk"))
    others = Take.objects.filter(~Q(picture__state=State.REJECTED) | is_later, image__takes__picture=OuterRef("pk"))
    return images.filter(Exists(verdicts.filter(image=OuterRef("pk"))), ~Exists(others), state=State.REJECTED)


def awaiting_repair(project: Project) -> QuerySet[Image]:
    """A person has marked where they fail, and no loop has tried to put that right."""
    tried = Take.objects.filter(picture=OuterRef("pk"), verdict__judge_kind=Kind.PERSON)
    return rejected_pictures(project.images.filter(~Exists(tried)), with_evidence=True)


def has_takes(project: Project) -> bool:
    """Whether its pictures are generated ones, which are judged and repaired rather than labelled."""
    return Take.objects.filter(job__project=project).exclude(picture=F("image")).exists()


def awaiting_choice(project: Project) -> QuerySet[Take]:
    """New takes that nobody has reviewed or kept."""
    since = {"image": OuterRef("picture"), "created__gt": OuterRef("job__created")}
    return Take.objects.filter(
        ~Exists(Review.objects.filter(action=Review.Action.RESTORE, **since)),
        ~Exists(Verdict.objects.filter(subject=Verdict.Subject.IMAGE, judge_kind=Kind.PERSON, review=None, **since)),
        job__project=project,
        number__gt=1,
        picture__is_open=True,
    )


def first_take_of(image: Image) -> tuple[Image, int]:
    """The picture that this one is a take of, and its number there. That is itself and 1, if no loop made it."""
    made = image.as_take.exclude(image=image).select_related("image").order_by("pk").first()
    return (made.image, made.number) if made else (image, 1)


@transaction.atomic
def keep_take(member: Member, take: Take, seen_version: int | None = None) -> None:
    """A person's choice among the takes. A take of marks replaces no review later than `seen_version`."""
    if take.annotation_id:
        keys = (one.key for one in versions_of(take.picture, member) if one.annotation.pk == take.annotation_id)
        seen = take.picture.version if seen_version is None else seen_version
        restore_version(take.picture_id, member, next(keys, ""), seen)
        return
    why = f"take {take.number} was kept"
    for picture in Image.objects.filter(as_take__image=take.image).distinct().order_by("pk"):
        if picture == take.picture:
            with change_image(picture.pk) as change:
                _accept(member, change, why)
        elif picture.state != State.REJECTED:  # an earlier rejection says more than this one
            decide_picture(picture, Who.person(member.user), Decision.REJECT, why)
            overtake_leases(picture)  # or submitting one would accept the picture again


def _accept(member: Member, change: Change, why: str) -> None:
    """Accepts the picture. That also finishes its review if it is checked by criteria and has no marks."""
    who, picture = Who.person(member.user), change.image
    if member.project.criteria and picture.annotation is None and not open_opinions(picture):
        submission = Submission(image=ImageVerdict(decision=Decision.ACCEPT, comment=why))
        record_review(change, who, Review.Action.BULK, submission, None, whole=accepted())
    else:
        _decide(change, who, Decision.ACCEPT, why)


def decide_picture(image: Image, who: Who, decision: Decision, comment: str, job: int | None = None) -> None:
    """A verdict on the picture alone. It is no review, so the image's marks stay open to models and people."""
    with change_image(image.pk, job=job) as change:
        _decide(change, who, decision, comment)


def _decide(change: Change, who: Who, decision: Decision, comment: str) -> None:
    image = change.image
    changes_it = (image.state == State.REJECTED) != (decision == Decision.REJECT)
    if who.kind == Kind.PERSON or (changes_it and not is_reviewed(image)):
        change.add_verdicts(who, [Verdict(subject=Verdict.Subject.IMAGE, decision=decision, comment=comment)])
