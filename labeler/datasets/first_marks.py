"""The bulk form of `change_image`: gives many images their first marks, which is most of what an import does.

With no history to weigh, their state follows from the marks alone. A test holds it to what `refresh_state` derives.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.utils import timezone

from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene, empty_scene
from labeler.datasets.check_marks import on_arrival
from labeler.datasets.label_counts import tally_marks
from labeler.datasets.labels import names_for
from labeler.datasets.models import (
    OPEN_STATES,
    Annotation,
    Decision,
    Image,
    Kind,
    Mark,
    Name,
    Review,
    State,
    Verdict,
    Who,
)
from labeler.datasets.models.mark_codec import COLUMNS, mark_to_columns
from labeler.datasets.state import findings_of, sureness_of
from labeler.datasets.tallies import tally
from labeler.events.record_events import record_event
from labeler.id_lists import among
from labeler.statements import insert_rows, update_rows


class FirstMarks(NamedTuple):
    image: Image
    marks: Sequence[MarkValue]  # within the limit, and with masks that fit
    scene: Scene | None
    source: str
    author: str = ""  # a name of its own, in place of the batch's


def lock_unmarked(image_ids: Sequence[int]) -> dict[int, int | None]:
    """Locks them all, in order, and returns those that nothing has happened to yet, each with its COCO id."""
    locked = Image.objects.select_for_update(no_key=True).filter(pk__in=among(image_ids)).order_by("pk")
    found = locked.values_list("pk", "state", "annotation", "coco_id")
    return {pk: coco_id for pk, state, annotation, coco_id in found if state == State.UNMARKED and annotation is None}


def add_first_marks(batch: Sequence[FirstMarks], author: Who, accepted_by: Who | None = None, **details: Any) -> None:
    """For images of one project that `lock_unmarked` returned, in the same transaction. Saves their `coco_id` too."""
    if not batch:
        return
    project_id, now, kind, job = batch[0].image.project_id, timezone.now(), author.kind.value, details.get("job")
    labels, tags = names_for(project_id, [mark for one in batch for mark in one.marks])
    if author.kind == Kind.MODEL or any(label.current.hold for label in labels.values()):
        batch = [
            FirstMarks(one.image, *on_arrival(one.marks, one.scene, labels, author.kind), one.source, one.author)
            for one in batch
        ]
    scenes = [one.scene or (empty_scene() if any(mark.strap for mark in one.marks) else None) for one in batch]
    insert_rows(
        Annotation,
        ("image_id", "author_kind", "author", "scene", "source", "created", "job_id"),
        [
            (one.image.pk, kind, one.author or author.name, scene and scene.model_dump(), one.source, now, job)
            for one, scene in zip(batch, scenes, strict=True)
        ],
    )
    image_ids = [one.image.pk for one in batch]
    annotations = dict(Annotation.objects.filter(image__in=among(image_ids)).order_by("pk").values_list("image", "pk"))
    _add_marks(batch, annotations, (labels, tags), Decision.ACCEPT.value if accepted_by else "")
    versions = _accept(annotations, accepted_by, job) if accepted_by else {}
    state = State.REVIEWED if accepted_by else State.UNREVIEWED
    is_open, rows = state in OPEN_STATES, []
    for (image, marks, *_), scene in zip(batch, scenes, strict=True):
        sureness = sureness_of(() if accepted_by else (mark.score for mark in marks))
        findings = findings_of([(mark, False) for mark in marks], scene) if scene else ""
        version = versions.get(image.pk, 0)
        derived = annotations[image.pk], state.value, is_open, version, sureness, len(marks), findings
        rows.append((*derived, image.coco_id, image.pk))
    columns = "annotation_id", "state", "is_open", "version", "sureness", "mark_count", "findings", "coco_id"
    update_rows(Image, columns, rows)
    tally(project_id, State.UNMARKED, state, len(batch))
    decision = Decision.ACCEPT.value if accepted_by else ""
    added = ((labels[mark.label].pk, decision) for one in batch for mark in one.marks if mark.label in labels)
    tally_marks(project_id, State.UNMARKED, (), state, added)
    details |= {"images": image_ids, "annotations": [*annotations.values()], "reviews": [*versions.values()]}
    record_event(project_id, "images.changed", author.user, old=State.UNMARKED, new=state, **details)


def _add_marks(
    batch: Sequence[FirstMarks], annotations: dict[int, int], names: Sequence[Mapping[str | None, Name]], decision: str
) -> None:
    labels, tags = ({name: row.pk for name, row in rows.items()} for rows in names)
    rows = (
        (one.image.pk, annotations[one.image.pk], position, True, decision, *mark_to_columns(mark, labels, tags))
        for one in batch
        for position, mark in enumerate(one.marks)
    )
    insert_rows(Mark, ("image_id", "annotation_id", "position", "is_current", "decision", *COLUMNS), rows)


def _accept(annotations: dict[int, int], judge: Who, job: int | None) -> dict[int, int]:
    """Returns each image's review."""
    now = timezone.now()
    insert_rows(
        Review,
        ("image_id", "annotation_id", "action", "judge", "version", "created", "job_id"),
        [
            (image, annotation, Review.Action.BULK.value, judge.name, 0, now, job)
            for image, annotation in annotations.items()
        ],
    )
    reviews = dict(Review.objects.filter(image__in=annotations).order_by("pk").values_list("image", "pk"))
    marks = Mark.objects.filter(annotation__in=annotations.values()).order_by("pk").values_list("image", "pk")
    subjects = [
        *((image, Verdict.Subject.MARK.value, mark, None) for image, mark in marks),
        *((image, Verdict.Subject.ANNOTATION.value, None, annotation) for image, annotation in annotations.items()),
    ]
    said = Decision.ACCEPT.value, judge.kind.value, judge.name, now
    insert_rows(
        Verdict,
        ("image_id", "subject", "mark_id", "annotation_id", "review_id", "decision", "judge_kind", "judge", "created"),
        [(*subject, reviews[subject[0]], *said) for subject in subjects],
    )
    return reviews
