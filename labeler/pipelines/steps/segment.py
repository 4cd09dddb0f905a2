"""The segment step: each box gets a pixel mask."""

from collections.abc import Callable

from django.template.defaultfilters import pluralize
from pydantic import TypeAdapter

from judging.rle import PixelMask
from judging.routes.model import back_end
from labeler.datasets.annotations import NewMark, write_annotation
from labeler.datasets.models import Kind, Who, scene_of
from labeler.datasets.state import lock_image, open_opinions, refresh_state
from labeler.jobs.kinds import Later
from labeler.pipelines.embeddings import embedding_of
from labeler.pipelines.steps.context import Run

MASKS = TypeAdapter(list[PixelMask])


def segment_step(run: Run) -> Callable[[], str]:
    """Verdicts on a box carry over to the box with its mask, so this undoes nobody's review."""
    image, model = run.image, run.model("segment")
    boxes = [row for row in run.rows if row.shape == "box" and not row.mask]
    if not boxes:
        return lambda: ""
    if open_opinions(image):
        return lambda: "no masks, since its blind reviews are not settled"

    def compute() -> str:
        segmenter, embedding = back_end(model.route), embedding_of(model.route, image.sha256)
        found = (segmenter.segment(model.route, embedding, image.size, row.geometry) for row in boxes)
        return MASKS.dump_json([PixelMask.from_array(pixels) for pixels in found]).decode()

    masks = MASKS.validate_json(model.remembered((image.sha256, [row.geometry for row in boxes]), compute))
    # An empty mask would erase the object from every mask export, where its box at least covers it.
    found = {row: mask for row, mask in zip(boxes, masks, strict=True) if any(mask.columns())}

    def store() -> str:
        locked = lock_image(image.pk)
        if locked.annotation is None or locked.annotation != image.annotation or open_opinions(locked):
            raise Later("its marks changed meanwhile", 1, is_setback=False)
        if found:
            new = [NewMark(row.to_mark().changed(mask=mask), row, is_only_masked=True) for row, mask in found.items()]
            kept = [row for row in locked.annotation.mark_rows() if row not in found]
            author = Who(Kind.MODEL, model.route.name)
            write_annotation(locked, author, new, scene_of(locked.annotation), parent=locked.annotation, kept=kept)
            refresh_state(locked)
        made = f"{len(found)} mask{pluralize(len(found))}"
        return made if len(found) == len(boxes) else f"{made} for {len(boxes)} boxes"

    return store
