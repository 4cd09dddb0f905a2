"""Masks for image-editing models: transparent where marked."""

from judging.masks import edit_mask
from labeler.exchange.bundle import Bundle
from labeler.exchange.selection import Selection


def write(selection: Selection, bundle: Bundle) -> None:
    for chosen in selection:
        with bundle.open(f"{chosen.image.name}.png") as file:
            edit_mask(chosen.marks, chosen.image.size).save(file, "PNG")
        bundle.losses["whole-image notes"] += sum(mark.shape == "note" for mark in chosen.marks)
