"""Reviews and their verdicts."""

from django.db import models
from django.db.models import Q

from labeler.accounts.models import User
from labeler.datasets.models.annotations import Annotation, Mark
from labeler.datasets.models.images import Image
from labeler.datasets.models.undoable import Undoable, by_job
from labeler.datasets.models.words import Decision, Kind, Reason


class Review(Undoable):
    """One entry in an image's history: the verdicts and the fix that a judge gave at one time."""

    class Action(models.TextChoices):
        REVIEW = "review", "Reviewed"
        GRID = "grid", "Reviewed in the grid"
        BULK = "bulk", "Decided in bulk"
        CLEAR = "clear", "Needs new marks"  # follows a bulk action that rejected all that it had
        OPINION = "opinion", "Gave a blind opinion"
        AGREEMENT = "agreement", "Agreed"
        SETTLEMENT = "settlement", "Settled a dispute"
        DISMISSAL = "dismissal", "Ended a round of blind reviews"
        APPROVAL = "approval", "Approved"
        REWORK = "rework", "Sent back"
        RESTORE = "restore", "Restored a version"
        AUDIT = "audit", "Audited"
        CERTIFY = "certify", "Decided by a certificate"
        REVOKE = "revoke", "Certificate revoked"

    class Approval(models.TextChoices):
        """Whose approval a review needs, or that it approves the reviews before it."""

        BY_LEAD = "by-lead"
        BY_ANYONE = "by-anyone"
        GIVEN = "given"

    image = models.ForeignKey(Image, models.CASCADE, related_name="reviews")
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # with the fixes applied
    action = models.CharField(max_length=12, choices=Action)
    judge = models.TextField()
    # With an index, SQLite would look for a person's review of one image among all of theirs.
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    version = models.BigIntegerField()  # the image's version before it; opinions that share one are a round
    opinions = models.PositiveSmallIntegerField(default=1)  # how many the round asks for
    approval = models.CharField(max_length=10, choices=Approval, blank=True, default="", db_default="")
    # The certificate that decided or was revoked. `judge` is only its name.
    certificate = models.ForeignKey(
        "certificates.Certificate", models.RESTRICT, null=True, related_name="reviews", db_index=False
    )
    created = models.DateTimeField(auto_now_add=True, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["certificate"], condition=Q(certificate__isnull=False), name="certified"),
            by_job("reviews"),
        ]


class Verdict(Undoable):
    class Subject(models.TextChoices):
        MARK = "mark"
        ANNOTATION = "annotation"  # accepted: complete as it is. Rejected: sent back for rework.
        IMAGE = "image"

    image = models.ForeignKey(Image, models.CASCADE, related_name="verdicts")
    subject = models.CharField(max_length=10, choices=Subject)
    annotation = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="+")
    mark = models.ForeignKey(Mark, models.CASCADE, null=True, related_name="verdicts")
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="verdicts")
    decision = models.CharField(max_length=6, choices=Decision)
    judge_kind = models.CharField(max_length=12, choices=Kind)
    judge = models.TextField()
    advisory = models.BooleanField(default=False)  # decides nothing: a blind opinion, or a model's advice
    score = models.FloatField(null=True)  # higher is likelier right
    reason = models.CharField(max_length=12, choices=Reason, blank=True)
    comment = models.TextField(blank=True)
    criteria = models.JSONField(default=list)  # [{"criterion": text, "passed": bool}]
    evidence = models.JSONField(default=list)  # marks that show where the image fails
    signals = models.JSONField(default=dict)  # by name, how well a detector's second passes agreed with the mark
    chance = models.FloatField(null=True)  # that the mark is right, by the project's ranking, given this advice
    created = models.DateTimeField(auto_now_add=True)

    # State
    is_revoked = models.BooleanField(default=False)  # given by a certificate that has been revoked

    class Meta:
        indexes = [by_job("verdicts")]
        constraints = [
            models.CheckConstraint(
                condition=Q(subject="mark", mark__isnull=False, annotation=None)
                | Q(subject="annotation", mark=None, annotation__isnull=False)
                | Q(subject="image", mark=None, annotation=None),
                name="verdict_has_one_subject",
            ),
            models.CheckConstraint(condition=Q(decision__in=Decision.values), name="verdict_accepts_or_rejects"),
        ]
