"""A clip's mask indices: their labels, and which index each mark belongs to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from judging.rpx.coverage import NO_INDEX, ClipCoverage, check_clip
from judging.rpx.mapping import MAX_INDEX, PLACEHOLDER
from judging.rpx.prompts import display_name
from labeler.clips.models import CatalogueObject, Clip, Track
from labeler.datasets.labels import put_in_list, rename_label, rows_named, separate_label
from labeler.datasets.models import Label, StoredMark

INDEX_FIELD = "mask_index"  # among a mark's extra fields


def tracks_for(clip: Clip, indices: Iterable[int]) -> dict[int, Track]:
    """The track of each index, added if it is new. The caller holds `lock_clips`."""
    wanted = set(indices)
    tracks = {track.index: track for track in clip.tracks.select_related("label") if track.index in wanted}
    for index in sorted(wanted - tracks.keys()):
        tracks[index] = clip.tracks.create(index=index, label=_spare_label(clip, index))
    return tracks


def follow_clip_name(track: Track) -> None:
    """Renames the track's label after its clip, by trading names with a spare one. A merge would be an identity."""
    own = track.label
    if not own.name.startswith(f"{track.clip.name} index "):
        spare = _spare_label(track.clip, track.index)
        Label.objects.filter(pk=own.pk).update(digest="")  # no two may have one name, even for a moment
        Label.objects.filter(pk=spare.pk).update(name=own.name, digest=own.digest)
        Label.objects.filter(pk=own.pk).update(name=spare.name, digest=spare.digest)


def _spare_label(clip: Clip, index: int) -> Label:
    """One that no mark and no track has."""
    name = f"{clip.name} index {index}"
    label = rows_named(Label, clip.project_id, [name])[name]
    while label.marks.exists() or Track.objects.filter(label=label).exists():
        name += "'"
        label = rows_named(Label, clip.project_id, [name])[name]
    if label.merged_into_id:
        separate_label(label)
        label.refresh_from_db()
    return label


def follow_object_name(row: CatalogueObject) -> None:
    """After a person renames an object, its clips' mappings and its marks' label have the new name too."""
    tracks = list(Track.objects.filter(clip__project=row.project_id).select_related("clip", "label__merged_into"))
    own = [track for track in tracks if track.source_id == row.source_id]
    shared = {track.label.current for track in tracks if track.source_id != row.source_id}
    for label in {one.label.current for one in own if one.label.current.name == display_name(one.name)} - shared:
        rename_label(label, display_name(row.name))  # so that it keeps its numbers, and fixed marks follow
    for track in own:
        track.label.refresh_from_db()
        save_identity(track)


def with_edited_name(project_id: int, entry: dict[str, Any] | None) -> dict[str, Any] | None:
    """The mapping's entry, with the object's name from the catalogue if a person has set that."""
    if entry is None:
        return None
    row = CatalogueObject.objects.filter(project=project_id, source_id=entry["object"]["id"]).first()
    return entry | {"object": entry["object"] | {"name": row.name}} if row and "name" in row.edited else entry


def save_identity(track: Track) -> None:
    """Saves the track, and merges its label into its object's, so that its marks show under that name."""
    project_id = track.clip.project_id
    track.imported, track.given = (with_edited_name(project_id, entry) for entry in (track.imported, track.given))
    track.save()
    target = None
    if track.source_id not in ("", PLACEHOLDER.id):
        name = display_name(track.name)
        target = rows_named(Label, track.clip.project_id, [name])[name].current
        put_in_list([target])
    if target != track.label:
        # A label that was merged into this one has to follow, since merges do not chain.
        if target:
            track.label.aliases.update(merged_into=target)
        Label.objects.filter(pk=track.label_id).update(merged_into=target)


class Tracks:
    """A clip's tracks as they stand, with the catalogue's objects for them."""

    def __init__(self, clip: Clip) -> None:
        self.key = clip.key
        rows = clip.tracks.select_related("label__merged_into", "given_by").order_by("index")
        self.rows = {track.index: track for track in rows}
        ids = {track.source_id for track in rows}
        catalogue = CatalogueObject.objects.filter(project=clip.project_id, source_id__in=ids)
        self.objects = {row.source_id: row for row in catalogue}
        self.joined = self._joined()
        self._own_labels = {track.label_id: track.index for track in rows}
        self._named: dict[str, set[int]] = defaultdict(set)
        for track in rows:
            for name in filter(None, (track.label.current.name, self.prompt_of(track))):
                self._named[name].add(self.joined.get(track.index, track.index))

    def _joined(self) -> dict[int, int]:
        """For each index that a person says is the same object as another, that other. An object has one index."""
        first: dict[str, int] = {}
        joined = {}
        for track in sorted(self.rows.values(), key=lambda one: (one.given is not None, one.given_at, one.index)):
            if track.source_id not in ("", PLACEHOLDER.id):
                owner = first.setdefault(track.source_id, track.index)
                if track.given and owner != track.index:
                    joined[track.index] = owner
        return joined

    @property
    def listed(self) -> list[Track]:
        """Those that `mask_to_object.json` has."""
        return [track for track in self.rows.values() if track.entry and track.index not in self.joined]

    def prompt_of(self, track: Track) -> str:
        return self.objects[track.source_id].prompt if track.source_id in self.objects else ""

    def check(self, frames: Iterable[tuple[str, Iterable[int]]]) -> ClipCoverage:
        identities = {track.index: track.source_id for track in self.listed}
        return check_clip(self.key, identities, {id_: row.prompt for id_, row in self.objects.items()}, frames)

    def index_of(self, label_id: int | None, label: str | None, made_with: Any) -> int:
        """A mark's index: that of its label, or else `made_with`, which is its `mask_index` field."""
        index = self.unjoined_index_of(label_id, label, made_with)
        return self.joined.get(index, index)

    def index_of_row(self, row: StoredMark) -> int:
        return self.index_of(row.label_id, row.label.current.name if row.label else None, row.extra.get(INDEX_FIELD))

    def unjoined_index_of(self, label_id: int | None, label: str | None, made_with: Any) -> int:
        if label_id in self._own_labels:
            return self._own_labels[label_id]
        own = made_with if type(made_with) is int and 1 <= made_with <= MAX_INDEX else NO_INDEX
        named = self._named.get(label or "", set())
        return min(named) if len(named) == 1 and self.joined.get(own, own) not in named else own

    def disagrees(self, index: int, label: str | None) -> bool:
        """Whether a mark's label says that it is something else than its index's object."""
        return index in self.rows and index not in self._named.get(label or "", ())
