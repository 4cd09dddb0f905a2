"""What a member could do next in a project, the most pressing first."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Q, QuerySet

from labeler.certificates.audits import audits_left
from labeler.certificates.frozen import certificate_on_offer
from labeler.certificates.models import Stage
from labeler.clips.next_step import next_clip_step
from labeler.datasets.define_labels import held_labels
from labeler.datasets.models import Hold, Label, State
from labeler.exchange.formats.coco_ids import unnamed
from labeler.home.learning_steps import ask_what_to_find, draw_first_images, teach_a_model
from labeler.home.standing import Standing
from labeler.home.step import Step, some, url_of
from labeler.home.team_steps import answer_questions, chase_assignments, do_own_work, invite
from labeler.inspection.inspect_projects import last_inspection
from labeler.inspection.job_kinds import INSPECT
from labeler.inspection.open_suspects import likely_suspects
from labeler.jobs.kinds import kind_of
from labeler.jobs.models import Item
from labeler.learning.teaching_order import QUEUE
from labeler.pipelines.budgets import is_at_budget
from labeler.pipelines.takes import awaiting_choice, awaiting_repair
from labeler.projects.access import Member
from labeler.review.leases import available, open_to, skips_of
from labeler.review.queues import blind_queues

CHOOSE_FILES = "#files"  # in place of a URL: the button opens the page's file chooser
FEWEST_TO_CERTIFY = 20  # images to review
FEWEST_TO_INSPECT = 20  # finished images
MAX_COUNTED = 1000  # so that the page costs the same in any project


def next_steps(member: Member, standing: Standing) -> list[Step]:
    """There is always one. The first is the next step, and the rest can wait."""
    steps = [step for rule in RULES for step in rule(member, standing)]
    pressing = [step for step in steps if not step.can_wait] or [_at_rest(member, standing)]
    return pressing + [step for step in steps if step.can_wait]


def _retry(member: Member, standing: Standing) -> Iterator[Step]:
    """Only the latest job counts: whoever started another has moved on."""
    if not (member.can_lead and standing.jobs):
        return
    latest, job = standing.jobs[0], standing.jobs[0].job
    if is_at_budget(job):
        url = url_of(member, "job", job.pk)
        yield Step(f"“{job.title}” reached its budget", job.error, "Raise the budget", url, is_trouble=True)
    elif job.error:
        title = "The model could not run" if kind_of(job).runs_models else f"“{job.title}” stopped"
        yield Step(title, job.error, "Retry", url_of(member, "retry-job", job.pk), is_post=True, is_trouble=True)
    elif failed := latest.counts[Item.State.FAILED]:
        title, url = f"{some(failed, 'item')} of “{job.title}” failed", url_of(member, "job", job.pk)
        detail = "Its page gives the cause of each."
        yield Step(title, detail, "See why", url, is_trouble=True, can_wait=failed < latest.total)


def _wait_for_import(member: Member, standing: Standing) -> Iterator[Step]:
    for progress in standing.jobs:
        if kind_of(progress.job).adds_images and progress.left:
            detail = f"{some(progress.left, 'file')} to go. You can leave this page."
            yield Step("Files are being imported", detail, "Watch", url_of(member, "job", progress.job.pk))
            return


def _name_labels(member: Member, standing: Standing) -> Iterator[Step]:
    """A COCO results file gives its categories only numbers, and a closed list holds the names that it lacks."""
    if not member.can_lead:
        return
    labels = Label.objects.filter(project=member.project, merged_into=None).aggregate(
        numbered=Count("pk", filter=Q(name__regex=f"^{unnamed('[0-9]+')}$")),
        held=Count("pk", filter=Q(hold=Hold.HELD)),
    )
    if labels["held"] and (count := held_labels(member.project).count()):
        detail = "Exports leave their marks out until you map, add or drop them."
        yield Step(f"{some(count, 'label')} not in your list", detail, "Decide", url_of(member, "labels"))
    if count := labels["numbered"]:
        detail = "Rename them under Data, or add a COCO file with their categories and no images."
        yield Step(f"{some(count, 'label')} with only a number", detail, "Choose the file", CHOOSE_FILES)


def _define_labels(member: Member, standing: Standing) -> Iterator[Step]:
    if member.can_lead and not standing.total:
        detail, url = "Give them colours, keys and attributes, if you know them already.", url_of(member, "labels")
        yield Step("Labels can come first", detail, "Define labels", url, can_wait=True)


def _settle(member: Member, standing: Standing) -> Iterator[Step]:
    count = standing.counts[State.DISPUTED] if member.can_lead else 0
    if count and (first := member.project.images.filter(state=State.DISPUTED).order_by("name").first()):
        title, url = f"Reviewers disagree on {some(count, 'image')}", url_of(member, "dispute", first.pk)
        yield Step(title, "Their reviews are side by side, for you to choose between.", "Settle", url)


def _see_to_clips(member: Member, standing: Standing) -> Iterator[Step]:
    if step := next_clip_step(member):
        yield Step("A clip needs you", step.text, step.action, step.url)


def _fix_findings(member: Member, standing: Standing) -> Iterator[Step]:
    found = member.project.images.exclude(findings="").exclude(state=State.REJECTED)
    if member.can_review and (count := _count(found)):
        title, url = f"Rule findings on {some(count, 'image', MAX_COUNTED)}", url_of(member, "walk", finding="any")
        # A person may let a finding stand, so those on reviewed images hold nothing up.
        can_wait = not found.filter(is_open=True).exists()
        yield Step(title, "The editor shows each beside its field.", "Fix them", url, can_wait=can_wait)


def _certify(member: Member, standing: Standing) -> Iterator[Step]:
    certificate = member.project.certificates.filter(stage=Stage.AUDITING).order_by("pk").last()
    if certificate is None:
        return
    if member.can_review and (left := audits_left(member.project, member.user)):
        detail = "Drawn at random for a certificate."
        yield Step(f"{some(left, 'audit')} to do", detail, "Audit", url_of(member, "audit"))
    elif member.can_lead and standing.to_review:
        url = url_of(member, "certificate", certificate.pk)
        title = f"Certificate {certificate.pk} {'has had its' if certificate.budget else 'needs'} audits"
        yield Step(
            title, "See what it can prove, then issue or abandon it.", "Open it", url, can_wait=not certificate.budget
        )


def _run_a_model(member: Member, standing: Standing) -> Iterator[Step]:
    project, unmarked = member.project, standing.counts[State.UNMARKED]
    if not (member.can_lead and unmarked) or standing.marking or (standing.jobs and standing.jobs[0].job.error):
        return
    if project.criteria_list:  # the pictures themselves are in question, so a detector's boxes are beside the point
        if not project.jobs.filter(settings__plan__judge__has_key="route").exists():
            title, url = f"{some(unmarked, 'image')} to judge", url_of(member, "models", criteria="")
            yield Step(title, "A model tries each against your criteria, and marks where it fails.", "Judge", url)
    elif standing.loop.keeps_learning:  # it marks them itself
        return
    elif count := unmarked - project.questions.filter(image__state=State.UNMARKED).count():
        title, button = f"{some(count, 'image')} with no marks", f"Mark {count:,} with the model"
        detail, can_wait = (
            "The built-in detector knows 80 everyday objects, such as people and cars.",
            count < standing.to_review,
        )
        if standing.model:
            detail = f"Model {standing.model.number} draws the labels that it learned here."
        yield Step(title, detail, button, url_of(member, "annotate"), is_post=True, can_wait=can_wait)
        if count == standing.total:
            detail, url = "A model can try generated pictures against yours.", url_of(member, "models", criteria="")
            yield Step("Or judge them by criteria", detail, "Set criteria", url, can_wait=True)


def _compare_takes(member: Member, standing: Standing) -> Iterator[Step]:
    if member.can_lead and awaiting_choice(member.project).exists():
        detail = "Each is beside the picture that it came from. Keep the best."
        yield Step("There are new takes", detail, "Compare the takes", url_of(member, "all-takes"))


def _review(member: Member, standing: Standing) -> Iterator[Step]:
    marked, unmarked, left = standing.to_review, standing.counts[State.UNMARKED], standing.open
    if not member.can_review:
        return
    if skips_of(member.user, member.project).filter(image__is_open=True).count() >= max(left, 1):
        title, url = f"You skipped the last {some(left, 'image')}", url_of(member, "unskip")
        yield Step(title, "Someone else may take them, too.", "Bring them back", url, is_post=True)
        return
    unassigned = member.project.images.filter(is_open=True, allotment=None)
    if standing.has_team and left and not open_to(unassigned, member.user).exists():
        return
    if standing.marking:
        title = f"The model has {some(standing.marking, 'image')} to go"
        detail = "You can review each as soon as it is ready. The first run downloads the model."
    elif marked:
        title, detail = f"{some(marked, 'image')} to review", "Accept, reject or fix each mark with one key."
    elif _can_give_opinion(member, standing):
        title, detail = "Some images need your opinion", "They are reviewed blind, by more than one person."
    elif unmarked and member.project.questions.exists():
        title, detail = f"{some(unmarked, 'question')} to answer", "Give each answer, and mark what backs it."
    elif unmarked and standing.loop.keeps_learning and not standing.model:
        title, detail = draw_first_images(standing)
    elif unmarked and member.project.criteria_list:
        title, detail = f"{some(unmarked, 'image')} to review", "Pass or fail each picture on your criteria."
    elif unmarked:
        title, detail = f"{some(unmarked, 'image')} to review", "Draw what belongs on each, or judge it as it is."
    else:
        return
    teaching = member.project.queues.filter(name=QUEUE).first() if standing.loop.keeps_learning else None
    yield Step(
        title, detail, "Start reviewing", url_of(member, "review", **({"queue": str(teaching.pk)} if teaching else {}))
    )


def _repair(member: Member, standing: Standing) -> Iterator[Step]:
    if not (member.can_lead and standing.counts[State.REJECTED]) or standing.marking:
        return
    if count := _count(awaiting_repair(member.project)):
        title = f"{some(count, 'rejected image', MAX_COUNTED)} to repair"
        yield Step(title, "A model redraws the marked areas.", "Repair", url_of(member, "models", retake=""))


def _fix_suspects(member: Member, standing: Standing) -> Iterator[Step]:
    """Looks only after a recent inspection, or when all else is done, so that most overviews pay no query."""
    is_recent = any(progress.job.kind == INSPECT.name for progress in standing.jobs)
    if not (member.can_lead and standing.total and (is_recent or not standing.open)):
        return
    if count := _count(likely_suspects(member.project)):
        title, url = f"{some(count, 'likely mistake', MAX_COUNTED)} in the labels", url_of(member, "fix-suspects")
        yield Step(title, "An inspection found them. Most take one key.", "Fix them", url, can_wait=standing.open > 0)
    elif not is_recent and standing.finished >= FEWEST_TO_INSPECT and not last_inspection(member.project):
        detail = "An inspection looks for wrong labels, missing objects, loose boxes and copies of images."
        yield Step("Are there mistakes in the labels?", detail, "Inspect", url_of(member, "suspects"), can_wait=True)


def _offer_certificate(member: Member, standing: Standing) -> Iterator[Step]:
    if not member.can_lead or standing.to_review < FEWEST_TO_CERTIFY:
        return
    if offer := certificate_on_offer(member.project, standing.model.scores["precision"] if standing.model else None):
        detail = f"About {offer.audits} random audits can accept the surest {offer.unit}, under a bound on the error."
        url = url_of(member, "certificates", unit=offer.unit)
        yield Step("Certifying would now pay", detail, "Try a certificate", url, can_wait=True)


RULES = (
    _retry,
    _wait_for_import,
    _name_labels,
    answer_questions,
    _settle,
    do_own_work,
    _see_to_clips,
    _fix_findings,
    _certify,
    ask_what_to_find,
    teach_a_model,
    _compare_takes,
    _run_a_model,
    _review,
    _repair,
    _fix_suspects,
    chase_assignments,
    invite,
    _define_labels,
    _offer_certificate,
)


def _at_rest(member: Member, standing: Standing) -> Step:
    """When nothing is this member's to do."""
    counts, export = standing.counts, url_of(member, "export")
    if not standing.total and member.can_lead:
        detail = "Drop them anywhere on this page, with any labels that you have. A model can mark the rest."
        return Step("Add your images", detail, "Choose files", CHOOSE_FILES)
    if not standing.total:
        return Step("No images yet", "A lead has to add some before there is anything to review.")
    if standing.finished == standing.total:
        return Step("Every image is reviewed", "An export holds the marks that were accepted.", "Export", export)
    if not member.can_review:
        detail = "You can look at the images, and export what has been accepted so far."
        return Step("The review is under way", detail, "See the images", url_of(member, "gallery"))
    if standing.open > counts[State.COLLECTING]:
        url = url_of(member, "assignments" if member.can_lead else "my-work")
        return Step("The rest is with other people", "It is assigned to them, or waits for them.", "See the work", url)
    if counts[State.PENDING]:
        title = f"{some(counts[State.PENDING], 'image')} awaiting approval"
        return Step(title, "Someone other than its author has to approve each.", "See the team", url_of(member, "team"))
    if not counts[State.COLLECTING]:
        return Step("Nothing is left for you", f"A lead has to settle {some(counts[State.DISPUTED], 'dispute')}.")
    title = f"{some(counts[State.COLLECTING], 'image')} awaiting other people's opinions"
    return Step(title, "A blind review needs more than one person.", "See the team", url_of(member, "team"))


def _can_give_opinion(member: Member, standing: Standing) -> bool:
    if not standing.counts[State.COLLECTING]:
        return False
    most = max((queue.opinions for queue in blind_queues(member.project)), default=2)
    return available(member.project.images.filter(state=State.COLLECTING), member.user, most).exists()


def _count(rows: QuerySet[Any]) -> int:
    return rows.values("pk")[: MAX_COUNTED + 1].count()
