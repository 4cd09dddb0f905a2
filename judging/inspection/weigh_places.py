"""Missing objects, loose boxes and marks on nothing, from what a detector saw in images that it had not learned from.

A disagreement means much where the detector is good, and little where it is not. So each kind of mistake is made on
purpose, in memory, and a small regression learns how those differ from the set as it is. Its odds, times how common
such a mistake is, give scores that can be compared between kinds and between sets.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from judging.inspection.suspects import Seen, Suspect, areas, as_box, as_boxes, fit_of, ious, shared_areas
from judging.learning.examples import Example

PRIORS = {"missing": 0.03, "loose": 0.015, "not-there": 0.005}  # mistakes for each mark, before any evidence
SAME_OBJECT = 0.5  # IoU
SAME_GAP = 0.6  # the share of the smaller box that lies in the other
LOOSE_UNDER = 0.6  # IoU
LIKELY_LOOSE = 0.2  # above this score, a loose mark's object is not also called missing
MOST_STUDIED = 1500  # images, for the regressions
MOST_MARKS = 900  # in an image with more, the detector runs out of boxes
NOTHING = 1e-3


@dataclass(frozen=True)
class Sight:
    """One image's marks beside its detections."""

    example: Example
    seen: Seen
    boxes: Any
    labels: Any  # each mark's place among the detector's, or -1

    def overlaps(self, boxes: Any) -> Any:
        """With a column for each detection, and one of zeros, so that every row has a largest."""
        return np.pad(ious(boxes, self.seen.boxes), ((0, 0), (0, 1)))

    @property
    def sureness(self) -> Any:
        return np.append(self.seen.sureness, 0)

    def support(self, boxes: Any) -> Any:
        return (fit_of(self.overlaps(boxes)) * self.sureness).max(1)

    @cached_property
    def owners(self) -> Any:
        """For each column of `overlaps`, the mark that outlines that detection best, or -1 if none does."""
        overlaps = self.overlaps(self.boxes)
        return np.where(overlaps.max(0) >= SAME_OBJECT, overlaps.argmax(0), -1)


def weigh_places(
    examples: Sequence[Example], labels: Sequence[str], seen: Sequence[Seen], least_score: float
) -> Iterator[Suspect]:
    numbers, random = {label: number for number, label in enumerate(labels)}, np.random.default_rng(0)
    sights = [
        Sight(one, own, as_boxes(one.boxes), np.array([numbers.get(label, -1) for label in one.labels], int))
        for one, own in zip(examples, seen, strict=True)
    ]
    marked = [one for one in sights if 0 < len(one.boxes) <= MOST_MARKS]
    if not (studied := [marked[place] for place in random.permutation(len(marked))[:MOST_STUDIED]]):
        return
    skill = _skill(studied, len(labels))
    gaps = [_gap_signs(one, skill) for one in studied]
    missing = Odds([signs[is_marked] for signs, is_marked in gaps], [signs[~is_marked] for signs, is_marked in gaps])
    plain = [_mark_signs(one, one.boxes, skill)[0] for one in studied]
    loose, absent = (
        Odds([_mark_signs(one, spoil(one.boxes, random), skill)[0] for one in studied for _ in range(2)], plain)
        for spoil in (_loosened, _scattered)
    )
    # A gap's odds compare objects with false detections, of which there may be many for each mark, or few.
    gap_prior = PRIORS["missing"] * missing.counts[0] / max(1, missing.counts[1])
    for image, sight in enumerate(sights):
        found = list[Suspect]()
        if 0 < len(sight.boxes) <= MOST_MARKS:
            signs, rivals = _mark_signs(sight, sight.boxes, skill)
            scores = loose.chance(signs, PRIORS["loose"]), absent.chance(signs, PRIORS["not-there"])
            for mark in np.flatnonzero((np.maximum(*scores) >= least_score) & (sight.labels >= 0)).tolist():
                found += _misplaced(image, sight, mark, int(rivals[mark]), scores[0][mark], scores[1][mark])
        signs, is_marked = _gap_signs(sight, skill)
        chances = missing.chance(signs, gap_prior) * ~is_marked * ~_in_crowds(sight)
        moved_to = [one.better_box for one in found if one.better_box and one.score > LIKELY_LOOSE]
        for place in _one_for_each_object(sight.seen.boxes, chances, least_score, as_boxes(moved_to)):
            label = labels[int(sight.seen.chances[place].argmax())]
            reason = f"This looks like the other “{label}” objects, and has no mark."
            box = as_box(sight.seen.boxes[place])
            found.append(Suspect("missing", image, float(chances[place]), reason, box, label=label))
        yield from (one for one in found if one.score >= least_score)


