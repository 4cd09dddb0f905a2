"""Every version of an image's marks, and going back to one."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import Count, Max, Q, QuerySet

from judging.errors import Refused
from labeler.datasets.change_images import Change, NewMark, change_image
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Review, Verdict, Who, scene_of
from labeler.datasets.state import Standing, stands_rejected
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.review.record_reviews import record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission
from labeler.review.visible import hidden_opinions


@dataclass(frozen=True)
class Version:
    """The marks and verdicts as they were just after one annotation arrived or one review was given."""

    annotation: Annotation
    review: Review | None

    @property
    def key(self) -> str:
        return f"r{self.review.pk}" if self.review else f"a{self.annotation.pk}"

    @property
    def when(self) -> datetime:
        return (self.review or self.annotation).created

    @property
    def who(self) -> str:
        return self.review.judge if self.review else self.annotation.author

    @property
    def what(self) -> str:
        if self.review:
            return self.review.get_action_display()
        if self.annotation.only_adds_masks:
            return "Given masks"
        return "Imported" if self.annotation.author_kind == Kind.IMPORT else "Marked by a model"

    @cached_property
    def given(self) -> list[Verdict]:
        return list(self.review.verdicts.order_by("pk")) if self.review else []

    @cached_property
    def standing(self) -> Standing:
        image_id, review = self.annotation.image_id, self.review
        if review.action == Review.Action.OPINION if review else not self.annotation.only_adds_masks:
            return Standing(self.given)
        verdicts = Verdict.objects.filter(image=image_id, advisory=False, review__isnull=False)
        earlier = verdicts.filter(review__lte=review.pk) if review else verdicts.filter(created__lt=self.when)
        rows = self.annotation.marks_as_read
        marks = [pk for row in rows for pk in (row.pk, row.basis_id) if pk]
        about_it = Q(mark__in=marks) | Q(annotation__in=self.annotation.same_ids) | Q(subject=Verdict.Subject.IMAGE)
        return _as_at(self.when, earlier.filter(about_it), image_id)

    def marks(self) -> list[tuple[Mark, Verdict | None]]:
        return [(row, self.standing.on_mark(row)) for row in self.annotation.marks_as_read]


def versions_of(
    image: Image, member: Member, *, before: datetime | None = None, last: int | None = None
) -> list[Version]:
    """Oldest first: all of them, or the `last` so many that came `before` a time."""
    earlier = Q(created__lt=before) if before else Q()
    proposed = _proposals(image).filter(earlier).order_by("-created")[:last]
    reviews = _reviews(image, member).filter(earlier).order_by("-created")[:last]
    versions = [*(Version(one, None) for one in proposed), *(Version(one.annotation, one) for one in reviews)]
    return sorted(versions, key=lambda version: version.when)[-(last or 0) :]


def version_named(image: Image, member: Member, key: str) -> Version | None:
    if not re.fullmatch(r"[ar][0-9]{1,18}", key):
        return None
    if key[0] == "a":
        return next((Version(one, None) for one in _proposals(image).filter(pk=key[1:])), None)
    return next((Version(one.annotation, one) for one in _reviews(image, member).filter(pk=key[1:])), None)


def starting_version(image: Image) -> Version | None:
    """What the reviewers started from: the last marks that a model or a file made current."""
    annotation = _proposals(image).filter(aside=False, parent=None).order_by("created").last()
    return Version(annotation, None) if annotation else None


def summaries_of(versions: list[Version]) -> list[str]:
    """What each decided, in a few words."""
    given = Verdict.objects.filter(review__in=[one.review for one in versions if one.review], mark__isnull=False)
    counts = {row[:2]: row[2] for row in given.values_list("review", "decision").annotate(Count("pk"))}
    summaries = []
    for version in versions:
        review, answer = version.review and version.review.pk, version.annotation.answer
        decided = [f"{count} {one}ed" for one in Decision.values if (count := counts.get((review, one)))]
        summaries.append(", ".join([f"answer {answer}", *decided] if answer else decided))
    return summaries


def _proposals(image: Image) -> QuerySet[Annotation]:
    return image.annotations.filter(author_kind__in=[Kind.MODEL, Kind.IMPORT])


def _reviews(image: Image, member: Member) -> QuerySet[Review]:
    """The reviews that they may see. Others' opinions are hidden until settled, or until a lead must settle them."""
    return image.reviews.exclude(pk__in=hidden_opinions(member).filter(image=image)).select_related("annotation")


def _as_at(when: datetime, verdicts: QuerySet[Verdict], image_id: int) -> Standing:
    """The verdicts that stood at that time, with those of a certificate that was only revoked later."""
    latest = (
        verdicts.filter(judge_kind=Kind.PERSON).values("mark", "annotation").annotate(last=Max("pk")).values("last")
    )
    then = list(verdicts.filter(Q(pk__in=latest) | ~Q(judge_kind=Kind.PERSON)).select_related("review"))
    revocations = Review.objects.filter(image=image_id, action=Review.Action.REVOKE, created__lte=when)
    revoked = set(revocations.values_list("certificate", flat=True)) if any(one.is_revoked for one in then) else set()
    for verdict in then:
        verdict.is_revoked = (
            verdict.is_revoked and verdict.review is not None and verdict.review.certificate_id in revoked
        )
    return Standing(then)


def restore_version(image_id: int, member: Member, key: str, seen_version: int) -> Review:
    """Adds a copy of the version, with the verdicts that it had. Nothing in between is removed."""
    with change_image(image_id) as change:
        if change.image.version != seen_version:
            raise Conflict(f"{change.image.name} was reviewed again while you were looking at its versions.")
        version = version_named(change.image, member, key)
        if version is None:
            raise Refused("There is no such version of this image.")
        return _restore(change, Who.person(member.user), version)


def _restore(change: Change, judge: Who, version: Version) -> Review:
    image, marks = change.image, version.marks()
    # Copies, because a verdict cannot be taken back, and a mark that was undecided then must be so again.
    copies = [NewMark(row.to_mark(), row) for row, _ in marks]
    scene, answer = scene_of(version.annotation), version.annotation.answer
    annotation, rows = change.add_annotation(judge, copies, scene, parent=image.annotation, answer=answer)

    submission = Submission()
    for row, (_, verdict) in zip(rows, marks, strict=True):
        # A certificate covers only the marks that it froze, and its verdict must not pass for a person's.
        if verdict and verdict.judge_kind != Kind.CERTIFICATE:
            submission.verdicts[str(row.pk)] = MarkVerdict.model_validate(verdict, from_attributes=True)
    if on_image := version.standing.on_image():
        submission.image = ImageVerdict.model_validate(on_image, from_attributes=True)
    elif stands_rejected(image):
        submission.image = ImageVerdict(decision=Decision.ACCEPT)
    on_whole = version.standing.on_annotation(version.annotation)
    whole = MarkVerdict.model_validate(on_whole, from_attributes=True) if on_whole else None
    review = record_review(change, judge, Review.Action.RESTORE, submission, annotation, whole=whole)
    if version.review and version.review.action == Review.Action.CLEAR:  # or it would be finished, as an empty picture
        return change.add_review(judge, Review.Action.CLEAR, annotation, [])
    return review
