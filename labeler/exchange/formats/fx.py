"""fx: one file of marks an image. The format holds nothing else, so verdicts go in a file of their own."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q

from judging import fx
from judging.marks import Mark
from judging.strap.inventory import empty_scene
from labeler.datasets.models import Review, State, Verdict
from labeler.exchange.bundle import VERDICTS, Bundle, to_json
from labeler.exchange.selection import Chosen, Selection


def recognises(document: dict[str, Any]) -> bool:
    return "kind" in document


def read(document: dict[str, Any]) -> tuple[list[Mark], None]:
    return fx.read_marks(document), None


def write(selection: Selection, bundle: Bundle) -> None:
    with bundle.open(VERDICTS) as verdicts:
        for batch in selection.batches():
            for chosen in batch:
                bundle.write_json(f"{chosen.image.name}.annotations.json", fx.write_marks(chosen.marks))
                bundle.losses["inventories' scene fields"] += chosen.scene not in (None, empty_scene())
            verdicts.writelines(_verdict_lines(Q(image__in=[chosen.image for chosen in batch]), batch))
        rejected = Q(image__project=selection.project, image__state=State.REJECTED, subject=Verdict.Subject.IMAGE)
        verdicts.writelines(_verdict_lines(rejected, []))


def _verdict_lines(which: Q, batch: list[Chosen]) -> Iterator[bytes]:
    places = {row.pk: place for chosen in batch for place, row in enumerate(chosen.rows)}
    still_blind = Q(review__action=Review.Action.OPINION, review__version=F("image__version"))
    verdicts = Verdict.objects.filter(which).exclude(still_blind).annotate(name=F("image__name"))
    for verdict in verdicts.order_by("name", "pk").iterator():
        line: dict[str, Any] = {
            "image": verdict.name,
            "subject": verdict.subject,
            "verdict": verdict.decision,
        }
        if verdict.mark_id:
            line |= {"mark": verdict.mark_id, "index": places.get(verdict.mark_id)}
        line |= {
            "judge": verdict.judge,
            "judge_kind": verdict.judge_kind,
            "time": verdict.created.isoformat(),
        }
        line |= {
            name: value for name in ("advisory", "reason", "comment", "criteria") if (value := getattr(verdict, name))
        }
        if verdict.score is not None:
            line["score"] = verdict.score
        if verdict.evidence:
            line["evidence"] = [fx.write_mark(Mark.model_validate(mark)) for mark in verdict.evidence]
        yield to_json(line) + b"\n"
