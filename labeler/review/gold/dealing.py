"""Picks a gold image for a reviewer, and makes it look like the work that comes next in their queue."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from random import SystemRandom

from django.db.models import Exists, OuterRef, QuerySet

from judging.marks import Mark as MarkValue
from judging.planting import Planted, plant_mistake
from judging.questions.witnesses import LABEL
from judging.strap.inventory import Scene
from labeler.datasets.filters import filter_images
from labeler.datasets.models import Annotation, Image, Kind, Mark, Question, State, scene_of
from labeler.datasets.questions import question_of
from labeler.projects.access import Member
from labeler.review.authors import authors_of
from labeler.review.gold.certified import Example, certify_like, examples_of
from labeler.review.gold.hands import Held, HeldMark, add_hand
from labeler.review.gold.keys import Key, key_of, unseen_gold
from labeler.review.models import Attempt, Order, Queue

CANDIDATES = 12  # gold images tried for one place in a queue
NEARBY = 20  # images of the queue whose marks show what marks look like there
MAX_EXAMPLES = 300
JITTER = 0.01

random = SystemRandom()


@dataclass(frozen=True)
class Look:
    """What the queue's next items are like."""

    image: Image
    examples: list[Example]
    question: Question | None
    ids: tuple[int, int]  # of an annotation and a mark, in the range that their author's have

    @cached_property
    def marks(self) -> list[MarkValue]:
        return [example.value for example in self.examples]

    @property
    def scores(self) -> list[float]:
        return [mark.score for mark in self.marks if mark.score is not None]


@dataclass(frozen=True)
class Proposal:
    marks: list[MarkValue]
    scene: Scene | None
    answer: str
    ids: tuple[int, int]


def deal(member: Member, queue: Queue, upcoming: QuerySet[Image], following: Image) -> Attempt | None:
    """At the project's rate, an attempt to go before `following`, the first of `upcoming`.

    Each draw stands alone, so one gold item says nothing about the next. Work with a person's verdicts gets none.
    """
    if following.version or random.random() >= member.project.gold_rate:
        return None
    unseen = unseen_gold(member.project, member.user)
    if plain_to_see := {name: queue.filters[name] for name in ("name", "label") if name in queue.filters}:
        unseen = unseen.filter(Exists(filter_images(member.project, plain_to_see).filter(pk=OuterRef("pk"))))
    if not (candidates := list(unseen.order_by("?")[:CANDIDATES])):
        return None
    look = _look(following, upcoming)
    for image in candidates:
        key = key_of(image)
        if key and (attempt := _attempt(member, queue, image, key, look)):
            return attempt
    return None


def _attempt(member: Member, queue: Queue, image: Image, key: Key, look: Look) -> Attempt | None:
    if (look.question is None) != (key.question is None):
        return None
    name = posixpath.join(posixpath.dirname(look.image.name), posixpath.basename(image.name))
    held, planted = Held(state=State.UNMARKED), None
    if like := look.image.annotation:
        proposal = _own_proposal(image, like) or _key_as_proposal(key, look)
        if proposal is None or (proposal.scene is None) != (like.scene is None):
            return None
        if not key.rejects_image and random.random() < member.project.planted_rate:
            proposal, planted = _with_mistake(proposal, key, look)
        marks = _scored_for(queue, proposal.marks, look)
        if not _meets_filter(queue, marks):
            return None
        held = Held(
            state=State.UNREVIEWED,
            annotation=proposal.ids[0],
            author=_author(like, look.image.name, name),
            author_kind=Kind(like.author_kind),
            marks=[HeldMark(id=proposal.ids[1] + index, value=mark, origin=index) for index, mark in enumerate(marks)],
            scene=proposal.scene,
            answer=proposal.answer if like.answer else "",
        )
        # With no version, only a certificate can have decided any marks. Blind reviewers are shown no verdict.
        if queue.opinions == 1 and look.image.state in (State.PARTIAL, State.REVIEWED):
            certify_like(held.marks, key.marks, look.examples, planted.place if planted else None)
            if look.image.state == State.REVIEWED or not 0 < sum(bool(m.verdict) for m in held.marks) < len(marks):
                return None
            held.state = State.PARTIAL
    values = {"project": member.project, "queue_id": queue.pk, "opinions": queue.opinions, "name": name}
    if planted:
        values |= {"plant": planted.kind, "place": planted.place.model_dump(mode="json")}
    attempt, is_new = Attempt.objects.get_or_create(values | {"state": held.state}, image=image, user=member.user)
    if is_new:
        add_hand(attempt, held)
    return attempt if is_new else None


def _look(following: Image, upcoming: QuerySet[Image]) -> Look:
    nearby = [following.pk, *upcoming.values_list("pk", flat=True)[:NEARBY]]
    rows = list(Mark.objects.filter(image__in=nearby, is_current=True).named()[:MAX_EXAMPLES])
    lender = random.choice([row for row in rows if row.image_id != following.pk] or rows or [Mark(1, annotation_id=1)])
    ids = lender.annotation_id, lender.pk
    return Look(following, examples_of(rows), question_of(following), ids)


