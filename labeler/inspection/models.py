from django.db import models
from django.db.models import Q

from judging.geometry import Box
from labeler.accounts.models import User
from labeler.datasets.models import Image, Label, Mark, Review
from labeler.inspection import health_models  # noqa: F401 - the app's other models
from labeler.projects.models import Project


class Suspect(models.Model):
    """A place where the labels are probably wrong. An inspection replaces the open ones, and keeps the answered."""

    class Kind(models.TextChoices):
        WRONG_LABEL = "wrong-label", "Wrong label"
        MISSING = "missing", "Missing object"
        LOOSE = "loose", "Loose box"
        NOT_THERE = "not-there", "Nothing there"
        DUPLICATE = "duplicate", "Doubled mark"
        TINY = "tiny", "Tiny mark"
        NEAR_DUPLICATE = "near-duplicate", "Near-duplicate images"
        LEAK = "leak", "Leak between splits"

    class Outcome(models.TextChoices):
        FIXED = "fixed"
        RIGHT = "right"  # and so it is never raised again
        EDITED = "edited"  # someone changed that place outside the queue

    project = models.ForeignKey(Project, models.CASCADE, related_name="suspects")
    image = models.ForeignKey(Image, models.CASCADE, related_name="suspects")
    kind = models.CharField(max_length=14, choices=Kind)
    score = models.FloatField()  # the estimated chance that it is a real mistake
    reason = models.TextField()
    box = models.JSONField(null=True)
    mark = models.ForeignKey(Mark, models.CASCADE, null=True, related_name="+")
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="+")  # the mark's, or the missing one
    better_label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="+")
    better_box = models.JSONField(null=True)
    other = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+")  # the second image of a pair
    # For a doubled mark, its twin. For a missing object, the accepted mark that looks most like it.
    like = models.ForeignKey(Mark, models.CASCADE, null=True, related_name="+")

    outcome = models.CharField(max_length=6, choices=Outcome, blank=True)
    review = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="+")  # the fix
    # Who answered, and when. While it is open: who was last shown it, so that two people get different ones.
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    when = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "-score", "id"], condition=Q(outcome=""), name="open_suspects"),
            models.Index(fields=["project", "-when"], condition=~Q(outcome=""), name="answered_suspects"),
        ]

    @property
    def is_pair(self) -> bool:
        return self.kind in PAIRS

    @property
    def place(self) -> Box:
        """Its box, or for a pair the whole image."""
        x0, y0, x1, y1 = self.box or (0, 0, 1, 1)
        return x0, y0, x1, y1


PAIRS = (Suspect.Kind.NEAR_DUPLICATE, Suspect.Kind.LEAK)
MODELLED = (Suspect.Kind.WRONG_LABEL, Suspect.Kind.MISSING, Suspect.Kind.LOOSE, Suspect.Kind.NOT_THERE)
