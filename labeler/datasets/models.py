"""Rows here are only ever added. The columns under "State" are the exception: see `state.py`."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from django.db import models
from django.db.models import Q

from judging import marks
from judging.geometry import Size
from judging.palette import checked_colour, nth_colour
from judging.questions.instances import Instance, read_instance
from judging.rle import PixelMask
from judging.strap.inventory import Scene
from judging.strap.repair import renamed
from labeler.accounts.models import User
from labeler.prepared import prepared
from labeler.projects.models import Project


class Kind(models.TextChoices):
    """What an author or a judge is."""

    PERSON = "person"
    MODEL = "model"
    IMPORT = "import"
    RULE = "rule"
    CERTIFICATE = "certificate"


@dataclass(frozen=True)
class Who:
    kind: Kind
    name: str
    user: User | None = None

    @classmethod
    def person(cls, user: User) -> Self:
        return cls(Kind.PERSON, user.username, user)


class Decision(models.TextChoices):
    ACCEPT = "accept"
    REJECT = "reject"


class Reason(models.TextChoices):
    WRONG_LABEL = "wrong-label", "Wrong label"
    LOOSE = "loose"
    DUPLICATE = "duplicate"
    NOT_THERE = "not-there", "Not there"


class State(models.TextChoices):
    UNMARKED = "unmarked", "No marks yet"
    UNREVIEWED = "unreviewed", "To review"
    PARTIAL = "partial", "Partly reviewed"
    REWORK = "rework", "Sent back"
    COLLECTING = "collecting", "Awaiting opinions"
    DISPUTED = "disputed"
    REVIEWED = "reviewed"
    REJECTED = "rejected"


OPEN_STATES = (State.UNMARKED, State.UNREVIEWED, State.PARTIAL, State.REWORK, State.COLLECTING)


class Name(models.Model):
    project = models.ForeignKey(Project, models.CASCADE)
    name = models.TextField()
    digest = models.CharField(max_length=64)  # an fx label is free text, and can be too long for an index
    number = models.PositiveIntegerField()  # from 1 in each project; picks the colour

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="%(class)s_is_unique")]

    @property
    def colour(self) -> str:
        return nth_colour(self.number)


class Tag(Name):
    pass


class Label(Name):
    # Renaming and merging only set this, so no mark is rewritten and an open editor's old name still works.
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")
    is_listed = models.BooleanField(default=False)  # not while it is only the text of a note
    place = models.PositiveIntegerField(null=True)  # in the list, if not `number`; the first nine have digit keys
    category = models.JSONField(null=True)  # as a COCO file gave it, without the name

    @property
    def current(self) -> "Label":
        return self.merged_into if self.merged_into_id and self.merged_into else self


class Image(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="images", db_index=False)
    name = models.TextField()
    stem = models.TextField()  # in lower case, without folders or suffix: what annotation files find it by
    sha256 = models.CharField(max_length=64)
    format = models.CharField(max_length=10)
    width = models.PositiveIntegerField()  # upright
    height = models.PositiveIntegerField()
    orientation = models.PositiveSmallIntegerField(default=1)
    shuffle = models.PositiveIntegerField()  # its place in a queue with random order
    coco_id = models.BigIntegerField(null=True)  # in the first COCO file that listed it
    created = models.DateTimeField(auto_now_add=True)

    # State
    state = models.CharField(max_length=12, choices=State, default=State.UNMARKED)
    is_open = models.BooleanField(default=True)
    annotation = models.ForeignKey("Annotation", models.SET_NULL, null=True, related_name="+")
    version = models.BigIntegerField(default=0)  # the id of the last review that stands
    sureness = models.FloatField(default=1)  # the lowest score among its undecided marks
    judge_rejected = models.BooleanField(default=False)
    findings = models.TextField(default="")  # the names of broken STRAP rules, space-separated

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="image_name_is_unique")]
        indexes = [
            models.Index(fields=["project", "stem"]),
            models.Index(fields=["project", "coco_id"], condition=Q(coco_id__isnull=False), name="with_coco_id"),
            models.Index(fields=["project", "state", "name"]),
            models.Index(fields=["project", "state", "shuffle"]),
            models.Index(fields=["project", "name"], condition=~Q(findings=""), name="with_findings"),
            models.Index(fields=["project", "name"], condition=Q(is_open=True), name="open_by_name"),
            models.Index(fields=["project", "sureness", "id"], condition=Q(is_open=True), name="open_by_sureness"),
            models.Index(fields=["project", "shuffle", "id"], condition=Q(is_open=True), name="open_by_shuffle"),
            models.Index(
                fields=["project", "-judge_rejected", "sureness", "id"],
                condition=Q(is_open=True),
                name="open_by_judge",
            ),
        ]

    @property
    def size(self) -> Size:
        return Size(self.width, self.height)


class Tally(models.Model):
    """State: so many images went from one state to another. See `tallies.py`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    old = models.CharField(max_length=12, choices=State, blank=True)
    new = models.CharField(max_length=12, choices=State)
    images = models.PositiveIntegerField()


