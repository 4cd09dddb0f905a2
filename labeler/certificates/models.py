import numpy as np
from django.db import models
from django.db.models import Q
from django.template.defaultfilters import pluralize
from pydantic import TypeAdapter

from judging.certify.ladder import Ladder
from judging.certify.slices import Outcome, Terms
from labeler.accounts.models import User
from labeler.certificates.job_kinds import CERTIFY
from labeler.datasets.filters import describe_filters
from labeler.datasets.models import Annotation, Decision, Image, Kind, Label, Mark, Review, Who
from labeler.jobs.models import UNFINISHED, Item, Job
from labeler.projects.models import Project
from labeler.review.models import Lease, Queue

LADDERS = TypeAdapter(tuple[Ladder, ...])


class Stage(models.TextChoices):
    FREEZING = "freezing"
    AUDITING = "auditing", "Being audited"
    ISSUED = "issued"
    REVOKED = "revoked"


class Unit(models.TextChoices):
    """What a certificate ranks, audits and counts."""

    MARKS = "marks"
    IMAGES = "images"


class Certificate(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="certificates")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decision = models.CharField(max_length=6, choices=Decision)  # accepts from the top, or rejects from the bottom
    unit = models.CharField(max_length=6, choices=Unit, default=Unit.MARKS, db_default=Unit.MARKS)
    corrections = models.PositiveSmallIntegerField(default=0, db_default=0)  # that an image may need and still be right
    filters = models.JSONField(default=dict)
    error = models.FloatField()
    confidence = models.FloatField()
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.FREEZING)
    budget = models.PositiveIntegerField(default=0)  # the audits asked for
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest to work on it
    created = models.DateTimeField(auto_now_add=True)

    # Fixed by the freeze, before any mark is drawn
    ranking = models.JSONField(default=dict)
    sizes = models.JSONField(default=list)
    forecast = models.JSONField(default=list)
    is_guess = models.BooleanField(default=False, db_default=False)  # nothing backs the forecast, so it is not shown
    labels = models.JSONField(default=dict)  # each name that its marks were made with, to the name that they showed
    ladders = models.JSONField(default=list)  # fixed by the first draw, and kept whole so that they never change

    issued = models.DateTimeField(null=True)
    evidence = models.JSONField(null=True)  # as it stood when it was issued
    revoked = models.DateTimeField(null=True)
    revoked_for = models.TextField(blank=True)

    # For the estimate of missed objects
    sample = models.ManyToManyField(Image, related_name="+")
    sampled_from = models.PositiveIntegerField(default=0)
    sample_queue = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(error__gt=0, error__lt=1, confidence__gt=0, confidence__lt=1), name="terms_are_shares"
            )
        ]

    @property
    def judge(self) -> Who:
        return Who(Kind.CERTIFICATE, f"certificate {self.pk}", certificate_id=self.pk)

    @property
    def terms(self) -> Terms:
        ladders = LADDERS.validate_python(self.ladders)
        return Terms(np.array(self.sizes), np.array(self.forecast), self.error, self.confidence, self.is_guess, ladders)

    @property
    def is_on_images(self) -> bool:
        return self.unit == Unit.IMAGES

    @property
    def of_deleted(self) -> Q:
        """A condition on its entries: the image has been deleted."""
        return Q(image__binned__gt=0) if self.is_on_images else Q(mark__image__binned__gt=0)

    @property
    def marks(self) -> int:
        """The size of the frozen set, in marks or images."""
        return int(self.sizes[-1]) if self.sizes else 0

    @property
    def is_issuing(self) -> bool:
        """Whether a lead has asked to issue a large one, and the job item that does so has yet to finish."""
        is_asked = self.stage == Stage.AUDITING and self.job is not None and self.job.kind == CERTIFY.name
        return is_asked and Item.objects.filter(job=self.job_id, state__in=UNFINISHED).exists()

    @property
    def is_revoking(self) -> bool:
        """It is revoked, but some marks still bear its verdict."""
        return self.stage == Stage.REVOKED and self.entries.filter(is_applied=True).exists()

    def changed_labels(self) -> list[Label]:
        """Those whose marks show another name than they did at the freeze."""
        rows = Label.objects.filter(project=self.project_id).select_related("merged_into").order_by("number")
        return [row for row in rows if self.labels.get(row.name, row.current.name) != row.current.name]

    @property
    def error_percent(self) -> str:
        return f"{self.error * 100:g}%"

    @property
    def confidence_percent(self) -> str:
        return f"{self.confidence * 100:g}%"

    @property
    def scope(self) -> str:
        return describe_filters(self.filters) or (
            "every unreviewed image" if self.is_on_images else "every undecided mark"
        )

    @property
    def fault(self) -> str:
        """What is true of one that it decided wrongly, in the plural."""
        if not self.is_on_images:
            return "are wrong" if self.decision == Decision.ACCEPT else "were right"
        if not self.corrections:
            return "need any correction"
        return f"need more than {self.corrections} correction{pluralize(self.corrections)}"


