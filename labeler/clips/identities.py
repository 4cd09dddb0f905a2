"""What a reviewer says about a mask index, once for the whole clip."""

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from judging.errors import Refused
from judging.rpx.mapping import MAX_INDEX, Identity, entry_for
from labeler.accounts.models import User
from labeler.clips.catalogue import lock_clips
from labeler.clips.coverage import drop_mended, scan_clip, visible_marks
from labeler.clips.models import CatalogueObject, Clip, Track
from labeler.clips.tracks import INDEX_FIELD, Tracks, save_identity, tracks_for
from labeler.datasets.change_images import change_image
from labeler.datasets.models import Decision, Mark, Review, Who
from labeler.datasets.state import open_opinions
from labeler.errors import Conflict
from labeler.review.record_reviews import record_review
from labeler.review.submission import Submission


def identity_of(row: CatalogueObject) -> Identity:
    return Identity(id=row.source_id, name=row.name)


@transaction.atomic
def give_identity(clip: Clip, index: int, identity: Identity | None, user: User, *, seen: str | None = None) -> Track:
    """Says which object an index is. None goes back to what was imported.

    `seen` is the object id that the person saw. If someone has changed that since, it is a conflict.
    """
    lock_clips(clip.project)
    if not 1 <= index <= MAX_INDEX:
        raise Refused(f"A mask index is from 1 to {MAX_INDEX:,}.")
    before, track = Tracks(clip), tracks_for(clip, [index])[index]
    wanted = identity.id if identity else track.imported["object"]["id"] if track.imported else ""
    if seen is not None and track.source_id not in (seen, wanted):
        raise Conflict(f"Index {index} was changed to “{track.name or 'no identity'}” while you were looking at it.")
    if identity and identity.id == track.source_id and not track.given:
        return track
    is_as_imported = identity is None or (track.imported is not None and track.imported["object"]["id"] == identity.id)
    if identity is None or is_as_imported:
        track.given = track.given_by = track.given_at = None
    elif identity.id != track.source_id:
        track.given = (track.imported or {}) | entry_for(index, identity)
        track.given_by, track.given_at = user, timezone.now()
    save_identity(track)
    _relabel_fixes(track, before, user)
    drop_mended(scan_clip(clip))
    return track


@transaction.atomic
def add_to_clip(clip: Clip, identity: Identity, user: User) -> Track:
    """Gives a new index to an object that the masks missed. Marks that are drawn with its label belong to it."""
    lock_clips(clip.project)
    tracks = list(clip.tracks.all())
    if same := next((track for track in tracks if track.source_id == identity.id), None):
        raise Refused(f"“{identity.name}” is already index {same.index} of this clip.")
    # Stray indices in the ten thousands do not push a new one past what an 8-bit mask holds.
    index = (clip.tracks.filter(index__lt=255).aggregate(last=Max("index"))["last"] or 0) + 1
    while any(track.index == index for track in tracks):
        index += 1
    return give_identity(clip, index, identity, user)


def _relabel_fixes(track: Track, before: Tracks, user: User) -> None:
    """Relabels the index's fixed marks. They have the object's label and not the track's, so they do not follow it."""
    track.label.refresh_from_db()
    fixed = visible_marks().filter(image__frame__clip=track.clip, decision=Decision.ACCEPT).exclude(label=track.label)
    fixed = fixed.exclude(label__in=[other.label_id for other in before.rows.values()]).named().defer("mask")
    marks: dict[int, list[Mark]] = {}
    for row in fixed.order_by("image"):
        # The label that it showed before this change is the one that says whose it is.
        label = row.label.current.name if row.label else None
        is_its_own = before.unjoined_index_of(row.label_id, label, row.extra.get(INDEX_FIELD)) == track.index
        if is_its_own and label != track.label.current.name:
            marks.setdefault(row.image_id, []).append(row)
    for image_id, rows in marks.items():
        fixes = {
            str(row.pk): {"label": track.label.name, "extra": row.extra | {INDEX_FIELD: track.index}} for row in rows
        }
        with change_image(image_id) as change:
            if open_opinions(image := change.image):
                raise Conflict(f"{image.name} has blind reviews that are not settled. Settle them first.")
            record_review(change, Who.person(user), Review.Action.BULK, Submission(fixes=fixes), image.annotation)
