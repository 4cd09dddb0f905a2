"""The checks that need no model: tiny marks and doubled ones. What is usual in the set is no mistake."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from judging.inspection.suspects import Suspect, as_boxes, ious
from judging.learning.examples import Example, count_labels

SPECK = 2.5  # pixels
FAR_SMALLER = 4  # than nine in ten of the label's marks
FEW_MARKS = 10  # which say nothing about what is usual
DOUBLED, DOUBLED_ACROSS_LABELS = 0.7, 0.85  # IoU
USUAL_SHARE = 0.25
ROWS = 500  # of an image's table of overlaps, at a time

Overlap = Callable[[int, int, int], float]  # for an image and two of its marks, the IoU of their own outlines


def tiny_marks(examples: Sequence[Example]) -> Iterator[Suspect]:
    sides = [(as_boxes(one.boxes)[:, 2:] - as_boxes(one.boxes)[:, :2]) * one.size for one in examples]
    by_label = defaultdict(list)
    for one, own in zip(examples, sides, strict=True):
        for label, (width, height) in zip(one.labels, own.tolist(), strict=True):
            by_label[label].append((min(width, height), max(width, height)))
    usual = {label: np.percentile(own, 10, 0).tolist() for label, own in by_label.items() if len(own) >= FEW_MARKS}
    thinness = {label: float(np.median(by_label[label], 0)[0]) for label in usual}
    for image, (one, own) in enumerate(zip(examples, sides, strict=True)):
        for mark, (label, (width, height)) in enumerate(zip(one.labels, own.tolist(), strict=True)):
            reason = f"It is only {round(width, 1):g} by {round(height, 1):g} pixels"
            if min(width, height) < SPECK and thinness.get(label, np.inf) > 2 * SPECK:
                score = 0.99 if max(width, height) < 2 * SPECK else 0.7
                yield Suspect(
                    "tiny", image, score, f"{reason}, as a slip of the mouse would be.", one.boxes[mark], mark
                )
            elif label in usual and FAR_SMALLER * max(width, height) < usual[label][1]:
                reason += f", and nine in ten marks with this label are over {usual[label][1]:.0f} long."
                yield Suspect("tiny", image, 0.4, reason, one.boxes[mark], mark)


def doubled_marks(examples: Sequence[Example], overlap: Overlap | None = None) -> Iterator[Suspect]:
    """The later of the two is the suspect."""
    pairs = []
    for image, one in enumerate(examples):
        for mark, twin, iou in _overlapping(one):
            iou = min(iou, overlap(image, mark, twin)) if overlap else iou
            names = frozenset((one.labels[mark], one.labels[twin]))
            if iou >= (DOUBLED if len(names) == 1 else DOUBLED_ACROSS_LABELS):
                pairs.append((image, mark, twin, iou, names))
    counts, together = count_labels(examples), Counter(names for *_, names in pairs)
    for image, mark, twin, iou, names in pairs:
        one, score = examples[image], float(np.interp(iou, (DOUBLED, 0.85, 0.95), (0.25, 0.85, 0.99)))
        is_usual = together[names] >= max(FEW_MARKS / 2, USUAL_SHARE * min(counts[name] for name in names))
        if len(names) == 1:  # where objects often overlap, only a near copy stands out
            score, other = score / 10 if is_usual and iou < 0.95 else score, "Another mark with this label"
        elif is_usual:  # such as a person who is also a rider
            continue
        else:
            score, other = 0.7 * score, f"A mark labelled “{one.labels[twin]}”"
        reason = f"{other} is in the same place: they overlap by {iou:.0%}."
        yield Suspect("duplicate", image, score, reason, one.boxes[mark], mark, twin)


def _overlapping(example: Example) -> Iterator[tuple[int, int, float]]:
    """Marks, each with the earlier one that it overlaps most."""
    boxes = as_boxes(example.boxes)
    for start in range(0, len(boxes), ROWS):
        overlaps = np.tril(ious(boxes[start : start + ROWS], boxes[: start + ROWS]), start - 1)
        for row in np.flatnonzero(overlaps.max(1) >= DOUBLED).tolist():
            yield start + row, int(overlaps[row].argmax()), float(overlaps[row].max())
