"""Runs the checks on marks, and makes one list of what they find."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from judging.inspection.check_shapes import Overlap, doubled_marks, tiny_marks
from judging.inspection.suspects import Seen, Suspect
from judging.inspection.weigh_labels import weigh_labels
from judging.inspection.weigh_places import weigh_places
from judging.learning.examples import FEWEST_IMAGES, FEWEST_OBJECTS, MOST_LABELS, Example, count_labels

LEAST_SCORE = 0.02


def groups_of(count: int, copies: Iterable[tuple[int, int]]) -> Any:
    """A number for each image, which its copies share. No model may learn from a copy of the image that it judges."""
    ones, others = np.array(list(copies), int).reshape(-1, 2).T
    return connected_components(coo_array((np.ones(len(ones)), (ones, others)), (count, count)), directed=False)[1]


def learnable_labels(examples: Sequence[Example], groups: Any) -> list[str]:
    """The commonest, or none if there is too little to learn from."""
    counts = count_labels(examples).most_common(MOST_LABELS)
    labels = {label for label, _ in counts}
    scenes = {group for group, one in zip(groups, examples, strict=True) if labels.intersection(one.labels)}
    return sorted(labels) if len(scenes) >= FEWEST_IMAGES and counts[0][1] >= FEWEST_OBJECTS else []


def find_suspects(
    examples: Sequence[Example],
    groups: Any,
    seen: Sequence[Seen] | None = None,
    vectors: Any = None,
    overlap: Overlap | None = None,
) -> list[Suspect]:
    """The likeliest first, and at most one for a mark. Without `seen` and `vectors`, those that need no model."""
    labels = learnable_labels(examples, groups)
    plain, weighed = [*doubled_marks(examples, overlap), *tiny_marks(examples)], list[Suspect]()
    if seen:
        weighed += weigh_places(examples, labels, seen, LEAST_SCORE)
    if seen or vectors is not None:
        weighed += weigh_labels(examples, labels, vectors, groups, seen, LEAST_SCORE)
    # Fixing a doubled mark leaves its twin, so the twin must not be called the spare one in turn.
    doubles = {(one.image, one.twin, one.mark) for one in plain if one.twin is not None}
    weighed = [one for one in weighed if (one.image, one.mark, one.twin) not in doubles]
    kept: dict[object, Suspect] = {}
    # A box that is off its object looks like another label too, and moving it is the fix.
    for one in sorted([*plain, *weighed], key=lambda one: -one.score - _precedence(one)):
        kept.setdefault((one.image, one.box if one.mark is None else one.mark), one)
    return sorted(kept.values(), key=lambda one: -one.score)


def _precedence(suspect: Suspect) -> float:
    return {"tiny": 2, "duplicate": 1, "loose": 0.5, "not-there": 0.25}.get(suspect.kind, 0) * (suspect.score > 0.3)
