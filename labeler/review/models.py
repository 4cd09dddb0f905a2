from django.db import models
from django.db.models import Q

from labeler.accounts.models import User
from labeler.datasets.filters import describe_filters
from labeler.datasets.models import Annotation, Decision, Image, Mark, Review, State
from labeler.projects.models import Project


class Order(models.TextChoices):
    LEAST_SURE = "least-sure", "Least sure first"
    JUDGE_REJECTED = "judge-rejected", "Judge-rejected first"
    TEACHING = "teaching", "Most to learn from first"
    RANDOM = "random"
    NAME = "name", "By name"


class Queue(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="queues")
    name = models.CharField(max_length=80)
    filters = models.JSONField(default=dict)
    order = models.CharField(max_length=16, choices=Order, default=Order.NAME)
    opinions = models.PositiveSmallIntegerField(default=1)  # above 1, reviews are blind
    # The last review when the queue was made. A second pass over reviewed images is done with any reviewed since.
    since = models.BigIntegerField(default=0)
    is_by_referral = models.BooleanField(default=False)  # holds only what a pipeline or a check has sent to it
    referred = models.ManyToManyField(Image, related_name="referrals")
    has_work = models.BooleanField(default=False, db_default=False)  # when last seen, so that its end is noticed once

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="queue_name_is_unique"),
            models.CheckConstraint(condition=Q(opinions__gte=1), name="queue_asks_for_an_opinion"),
        ]

    @property
    def description(self) -> str:
        if self.is_by_referral:
            return "what a judge or a check has sent to it"
        return describe_filters(self.filters) or "every image still to review"


class Gold(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    image = models.OneToOneField(Image, models.CASCADE, related_name="gold")


class Attempt(models.Model):
    """One reviewer's turn at one gold image. Nothing in it is a mark, a verdict or a review of that image."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="attempts")
    image = models.ForeignKey(Image, models.CASCADE, related_name="attempts", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    queue = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="+")
    opinions = models.PositiveSmallIntegerField()
    name = models.TextField()  # as shown
    plant = models.CharField(max_length=12, blank=True)
    place = models.JSONField(null=True)  # a mark where the mistake was planted

    # State
    state = models.CharField(max_length=12, choices=State)  # as shown
    answered = models.DateTimeField(null=True)  # not while any mark is undecided, or once it is sent back
    key_version = models.BigIntegerField(default=0)  # of the image, when it was graded
    decisions = models.PositiveIntegerField(null=True)  # null if it has no grade
    mistakes = models.JSONField(default=dict)  # how many of each kind
    is_caught = models.BooleanField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "user"], name="one_attempt_a_person")]


class Hand(models.Model):
    """An attempt as it was dealt, or as a submission left it."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="hands")
    content = models.JSONField()


class Lease(models.Model):
    image = models.ForeignKey(Image, models.CASCADE, related_name="leases")
    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    annotation = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="+")  # as handed out
    version = models.BigIntegerField()  # of the image, as handed out
    opinions = models.PositiveSmallIntegerField(default=1)
    settles = models.BooleanField(default=False)  # a lead opened a dispute to decide it
    marks = models.JSONField(null=True)  # in the grid, the ids of the only marks that it covers
    expires = models.DateTimeField()
    # Once submitted: what was stored, and enough of the request to know it if it comes again.
    review = models.ForeignKey(Review, models.CASCADE, null=True, related_name="+")
    digest = models.CharField(max_length=64, blank=True)
    draft = models.UUIDField(null=True)
    # On gold, these stand in for `annotation` and `review`, which stay null. An index on columns that are
    # nearly always null would only tempt SQLite away from the right one.
    hand = models.ForeignKey(Hand, models.CASCADE, null=True, related_name="+", db_index=False)
    answer = models.ForeignKey(Hand, models.CASCADE, null=True, related_name="+", db_index=False)

    class Meta:
        indexes = [
            models.Index(fields=["user", "expires"], condition=Q(review=None), name="unsubmitted_leases"),
            models.Index(fields=["user", "image"]),
        ]

    @property
    def is_blind(self) -> bool:
        return self.opinions > 1


