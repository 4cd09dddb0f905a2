"""The one way to add annotations, reviews and verdicts to an image. `first_marks.py` is its bulk form.

with change_image(image_id) as change:
    if change.image.state == State.UNMARKED:
        change.propose(marks, None, author)
"""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.marks import MAX_MARKS
from judging.marks import Mark as MarkValue
from judging.masks import require_fitting_masks
from judging.strap.inventory import Scene, empty_scene
from labeler.accounts.models import User
from labeler.datasets.check_marks import on_arrival
from labeler.datasets.labels import names_for
from labeler.datasets.models import Annotation, Image, Kind, Mark, Review, Verdict, Who
from labeler.datasets.state import lock_image, refresh_state
from labeler.events.record_events import record_event
from labeler.statements import insert, unsaved


@dataclass(frozen=True)
class NewMark:
    value: MarkValue
    replaces: Mark | None = None
    is_only_masked: bool = False


@contextmanager
def change_image(image_id: int, job: int | None = None, *, even_deleted: bool = False) -> Iterator["Change"]:
    """Locks the image in a transaction. If anything was added, derives its state and records an `image.changed` event.

    The event holds the ids of what was added, and of the job that did it, which can then be undone.
    """
    with transaction.atomic():
        change = Change(lock_image(image_id, even_deleted=even_deleted), job)
        old = change.image.state
        yield change
        if change.added:
            image = change.image
            details = {
                "image": image.pk,
                "old": old,
                "new": image.state,
                **change.added,
                **({"job": job} if job else {}),
            }
            record_event(image.project_id, "image.changed", change.user, **details)


