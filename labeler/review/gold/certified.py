"""Where real items arrive with some marks decided by a certificate, gold has to arrive that way too."""

from collections.abc import Sequence
from dataclasses import dataclass

from judging.conflicts import Conflict, match_marks
from judging.marks import Mark as MarkValue
from labeler.datasets.models import Decision, Kind, Mark, Verdict
from labeler.datasets.state import Standing
from labeler.review.gold.hands import HeldMark
from labeler.review.submission import MarkVerdict


@dataclass(frozen=True)
class Example:
    """A mark of the queue, and a certificate's verdict on it if it has one."""

    value: MarkValue
    verdict: Verdict | None


def examples_of(rows: Sequence[Mark]) -> list[Example]:
    standing = Standing(Verdict.objects.filter(image__in={row.image_id for row in rows}, judge_kind=Kind.CERTIFICATE))
    return [Example(row.to_mark(), standing.on_mark(row)) for row in rows]


def certify_like(
    marks: Sequence[HeldMark], right: Sequence[MarkValue], examples: Sequence[Example], planted: MarkValue | None
) -> None:
    """Each gets the verdict of the example most like it, unless that would mislead the reviewer or do their test."""
    for match in match_marks(right, [mark.value for mark in marks]):
        if match.other is None or (planted and marks[match.other].value.bounds == planted.bounds):
            continue
        mark = marks[match.other]
        due = {None: Decision.ACCEPT, Conflict.EXTRA: Decision.REJECT}.get(match.conflict)
        verdict = _most_like(mark.value, examples).verdict
        if due and verdict and verdict.decision == due:
            mark.verdict, mark.certificate = MarkVerdict(decision=due), verdict.judge


def _most_like(mark: MarkValue, examples: Sequence[Example]) -> Example:
    return min(
        examples, key=lambda one: (one.value.label != mark.label, abs((one.value.score or 0) - (mark.score or 0)))
    )