class CropAttempt(models.Model):
    """One reviewer's turn at one mark of a gold image, in the grid. Its answer is no verdict on that mark."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="crop_attempts")
    image = models.ForeignKey(Image, models.CASCADE, related_name="+")
    mark = models.ForeignKey(Mark, models.CASCADE, related_name="+", db_index=False)  # that it was made from
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    before = models.ForeignKey(Mark, models.CASCADE, related_name="+")  # the real crop that follows it on a sheet
    lease = models.ForeignKey(Lease, models.SET_NULL, null=True, related_name="+")  # on the latest such sheet
    shown = models.JSONField()
    plant = models.CharField(max_length=12, blank=True)
    decision = models.CharField(max_length=6, choices=Decision, blank=True)

    # State
    key_version = models.BigIntegerField(default=0)  # of the image, when it was graded
    is_right = models.BooleanField(null=True)  # null if it has no grade

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mark", "user"], name="one_crop_attempt_a_person")]


class Skip(models.Model):
    """Keeps an image out of one person's queues until someone else reviews it."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="skips")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    version = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["image", "user"], name="one_skip_a_person")]


class Draft(models.Model):
    """Unsubmitted work. Each tab writes a row of its own, so no tab can overwrite another's."""

    id = models.UUIDField(primary_key=True)
    image = models.ForeignKey(Image, models.CASCADE, related_name="drafts")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    version = models.BigIntegerField()  # of the image that it was made from
    # Work on gold may hold a planted mistake, so it is never offered on the image itself.
    attempt = models.ForeignKey(Attempt, models.CASCADE, null=True, related_name="+", db_index=False)
    revision = models.PositiveIntegerField()
    work = models.JSONField()  # the editor's own state
    saved = models.DateTimeField(auto_now=True)


class Assignment(models.Model):
    """Images that only some people get, until all are finished or a lead ends it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments")
    name = models.CharField(max_length=80)
    note = models.TextField(blank=True)
    queue = models.ForeignKey(Queue, models.SET_NULL, null=True, related_name="+")  # that it was made from
    is_divided = models.BooleanField(default=False)
    due = models.DateField(null=True)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")  # who made it
    created = models.DateTimeField(auto_now_add=True)
    ended = models.DateTimeField(null=True)
    final_counts = models.JSONField(null=True)  # once it has ended, and its allotments are gone


class Part(models.Model):
    """The images of an assignment that the same people get. A shared assignment has one part."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="parts")
    people = models.ManyToManyField(User, related_name="+")
    reached = models.PositiveIntegerField(default=0)  # the place where the search for its next image starts


class Allotment(models.Model):
    """One image of an assignment that has not ended."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="allotment")
    part = models.ForeignKey(Part, models.CASCADE, related_name="allotments", db_index=False)
    place = models.PositiveIntegerField()
    # An image that was finished already is to do for as long as `finished_by` is still its version.
    is_second_pass = models.BooleanField(default=False)
    finished_by = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["part", "place"])]


class Reservation(models.Model):
    """Keeps an image for the person who asked about it, or whose work was sent back, until its next review."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="reservation")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    after = models.ForeignKey(Review, models.CASCADE, null=True, related_name="+")  # the image's version, if it had one


class ApprovalRule(models.Model):
    """How much of whose work has to be approved by someone else. See `approvals.py`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="approval_rules")
    queue = models.ForeignKey(Queue, models.CASCADE, null=True, related_name="+")  # null for the whole project
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")  # null for every reviewer
    share = models.FloatField()
    needs_lead = models.BooleanField(default=True)

    class Meta:
        constraints = [models.CheckConstraint(condition=Q(share__range=(0, 1)), name="approval_share_is_a_share")]


class Thread(models.Model):
    """A question or a comment on an image or one place in it, with the replies. It is open until resolved."""

    image = models.ForeignKey(Image, models.CASCADE, related_name="threads")
    name = models.TextField()  # of the image, as its author was shown it
    mark = models.ForeignKey(Mark, models.SET_NULL, null=True, related_name="+")
    box = models.JSONField(null=True)  # where it is pinned
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    addressee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # whose work it is about
    is_question = models.BooleanField(default=False)
    awaits_answer = models.BooleanField(default=False)
    is_blind = models.BooleanField(default=False)  # begun in a blind review, so it could give an opinion away
    is_rework = models.BooleanField(default=False)  # came with work that was sent back, and ends with its approval
    created = models.DateTimeField(auto_now_add=True)
    resolved = models.DateTimeField(null=True)


class Comment(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="comments")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    created = models.DateTimeField(auto_now_add=True)
