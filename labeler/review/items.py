"""A leased item as the API and the editor see it."""

from judging.marks import Mark as MarkValue
from judging.strap.inventory import Scene
from judging.strap.review import findings_under_review
from labeler.datasets.files import PREVIEW_SIDE
from labeler.datasets.image_urls import image_url
from labeler.datasets.links import file_url, tiles_url
from labeler.datasets.models import Annotation, Decision, Image, Mark, State, Verdict, scene_of
from labeler.datasets.questions import describe_question
from labeler.datasets.state import Standing, advice_by_judge, decided_state, rejects
from labeler.projects.access import Member
from labeler.review.approvals import awaiting_approval, may_approve
from labeler.review.authors import authors_of
from labeler.review.choose_work import work_of
from labeler.review.drafts import drafts_to_offer
from labeler.review.models import Lease
from labeler.review.resources import (
    CheckedSubmission,
    DraftResource,
    Finding,
    ItemAnnotation,
    ItemImage,
    ItemImageVerdict,
    ItemMark,
    ItemQuestion,
    ItemResource,
)
from labeler.review.submission import Submission, resolve
from labeler.review.visible import visible_threads
from labeler.statements import run_query, select

# Most items have none of these, and one statement takes less time than four.
HAS_EXTRAS = """SELECT EXISTS (SELECT 1 FROM datasets_verdict WHERE image_id = {image}),
    EXISTS (SELECT 1 FROM review_draft WHERE image_id = {image}),
    EXISTS (SELECT 1 FROM datasets_question WHERE image_id = {image}),
    EXISTS (SELECT 1 FROM review_thread WHERE image_id = {image} AND resolved IS NULL)"""


def describe_item(member: Member, lease: Lease) -> ItemResource:
    [(has_verdicts, has_drafts, has_question, has_threads)] = run_query(HAS_EXTRAS, image=lease.image_id)
    verdicts = select(Verdict, order="id", image_id=lease.image_id) if has_verdicts and not lease.hand_id else []
    image, annotation, standing = work_of(lease).handed_out(verdicts)
    drafts = drafts_to_offer(lease) if has_drafts else []
    # Gold has no advice and no earlier marks, so showing either would tell a tested member which items are real.
    judges = [] if member.is_tested else advice_by_judge(verdicts)
    replaced = dict(image.marks.values_list("pk", "replaces")) if drafts and not member.is_tested else {}
    rows = annotation.marks_as_read if annotation else []
    marks = [(row, row.to_mark(), standing.on_mark(row)) for row in rows]
    on_whole = standing.on_annotation(annotation)
    advice = (verdict for judge in judges for verdict in (judge.on_image(), judge.on_annotation(annotation)))
    decided = {str(row.pk): (value, rejects(verdict)) for row, value, verdict in marks}
    return ItemResource(
        lease=lease.pk,
        expires=lease.expires,
        is_blind=lease.is_blind,
        image=ItemImage.of(
            image,
            state=_state_shown(member, lease, image, annotation, [bool(verdict) for *_, verdict in marks], standing),
            version=lease.version,
            preview=file_url(member.project, image, "preview"),
            full=file_url(member.project, image, "full" if max(image.size) > PREVIEW_SIDE else "preview"),
            tiles=tiles_url(member.project, image),
            history=image_url("history", member.project.slug)(image.pk),
            verdict=standing.on_image(),
            advice=list(filter(None, advice)),
        ),
        annotation=ItemAnnotation.of(annotation, author=authors_of(annotation)) if annotation else None,
        marks=[_mark(row, value, verdict, judges, replaced) for row, value, verdict in marks],
        scene=(scene := scene_of(annotation)),
        question=ItemQuestion(**question) if has_question and (question := describe_question(image)) else None,
        answer=annotation.answer if annotation else "",
        findings=_findings(decided, scene),
        rework=ItemImageVerdict.of(on_whole) if rejects(on_whole) else None,
        drafts=[DraftResource.of(draft) for draft in drafts],
        approves=_whose_work(member, image),
        open_threads=visible_threads(member).filter(image=image.pk, resolved=None).count() if has_threads else 0,
    )


def _state_shown(
    member: Member, lease: Lease, image: Image, annotation: Annotation | None, decided: list[bool], standing: Standing
) -> str:
    if lease.is_blind:
        return State.COLLECTING
    # Gold never awaits approval, so a tested member is shown the state that their work would have without it.
    return decided_state(annotation, decided, standing) if member.is_tested and not lease.hand_id else image.state


def _whose_work(member: Member, image: Image) -> list[str]:
    if image.state != State.PENDING or not may_approve(member.user, image):
        return []
    return list(dict.fromkeys(review.judge for review in awaiting_approval(image)))


def check_submission(lease: Lease, submission: Submission) -> CheckedSubmission:
    """What submitting would store, without storing it: the findings left, and each new object's details."""
    base = work_of(lease).base(submission)
    entries = resolve(submission, base)
    decided = {e.key: (e.value, e.verdict is not None and e.verdict.decision == Decision.REJECT) for e in entries}
    return CheckedSubmission(
        findings=_findings(decided, submission.scene or scene_of(base)),
        objects={entry.key: entry.new.strap for entry in entries if entry.new and entry.new.strap},
    )


def _mark(
    row: Mark, value: MarkValue, verdict: Verdict | None, judges: list[Standing], replaced: dict[int, int | None]
) -> ItemMark:
    earlier = [row.pk]
    while older := replaced.get(earlier[-1]):
        earlier.append(older)
    advice = [given for judge in judges if (given := judge.on_mark(row))]
    own = {"id": row.pk, "paint": row.paint, "verdict": verdict, "advice": advice, "replaces": earlier[1:]}
    return ItemMark.model_validate(vars(value) | own)


def _findings(marks: dict[str, tuple[MarkValue, bool]], scene: Scene | None) -> list[Finding]:
    """Each mark is under its key, with whether it is rejected."""
    keys = list(marks)
    return [
        Finding.of(found, mark=None if found.index is None else keys[found.index])
        for found in findings_under_review(list(marks.values()), scene)
    ]
