"""Trains a detector from examples, and scores it on some that it has not seen."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import torch

from judging.learning.detector import Detector
from judging.learning.examples import Example, count_labels
from judging.learning.fit_head import fit_head
from judging.learning.fit_second_look import fit_second_look
from judging.learning.recipe import choose_recipe
from judging.learning.scores import LOWEST_SCORE, Scores, score
from judging.learning.views import take_views
from judging.routes.learned_detector import backbone, detections_by

Report = Callable[[float, str], None]  # the share that is done, and what is going on. It may raise, to stop the work.
FIRST_FIT = 0.45  # the share of the steps that come before scoring, when more follow


def train_detector(
    examples: Sequence[Example],
    held_out: Collection[int],
    *,
    then_learn_all: bool,
    report: Report = lambda share, doing: None,
    seed: int = 0,
) -> tuple[Detector, Scores]:
    """`held_out` has the places of the examples to score it on.

    With `then_learn_all` it goes on to learn from those too, once it is scored. That is for when images are too few
    to spare, and the scores then understate the detector.
    """
    places = [place for place in range(len(examples)) if then_learn_all or place not in held_out]
    learned, unseen = [examples[place] for place in places], [examples[place] for place in sorted(held_out)]
    report(0, "looking at the images")
    lessons = Lessons(learned, seed, _part(report, 0, 0.5, "looking at the images"))
    detector, first = lessons.new_detector(), FIRST_FIT if then_learn_all else 1
    seen = [number for number, place in enumerate(places) if place not in held_out]
    scored_at = 0.5 + 0.45 * first
    lessons.fit(detector, seen, first, _part(report, 0.5, scored_at, "learning"))
    found = []
    for number, example in enumerate(unseen):
        report(scored_at + 0.05 * number / len(unseen), "trying it on images that it has not seen")
        found.append(detections_by(detector, example.load(), LOWEST_SCORE))
    scores = score(unseen, found)
    detector.threshold = scores.threshold
    if then_learn_all:
        lessons.fit(detector, range(len(learned)), 1 - first, _part(report, scored_at + 0.05, 1, "learning"))
    return detector, scores


class Lessons:
    """Examples that the backbone has described. Any number of detectors can be fitted to parts of them."""

    def __init__(self, examples: Sequence[Example], seed: int, report: Callable[[float], None]) -> None:
        torch.manual_seed(seed)
        self.labels = sorted(count_labels(examples))
        self.recipe = choose_recipe(backbone(), examples)
        self.views, self.close_ups = take_views(backbone(), examples, self.labels, self.recipe, seed, report)

    def new_detector(self) -> Detector:
        detector = Detector(self.labels, self.recipe.sizing)
        detector.to(backbone().device)
        return detector

    def fit(self, detector: Detector, among: Collection[int], effort: float, report: Callable[[float], None]) -> None:
        """On the examples at these places, for this share of the recipe's steps."""

        def rows_in(owners: Any) -> Any:
            return torch.isin(owners, owners.new_tensor(list(among))).nonzero()[:, 0]

        steps = max(20, round(effort * self.recipe.steps))
        fit_head(detector.head, self.views, rows_in(self.views.examples), steps, self.recipe.batch, report)
        if len(rows := rows_in(self.close_ups.examples)):
            ups = self.close_ups
            fit_second_look(
                detector.second_look, ups.vectors[rows], ups.cells[rows], ups.labels[rows], ups.examples[rows]
            )


def _part(report: Report, start: float, end: float, doing: str) -> Callable[[float], None]:
    return lambda share: report(start + share * (end - start), doing)
