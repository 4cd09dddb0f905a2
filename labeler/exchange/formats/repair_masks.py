"""Where each rejected picture fails, as a mask for an image editor."""

from collections import defaultdict

from judging.errors import Refused
from judging.marks import Mark
from judging.masks import edit_mask
from judging.pictures import to_png
from labeler.datasets.images import in_name_order
from labeler.datasets.models import Verdict
from labeler.datasets.state import Standing, advice_by_judge, rejects
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.selection import Selection
from labeler.exchange.exports.write_pictures import picture_name


def write(selection: Selection, bundle: Bundle) -> None:
    if selection.options.split or selection.options.labels:
        raise Refused("A repair mask holds a picture's faults, so this format takes no split and no choice of labels.")
    tags = selection.options.tags
    for images in in_name_order(selection.images(), 200):
        given = defaultdict(list)
        for verdict in Verdict.objects.filter(image__in=images, subject=Verdict.Subject.IMAGE):
            given[verdict.image_id].append(verdict)
        for image in images:
            selection.on_image()
            marks = _faults(given[image.pk], with_advice=selection.options.marks == "all")
            marks = [mark for mark in marks if mark.bounds and (not tags or mark.tag in tags)]
            if not marks:
                selection.left_out["images with no marked fault"] += 1
                continue
            bundle.write(f"masks/{image.name}.png", to_png(edit_mask(marks, image.size)))
            if selection.options.images:
                bundle.write_image(f"images/{picture_name(image)}", image)
            selection.exported.update(images=1, marks=len(marks))


def _faults(verdicts: list[Verdict], *, with_advice: bool) -> list[Mark]:
    """A person's marks stand for the judges', and a picture that they accepted has no faults."""
    counted = [Standing(verdict for verdict in verdicts if not verdict.advisory).on_image()]
    if with_advice and counted == [None]:
        counted = [judge.on_image() for judge in advice_by_judge(verdicts)]
    return [Mark.model_validate(mark) for one in counted if one and rejects(one) for mark in one.evidence]