class LinkedFile(models.Model):
    """An original that was registered where it lies, and has no copy in storage."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    path = models.TextField()
    stamp = models.TextField()  # its size and time of change when it was hashed


class Question(models.Model):
    """An image has at most one. A second question on a picture gets its own image, which shares the stored file."""

    image = models.OneToOneField(Image, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    instance_id = models.TextField()
    task = models.TextField(blank=True)
    row = models.JSONField()  # as it was imported. It holds the truth, so no reviewer is sent it.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "instance_id"], name="question_is_unique")]

    @cached_property
    def instance(self) -> Instance:
        return read_instance(self.row)


class Annotation(models.Model):
    image = models.ForeignKey(Image, models.CASCADE, related_name="annotations")
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    author_kind = models.CharField(max_length=12, choices=Kind)
    author = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # A fix shares its untouched marks with its parent, so that their ids and verdicts carry over.
    kept = models.JSONField(default=list)
    scene = models.JSONField(null=True)  # set on an inventory
    answer = models.TextField(blank=True, default="")  # to the image's question; the marks are its witnesses
    # Stored, but never the current one: a blind opinion, or marks that arrived after a review.
    aside = models.BooleanField(default=False)
    source = models.CharField(max_length=64, blank=True)  # a hash of the file or the model run
    created = models.DateTimeField(auto_now_add=True)

    @property
    def only_adds_masks(self) -> bool:
        """A model builds on another annotation only to give its boxes masks."""
        return self.author_kind == Kind.MODEL and self.parent_id is not None

    @property
    def same_ids(self) -> list[int | None]:
        """Those whose verdicts count for this one."""
        return [self.pk, self.parent_id] if self.only_adds_masks else [self.pk]

    def mark_rows(self) -> list["Mark"]:
        if not self.kept:
            return _marks_in(self.pk)
        return list(Mark.objects.filter(Q(annotation=self) | Q(pk__in=self.kept)).named())

    @cached_property
    def marks_as_read(self) -> list["Mark"]:
        """Read once. An annotation's marks never change, but their state columns may have since."""
        return self.mark_rows()


def scene_of(annotation: Annotation | None) -> Scene | None:
    return Scene.model_validate(annotation.scene) if annotation and annotation.scene is not None else None


class MarkQuerySet(models.QuerySet["Mark"]):
    def named(self) -> Self:
        return self.select_related("label__merged_into", "tag").order_by("position", "pk")


class StoredMark:
    """What a mark's row can say of itself, whether it was read as a model or by `current.py`."""

    __slots__ = ()
    if TYPE_CHECKING:
        pk: Any
        basis_id: Any
        shape: Any
        geometry: Any
        label_id: Any
        label: Any
        tag: Any
        color: Any
        score: Any
        mask: Any
        extra: Any
        strap: Any

    def to_mark(self) -> marks.Mark:
        strap = self.strap
        if strap and self.label and self.label.merged_into:
            strap = renamed(strap, self.label.name, self.label.merged_into.name)
        return marks.Mark(
            shape=self.shape,
            box=self.geometry if self.shape == "box" else None,
            points=() if self.shape == "box" else self.geometry,
            label=self.label.current.name if self.label else None,
            tag=self.tag.name if self.tag else None,
            color=self.color,
            score=self.score,
            extra=self.extra,
            # Checked when it was stored, and checking means decoding it.
            mask=self.mask and PixelMask.model_construct(size=tuple(self.mask["size"]), counts=self.mask["counts"]),
            strap=strap,
        )

    @property
    def paint(self) -> str:
        """The colour to draw it in, always as #rrggbb."""
        name = self.tag or (self.label and self.label.current)
        return checked_colour(self.color) or (name.colour if name else nth_colour(0))


