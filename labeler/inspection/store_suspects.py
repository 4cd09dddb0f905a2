"""Puts an inspection's suspects in the place of the last one's, without those that people have answered."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from judging import geometry
from labeler.datasets.labels import lock_project
from labeler.inspection.models import Suspect
from labeler.projects.models import Project

MOST_SUSPECTS = 50_000
SAME_PLACE = 0.5  # IoU. Each inspection outlines a missing object a little differently.
SAME_MARK = 0.9
# To say that a mark is in the right place answers both.
PLACES = {Suspect.Kind.LOOSE.value, Suspect.Kind.NOT_THERE.value}


def pair_kind(split: str, other: str) -> Suspect.Kind:
    return Suspect.Kind.LEAK if split and other and split != other else Suspect.Kind.NEAR_DUPLICATE


def replace_suspects(
    project: Project, found: Sequence[Suspect], kinds: Collection[str], *, since: datetime
) -> tuple[int, int]:
    """Open suspects of the `kinds` that were looked for go. Returns how many it stored, and had no room for."""
    lock_project(project.pk)
    splits, answered = dict(project.images.values_list("pk", "split")), defaultdict(list)
    for one in project.suspects.exclude(outcome="").select_related("label"):
        answered[one.image_id].append(one)
    new = []
    for one in found:
        if one.image_id not in splits or (one.other_id and one.other_id not in splits):  # deleted meanwhile
            continue
        if one.other_id:
            one.kind = pair_kind(splits[one.image_id], splits[one.other_id])
        earlier = answered[one.image_id] + answered[one.other_id or 0]
        if not any(_answers(old, one, since) for old in earlier):
            new.append(one)
    new.sort(key=lambda one: -one.score)
    project.suspects.filter(outcome="", kind__in=kinds).delete()
    Suspect.objects.bulk_create(new[:MOST_SUSPECTS], batch_size=500)
    return min(len(new), MOST_SUSPECTS), max(0, len(new) - MOST_SUSPECTS)


def _answers(old: Suspect, new: Suspect, since: datetime) -> bool:
    """By place and not by mark, since adding a mask or restoring a version gives a mark a new id."""
    if old.is_pair or new.is_pair:
        both_are_kept = (old.kind, new.kind) == (Suspect.Kind.LEAK, Suspect.Kind.NEAR_DUPLICATE)
        is_same = {old.image_id, old.other_id} == {new.image_id, new.other_id}
        return is_same and (old.outcome == Suspect.Outcome.RIGHT or both_are_kept)
    # A fix counts only if it came after the inspection began, and so may not have been seen by it.
    if old.image_id != new.image_id or not (old.outcome == Suspect.Outcome.RIGHT or (old.when and old.when > since)):
        return False
    if not (old.kind == new.kind or {old.kind, new.kind} <= PLACES) or not (old.box and new.box and old.label):
        return False
    overlap = 1 if list(old.box) == list(new.box) else geometry.iou(old.box, new.box)
    if new.kind == Suspect.Kind.MISSING:
        return overlap >= SAME_PLACE
    return overlap >= SAME_MARK and new.label_id == (old.label.merged_into_id or old.label_id)