class Odds:
    """How much likelier some signs are at a mistake than in the set as it is."""

    def __init__(self, mistakes: Sequence[Any], others: Sequence[Any]) -> None:
        groups = np.concatenate(mistakes), np.concatenate(others)
        self.counts, signs = [len(group) for group in groups], np.concatenate(groups)
        self.model = None
        if all(self.counts):
            self.mean, self.spread = signs.mean(0), signs.std(0) + 0.05
            self.model = LogisticRegression(max_iter=300)
            self.model.fit((signs - self.mean) / self.spread, np.repeat([1, 0], self.counts))

    def chance(self, signs: Any, prior: float) -> Any:
        if self.model is None or not len(signs):
            return np.zeros(len(signs))
        evidence = self.model.decision_function((signs - self.mean) / self.spread)
        # The others include the real mistakes, so the ratio times the prior is itself the chance. It is eased under 1.
        return expit(3 * (evidence - np.log(self.counts[0] / self.counts[1]) + np.log(prior))) ** (1 / 3)


def _skill(sights: Sequence[Sight], count: int) -> Any:
    """For each label, how well the detector usually sees its objects. One with few marks counts as barely seen."""
    labels = np.concatenate([one.labels for one in sights])
    support = np.concatenate([one.support(one.boxes) for one in sights])[labels >= 0]
    labels = labels[labels >= 0]
    return np.append(np.bincount(labels, support, count) / (np.bincount(labels, minlength=count) + 3), 0)


def _gap_signs(sight: Sight, skill: Any) -> tuple[Any, Any]:
    """For each detection: its signs as if it had no mark of its own, and whether it has one."""
    boxes, sureness, chances = sight.seen.boxes, sight.seen.sureness, sight.seen.chances.astype(np.float32)
    shared, overlaps = (np.pad(of(boxes, sight.boxes), ((0, 0), (0, 1))) for of in (shared_areas, ious))
    own, is_marked = overlaps.argmax(1), overlaps.max(1) >= SAME_OBJECT
    for table in (shared, overlaps):
        table[is_marked, own[is_marked]] = 0
    inside = (shared / (areas(boxes)[:, None] + 1e-12)).max(1)
    around = (shared / (np.append(areas(sight.boxes), 1) + 1e-12)).max(1)
    behind = np.tril(ious(boxes, boxes), -1).max(1, initial=0)  # a surer detection
    at_edge = np.minimum(boxes[:, :2], 1 - boxes[:, 2:]).min(1) < 0.004
    signs = [sureness, np.log(sureness), chances.max(1), chances @ skill[:-1], at_edge]
    return np.stack([*signs, overlaps.max(1), inside, inside**2, around**2, behind], 1), is_marked


