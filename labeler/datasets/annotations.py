"""Adding annotations."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.marks import MAX_MARKS
from judging.marks import Mark as MarkValue
from judging.masks import require_fitting_masks
from judging.strap.inventory import Scene, empty_scene
from labeler.datasets.labels import put_in_list, rows_named
from labeler.datasets.models import Annotation, Image, Label, Mark, Review, Tag, Who
from labeler.datasets.state import lock_image, refresh_state


@dataclass(frozen=True)
class NewMark:
    value: MarkValue
    replaces: Mark | None = None
    is_only_masked: bool = False


@transaction.atomic
def propose_marks(
    image_id: int,
    marks: Sequence[MarkValue],
    scene: Scene | None,
    author: Who,
    source: str = "",
    *,
    over: str = "",
    answer: str = "",
) -> Annotation:
    """Store a model's or a file's marks. They become the current ones unless the image has been reviewed.

    Reviews by the judge named `over` do not count.
    """
    image = lock_image(image_id)
    new, aside = [NewMark(mark) for mark in marks], is_reviewed(image, over)
    annotation, _ = write_annotation(image, author, new, scene, aside=aside, source=source, answer=answer)
    refresh_state(image)
    return annotation


def is_reviewed(image: Image, over: str = "") -> bool:
    """Whether new marks would displace a decision. Those of a revoked certificate, or of the judge `over`, are none."""
    revoked = image.reviews.filter(action=Review.Action.REVOKE).values("judge")
    return image.reviews.exclude(judge=over).exclude(judge__in=revoked).exists()


def describe_proposal(annotation: Annotation, count: int) -> str:
    marks = f"{count} mark{pluralize(count)}"
    return f"{marks}, kept in the history only, since the image was already reviewed" if annotation.aside else marks


def write_annotation(
    image: Image,
    author: Who,
    marks: Sequence[NewMark],
    scene: Scene | None,
    *,
    parent: Annotation | None = None,
    kept: Sequence[Mark] = (),
    aside: bool = False,
    source: str = "",
    answer: str | None = None,  # None keeps the parent's
) -> tuple[Annotation, list[Mark]]:
    """Returns the annotation and the rows of `marks`. The caller holds the image's lock and refreshes it."""
    if len(marks) + len(kept) > MAX_MARKS:
        raise Refused(f"an image takes at most {MAX_MARKS:,} marks")
    require_fitting_masks((mark.value for mark in marks), image.size)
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
    )
    labels = rows_named(Label, image.project_id, (mark.value.label for mark in marks))
    put_in_list(labels[mark.value.label] for mark in marks if mark.value.label and mark.value.shape != "note")
    tags = rows_named(Tag, image.project_id, (mark.value.tag for mark in marks))
    taken = [row.position for row in (*kept, *(mark.replaces for mark in marks)) if row]
    free = itertools.count(max(taken, default=-1) + 1)
    rows = Mark.objects.bulk_create(
        Mark(
            image=image,
            annotation=annotation,
            replaces=mark.replaces,
            basis=mark.replaces if mark.is_only_masked else None,
            position=mark.replaces.position if mark.replaces else next(free),
            shape=mark.value.shape,
            geometry=mark.value.box or mark.value.points,
            label=labels.get(mark.value.label),
            tag=tags.get(mark.value.tag),
            color=mark.value.color,
            score=mark.value.score,
            mask=mark.value.mask and mark.value.mask.to_coco(),
            extra=mark.value.extra,
            strap=mark.value.strap,
        )
        for mark in marks
    )
    return annotation, rows
