from django.db import models

from labeler.accounts.models import User


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    LEAD = "lead"
    OWNER = "owner"

    def includes(self, other: "Role") -> bool:
        return RANKS[self] >= RANKS[other]


RANKS = {role: rank for rank, role in enumerate(Role)}


class Project(models.Model):
    name = models.CharField(max_length=100)
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    guidelines = models.TextField(blank=True)
    criteria = models.TextField(blank=True)  # one a line
    has_clips = models.BooleanField(default=False)  # or a catalogue. Kept here so that their tab costs no query.
    gold_rate = models.FloatField(default=0)  # the share of a reviewer's items that are gold
    planted_rate = models.FloatField(default=0.5)  # the share of those that get a planted mistake
    created = models.DateTimeField(auto_now_add=True)

    @property
    def criteria_list(self) -> list[str]:
        return list(dict.fromkeys(line.strip() for line in self.criteria.splitlines() if line.strip()))


class FormerSlug(models.Model):
    """What a project was called before a rename. Links and scripts that use it keep working."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="former_slugs")
    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_a_project")]


class Invitation(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    invited_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires = models.DateTimeField()
