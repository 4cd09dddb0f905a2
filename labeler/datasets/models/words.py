"""Who gives verdicts, what they can say, and the states that an image goes through."""

from dataclasses import dataclass
from typing import Self

from django.db import models

from labeler.accounts.models import User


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
    certificate_id: int | None = None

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


class Split(models.TextChoices):
    TRAIN = "train"
    VAL = "val"
    TEST = "test"


class State(models.TextChoices):
    UNMARKED = "unmarked", "No marks yet"
    UNREVIEWED = "unreviewed", "To review"
    PARTIAL = "partial", "Partly reviewed"
    UNAPPROVED = "unapproved", "Part awaits approval"
    REWORK = "rework", "Sent back"
    COLLECTING = "collecting", "Awaiting opinions"
    DISPUTED = "disputed"
    PENDING = "pending", "Awaiting approval"
    REVIEWED = "reviewed"
    REJECTED = "rejected"


OPEN_STATES = (State.UNMARKED, State.UNREVIEWED, State.PARTIAL, State.UNAPPROVED, State.REWORK, State.COLLECTING)
FINISHED_STATES = (State.REVIEWED, State.REJECTED)
WAITING_STATES = (State.DISPUTED, State.PENDING)  # in no queue, and not finished either
