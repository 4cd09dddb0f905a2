"""What a lease is for: showing an image, and storing a review of it. `choose_work.py` may put gold in its place."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.utils import timezone

from judging.errors import Refused
from labeler.datasets.change_images import Change
from labeler.datasets.models import Annotation, Image, Kind, Review, State, Verdict, Who
from labeler.datasets.state import Standing, open_opinions
from labeler.errors import Conflict
from labeler.projects.access import Member
from labeler.review.approvals import approval_for, resolve_rework_threads
from labeler.review.leases import OVERTAKEN, live_leases, open_image, require_room, require_theirs
from labeler.review.models import Lease
from labeler.review.opinions import agreed_verdicts, settle_if_agreed
from labeler.review.record_reviews import record_review
from labeler.review.reservations import return_to_author
from labeler.review.submission import MarkVerdict, Submission


@dataclass
class Work:
    """The real work under one lease. The methods that take an image expect it locked."""

    lease: Lease

    @property
    def draft_owner(self) -> dict[str, Any]:
        """The columns by which its drafts are found."""
        return {"image_id": self.lease.image_id, "user_id": self.lease.user_id, "attempt_id": None}

    def shown(self, image: Image) -> Image:
        """The image as the reviewer knows it now."""
        return image

    def handed_out(self, verdicts: list[Verdict]) -> tuple[Image, Annotation | None, Standing]:
        """The image, its marks, and those of its verdicts that stand. In a blind review, only the reviewer's own do."""
        lease = self.lease
        opinions = open_opinions(lease.image) if lease.is_blind else []
        own = {opinion.pk for opinion in opinions if opinion.user_id == lease.user_id}
        standing = Standing(v for v in verdicts if (v.review_id in own if lease.is_blind else not v.advisory))
        if lease.settles:
            standing = Standing([*filter(None, [standing.on_image()]), *agreed_verdicts(lease.image)])
        return lease.image, lease.annotation, standing

    def base(self, submission: Submission) -> Annotation | None:
        """The annotation that the submission's keys refer to. A draft may be older than the lease."""
        lease = self.lease
        if submission.annotation is None or submission.annotation == lease.annotation_id:
            return lease.annotation
        seen = Annotation.objects.filter(Q(aside=False) | Q(user=lease.user), image=lease.image_id)
        if base := seen.filter(pk=submission.annotation).first():
            return base
        raise Refused(f"This image has no annotation {submission.annotation}.")

    def require_unchanged(self, image: Image) -> None:
        """Refuses to act on what someone else's work has overtaken."""
        lease = self.lease
        if lease.version == OVERTAKEN:
            raise Conflict(f"Another take of {image.name} was kept, or a job on it was undone, while you had it open.")
        if lease.version > image.version:
            raise Conflict(f"A job on {image.name} was undone while you had it open.")
        if lease.version != image.version:
            raise Conflict(f"{image.reviews.get(pk=image.version).judge} reviewed {image.name} while you had it open.")
        if lease.expires <= timezone.now():  # whoever held it when it was assigned to others may finish
            require_theirs(image, lease.user)
        if lease.is_blind or (lease.settles and image.state == State.DISPUTED):
            return
        if not lease.settles and image.state in (State.COLLECTING, State.DISPUTED):
            raise Conflict(f"Blind reviews of {image.name} began while you had it open.")
        if image.annotation_id != lease.annotation_id and image.annotation:
            # A person who saw a model's marks outranks its next ones. Nobody has seen a file's, or an image's first.
            saw_them_all = lease.annotation is not None and lease.marks is None
            if not saw_them_all or image.annotation.author_kind != Kind.MODEL:
                raise Conflict(f"Marks from {image.annotation.author} arrived on {image.name} while you had it open.")

    def require_room(self, image: Image) -> None:
        """Refuses if someone else has taken the image since the lease ran out."""
        if not live_leases().filter(pk=self.lease.pk).exists():
            require_room(image, self.lease.user, self.lease.opinions)

    def record(
        self,
        change: Change,
        action: Review.Action,
        submission: Submission,
        base: Annotation | None,
        whole: MarkVerdict | None,
    ) -> None:
        """Stores the review, and what follows from it. `whole` is a verdict on the annotation itself."""
        lease, image, approval = self.lease, change.image, ""
        if action in (Review.Action.REVIEW, Review.Action.GRID):
            approval = approval_for(lease.user, image, sees_all=lease.marks is None, finishes=whole is not None)
        if approval == Review.Approval.GIVEN and image.state == State.PENDING:
            action = Review.Action.APPROVAL
        terms: dict[str, Any] = {"whole": whole, "opinions": lease.opinions, "approval": approval}
        lease.review = record_review(change, Who.person(lease.user), action, submission, base, **terms)
        if lease.is_blind:
            settle_if_agreed(change)
        elif action == Review.Action.REWORK:
            return_to_author(change, lease.review)
        elif approval == Review.Approval.GIVEN:
            resolve_rework_threads(image)

    def recorded(self) -> Review:
        assert self.lease.review
        return self.lease.review

    def reopen(self, member: Member, image: Image) -> Lease:
        if self.lease.is_blind and self.lease.version != image.version:
            raise Conflict(f"The reviews of {image.name} are settled, so yours can no longer be changed.")
        return open_image(member, image, own_opinion=self.lease.is_blind)