class Change:
    """A locked image, and what can be added to it. Only `change_image` makes one."""

    def __init__(self, image: Image, job: int | None) -> None:
        self._image, self._job, self._is_stale = image, job, False
        self.added: dict[str, list[int]] = {}
        self.user: User | None = None

    @property
    def image(self) -> Image:
        """With the state that follows from all that has been added so far."""
        if self._is_stale:
            refresh_state(self._image, may_have_new_marks="annotations" in self.added)
            self._is_stale = False
        return self._image

    def propose(
        self,
        marks: Sequence[MarkValue],
        scene: Scene | None,
        author: Who,
        source: str = "",
        *,
        over: str = "",
        beside: bool = False,
        answer: str = "",
        left_out: float | None = None,
    ) -> Annotation:
        """Stores a model's or a file's marks. They become the current ones unless the image has been reviewed.

        Reviews by the judge named `over` do not count. With `beside`, they never become the current ones.
        """
        new, aside = [NewMark(mark) for mark in marks], beside or is_reviewed(self._image, over)
        return self.add_annotation(author, new, scene, aside=aside, source=source, answer=answer, left_out=left_out)[0]

    def add_annotation(
        self,
        author: Who,
        marks: Sequence[NewMark],
        scene: Scene | None,
        *,
        parent: Annotation | None = None,
        kept: Sequence[Mark] = (),
        aside: bool = False,
        source: str = "",
        answer: str | None = None,  # None keeps the parent's
        left_out: float | None = None,
    ) -> tuple[Annotation, list[Mark]]:
        """Returns the annotation and the rows of `marks`."""
        image = self._image
        require_storable(image, [mark.value for mark in marks], len(kept))
        labels, tags = names_for(image.project_id, [mark.value for mark in marks])
        if parent is None and author.kind != Kind.PERSON:
            values, scene = on_arrival([mark.value for mark in marks], scene, labels, author.kind)
            marks = [NewMark(value) for value in values]
        if scene is None and any(mark.value.strap for mark in marks):
            scene = empty_scene()
        annotation = image.annotations.create(
            parent=parent,
            author_kind=author.kind,
            author=author.name,
            user=author.user,
            kept=[mark.pk for mark in kept],
            scene=scene.model_dump() if scene else None,
            answer=(parent.answer if parent else "") if answer is None else answer,
            aside=aside,
            source=source,
            left_out=left_out,
            job_id=self._job,
        )
        taken = [row.position for row in (*kept, *(mark.replaces for mark in marks)) if row]
        free = itertools.count(max(taken, default=-1) + 1)
        rows = Mark.objects.bulk_create(
            Mark.of(
                mark.value,
                labels,
                tags,
                image=image,
                annotation=annotation,
                replaces=mark.replaces,
                basis=mark.replaces if mark.is_only_masked else None,
                position=mark.replaces.position if mark.replaces else next(free),
            )
            for mark in marks
        )
        self._note("annotations", author, [annotation])
        return annotation, rows

    def add_review(
        self,
        judge: Who,
        action: Review.Action,
        annotation: Annotation,
        verdicts: Sequence[Verdict],
        opinions: int = 1,
        approval: str = "",
    ) -> Review:
        """Stores a review with its unsaved `verdicts`. Those of an opinion are advisory."""
        by = {"judge": judge.name, "user": judge.user, "certificate_id": judge.certificate_id, "job_id": self._job}
        image = self.image if "reviews" in self.added else self._image  # only a review changes the version
        review = unsaved(
            Review,
            image=image,
            annotation=annotation,
            action=action,
            version=image.version,
            opinions=opinions,
            approval=approval,
            **by,
        )
        insert(review)
        if annotation.pk == image.annotation_id:
            image.annotation = annotation  # which saves reading it again
        for verdict in verdicts:
            verdict.review_id, verdict.advisory = review.pk, action == Review.Action.OPINION
        self._store(judge, verdicts)
        self._note("reviews", judge, [review])
        return review

    def add_verdicts(self, judge: Who, verdicts: Sequence[Verdict]) -> None:
        """Stores unsaved verdicts that belong to no review, such as a model's advice. They get their ids."""
        if verdicts:
            for verdict in verdicts:
                verdict.job_id = self._job
            self._store(judge, verdicts)
            self._note("verdicts", judge, verdicts)

    def _store(self, judge: Who, verdicts: Sequence[Verdict]) -> None:
        for verdict in verdicts:
            verdict.image_id, verdict.judge_kind, verdict.judge = self._image.pk, judge.kind, judge.name
        insert(*verdicts)

    def _note(self, kind: str, who: Who, rows: Sequence[Annotation | Review | Verdict]) -> None:
        self.added.setdefault(kind, []).extend(row.pk for row in rows)
        self._is_stale, self.user = True, who.user or self.user


def propose_marks(
    image_id: int,
    marks: Sequence[MarkValue],
    scene: Scene | None,
    author: Who,
    source: str = "",
    *,
    job: int | None = None,
    **options: Any,
) -> Annotation:
    """`Change.propose` as a change of its own."""
    with change_image(image_id, job=job) as change:
        return change.propose(marks, scene, author, source, **options)


def require_storable(image: Image, new: Sequence[MarkValue], kept: int) -> None:
    if len(new) + kept > MAX_MARKS:
        raise Refused(f"an image takes at most {MAX_MARKS:,} marks")
    require_fitting_masks(new, image.size)


def is_reviewed(image: Image, over: str = "") -> bool:
    """Whether new marks would displace a decision.

    Those of a revoked certificate, or of the judge `over`, are none. Nor are those on marks that were all thrown out.
    """
    reviews = list(image.reviews.order_by("-pk").values_list("action", "judge", "certificate"))
    revoked = {certificate for action, _, certificate in reviews if action == Review.Action.REVOKE}
    since_cleared = itertools.takewhile(lambda review: review[0] != Review.Action.CLEAR, reviews)
    return any(judge != over and certificate not in revoked for _, judge, certificate in since_cleared)


def describe_proposal(annotation: Annotation, count: int, *, beside: bool = False) -> str:
    marks = f"{count} mark{pluralize(count)}"
    if beside:
        return f"{marks}, beside the labels"
    return f"{marks}, kept in the history only, since the image was already reviewed" if annotation.aside else marks
