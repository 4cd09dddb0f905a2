"""What one person has begun or been given, which decides where the search for their next item starts."""

from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import QuerySet
from django.utils import timezone

from labeler.projects.access import Member
from labeler.review.models import Draft, Lease, Queue
from labeler.review.queues import blind_queues
from labeler.statements import run_query

# One statement, since every take needs all of it and nearly all of it is empty.
OWN_WORK = """
SELECT CASE WHEN marks IS NULL THEN 'lease' ELSE 'sheet' END, id, image_id FROM review_lease
    WHERE user_id = {user} AND review_id IS NULL AND hand_id IS NULL AND expires > {now}
UNION ALL SELECT 'draft', d.attempt_id, d.image_id FROM review_draft d WHERE d.user_id = {user}
    AND (SELECT i.project_id = {project} AND NOT EXISTS (SELECT 1 FROM review_skip s
            WHERE s.image_id = i.id AND s.user_id = d.user_id AND s.version = i.version)
        FROM datasets_image i WHERE i.id = d.image_id)
UNION ALL SELECT 'reserved', v.id, v.image_id FROM review_reservation v WHERE v.user_id = {user}
    AND (SELECT i.is_open AND i.project_id = {project} AND i.version = COALESCE(v.after_id, 0)
        FROM datasets_image i WHERE i.id = v.image_id)
    AND NOT EXISTS (SELECT 1 FROM review_skip s
        WHERE s.image_id = v.image_id AND s.user_id = v.user_id AND s.version = COALESCE(v.after_id, 0))
UNION ALL SELECT 'part', p.id, 0 FROM review_assignment a JOIN review_part p ON p.assignment_id = a.id
    JOIN review_part_people m ON m.part_id = p.id
    WHERE a.project_id = {project} AND a.ended IS NULL AND m.user_id = {user}
UNION ALL SELECT 'blind', id, 0 FROM review_queue WHERE project_id = {project} AND opinions > 1
"""


@dataclass
class OwnWork:
    """One person's images, by id. Those in hand are in no other set, and skipped ones are not drafted or reserved."""

    member: Member
    in_hand: set[int] = field(default_factory=set)
    leased: set[int] = field(default_factory=set)  # as a whole
    drafted: set[int] = field(default_factory=set)
    drafted_on_gold: set[int] = field(default_factory=set)
    reserved: set[int] = field(default_factory=set)
    parts: list[int] = field(default_factory=list)  # of assignments
    blind: list[Queue] = field(default_factory=list)  # the project's blind queues


def load_own_work(member: Member, holding: Collection[int]) -> OwnWork:
    """Reads it in one statement. `holding` names the leases that the caller has in hand."""
    own, user, lapsed = OwnWork(member), member.user, set(holding)
    rows = run_query(OWN_WORK, user=user.pk, project=member.project.pk, now=timezone.now())
    for kind, pk, image_id in rows:
        if kind in ("lease", "sheet") and pk in lapsed:
            lapsed.remove(pk)
            own.in_hand.add(image_id)
        elif kind == "lease":
            own.leased.add(image_id)
        elif kind == "draft":
            (own.drafted_on_gold if pk else own.drafted).add(image_id)
        elif kind == "reserved":
            own.reserved.add(image_id)
        elif kind == "part":
            own.parts.append(pk)
        elif kind == "blind":
            own.blind = own.blind or blind_queues(member.project)
    if lapsed:  # they have run out, were submitted, or are on gold
        own.in_hand.update(Lease.objects.filter(user=user, pk__in=lapsed, review=None).values_list("image", flat=True))
    for images in (own.leased, own.drafted, own.drafted_on_gold, own.reserved):
        images -= own.in_hand
    return own


def drafts_in(member: Member) -> QuerySet[Draft]:
    return Draft.objects.filter(user=member.user, image__project=member.project, image__binned=0)
