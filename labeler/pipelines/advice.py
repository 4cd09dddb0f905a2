"""Stores a judge's conclusions as verdicts that advise people and decide nothing."""

from collections.abc import Sequence

from judging.marks import Mark as MarkValue
from judging.routes.config import Route
from judging.steps.judgement import Judgement
from labeler.datasets.models import Annotation, Decision, Image, Kind, Mark, Verdict
from labeler.datasets.state import lock_image, refresh_state

CONTENT = ("decision", "score", "comment", "criteria", "evidence")


def store_advice(
    image: Image, route: Route, judgement: Judgement, annotation: Annotation | None = None, rows: Sequence[Mark] = ()
) -> Verdict:
    """It is about the annotation if one is given, else the image. Advice that repeats the judge's last adds no row."""
    image = lock_image(image.pk)
    whole = Verdict(subject=Verdict.Subject.ANNOTATION if annotation else Verdict.Subject.IMAGE, annotation=annotation)
    parts = [
        (Verdict(subject=Verdict.Subject.MARK, mark=rows[index]), one) for index, one in judgement.on_marks.items()
    ]
    earlier = image.verdicts.filter(advisory=True, judge=route.name).exclude(judge_kind=Kind.PERSON).order_by("pk")
    last = {(verdict.mark_id, verdict.annotation_id): verdict for verdict in earlier}
    new = []
    for verdict, one in [(whole, judgement), *parts]:
        verdict.image, verdict.advisory, verdict.judge = image, True, route.name
        verdict.judge_kind = Kind.MODEL if route.does("talk") else Kind.RULE
        verdict.decision = Decision.ACCEPT if one.accepts else Decision.REJECT
        verdict.score, verdict.comment = one.score, one.reason
        verdict.criteria = [{"criterion": criterion, "passed": passed} for criterion, passed in one.criteria.items()]
        verdict.evidence = [mark.model_dump(mode="json") for mark in one.marks]
        before = last.get((verdict.mark_id, verdict.annotation_id))
        if before and all(getattr(before, name) == getattr(verdict, name) for name in CONTENT):
            verdict.pk = before.pk
        else:
            new.append(verdict)
    Verdict.objects.bulk_create(new)
    refresh_state(image)
    return whole


def to_judgement(verdict: Verdict, on_marks: Sequence[Verdict | None] = ()) -> Judgement:
    return Judgement(
        verdict.decision == Decision.ACCEPT,
        ". ".join(filter(None, [verdict.get_reason_display(), verdict.comment])),
        {result["criterion"]: result["passed"] for result in verdict.criteria},
        [MarkValue.model_validate(mark) for mark in verdict.evidence],
        on_marks={index: to_judgement(one) for index, one in enumerate(on_marks) if one},
    )