class Entry(models.Model):
    """One frozen mark or image. Rows are stored by turn, so that an id says nothing of the ranking."""

    certificate = models.ForeignKey(Certificate, models.CASCADE, related_name="entries", db_index=False)
    mark = models.ForeignKey(Mark, models.CASCADE, null=True, related_name="+")
    # These three are null on a mark's entry, so their indexes are partial.
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+", db_index=False)
    annotation = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="+", db_index=False)
    review = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="+", db_index=False)  # last graded
    place = models.PositiveIntegerField()  # in the ranking, from 0
    band = models.PositiveSmallIntegerField()
    turn = models.PositiveIntegerField()
    source = models.PositiveSmallIntegerField(null=True)  # the slice that it was drawn from
    # None until it is drawn. After that it follows from its audits.
    outcome = models.PositiveSmallIntegerField(null=True, choices=[(one.value, one.name.lower()) for one in Outcome])
    is_covered = models.BooleanField(default=False)  # it was issued for this mark
    is_applied = models.BooleanField(default=False)  # its verdict is on the mark, and is not revoked

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["certificate", "mark"], name="mark_is_frozen_once"),
            models.UniqueConstraint(
                fields=["image", "certificate"], condition=Q(image__isnull=False), name="image_is_frozen_once"
            ),
            models.CheckConstraint(
                condition=Q(mark__isnull=False, image=None, annotation=None)
                | Q(mark=None, image__isnull=False, annotation__isnull=False),
                name="entry_is_a_mark_or_an_image",
            ),
        ]
        indexes = [
            models.Index(fields=["certificate", "turn"], condition=Q(outcome=None), name="undrawn_entries"),
            models.Index(fields=["certificate", "outcome"], condition=Q(outcome__isnull=False), name="drawn_entries"),
            models.Index(fields=["certificate"], condition=Q(is_applied=True), name="applied_entries"),
            *(
                models.Index(fields=[name], condition=Q(**{f"{name}__isnull": False}), name=f"entries_with_{name}")
                for name in ("annotation", "review")
            ),
        ]

    def stands_as(self, row: Mark) -> bool:
        """Whether this row is the frozen mark, with or without a later mask, and shows the label that is audited."""
        return self.mark_id in (row.pk, row.basis_id) and self.label == (row.label and row.label.current.name)

    @property
    def label(self) -> str | None:
        """The name that its label showed at the freeze, whatever has been renamed, merged or separated since."""
        label = self.mark.label if self.mark else None
        return self.certificate.labels.get(label.name, label.name) if label else None


class Audit(models.Model):
    """One drawn mark in one person's hands."""

    class Answer(models.TextChoices):
        ACCEPT = "accept"
        REJECT = "reject"
        SKIP = "skip"

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="audits")
    lease = models.OneToOneField(Lease, models.CASCADE, related_name="+")
    answer = models.CharField(max_length=6, choices=Answer, blank=True)
    answered = models.DateTimeField(null=True)  # when it was first accepted or rejected
    review = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="+")  # if it also decided the mark
