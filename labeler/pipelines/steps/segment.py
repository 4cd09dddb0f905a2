"""The segment step: each box gets a pixel mask."""

from collections.abc import Callable

from django.template.defaultfilters import pluralize
from pydantic import TypeAdapter

from judging.rle import PixelMask
from labeler.datasets.change_images import NewMark, change_image
from labeler.datasets.models import Kind, Who, scene_of
from labeler.datasets.state import open_opinions
from labeler.jobs.kinds import Later
from labeler.pipelines.embeddings import find_mask, view_of
from labeler.pipelines.steps.context import Run

MASKS = TypeAdapter(list[PixelMask])


def segment_step(run: Run) -> Callable[[], str]:
    """Copies each box that has no mask, and gives the copy one. The box's verdicts apply to its copy."""
    image, model = run.image, run.model("segment")
    boxes = [row for row in run.rows if row.shape == "box" and not row.mask]
    if not boxes:
        return lambda: ""
    if open_opinions(image):
        return lambda: "no masks, since its blind reviews are not settled"

    def compute() -> str:
        by_view = sorted(boxes, key=lambda row: view_of(image, row.geometry).window)  # so that each is embedded once
        masks = {row: find_mask(model.route, image, row.geometry) for row in by_view}
        return MASKS.dump_json([masks[row] for row in boxes]).decode()

    masks = MASKS.validate_json(model.remembered((image.sha256, [row.geometry for row in boxes]), compute))
    # An empty mask would erase the object from every mask export, where its box at least covers it.
    found = {row: mask for row, mask in zip(boxes, masks, strict=True) if mask.area}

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
