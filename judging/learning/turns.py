"""Finds out from the examples whether they may be mirrored and turned, to make more of them."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from torch.nn import functional

from judging.learning.detector import as_tensor, close_up, describe_cells
from judging.learning.examples import Example

Turn = Image.Transpose
MOST_COMPARED = 72
CELLS = 4  # a side of each close-up
FLIPS = (None, Turn.FLIP_LEFT_RIGHT, Turn.FLIP_TOP_BOTTOM, Turn.ROTATE_180)


def safe_turns(backbone: Any, examples: Sequence[Example]) -> tuple[Turn | None, ...]:
    """Some objects are turned, and each is matched with the likest object as it was, in another image.

    A turn is unsafe if it makes one label match another, as with left and right arrows. Mirroring is otherwise used.
    Other turns are used only if the matches stay as close, as under a microscope and not in a street.
    """
    close_ups, names, owners = _some_objects(examples)

    @functools.cache
    def described(turn: Turn | None) -> Any:
        turned = [one if turn is None else one.transpose(turn) for one in close_ups]
        return describe_cells(backbone, as_tensor(turned))[0].flatten(1)

    def matched(turn: Turn | None) -> tuple[Any, Any]:
        """For each object, the label of its match, and how far that is from it."""
        ours, theirs = (functional.normalize(described(one) - described(None).mean(0)) for one in (turn, None))
        distances = np.where(np.not_equal.outer(owners, owners), 1 - (ours @ theirs.T).cpu().numpy(), 2)
        return names[distances.argmin(1)], distances.min(1)

    labels_before, distances_before = matched(None)

    def changes_labels(turn: Turn) -> bool:
        """Whether two labels that were told apart before are now each taken for the other."""
        before, after = (_usual_matches(names, labels) for labels in (labels_before, matched(turn)[0]))
        return any(one != other and after.get(other) == one == before.get(one) for one, other in after.items())

    def is_usual(turn: Turn) -> bool:
        return not changes_labels(turn) and bool(matched(turn)[1].mean() <= 1.1 * distances_before.mean())

    if changes_labels(Turn.FLIP_LEFT_RIGHT):
        return (None,)
    if not is_usual(Turn.FLIP_TOP_BOTTOM):
        return FLIPS[:2]
    return (None, *Turn) if is_usual(Turn.ROTATE_90) else FLIPS


def _usual_matches(names: Any, matches: Any) -> dict[str, str]:
    """For each label whose objects mostly match one label, that label."""
    pairs, counts = Counter(zip(names, matches, strict=True)), Counter(names)
    return {name: match for (name, match), count in pairs.items() if count >= max(2, 0.7 * counts[name])}


def _some_objects(examples: Sequence[Example]) -> tuple[list[Image.Image], Any, list[int]]:
    """Close-ups, their labels and their examples' numbers, spread over the labels and the images."""
    seen: Counter[str] = Counter()
    ranked, boxed = [], [one for one in examples if one.boxes][:30]
    for place, number, label, box in sorted(
        (place, number, label, box)
        for number, one in enumerate(boxed)
        for place, (label, box) in enumerate(zip(one.labels, one.boxes, strict=True))
    ):
        seen[label] += 1
        ranked.append((seen[label] // 6, label, place, number, box))  # six of a label at a time, so that it has matches
    chosen = sorted((number, label, box) for _, label, _, number, box in sorted(ranked)[:MOST_COMPARED])
    picture = functools.lru_cache(maxsize=1)(lambda number: boxed[number].load())
    close_ups = [close_up(picture(n), np.multiply(box, picture(n).size * 2).tolist(), CELLS) for n, _, box in chosen]
    return close_ups, np.array([label for _, label, _ in chosen]), [number for number, _, _ in chosen]
