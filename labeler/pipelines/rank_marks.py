"""Ranks a project's marks by all that is known of them, and learns how from its people's verdicts."""

import functools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime

from judging import geometry
from judging.certify.ranking import Ranking, learn
from judging.certify.signals import Facts, Signals, signals_of
from judging.geometry import Box
from labeler.datasets.models import Decision, Kind, Mark, Review, Verdict
from labeler.datasets.state import Standing, advice_by_judge, looked_at

MOST_REVIEWS = 1000  # the latest, so that learning costs the same in any project
NUDGE_IOU = 0.7  # a fix that keeps the label and this much of the box does not make the mark a wrong one


def load_marks(image_ids: Collection[int]) -> dict[int, list[Mark]]:
    """Every mark that each image ever had."""
    rows = defaultdict(list)
    for row in Mark.objects.filter(image__in=image_ids).named().defer("strap", "extra", "mask"):
        rows[row.image_id].append(row)
    return rows


def load_signals(marks: dict[int, list[Mark]]) -> dict[int, Signals]:
    advice = defaultdict(list)
    for verdict in Verdict.objects.filter(image__in=marks, advisory=True).exclude(mark=None):
        advice[verdict.image_id].append(verdict)
    return {pk: one for image, rows in marks.items() for pk, one in signals_by_id(rows, advice[image]).items()}


def signals_by_id(rows: Sequence[Mark], verdicts: Iterable[Verdict]) -> dict[int, Signals]:
    """Each mark's signals, among the marks that it arrived with, so that no person's verdict or fix shows in them."""
    judges, by_id = advice_by_judge(verdicts), {row.pk: row for row in rows}
    masked = {row.basis_id: row for row in rows if row.basis_id}
    together = defaultdict(list)
    for row in rows:
        if row.shape != "note" and not row.basis_id:
            together[row.annotation_id].append(masked.get(row.pk, row))
    signals: dict[int, Signals] = {}
    for group in together.values():
        found = signals_of([_facts(row, judges) for row in group])
        signals |= {row.basis_id or row.pk: one for row, one in zip(group, found, strict=True)}
    return {pk: signals[row.basis_id or pk] for pk, row in by_id.items() if (row.basis_id or pk) in signals}


@functools.lru_cache(maxsize=8)
def learn_ranking(project_id: int, until: datetime) -> Ranking:
    """Fits a ranking to the verdicts given before `until`, so that every worker on a job comes to the same one."""
    given = looked_at(Verdict.objects.filter(image__project=project_id, image__binned=0, created__lt=until))
    reviews = Review.objects.filter(image__project=project_id, pk__in=given.values("review"))
    images = set(reviews.order_by("-pk").values_list("image", flat=True)[:MOST_REVIEWS])
    marks = load_marks(images)
    signals = load_signals(marks)
    standing = Standing(given.filter(image__in=images))
    proposed = Mark.objects.filter(image__in=images).exclude(annotation__author_kind=Kind.PERSON)
    by_machines = set(proposed.filter(basis=None).values_list("pk", flat=True))
    examples = [
        (signals[pk], is_right)
        for rows in marks.values()
        for pk, is_right in _outcomes(rows, standing)
        if pk in by_machines and pk in signals
    ]
    return learn([one for one, _ in examples], [is_right for _, is_right in examples])


def _outcomes(rows: Sequence[Mark], standing: Standing) -> Iterator[tuple[int, bool]]:
    """Whether people found each mark right, following it through masks and fixes."""
    settled = [row for row in rows if row.replaces_id and (row.basis_id or standing.on_mark(row))]
    successors = {row.replaces_id: row for row in sorted(settled, key=lambda row: row.pk)}
    for row in rows:
        last = row
        while last.pk in successors:
            last = successors[last.pk]
        if verdict := standing.on_mark(last):
            yield row.pk, verdict.decision == Decision.ACCEPT and _says_the_same(row, last)


def _says_the_same(first: Mark, last: Mark) -> bool:
    is_near = first.geometry == last.geometry or geometry.iou(bounds_of(first), bounds_of(last)) >= NUDGE_IOU
    return is_near and _label(first) == _label(last)


def _facts(row: Mark, judges: Sequence[Standing]) -> Facts:
    advice = list(filter(None, (judge.on_mark(row) for judge in judges)))
    scores = {verdict.judge: verdict.score for verdict in advice if verdict.score is not None}
    passes = {name: value for verdict in advice for name, value in verdict.signals.items()}
    return Facts(_label(row), bounds_of(row), row.score, scores, passes)


def _label(row: Mark) -> str | None:
    return row.label.current.name if row.label else None


def bounds_of(row: Mark) -> Box:
    return geometry.in_order(row.geometry) if row.kind.has_box else geometry.bounds(row.geometry or [(0, 0)])
