"""A leased item as the API and the editor see it."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.urls import reverse

from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene
from judging.strap.review import findings_under_review
from labeler.datasets.files import PREVIEW_SIDE
from labeler.datasets.links import file_url
from labeler.datasets.models import Decision, State, Verdict, scene_of
from labeler.datasets.questions import describe_question
from labeler.datasets.state import Standing, advice_by_judge, open_opinions, rejects, verdicts_on
from labeler.projects.access import Member
from labeler.review.authors import authors_of
from labeler.review.drafts import drafts_to_offer
from labeler.review.gold.hands import as_annotation, as_image, as_verdicts, held_in
from labeler.review.models import Draft, Lease
from labeler.review.submission import Submission, resolve
from labeler.review.submitting import base_annotation

Json = dict[str, Any]


def describe_item(member: Member, lease: Lease) -> Json:
    project = member.project
    if lease.hand:
        held = held_in(lease.hand)
        image = as_image(lease.hand.attempt, held)
        annotation, verdicts = as_annotation(image, held), as_verdicts(lease.user.username, held)
        standing = Standing(verdicts)
    else:
        image, annotation, verdicts = lease.image, lease.annotation, verdicts_on(lease.image_id)
        standing = Standing(_visible(lease, verdicts))
    # No judge has seen a planted mistake, so any advice would show that an item is not gold.
    judges = [] if member.is_tested else advice_by_judge(verdicts)
    rows = annotation.mark_rows() if annotation else []
    values = [row.to_mark() for row in rows]
    decided = [(value, rejects(standing.on_mark(row))) for row, value in zip(rows, values, strict=True)]
    whole, on_image = standing.on_annotation(annotation), standing.on_image()
    return {
        "lease": lease.pk,
        "expires": lease.expires,
        "is_blind": lease.is_blind,
        "image": {
            "id": image.pk,
            "name": image.name,
            "width": image.width,
            "height": image.height,
            "state": State.COLLECTING if lease.is_blind else image.state,
            "version": lease.version,
            "preview": file_url(project, image, "preview"),
            "full": file_url(project, image, "full" if max(image.size) > PREVIEW_SIDE else "preview"),
            "history": reverse("history", args=[project.slug, image.pk]),
            "verdict": on_image and describe_verdict(on_image),
            "advice": _described(v for judge in judges for v in (judge.on_image(), judge.on_annotation(annotation))),
        },
        "annotation": annotation
        and {"id": annotation.pk, "author": authors_of(annotation), "author_kind": annotation.author_kind},
        "marks": [
            {
                "id": row.pk,
                **value.model_dump(),
                "paint": row.paint,
                "verdict": (stands := standing.on_mark(row)) and describe_verdict(stands),
                "advice": _described(judge.on_mark(row) for judge in judges),
            }
            for row, value in zip(rows, values, strict=True)
        ],
        "scene": annotation and annotation.scene,
        "question": describe_question(image),
        "answer": annotation.answer if annotation else "",
        "findings": _findings([str(row.pk) for row in rows], decided, scene_of(annotation)),
        "rework": describe_verdict(whole) if whole and rejects(whole) else None,
        "drafts": [describe_draft(draft) for draft in drafts_to_offer(lease)],
    }


def check_submission(lease: Lease, submission: Submission) -> Json:
    """What submitting would store, without storing it: the findings left, and each new object's details."""
    base = base_annotation(lease, submission)
    entries = resolve(submission, base)
    decided = [(e.value, e.verdict is not None and e.verdict.decision == Decision.REJECT) for e in entries]
    return {
        "findings": _findings([e.key for e in entries], decided, submission.scene or scene_of(base)),
        "objects": {entry.key: entry.value.strap for entry in entries if entry.is_new and entry.value.strap},
    }


def describe_verdict(verdict: Verdict) -> Json:
    fields = ["decision", "judge", "judge_kind", "score", "comment"]
    fields += ["reason"] if verdict.mark_id else ["criteria", "evidence"]
    return {name: getattr(verdict, name) for name in fields}


def describe_draft(draft: Draft) -> Json:
    return {name: getattr(draft, name) for name in ("id", "revision", "version", "saved", "work")}


def _described(verdicts: Iterable[Verdict | None]) -> list[Json]:
    return [describe_verdict(v) | ({} if v.mark_id else {"subject": v.subject}) for v in verdicts if v]


def _visible(lease: Lease, verdicts: list[Verdict]) -> list[Verdict]:
    """A blind reviewer sees no person's verdicts but their own."""
    if not lease.is_blind:
        return [verdict for verdict in verdicts if not verdict.advisory]
    own = {opinion.pk for opinion in open_opinions(lease.image) if opinion.user_id == lease.user_id}
    return [verdict for verdict in verdicts if verdict.review_id in own]


def _findings(keys: list[str], marks: Sequence[tuple[MarkValue, bool]], scene: Scene | None) -> list[Json]:
    return [
        {
            "mark": None if found.index is None else keys[found.index],
            "rule": found.rule,
            "field": found.field,
            "message": found.message,
        }
        for found in findings_under_review(marks, scene)
    ]