class Mark(StoredMark, models.Model):
    image = models.ForeignKey(Image, models.CASCADE, related_name="marks")
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # where it first appeared
    replaces = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    # Set when a model only added a mask to that mark, whose verdicts then count for this one.
    basis = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    position = models.PositiveIntegerField()  # a fix takes the place of the mark that it replaces
    shape = models.CharField(max_length=10)
    geometry = models.JSONField()  # a box's four numbers, or a list of points
    label = models.ForeignKey(Label, models.RESTRICT, null=True, related_name="marks")
    tag = models.ForeignKey(Tag, models.RESTRICT, null=True, related_name="+", db_index=False)
    color = models.TextField(null=True)  # noqa: DJ001 - fx tells an empty colour from none
    score = models.FloatField(null=True)
    mask = models.JSONField(null=True)
    extra = models.JSONField(default=dict)
    strap = models.JSONField(null=True)

    # State
    is_current = models.BooleanField(default=False)
    decision = models.CharField(max_length=6, choices=Decision, blank=True)
    judge_score = models.FloatField(null=True)

    objects = MarkQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["label", "decision", "score"], condition=Q(is_current=True), name="current_marks"),
            # Without it, SQLite answers "has this image such a mark?" by going through all of the label's.
            models.Index(fields=["image", "label", "decision"], condition=Q(is_current=True), name="current_by_image"),
            # These are nearly always null, and an index of nulls only slows imports and misleads SQLite.
            *(
                models.Index(fields=[name], condition=Q(**{f"{name}__isnull": False}), name=f"marks_with_{name}")
                for name in ("replaces", "basis", "tag")
            ),
        ]


@prepared
def _marks_in(annotation: Any) -> MarkQuerySet:
    return Mark.objects.filter(annotation=annotation).named()


class Review(models.Model):
    """One entry in an image's history: the verdicts and the fix that a judge gave at one time."""

    class Action(models.TextChoices):
        REVIEW = "review", "Reviewed"
        GRID = "grid", "Reviewed in the grid"
        BULK = "bulk", "Decided in bulk"
        OPINION = "opinion", "Gave a blind opinion"
        AGREEMENT = "agreement", "Agreed"
        SETTLEMENT = "settlement", "Settled a dispute"
        REWORK = "rework", "Sent back"
        RESTORE = "restore", "Restored a version"
        AUDIT = "audit", "Audited"
        CERTIFY = "certify", "Decided by a certificate"
        REVOKE = "revoke", "Certificate revoked"

    image = models.ForeignKey(Image, models.CASCADE, related_name="reviews")
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # with the fixes applied
    action = models.CharField(max_length=12, choices=Action)
    judge = models.TextField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    version = models.BigIntegerField()  # the image's version before it; opinions that share one are a round
    opinions = models.PositiveSmallIntegerField(default=1)  # how many the round asks for
    created = models.DateTimeField(auto_now_add=True, db_index=True)


class Score(models.Model):
    """State: how an author's latest answer to a question scores against its truth. See `questions.py`."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="scores", db_index=False)
    author_kind = models.CharField(max_length=12, choices=Kind)
    author = models.TextField()
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")
    witnesses = models.JSONField()  # the ids of its marks that the author stood by
    overall = models.FloatField()
    answer_reward = models.FloatField()
    annotation_reward = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "author_kind", "author"], name="score_is_unique")]


class Verdict(models.Model):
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
        constraints = [
            models.CheckConstraint(
                condition=Q(subject="mark", mark__isnull=False, annotation=None)
                | Q(subject="annotation", mark=None, annotation__isnull=False)
                | Q(subject="image", mark=None, annotation=None),
                name="verdict_has_one_subject",
            ),
            models.CheckConstraint(condition=Q(decision__in=Decision.values), name="verdict_accepts_or_rejects"),
        ]
