"""Stores a judge's conclusions as verdicts that advise people and decide nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

from judging.certify.ranking import Ranking
from judging.certify.whole_images import LEFT_OUT
from judging.marks import Mark as MarkValue
from judging.routes.config import Route
from judging.steps.judgement import Judgement
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Verdict, Who
from labeler.pipelines.rank_marks import load_marks, signals_by_id

CONTENT = ("decision", "score", "comment", "criteria", "evidence", "signals", "chance")


def store_advice(
    image: Image,
    route: Route,
    judgement: Judgement,
    annotation: Annotation | None = None,
    rows: Sequence[Mark] = (),
    *,
    agreed: Mapping[int, float] | None = None,
    left_out: float | None = None,
    ranking: Ranking | None = None,
    job: int | None = None,
) -> Verdict:
    """Stores a verdict on the annotation, or else on the image, and on each judged mark. A repeat adds no row.

    `agreed` is how well a second pass agreed with some of `rows`, by index, and `left_out` its best score elsewhere.
    """
    subject = Verdict.Subject.ANNOTATION if annotation else Verdict.Subject.IMAGE
    whole = _to_verdict(image, route, judgement, subject, annotation=annotation)
    whole.signals = {} if left_out is None else {LEFT_OUT: left_out}
    on_marks = []
    for index, one in judgement.on_marks.items():
        signals = {"agreement": agreed[index]} if agreed and index in agreed else {}
        on_marks.append(_to_verdict(image, route, one, Verdict.Subject.MARK, mark=rows[index], signals=signals))
    with change_image(image.pk, job=job) as change:
        earlier = list(image.verdicts.filter(advisory=True).exclude(judge_kind=Kind.PERSON).order_by("pk"))
        _rank(image, on_marks, [verdict for verdict in earlier if verdict.judge != route.name], ranking or Ranking())
        last = {(one.mark_id, one.annotation_id): one for one in earlier if one.judge == route.name}
        new = []
        for verdict in [whole, *on_marks]:
            before = last.get((verdict.mark_id, verdict.annotation_id))
            if before and all(getattr(before, name) == getattr(verdict, name) for name in CONTENT):
                verdict.pk = before.pk
            else:
                new.append(verdict)
        change.add_verdicts(Who(Kind(whole.judge_kind), route.name), new)
    return whole


def _to_verdict(image: Image, route: Route, judgement: Judgement, subject: str, **fields: Any) -> Verdict:
    return Verdict(
        image=image,
        subject=subject,
        advisory=True,
        judge=route.name,
        judge_kind=Kind.RULE if route.kind in ("rules", "python") else Kind.MODEL,
        decision=Decision.ACCEPT if judgement.accepts else Decision.REJECT,
        score=judgement.score,
        comment=judgement.reason,
        criteria=[{"criterion": criterion, "passed": passed} for criterion, passed in judgement.criteria.items()],
        evidence=[mark.model_dump(mode="json") for mark in judgement.marks],
        **fields,
    )


def _rank(image: Image, fresh: Sequence[Verdict], others: Sequence[Verdict], ranking: Ranking) -> None:
    """Gives each verdict that measured something its mark's chance of being right, all judges considered."""
    if measured := [verdict for verdict in fresh if verdict.score is not None or verdict.signals]:
        signals = signals_by_id(load_marks([image.pk])[image.pk], [*others, *fresh])
        chances = dict(zip(signals, ranking.chances(list(signals.values())).round(6).tolist(), strict=True))
        for verdict in measured:
            verdict.chance = chances.get(verdict.mark_id or 0)


def to_judgement(verdict: Verdict, on_marks: Sequence[Verdict | None] = ()) -> Judgement:
    return Judgement(
        verdict.decision == Decision.ACCEPT,
        ". ".join(filter(None, [verdict.get_reason_display(), verdict.comment])),
        {result["criterion"]: result["passed"] for result in verdict.criteria},
        [MarkValue.model_validate(mark) for mark in verdict.evidence],
        on_marks={index: to_judgement(one) for index, one in enumerate(on_marks) if one},
    )
