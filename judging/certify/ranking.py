"""The chance that a mark is right: a logistic model that starts from stock weights and learns from verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy  # which loads `special` on first use, and not at the start of every command

from judging.certify.bounds import Floats
from judging.certify.signals import Signals

# Rounded from a fit to DETR's marks on COCO photos. Detectors are overconfident, hence the cost of having a score.
STOCK_WEIGHTS = {
    "score": 0.8,
    "has score": -2.2,
    "size": 0.15,
    "overlap with a surer mark": -1.5,
    "marks of its label": 0.2,
    "second pass agreement": 0.3,
    "agreement with no score": 0.5,  # the second pass stands in for the score
    "judge smolvlm": 0.3,
    "has judge smolvlm": -0.6,
}
OTHER_JUDGES = 0.8
FEWEST_OF_EACH = 15  # right marks and wrong ones, before there is anything to learn
FREEDOM = 0.1  # scikit-learn's C: how readily verdicts move a weight from its stock value
STOCK_SCALE = 10  # makes the penalty on the stock ranking's own coefficient negligible


@dataclass(frozen=True)
class Ranking:
    verdicts: int = 0  # that it learned from
    stock: float = 1  # how much of the stock weights it keeps
    changes: Mapping[str, float] = field(default_factory=dict)
    intercept: float = 0

    def chances(self, marks: Sequence[Signals]) -> Floats:
        odds = [self.stock * _stock_odds(mark) + self._change(mark) for mark in marks]
        return np.asarray(scipy.special.expit(np.array(odds) + self.intercept))

    def _change(self, mark: Signals) -> float:
        return sum(self.changes.get(name, 0) * value for name, value in mark.items())


def learn(marks: Sequence[Signals], are_right: Sequence[bool]) -> Ranking:
    if min(sum(are_right), len(are_right) - sum(are_right)) < FEWEST_OF_EACH:
        return Ranking()
    from sklearn.feature_extraction import DictVectorizer  # slow to import, and many runs have nothing to learn
    from sklearn.linear_model import LogisticRegression

    columns = DictVectorizer()
    table = columns.fit_transform([mark | {"stock": STOCK_SCALE * _stock_odds(mark)} for mark in marks])
    fit = LogisticRegression(C=FREEDOM, solver="newton-cg").fit(table, are_right)
    changes = dict(zip(columns.feature_names_, fit.coef_[0].tolist(), strict=True))
    return Ranking(len(marks), STOCK_SCALE * changes.pop("stock"), changes, float(fit.intercept_[0]))


def _stock_odds(mark: Signals) -> float:
    return sum(
        STOCK_WEIGHTS.get(name, OTHER_JUDGES if name.startswith("judge ") else 0) * value
        for name, value in mark.items()
    )
