"""Near-duplicates and leaks: keeping one image, or moving them into one split, for one pair or for all."""

from collections import defaultdict
from collections.abc import Collection

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from judging.errors import Refused
from labeler.datasets.models import Decision, Image, Split, State
from labeler.deleting.bin_images import delete_images, restore_images, start_deleting
from labeler.errors import Conflict
from labeler.gallery.arrange_images import Arrangement, start_arranging
from labeler.inspection.answer_suspects import close, is_unanswered, reopen_suspect
from labeler.inspection.models import PAIRS, Suspect
from labeler.inspection.open_suspects import open_suspects
from labeler.inspection.store_suspects import pair_kind
from labeler.jobs.models import Job
from labeler.projects.access import Member
from labeler.projects.models import Project, Role
from labeler.review.gold.keys import gold_images


@transaction.atomic
def keep_one(member: Member, suspect: Suspect, kept: int) -> None:
    """The other goes to the bin. What it was paired with is now paired with the one that is kept."""
    member.require(Role.LEAD)
    if not suspect.is_pair or kept not in (suspect.image_id, suspect.other_id):
        raise Refused("The image to keep has to be one of a pair.")
    if is_unanswered(member, suspect, Suspect.Outcome.FIXED):
        gone = suspect.image_id + (suspect.other_id or 0) - kept
        close(member, suspect, Suspect.Outcome.FIXED)
        _pair_again(member.project, gone, kept)
        delete_images(member.project, [gone], member.user)


@transaction.atomic
def move_pair(member: Member, suspect: Suspect, split: Split) -> None:
    """Their other copies move too, or mending one leak could make another."""
    member.require(Role.LEAD)
    if suspect.kind != Suspect.Kind.LEAK:
        raise Refused("Only a leak's images are moved into one split.")
    if is_unanswered(member, suspect, Suspect.Outcome.FIXED):
        group = next(group for group in _groups(_known_pairs(member.project)) if suspect.image_id in group)
        close(member, suspect, Suspect.Outcome.FIXED)
        _move(member, group, split)


@transaction.atomic
def take_back(member: Member, suspect: Suspect) -> None:
    """Any answer to any suspect, but for a move between splits."""
    if not (suspect.is_pair and suspect.outcome == Suspect.Outcome.FIXED):
        return reopen_suspect(member, suspect)
    member.require(Role.LEAD)
    if not restore_images(member.project, [suspect.image_id, suspect.other_id or 0], member.user):
        raise Conflict("Neither image can be brought back from the bin. A move between splits is undone from its job.")
    return close(member, suspect, "")


def spare_copies(project: Project, kind: str = "") -> list[int]:
    """All but one of each group: the gold one, or else the one with most accepted marks, or most pixels."""
    groups = _groups(open_suspects(project, kind).filter(kind__in=PAIRS))
    gold, worth = set(gold_images(project).values_list("pk", flat=True)), {}
    ids, accepted = sorted(set().union(*groups)), Q(marks__is_current=True, marks__decision=Decision.ACCEPT)
    for start in range(0, len(ids), 500):
        for one in Image.objects.filter(pk__in=ids[start : start + 500]).annotate(
            count=Count("marks", filter=accepted)
        ):
            is_marked = one.state != State.UNMARKED
            worth[one.pk] = one.pk in gold, one.count, is_marked, one.width * one.height, -one.pk
    return [pk for group in groups for pk in sorted(group & worth.keys(), key=worth.__getitem__)[:-1]]


def keep_one_of_each(member: Member, kind: str = "") -> Job:
    """The suspects are left open, and so come back if the job is undone."""
    if not (spare := spare_copies(member.project, kind)):
        raise Refused("No copies are left.")
    return start_deleting(member.project, member.project.images.filter(pk__in=spare), member.user)


@transaction.atomic
def move_all_leaks(member: Member, split: Split | None = None) -> list[Job]:
    """A job for each split. By default a group goes to the first of train, val and test that it has."""
    project, moved = member.project, defaultdict[Split, set[int]](set)
    if not (leaking := set(open_suspects(project, Suspect.Kind.LEAK).values_list("image", flat=True))):
        raise Refused("No leaks are left.")
    splits = dict(project.images.exclude(split="").values_list("pk", "split"))
    for group in _groups(_known_pairs(project)):
        if group & leaking:
            own = {splits.get(pk) for pk in group}
            moved[split or next((one for one in Split if one in own), Split.TRAIN)] |= group
    return [_move(member, ids, one) for one, ids in moved.items()]


def _known_pairs(project: Project) -> QuerySet[Suspect]:
    pairs = project.suspects.filter(kind__in=PAIRS, image__binned=0, other__binned=0)
    return pairs.exclude(outcome=Suspect.Outcome.RIGHT)


def _groups(pairs: QuerySet[Suspect]) -> list[set[int]]:
    """The images that chains of these pairs join."""
    neighbours = defaultdict(list)
    for one, other in pairs.values_list("image", "other"):
        neighbours[one].append(other)
        neighbours[other].append(one)
    groups = []
    while neighbours:
        group, waiting = set[int](), [next(iter(neighbours))]
        while waiting:
            group.add(image := waiting.pop())
            waiting += neighbours.pop(image, ())
        groups.append(group)
    return groups


def _move(member: Member, ids: Collection[int], split: Split) -> Job:
    images = member.project.images.filter(pk__in=ids)
    return start_arranging(member.project, member.user, images, Arrangement.SET_SPLIT, split.value)


def _pair_again(project: Project, gone: int, kept: int) -> None:
    known = project.suspects.filter(Q(image=kept) | Q(other=kept), kind__in=PAIRS)
    paired = {kept}.union(*known.values_list("image", "other"))
    split = project.images.get(pk=kept).split
    for one in open_suspects(project).filter(Q(image=gone) | Q(other=gone), kind__in=PAIRS):
        third = one.other if one.image_id == gone else one.image
        if third and third.pk not in paired:
            kind, reason = pair_kind(split, third.split), "They look like copies of one picture."
            project.suspects.create(image_id=kept, other=third, kind=kind, score=one.score, reason=reason)
