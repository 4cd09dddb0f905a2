"""What an export holds that would mislead a trainer. The page says so before it starts, and the manifest after."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.template.defaultfilters import pluralize

from labeler.exchange.options import SPLITS

NAMED = 5


@dataclass
class Contents:
    images: Counter[str] = field(default_factory=Counter)  # by split, which may be empty
    marks: Counter[tuple[str, str]] = field(default_factory=Counter)  # by split and label, which may be empty
    unfinished: int = 0  # images that are exported without their undecided marks
    unsearched: int = 0
    described: int = 0  # images with fields of their own
    to_deal: bool = False  # the images with no split are yet to get one

    @property
    def splits(self) -> dict[str, int]:
        return {split: self.images[split] for split in (*SPLITS, "") if self.images[split]}


def risks_of(contents: Contents, *, is_for_training: bool, needs_val: bool) -> Iterator[str]:
    if count := contents.unfinished:
        yield (
            f"{_images(count)} partly reviewed, so a trainer would learn the undecided objects as background. "
            "Export only finished images (--marks finished) to leave them out."
        )
    if not is_for_training or not contents.images.total():
        return
    if count := contents.unsearched:
        yield (
            f"{_images(count)} decided only mark by mark or in bulk, and nobody searched "
            f"{pluralize(count, 'it,them')} for missed objects."
        )
    if count := sum(count for (_, label), count in contents.marks.items() if not label):
        yield f"{count:,} mark{pluralize(count, ' has,s have')} no label, and will be named by a tag or as “object”."
    if not contents.to_deal:
        yield from _of_splits(contents, needs_val=needs_val)


def _of_splits(contents: Contents, *, needs_val: bool) -> Iterator[str]:
    images = contents.images
    is_split = any(images[split] for split in SPLITS)
    if is_split and images[""]:
        yield f"{_images(images[''])} in no split, and will count as train. Give shares (--split) to deal them."
    if is_split and not images["train"] + images[""]:
        yield "The train split is empty."
    elif needs_val and not images["val"]:
        yield (
            "The val split is empty, so data.yaml's `val` points at the training images, and scores will look better "
            "than they are. Give shares (--split), or set the images' splits."
        )
    elif is_split and not images["val"]:
        yield "The val split is empty."
    present = {(split or "train", label) for (split, label), count in contents.marks.items() if label and count}
    labels = sorted({label for _, label in present})
    for split in SPLITS:
        if images[split] and (absent := [label for label in labels if (split, label) not in present]):
            more = f" and {len(absent) - NAMED:,} more" if len(absent) > NAMED else ""
            yield f"The {split} split has no {', '.join(f'{label:.40}' for label in absent[:NAMED])}{more}."


def _images(count: int) -> str:
    return f"{count:,} image{pluralize(count, ' is,s are')}"