def _mark_signs(sight: Sight, boxes: Any, skill: Any) -> tuple[Any, Any]:
    """For each mark, were it alone at its place in `boxes`: its signs, and the detection that it was meant for."""
    overlaps, sureness, marks = sight.overlaps(boxes), sight.sureness, np.arange(len(boxes))
    is_free = (sight.owners < 0) | (sight.owners == marks[:, None])  # of other marks
    naming = np.pad(sight.seen.chances.astype(np.float32), ((0, 1), (0, 1)))[:, sight.labels].T
    pulls = sureness * is_free * (overlaps / 0.3).clip(0, 1) * (0.5 + 0.5 * naming)
    rivals = (pulls * (0.5 + overlaps)).argmax(1)
    pull = pulls[marks, rivals]
    overlap = overlaps[marks, rivals] * (pull > NOTHING)
    support, usual = (fit_of(overlaps) * sureness * is_free).max(1), skill[sight.labels]
    size = np.log(areas(boxes) + 1e-6) / 2
    signs = [support, np.sqrt(support), pull, pull * (1 - fit_of(overlap)), overlap, usual, usual * (support < 0.1)]
    return np.stack([*signs, size], 1), np.where(pull > NOTHING, rivals, -1)


def _misplaced(image: int, sight: Sight, mark: int, rival: int, loose: float, absent: float) -> list[Suspect]:
    box, label = sight.example.boxes[mark], sight.example.labels[mark]
    [overlaps], score = sight.overlaps(sight.boxes[[mark]]), float(max(loose, absent))
    if (overlap := float(overlaps[rival])) >= LOOSE_UNDER:
        return []
    if rival < 0 or absent > loose:
        under = (fit_of(overlaps) * sight.sureness).argmax()
        if overlaps[under] >= SAME_OBJECT and (twin := int(sight.owners[under])) != mark:
            reason = f"Another mark, labelled “{sight.example.labels[twin]}”, seems to be on the same object."
            return [Suspect("duplicate", image, score, reason, box, mark, twin)]
        reason = f"Nothing here looks like the other “{label}” objects."
        return [Suspect("not-there", image, score, reason, box, mark)]
    reason = f"The object seems to have another outline, which this mark overlaps by only {overlap:.0%}."
    return [Suspect("loose", image, score, reason, box, mark, better_box=as_box(sight.seen.boxes[rival]))]


def _one_for_each_object(boxes: Any, chances: Any, least: float, explained: Any) -> Iterator[int]:
    """The likeliest detections, without those that outline an object again, or one in the `explained` boxes."""
    for place in np.argsort(-chances)[: np.count_nonzero(chances >= least)].tolist():
        box = boxes[[place]]
        if not (shared_areas(box, explained) > SAME_GAP * np.minimum(areas(box), areas(explained))).any():
            explained = np.concatenate([explained, box])
            yield place


def _in_crowds(sight: Sight) -> Any:
    """Whether each detection lies mostly in an area that is marked in some other way, or is round a small one."""
    boxes, crowds = sight.seen.boxes, as_boxes(sight.example.crowds)
    smaller = np.minimum(areas(boxes)[:, None], areas(crowds))
    return (shared_areas(boxes, crowds) > smaller / 2).any(1)


def _loosened(boxes: Any, random: np.random.Generator) -> Any:
    """Each shifted or resized, or both, so far that people would call it wrong."""
    middles, sides = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    angle, shifted = random.uniform(0, 2 * np.pi, len(boxes)), random.random((len(boxes), 1)) < 0.7
    shift = np.stack([np.cos(angle), np.sin(angle)], 1) * random.uniform(0.3, 0.6, (len(boxes), 1))
    zoom = random.uniform(1.4, 1.9, (len(boxes), 1)) ** random.choice([-1, 1], (len(boxes), 1))
    middles, sides = middles + shifted * shift * sides, sides * np.where(shifted, 1, zoom)
    return np.concatenate([middles - sides / 2, middles + sides / 2], 1).clip(0, 1)


def _scattered(boxes: Any, random: np.random.Generator) -> Any:
    sides = boxes[:, 2:] - boxes[:, :2]
    corners = random.random(sides.shape) * (1 - sides)
    return np.concatenate([corners, corners + sides], 1)
