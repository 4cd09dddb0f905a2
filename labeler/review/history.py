"""Every version of an image's marks, and going back to one."""

import copy
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from judging.errors import Refused
from labeler.datasets.change_images import Change, NewMark, change_image
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Review, State, Verdict, Who, scene_of
from labeler.datasets.state import Standing, stands_rejected
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.review.record_reviews import record_review
from labeler.review.submission import ImageVerdict, MarkVerdict, Submission


@dataclass(frozen=True)
class Version:
    """The marks and verdicts as they were just after one annotation arrived or one review was given."""

    annotation: Annotation
    review: Review | None
    standing: Standing
    given: list[Verdict]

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

    @property
    def summary(self) -> str:
        counts = Counter(verdict.decision for verdict in self.given if verdict.mark_id)
        decided = [f"{counts[decision]} {decision}ed" for decision in Decision.values if counts[decision]]
        return ", ".join([f"answer {self.annotation.answer}", *decided] if self.annotation.answer else decided)

    def marks(self) -> list[tuple[Mark, Verdict | None]]:
        return [(row, self.standing.on_mark(row)) for row in self.annotation.mark_rows()]


def versions_of(image: Image, member: Member) -> list[Version]:
    """Oldest first. Other people's opinions stay hidden until they are settled, or a lead has to settle them."""
    verdicts = list(image.verdicts.exclude(review=None).order_by("pk"))
    proposed = image.annotations.filter(author_kind__in=[Kind.MODEL, Kind.IMPORT])
    reviews = list(image.reviews.select_related("annotation").order_by("pk"))
    ends = {review.certificate_id: review.created for review in reviews if review.action == Review.Action.REVOKE}
    revoked = {review.pk: ends[review.certificate_id] for review in reviews if review.certificate_id in ends}
    versions = []
    for annotation in proposed:
        earlier = verdicts if annotation.only_adds_masks else []
        carried = _as_at(annotation.created, [v for v in earlier if v.created < annotation.created], revoked)
        versions.append(Version(annotation, None, carried, []))
    sees_round = member.can_lead and image.state == State.DISPUTED
    for review in reviews:
        given = [verdict for verdict in verdicts if verdict.review_id == review.pk]
        if review.action != Review.Action.OPINION:
            stood = _as_at(review.created, [v for v in verdicts if (v.review_id or 0) <= review.pk], revoked)
            versions.append(Version(review.annotation, review, stood, given))
        elif review.version != image.version or review.user_id == member.user.pk or sees_round:
            versions.append(Version(review.annotation, review, Standing(given), given))
    return sorted(versions, key=lambda version: version.when)


def _as_at(when: datetime, verdicts: list[Verdict], revoked: dict[int, datetime]) -> Standing:
    """A certificate's verdicts stood until it was revoked. `revoked` says when, by review."""
    then = [copy.copy(verdict) for verdict in verdicts if not verdict.advisory]
    for verdict in then:
        verdict.is_revoked = verdict.is_revoked and revoked[verdict.review_id or 0] <= when
    return Standing(then)


def restore_version(image_id: int, member: Member, key: str, seen_version: int) -> Review:
    """Adds a copy of the version, with the verdicts that it had. Nothing in between is removed."""
    with change_image(image_id) as change:
        if change.image.version != seen_version:
            raise Conflict(f"{change.image.name} was reviewed again while you were looking at its versions.")
        version = next((version for version in versions_of(change.image, member) if version.key == key), None)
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
    return record_review(change, judge, Review.Action.RESTORE, submission, annotation, whole=whole)
