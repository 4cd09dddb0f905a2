"""Puts clips together from their files, whichever order those come in."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.indexed import masks_in, read_indexed
from judging.marks import Mark as MarkValue
from judging.rle import PixelMask
from judging.rpx.layout import EGO, FRAME, MAX_SCENE, PHASES, ClipKey, Place, checked_scene, place_of
from judging.rpx.mapping import MAX_INDEX
from labeler.clips.catalogue import lock_clips
from labeler.clips.models import Clip, Frame
from labeler.clips.tracks import INDEX_FIELD, follow_clip_name, save_identity, tracks_for, with_edited_name
from labeler.datasets.change_images import Change, change_image, describe_proposal
from labeler.datasets.files import open_original
from labeler.datasets.models import Image, Kind, State, Who
from labeler.projects.models import Project
from labeler.review.record_reviews import accept_undecided

UNNAMED = "unnamed"
Entries = Mapping[int, dict[str, Any]]


def read_masks(sha256: str) -> dict[int, PixelMask]:
    with open_original(sha256) as file:
        return masks_in(read_indexed(file))


@transaction.atomic
def import_mask(
    project: Project,
    place: Place,
    name: str,
    sha256: str,
    masks: Mapping[int, PixelMask],
    accepted_by: str = "",
    job: int | None = None,
) -> str:
    """Puts a mask on its frame, or keeps it until the frame comes. It can be checked and exported meanwhile."""
    if beyond := [index for index in masks if not 1 <= index <= MAX_INDEX]:
        raise Refused(f"it has the value {beyond[0]:,}, and a mask index is from 1 to {MAX_INDEX:,}")
    clip = _clip_at(project, place)
    frame = _frame_at(clip, place)
    is_known = frame.mask == sha256
    frame.accepted_by = accepted_by or (frame.accepted_by if is_known else "")
    frame.mask, frame.mask_name, frame.indices = sha256, name, sorted(masks)
    frame.save()
    tracks_for(clip, masks)
    if frame.image_id:
        return _mark_frame(frame, masks, job)
    return (
        "already in the project"
        if is_known
        else f"{len(masks)} mask{pluralize(len(masks))}, kept until the frame comes"
    )


@transaction.atomic
def import_mapping(project: Project, place: Place, entries: Entries) -> str:
    clip = _clip_at(project, place)
    changed, overruled = _store_entries(clip, entries, is_whole=True)
    return _describe(f"{len(entries)} entr{pluralize(len(entries), 'y,ies')} for {clip.name}", changed, overruled)


@transaction.atomic
def import_clip_rows(project: Project, clips: Mapping[ClipKey, tuple[Entries, str]]) -> str:
    lock_clips(project)
    changed = overruled = 0
    for key, (entries, revision) in clips.items():
        clip, _ = project.clips.get_or_create(name=str(key), defaults=key._asdict())
        if revision and revision != clip.revision:
            Clip.objects.filter(pk=clip.pk).update(revision=revision)
            changed += 1
        counts = _store_entries(clip, entries, is_whole=False)
        changed, overruled = changed + counts[0], overruled + counts[1]
    return _describe(f"the objects of {len(clips):,} clip{pluralize(len(clips))}", changed, overruled)


def adopt_frame(image: Image) -> None:
    """Adds a new image to its clip, if it has one. It makes no clip, since many data sets have an `rgb` folder."""
    if place := place_of(FRAME, image.name):
        project = Project.objects.select_for_update(no_key=True).get(pk=image.project_id)
        clip = project.clips.filter(folder=place.folder).first()
        if clip is None and place.key:
            clip = project.clips.filter(name=str(place.key)).exclude(frames__image__isnull=False).first()
            if clip:
                _move(clip, place.folder)
        if clip:
            _add_frame(clip, image, place)


@transaction.atomic
def rename_clip(clip: Clip, key: ClipKey, revision: str) -> None:
    lock_clips(clip.project)
    checked_scene(key.scene)
    if key.phase not in PHASES:
        raise Refused(f"A phase is one of {', '.join(PHASES)}.")
    if other := clip.project.clips.filter(name=str(key)).exclude(pk=clip.pk).first():
        revision = revision or other.revision
        _absorb(clip, other)
    values = {"name": str(key), "is_name_guessed": False, "revision": revision} | key._asdict()
    Clip.objects.filter(pk=clip.pk).update(**values)
    clip.refresh_from_db()
    for track in clip.tracks.select_related("label"):
        follow_clip_name(track)


def _absorb(clip: Clip, other: Clip) -> None:
    """Takes over a clip that has only identities. RPX's table lists every clip, so such a one often holds the name."""
    tracks = list(other.tracks.all())
    if other.frames.exists() or any(track.given for track in tracks):
        raise Refused(f"There is already a clip {other.name}.")
    mapped = set(clip.tracks.filter(imported__isnull=False).values_list("index", flat=True))
    entries = {track.index: track.imported for track in tracks if track.imported and track.index not in mapped}
    other.delete()
    _store_entries(clip, entries, is_whole=False)


