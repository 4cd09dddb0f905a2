from labeler.clips.models import Frame
from labeler.datasets.erasers import Erasing, eraser


@eraser
def erase_masks(erasing: Erasing) -> None:
    """The mask files that erased frames came with."""
    frames = Frame.with_deleted.filter(image__in=erasing.images).exclude(mask="")
    erasing.originals.update(frames.values_list("mask", flat=True))
