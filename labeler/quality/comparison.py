"""Compares one or two models or files against people: average precision, confusions, and where the second is worse."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from judging.confusion import Pair, pair_up
from judging.detections import Detection
from judging.errors import Refused
from judging.learning.examples import Example
from judging.learning.scores import Scores, score
from judging.marks import Mark
from labeler.api import Query, Resource
from labeler.datasets.files import load_picture
from labeler.projects.models import Project
from labeler.quality.cases import Case, Side
from labeler.quality.predictions import Predicted, Predictions, load_predictions

_scoring = threading.Lock()  # pycocotools is silenced by swapping the process's standard output


class ComparisonQuery(Query):
    first: str = Field(description="A name from `quality/sources/`: the older model or file.")
    second: str = Field("", description="The newer one. With none, the first is measured alone.")
    min_score: float | None = Field(
        None, ge=0, le=1, description="For all but average precision. By default, the best for each source."
    )
    missing_is_empty: bool = Field(
        False, description="Where only one has marked an image, the other found nothing there. Else it is left out."
    )

    @property
    def names(self) -> list[str]:
        return [self.first, self.second] if self.second else [self.first]


class ConfusionCell(Resource):
    truth: str | None = Field(description="People's label. Null for marks on nothing.")
    predicted: str | None = Field(description="Null for objects that it missed.")
    count: int
    images: list[int]


class ComparedSource(Resource):
    name: str
    scores: Scores
    errors: int = Field(description="Objects that it missed or mislabelled, and marks on nothing.")
    confusion: list[ConfusionCell] = Field(description="The cells that are not empty, the fullest first.")


class ImageErrors(Resource):
    image: int
    name: str
    first: int
    second: int


class Comparison(Resource):
    images: int
    is_sampled: bool
    taught: int = Field(description="Images left out, since one of the models learned from them.")
    unchecked: int = Field(description="Left out, since they were certified, or decided only in bulk or in the grid.")
    one_sided: int = Field(description="Left out, since only one of the two has marked them.")
    sources: list[ComparedSource]
    worse: list[ImageErrors] = Field(description="Where the second has more errors than the first, by most first.")
    better: list[ImageErrors]


@dataclass(frozen=True)
class Paired:
    """One image, with the pairs of each source."""

    predicted: Predicted
    pairs: list[list[Pair]]

    @property
    def errors(self) -> list[int]:
        return [sum(not pair.is_right for pair in pairs) for pairs in self.pairs]

    @property
    def worsening(self) -> int:
        return self.errors[-1] - self.errors[0]


def compare(project: Project, query: ComparisonQuery) -> Comparison:
    predictions, scores, paired = pair_predictions(project, query)
    sources = [
        ComparedSource(
            name=name,
            scores=scores[side],
            errors=sum(one.errors[side] for one in paired),
            confusion=_confusion(paired, side),
        )
        for side, name in enumerate(query.names)
    ]
    worse, better = (
        [
            ImageErrors(
                image=one.predicted.image.pk, name=one.predicted.image.name, first=one.errors[0], second=one.errors[-1]
            )
            for one in changed(paired, sign)
        ]
        for sign in (1, -1)
    )
    left_out = {name: predictions.left_out[name] for name in ("taught", "unchecked", "one_sided")}
    return Comparison(
        images=len(paired), is_sampled=predictions.is_sampled, sources=sources, worse=worse, better=better, **left_out
    )


def pair_predictions(project: Project, query: ComparisonQuery) -> tuple[Predictions, list[Scores], list[Paired]]:
    predictions = load_predictions(project, query.names, missing_is_empty=query.missing_is_empty)
    if not any(one.truth for one in predictions.images):
        raise Refused(_why_none(predictions))
    scores = [_score(predictions.images, side, query.min_score) for side in range(len(query.names))]
    paired = [
        Paired(
            one,
            [
                pair_up(one.truth, [mark for mark in marks if _score_of(mark) >= of_it.threshold], one.crowds)
                for marks, of_it in zip(one.marks, scores, strict=True)
            ],
        )
        for one in predictions.images
    ]
    return predictions, scores, paired


def changed(paired: Sequence[Paired], sign: int) -> list[Paired]:
    """The images on which the second is worse, or with a sign of -1 better, by most first."""
    return sorted((one for one in paired if sign * one.worsening > 0), key=lambda one: -sign * one.worsening)


def paired_case(one: Paired, names: Sequence[str], chosen: Sequence[Pair]) -> Case:
    """The image with people's marks and each source's, in which the `chosen` pairs stand out."""
    truth = Side("People kept", one.predicted.truth, [pair.truth for pair in chosen])
    sides, notes = [truth], []
    for name, pairs in zip(names, one.pairs, strict=True):
        own = [pair for pair in pairs if any(pair is other for other in chosen)]
        sides.append(Side(name, [pair.predicted for pair in pairs if pair.predicted], [pair.predicted for pair in own]))
        notes += [f"{name}: {describe_cell(*pair.labels)}" for pair in own]
    return Case(one.predicted.image, sides, notes)


def describe_cell(truth: str | None, predicted: str | None) -> str:
    if truth is None or predicted is None:
        return f"missed {truth}" if truth else f"{predicted} on nothing"
    return f"found {truth}" if truth == predicted else f"took {truth} for {predicted}"


def _score(images: Sequence[Predicted], side: int, threshold: float | None) -> Scores:
    def example(one: Predicted) -> Example:
        boxes, crowds = ([mark.box for mark in marks if mark.box] for marks in (one.truth, one.crowds))
        labels = [mark.label or "" for mark in one.truth]
        return Example(one.image.size, lambda: load_picture(one.image.sha256).pixels, labels, boxes, crowds)

    found = [[Detection(m.label or "", _score_of(m), m.box) for m in one.marks[side] if m.box] for one in images]
    with _scoring:
        return score([example(one) for one in images], found, threshold)


def _score_of(mark: Mark) -> float:
    return 1 if mark.score is None else mark.score


def _confusion(paired: Sequence[Paired], side: int) -> list[ConfusionCell]:
    images = defaultdict(list)
    for one in paired:
        for pair in one.pairs[side]:
            images[pair.labels].append(one.predicted.image.pk)
    return [
        ConfusionCell(truth=truth, predicted=predicted, count=len(ids), images=sorted(set(ids)))
        for (truth, predicted), ids in sorted(images.items(), key=lambda cell: -len(cell[1]))
    ]


def _why_none(predictions: Predictions) -> str:
    reasons = {
        "one_sided": "were marked by only one of them",
        "taught": "taught one of the models",
        "unchecked": "were not reviewed in full",
    }
    why = [f"{count:,} {text}" for name, text in reasons.items() if (count := predictions.left_out[name])]
    return (
        "There is no reviewed image with an accepted box or polygon to compare on"
        f"{': ' if why else ''}{', '.join(why)}. Run each model beside the labels of other reviewed images."
    )