def _own_proposal(image: Image, like: Annotation) -> Proposal | None:
    """What the same model made of the gold image, with its own mistakes and scores."""
    made = image.annotations.filter(author_kind=like.author_kind, author=like.author).select_related("parent")
    annotation = next((one for one in made.order_by("-pk") if authors_of(one) == authors_of(like)), None)
    if annotation is None:
        return None
    rows = annotation.mark_rows()
    ids = annotation.pk, min((row.pk for row in rows), default=1)
    return Proposal([row.to_mark() for row in rows], scene_of(annotation), annotation.answer, ids)


def _key_as_proposal(key: Key, look: Look) -> Proposal | None:
    """The right marks, in the shapes and with the fields that the queue's marks have."""
    right = key.marks
    if key.ignores_labels and right:
        if not (labels := _witness_labels(key, look)):
            return None
        label = random.choice(labels)
        right = [mark.changed(label=label) for mark in right]
    marks = [_dressed(mark, look) for mark in right]
    if None in marks:
        return None
    return Proposal(_in_order(list(filter(None, marks)), look), key.scene, key.answer, look.ids)


def _witness_labels(key: Key, look: Look) -> list[str | None]:
    """Those in the queue's answers that suit the gold's question. A detector names what it finds."""
    assert key.question
    assert look.question
    used = [mark.label for mark in look.marks]
    suited = [label for label in used if not label or label == LABEL or label in key.question.prompt]
    return suited or (used if key.question.row.get("task") == look.question.row.get("task") else [])


def _dressed(mark: MarkValue, look: Look) -> MarkValue | None:
    alike = [other for other in look.marks if other.shape == mark.shape]
    if not alike and mark.shape == "polygon":
        return _dressed(mark.changed(shape="box", box=mark.bounds, points=()), look)
    alike = [other for other in alike if mark.mask or not other.mask]
    if not alike:
        return None
    other = random.choice([other for other in alike if other.label == mark.label] or alike)
    return mark.changed(
        mask=mark.mask if other.mask else None,
        tag=other.tag,
        color=other.color,
        score=None if other.score is None else _near(other.score, look),
        extra={name: mark.extra.get(name, value) for name, value in other.extra.items()},
    )


def _with_mistake(proposal: Proposal, key: Key, look: Look) -> tuple[Proposal, Planted | None]:
    labels = sorted({mark.label for mark in (*look.marks, *key.marks) if mark.label and mark.shape != "note"})
    question = key.question
    planted = plant_mistake(key.marks, proposal.marks, [] if key.ignores_labels else labels, random)
    if planted is None:
        return proposal, None
    # A copy of a mark would have the very same score.
    marks = [
        mark.changed(score=_near(random.choice(look.scores), look))
        if mark is planted.place and mark.score is not None and look.scores
        else mark
        for mark in planted.marks
    ]
    answer = str(len(marks)) if question and question.is_count else proposal.answer
    was_sorted = _by_score(proposal.marks) == proposal.marks and not proposal.scene
    return replace(proposal, marks=_by_score(marks) if was_sorted else marks, answer=answer), planted


def _scored_for(queue: Queue, marks: list[MarkValue], look: Look) -> list[MarkValue]:
    """Where the least sure come first, its lowest score has to fall into line."""
    scores = [mark.score for mark in marks if mark.score is not None]
    if queue.order not in (Order.LEAST_SURE, Order.JUDGE_REJECTED) or not scores:
        return marks
    low, top = min(scores), max(scores)
    floor = round(look.image.sureness * (1 - random.uniform(0, JITTER / 10)), _digits(look))
    stretch = max(0, top - floor) / (top - low) if top > low else 0
    return [
        mark if mark.score is None else mark.changed(score=round(floor + (mark.score - low) * stretch, _digits(look)))
        for mark in marks
    ]


def _meets_filter(queue: Queue, marks: Sequence[MarkValue]) -> bool:
    filters = queue.filters
    if "label" in filters:
        marks = [mark for mark in marks if mark.label == filters["label"]]
    if filters.keys() & {"min_score", "max_score"}:
        low, high = filters.get("min_score", 0), filters.get("max_score", 1)
        return any(mark.score is not None and low <= mark.score <= high for mark in marks)
    return bool(marks) or "label" not in filters


def _near(score: float, look: Look) -> float:
    reach = min(JITTER, 1 - score, score - min(look.scores))
    return round(score + random.uniform(-reach, reach), _digits(look))


def _digits(look: Look) -> int:
    return next((digits for digits in range(2, 9) if all(round(score, digits) == score for score in look.scores)), 17)


def _in_order(marks: list[MarkValue], look: Look) -> list[MarkValue]:
    """A detector lists its surest marks first."""
    annotation = look.image.annotation
    theirs = [row.to_mark() for row in annotation.mark_rows()] if annotation and annotation.scene is None else None
    return _by_score(marks) if theirs is not None and _by_score(theirs) == theirs else marks


def _by_score(marks: Sequence[MarkValue]) -> list[MarkValue]:
    return sorted(marks, key=lambda mark: -(mark.score or 0))


def _author(like: Annotation, its_image: str, name: str) -> str:
    """A file beside an image is the author of its marks, and is named after it."""
    theirs, ours = (f"{posixpath.splitext(one)[0]}." for one in (its_image, name))
    author = authors_of(like)
    return (
        ours + author.removeprefix(theirs) if like.author_kind == Kind.IMPORT and author.startswith(theirs) else author
    )
