"""The segment step: each box gets a pixel mask."""

from collections.abc import Callable

from django.template.defaultfilters import pluralize
from pydantic import TypeAdapter

from judging.rle import PixelMask
from judging.routes.model import back_end
from labeler.datasets.change_images import NewMark, change_image
from labeler.datasets.models import Kind, Who, scene_of
from labeler.datasets.state import open_opinions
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
        with change_image(image.pk, job=run.item.job_id) as change:
            current = change.image.annotation
            if current is None or current != image.annotation or open_opinions(change.image):
                raise Later("its marks changed meanwhile", 1, is_setback=False)
            if found:
                new = [
                    NewMark(row.to_mark().changed(mask=mask), row, is_only_masked=True) for row, mask in found.items()
                ]
                kept = [row for row in current.mark_rows() if row not in found]
                change.add_annotation(
                    Who(Kind.MODEL, model.route.name), new, scene_of(current), parent=current, kept=kept
                )
        made = f"{len(found)} mask{pluralize(len(found))}"
        return made if len(found) == len(boxes) else f"{made} for {len(boxes)} boxes"

    return store
