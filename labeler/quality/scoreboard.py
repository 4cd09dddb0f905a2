"""Each model's and judge's precision, recall and calibration against people."""

import statistics
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from judging.shares import Share, share_by_image
from labeler.quality.outcomes import Outcome

BINS = 10
MAX_SOURCES = 20
MAX_LABELS = 200

Name = TypeVar("Name", bound=Hashable)

# What each figure is a share of. Its page of items shows the same outcomes.
SETS: dict[str, Callable[[Outcome], bool]] = {
    "said-yes": lambda outcome: outcome.said_yes,
    "right": lambda outcome: outcome.is_right and outcome.is_in_recall,
    "wrong": lambda outcome: not outcome.is_right,
    "scored": lambda outcome: outcome.score is not None,
}


@dataclass(frozen=True)
class ScoreBin:
    number: int  # of ten, from 0
    score: float  # the mean
    right: Share


@dataclass(frozen=True)
class LabelFigures:
    label: str  # empty for all of them
    precision: Share | None
    recall: Share | None
    caught: Share | None  # for a judge: the wrong marks that it rejected
    bins: list[ScoreBin]
    calibration_error: float | None
    auroc: float | None


@dataclass(frozen=True)
class SourceFigures:
    role: str
    name: str
    overall: LabelFigures
    labels: list[LabelFigures]  # the commonest first


def scoreboard(outcomes: Iterable[Outcome]) -> list[SourceFigures]:
    sources = []
    for (role, name), own in _commonest(outcomes, lambda outcome: (outcome.role, outcome.name), MAX_SOURCES):
        labels = [_figures(label, some) for label, some in _commonest(own, lambda outcome: outcome.label, MAX_LABELS)]
        sources.append(SourceFigures(role, name, _figures("", own), labels))
    return sorted(sources, key=lambda source: source.role != "model")


def bin_of(outcome: Outcome) -> int | None:
    return None if outcome.score is None else max(0, min(BINS - 1, int(outcome.score * BINS + 1e-9)))


def _figures(label: str, outcomes: Sequence[Outcome]) -> LabelFigures:
    said_yes, right, wrong, scored = (list(filter(holds, outcomes)) for holds in SETS.values())
    bins = [
        ScoreBin(number, statistics.fmean(outcome.score or 0 for outcome in own), share)
        for number, own in _commonest(scored, bin_of, BINS)
        if number is not None and (share := share_by_image((outcome.image, outcome.is_right) for outcome in own))
    ]
    gaps = sum(one.right.total * abs(one.score - one.right.value) for one in bins)
    return LabelFigures(
        label,
        share_by_image((outcome.image, outcome.is_right) for outcome in said_yes),
        share_by_image((outcome.image, outcome.said_yes) for outcome in right),
        share_by_image((outcome.image, not outcome.said_yes) for outcome in wrong if outcome.role != "model"),
        sorted(bins, key=lambda one: one.number),
        gaps / len(scored) if scored else None,
        _auroc(scored),
    )


def _auroc(scored: Sequence[Outcome]) -> float | None:
    if len({outcome.is_right for outcome in scored}) < 2:
        return None
    from sklearn.metrics import roc_auc_score  # slow to import

    return float(roc_auc_score([outcome.is_right for outcome in scored], [outcome.score for outcome in scored]))


def _commonest(
    outcomes: Iterable[Outcome], key: Callable[[Outcome], Name], count: int
) -> list[tuple[Name, list[Outcome]]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return sorted(groups.items(), key=lambda group: -len(group[1]))[:count]
