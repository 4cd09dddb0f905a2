"""Picks a gold image for a reviewer, and makes it look like the work that comes next in their queue."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from random import SystemRandom

from django.db.models import QuerySet

from judging.marks import Mark as MarkValue
from judging.planting import Planted, plant_mistake
from judging.questions.witnesses import LABEL
from judging.strap.inventory import Scene
from labeler.datasets.models import Annotation, Image, Kind, State, scene_of
from labeler.projects.access import Member
from labeler.review.authors import authors_of
from labeler.review.gold.certified import certify_like
from labeler.review.gold.hands import Held, HeldMark, add_hand
from labeler.review.gold.keys import Key, draw_gold, key_of
from labeler.review.gold.looks import Look, by_score, is_own_file, name_beside
from labeler.review.models import Attempt, Order, Queue
from labeler.review.queues import gold_to_draw
from labeler.statements import Condition, select

CANDIDATES = 12  # gold images tried for one place in a queue

random = SystemRandom()


@dataclass(frozen=True)
class Proposal:
    marks: list[MarkValue]
    scene: Scene | None
    answer: str
    ids: tuple[int, int]


def deal(member: Member, queue: Queue, images: QuerySet[Image], free: Condition, following: Image) -> Attempt | None:
    """At the project's rate, an attempt to go before `following`, the first of `images` that is `free`.

    Each draw stands alone, so one gold item says nothing about the next. Work with a person's verdicts gets none.
    """
    if following.version or random.random() >= member.project.gold_rate:
        return None
    look = Look(following, images, free, random)
    for image in draw_gold(gold_to_draw(queue), member.user, CANDIDATES):
        key = key_of(image)
        if key and (attempt := _attempt(member, queue, image, key, look)):
            return attempt
    return None


def _attempt(member: Member, queue: Queue, image: Image, key: Key, look: Look) -> Attempt | None:
    if (look.question is None) != (key.question is None):
        return None
    held, planted = Held(state=State.UNMARKED), None
    if like := look.image.annotation:
        proposal = _own_proposal(image, like) or _key_as_proposal(key, look)
        if proposal is None or (proposal.scene is None) != (like.scene is None):
            return None
        if not key.rejects_image and random.random() < member.project.planted_rate:
            proposal, planted = _with_mistake(proposal, key, look)
        if queue.order in (Order.LEAST_SURE, Order.JUDGE_REJECTED):
            proposal = replace(proposal, marks=look.in_line(proposal.marks))
        held = _first_hand(proposal, like, _author(like, look.image, image))
        if not _meets_filter(queue, proposal.marks) or not _certify_alike(held, queue, key, look, planted):
            return None
    name = name_beside(image, look.image)
    values = {"project": member.project, "queue_id": queue.pk, "opinions": queue.opinions, "name": name}
    if planted:
        values |= {"plant": planted.kind, "place": planted.place.model_dump(mode="json")}
    attempt, is_new = Attempt.objects.get_or_create(values | {"state": held.state}, image=image, user=member.user)
    if is_new:
        add_hand(attempt, held)
    return attempt if is_new else None


def _first_hand(proposal: Proposal, like: Annotation, author: str) -> Held:
    annotation, first_mark = proposal.ids
    return Held(
        state=State.UNREVIEWED,
        annotation=annotation,
        author=author,
        author_kind=Kind(like.author_kind),
        marks=[HeldMark(id=first_mark + index, value=mark, origin=index) for index, mark in enumerate(proposal.marks)],
        scene=proposal.scene,
        answer=proposal.answer if like.answer else "",
    )


def _certify_alike(held: Held, queue: Queue, key: Key, look: Look, planted: Planted | None) -> bool:
    """Gives the hand a certificate's verdicts where the next item has some. Returns whether it then passes for one."""
    # With no version, only a certificate can have decided any marks. Blind reviewers are shown no verdict.
    if queue.opinions > 1 or look.image.state not in (State.PARTIAL, State.REVIEWED):
        return True
    certify_like(held.marks, key.marks, look.examples, planted.place if planted else None)
    held.state = State.PARTIAL
    return look.image.state == State.PARTIAL and 0 < sum(bool(mark.verdict) for mark in held.marks) < len(held.marks)


def _own_proposal(image: Image, like: Annotation) -> Proposal | None:
    """What the same model made of the gold image, with its own mistakes and scores."""
    made = select(
        Annotation, "parent", order="-id", image_id=image.pk, author_kind=like.author_kind, author=like.author
    )
    annotation = next((one for one in made if authors_of(one) == authors_of(like)), None)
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
    marks = [look.dressed(mark) for mark in right]
    if None in marks:
        return None
    return Proposal(look.in_order(list(filter(None, marks))), key.scene, key.answer, look.ids)


def _witness_labels(key: Key, look: Look) -> list[str | None]:
    """Those in the queue's answers that suit the gold's question. A detector names what it finds."""
    assert key.question
    assert look.question
    used = [mark.label for mark in look.marks]
    suited = [label for label in used if not label or label == LABEL or label in key.question.prompt]
    return suited or (used if key.question.row.get("task") == look.question.row.get("task") else [])


def _with_mistake(proposal: Proposal, key: Key, look: Look) -> tuple[Proposal, Planted | None]:
    labels = sorted({mark.label for mark in (*look.marks, *key.marks) if mark.label and mark.shape != "note"})
    question = key.question
    planted = plant_mistake(key.marks, proposal.marks, [] if key.ignores_labels else labels, random)
    if planted is None:
        return proposal, None
    # A copy of a mark would have the very same score.
    marks = [
        mark.changed(score=look.score_near(random.choice(look.scores)))
        if mark is planted.place and mark.score is not None and look.scores
        else mark
        for mark in planted.marks
    ]
    answer = str(len(marks)) if question and question.is_count else proposal.answer
    was_sorted = by_score(proposal.marks) == proposal.marks and not proposal.scene
    return replace(proposal, marks=by_score(marks) if was_sorted else marks, answer=answer), planted


def _meets_filter(queue: Queue, marks: Sequence[MarkValue]) -> bool:
    filters = queue.filters
    if "label" in filters:
        marks = [mark for mark in marks if mark.label == filters["label"]]
    if filters.keys() & {"min_score", "max_score"}:
        low, high = filters.get("min_score", 0), filters.get("max_score", 1)
        return any(mark.score is not None and low <= mark.score <= high for mark in marks)
    return bool(marks) or "label" not in filters


def _author(like: Annotation, its_image: Image, image: Image) -> str:
    """The author to show for gold. A file that is named after its image is renamed after the gold one."""
    source = like.parent if like.only_adds_masks and like.parent else like
    if not is_own_file(source, its_image):
        return authors_of(like)
    folder, file = posixpath.split(source.author)
    theirs, ours = (PurePosixPath(one.name).stem for one in (its_image, image))
    return authors_of(like).replace(source.author, posixpath.join(folder, ours + file[len(theirs) :]), 1)
