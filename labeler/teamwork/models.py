from django.db import models
from django.db.models import Q

from labeler.accounts.models import User
from labeler.datasets.models import Image, Review
from labeler.projects.models import Project
from labeler.review.models import Assignment, Thread


class Notice(models.Model):
    """One line of a person's inbox."""

    class Kind(models.TextChoices):
        QUESTION = "question", "asked about"
        ANSWER = "answer", "answered on"
        COMMENT = "comment", "commented on"
        REWORK = "rework", "sent back"
        ASSIGNMENT = "assignment", "assigned you"

    project = models.ForeignKey(Project, models.CASCADE, related_name="notices")
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    sender = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    subject = models.TextField()  # the name of the image or the assignment
    text = models.TextField(blank=True)
    image = models.ForeignKey(Image, models.CASCADE, null=True, related_name="+")
    thread = models.ForeignKey(Thread, models.CASCADE, null=True, related_name="+")
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, related_name="+")
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="+")  # that sent the work back
    created = models.DateTimeField(auto_now_add=True)
    is_read = models.BooleanField(default=False)
    mail_due = models.DateTimeField(null=True)  # null once it is mailed, or if it never will be

    class Meta:
        indexes = [
            models.Index(fields=["user", "project", "id"]),
            models.Index(fields=["user", "project"], condition=Q(is_read=False), name="unread_notices"),
            models.Index(fields=["mail_due"], condition=Q(mail_due__isnull=False), name="notices_to_mail"),
        ]

    @property
    def headline(self) -> str:
        return f"{self.sender} {self.get_kind_display()} {self.subject}"