def _clip_at(project: Project, place: Place) -> Clip:
    lock_clips(project)
    if clip := project.clips.filter(folder=place.folder).first():
        return clip
    key = place.key or _free_key(project, place)
    checked_scene(key.scene)
    clip, _ = project.clips.get_or_create(name=str(key), defaults=key._asdict() | {"is_name_guessed": not place.key})
    if not clip.frames.exclude(image=None).exists():
        _move(clip, place.folder)
    elif _frames_in(project, place.folder):
        raise Refused(f"the project already has the clip {key}, from “{clip.folder}”; rename that clip first")
    return clip


def _free_key(project: Project, place: Place) -> ClipKey:
    scene, phase = (place.scene or UNNAMED)[: MAX_SCENE - 6], place.phase or EGO
    taken = set(project.clips.filter(scene__startswith=scene, phase=phase).values_list("scene", flat=True))
    names = (scene, *(f"{scene}-{number}" for number in range(2, len(taken) + 2)))
    return ClipKey(next(name for name in names if name not in taken), phase)


def _move(clip: Clip, folder: str) -> None:
    clip.folder = folder
    clip.save(update_fields=["folder"])
    for image, place in _frames_in(clip.project, folder):
        _add_frame(clip, image, place)


def _frames_in(project: Project, folder: str) -> list[tuple[Image, Place]]:
    # A range, which the index of names serves on both databases. Every collation sorts digits before letters.
    images = project.images.filter(name__gte=f"{folder}rgb/0", name__lt=f"{folder}rgb/s").order_by("name")
    places = ((image, place_of(FRAME, image.name)) for image in images)
    return [(image, place) for image, place in places if place and place.folder == folder]


def _frame_at(clip: Clip, place: Place) -> Frame:
    """Gets or adds the frame. One whose image is deleted gives up its place to a new one."""
    frame, _ = Frame.with_deleted.get_or_create(clip=clip, number=int(place.frame), defaults={"name": place.frame})
    if frame.image and frame.image.binned:
        frame.delete()
        return _frame_at(clip, place)
    return frame


def _add_frame(clip: Clip, image: Image, place: Place) -> None:
    frame = _frame_at(clip, place)
    if frame.image_id is None:  # a second file of the same number stays an ordinary image
        frame.image = image
        frame.save(update_fields=["image"])
        if frame.mask:
            _mark_frame(frame, read_masks(frame.mask), image.job_id)


def _mark_frame(frame: Frame, masks: Mapping[int, PixelMask], job: int | None) -> str:
    with change_image(frame.image_id or 0, job=job) as change:
        return _add_masks(change, frame, masks)


def _add_masks(change: Change, frame: Frame, masks: Mapping[int, PixelMask]) -> str:
    image, outcome = change.image, "already in the project"
    if other := next((mask.image_size for mask in masks.values() if mask.image_size != image.size), None):
        sizes = f"{other.width}x{other.height}", f"{image.width}x{image.height}"
        raise Refused(f"the mask {frame.mask_name} is {sizes[0]}, and the frame {image.name} is {sizes[1]}")
    annotation = image.annotations.filter(author_kind=Kind.IMPORT, author=frame.mask_name).order_by("pk").last()
    if annotation is None or annotation.source != frame.mask:
        tracks = tracks_for(frame.clip, masks)
        marks = [
            MarkValue(shape="box", box=mask.bounds, mask=mask, label=tracks[n].label.name, extra={INDEX_FIELD: n})
            for n, mask in sorted(masks.items())
        ]
        author = Who(Kind.IMPORT, frame.mask_name)
        annotation = change.propose(marks, None, author, frame.mask, over=frame.accepted_by)
        outcome = describe_proposal(annotation, len(marks))
        image = change.image
    if frame.accepted_by and image.annotation == annotation and image.state == State.UNREVIEWED:
        accept_undecided(change, Who(Kind.RULE, frame.accepted_by))
        outcome += ", accepted"
    return outcome


def _store_entries(clip: Clip, entries: Entries, *, is_whole: bool) -> tuple[int, int]:
    """Counts the indices that changed, and those where a person's word stands against the file's.

    A mapping is whole, so it replaces the last one. A table of rows leaves out placeholders and further fields.
    """
    listed = clip.tracks.filter(imported__isnull=False).values_list("index", flat=True) if is_whole else ()
    changed = overruled = 0
    for index, track in tracks_for(clip, [*entries, *listed]).items():
        entry = with_edited_name(clip.project_id, entries.get(index))
        known = track.imported and {name: track.imported["object"][name] for name in ("id", "name")}
        if entry != track.imported and (is_whole or (entry and entry["object"] != known)):
            track.imported = entry
            save_identity(track)
            changed += 1
        overruled += bool(entry and track.given and entry["object"]["id"] != track.source_id)
    return changed, overruled


def _describe(what: str, changed: int, overruled: int) -> str:
    kept = f"; {overruled} identit{pluralize(overruled, 'y,ies')} that people gave stay{pluralize(overruled, 's,')}"
    return (what if changed else "already in the project") + (kept if overruled else "")
