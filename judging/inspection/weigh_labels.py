"""Wrong labels, from two opinions that never learned from the mark's image: its close-up's and the detector's."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import Ridge

from judging.inspection.suspects import Seen, Suspect, as_boxes, fit_of, ious
from judging.learning.examples import Example

FOLDS = 5
PRIOR = 0.02  # the share of labels that are wrong, before any evidence
RARE_DOUBT = 0.6  # taken off the score of a mark whose label has no other example
MOST_STUDIED = 12_000  # marks, spread over the labels
RIDGE, RIDGE_TRUST = 0.1, 10  # the second turns its scores into something like logits
ROWS = 20_000  # of marks, at a time


def weigh_labels(
    examples: Sequence[Example],
    labels: Sequence[str],
    vectors: Any,
    groups: Any,
    seen: Sequence[Seen] | None,
    least_score: float,
) -> Iterator[Suspect]:
    """`vectors` has a row for each mark of each example, in order, and zeros for one that could not be described."""
    numbers = {label: number for number, label in enumerate(labels)}
    places = np.array([(image, mark) for image, one in enumerate(examples) for mark in range(len(one.boxes))])
    given = np.array([numbers.get(label, -1) for one in examples for label in one.labels], int)
    usable = np.flatnonzero((given >= 0) & (vectors is None or vectors.any(1)))
    if len(set(given[usable])) < 2 or len(set(groups[places[usable, 0]])) < 2:
        return
    folds = np.unique(groups[places[usable, 0]], return_inverse=True)[1] % FOLDS
    given, places = given[usable], places[usable]
    studied = _spread_over_labels(given)
    opinions = (
        [] if vectors is None else [RIDGE_TRUST * _close_ups(vectors, usable, given, folds, studied, len(labels))]
    )
    if seen:
        opinions.append(np.concatenate([_detector(*pair) for pair in zip(examples, seen, strict=True)])[usable])
    counts = np.bincount(given, minlength=len(labels))
    opinions.append(np.broadcast_to(np.log(counts + 1), opinions[0].shape))
    trust = _trust(np.stack([one[studied] for one in opinions], 2), given[studied])
    # A label with one or two examples is hard to recognise, so a mark that has one is suspected less.
    elsewhere = counts[given] - np.bincount(key := given * FOLDS + folds)[key]
    ceilings = 1 - RARE_DOUBT / (1 + elsewhere)
    for start in range(0, len(given), ROWS):
        rows = slice(start, start + ROWS)
        chances = softmax(np.stack([one[rows] for one in opinions], 2) @ trust, 1)
        own = np.arange(len(chances)), given[rows]
        kept = chances[own]
        chances[own] = 0
        swapped = PRIOR * chances.sum(1) / (len(labels) - 1)
        scores = ceilings[rows] * swapped / (swapped + (1 - PRIOR) * kept)
        for row in np.flatnonzero((scores >= least_score) & (chances.max(1) > kept / 2)).tolist():
            (image, mark), better = places[start + row].tolist(), labels[int(chances[row].argmax())]
            reason = f"It looks more like the “{better}” objects than the “{examples[image].labels[mark]}” ones."
            box = examples[image].boxes[mark]
            yield Suspect("wrong-label", image, float(scores[row]), reason, box, mark, label=better)


def _spread_over_labels(given: Any) -> Any:
    order = np.random.default_rng(0).permutation(len(given))
    order = order[given[order].argsort(kind="stable")]
    turns = np.arange(len(order)) - np.searchsorted(given[order], given[order])
    return order[turns.argsort(kind="stable")[:MOST_STUDIED]]


def _close_ups(vectors: Any, usable: Any, given: Any, folds: Any, studied: Any, count: int) -> Any:
    """Each label's score for each mark. A ridge regression is quick, and barely moved by a few wrong examples."""
    inputs = vectors[usable[studied]].astype(np.float32)
    mean, spread = inputs.mean(0), inputs.std(0)
    spread = spread + np.median(spread) + 1e-9
    inputs, scores = (inputs - mean) / spread, np.zeros((len(given), count), np.float32)
    weights = np.bincount(given[studied])[given[studied]] ** -0.5
    for fold in np.unique(folds):
        if not (is_taught := folds[studied] != fold).any():
            continue
        model = Ridge(alpha=RIDGE * float(inputs.var(0).sum()) + 1e-6)
        wanted = np.eye(count, dtype=np.float32)[given[studied][is_taught]]
        model.fit(inputs[is_taught], wanted, weights[is_taught] / weights.mean())
        rows = np.flatnonzero(folds == fold)
        for part in np.array_split(rows, len(rows) // ROWS + 1):
            scores[part] = model.predict((vectors[usable[part]] - mean) / spread)
    return scores


def _detector(example: Example, seen: Seen) -> Any:
    """The logarithm of each label's chance at each mark. Where it saw nothing, all are alike."""
    votes = (fit_of(ious(as_boxes(example.boxes), seen.boxes)) * seen.sureness) ** 2 @ seen.chances
    votes = votes + 0.01 / votes.shape[1]
    return np.log(votes / votes.sum(1, keepdims=True)).astype(np.float32)


def _trust(opinions: Any, given: Any) -> Any:
    """The opinions' weights that make the given labels likeliest, allowing that some of those are wrong."""
    own, usual = (np.arange(len(given)), given), np.array([*[0.5] * (opinions.shape[2] - 1), 0])

    def surprise(trust: Any) -> tuple[float, Any]:
        chances = softmax(opinions @ trust, 1)
        right = (1 - PRIOR) * chances[own]
        total = right + PRIOR / opinions.shape[1]
        slope = (right / total) @ (opinions[own] - np.einsum("mlo,ml->mo", opinions, chances))
        return float(-np.log(total).sum() + ((trust - usual) ** 2).sum()), 2 * (trust - usual) - slope

    return minimize(surprise, usual, jac=True, bounds=[(0, 5)] * (len(usual) - 1) + [(-2, 2)]).x
