"""RPX, out: the two tables and their summary, with each clip's masks and mapping in RPX's own tars."""

import functools
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from judging.errors import Refused
from judging.indexed import to_indexed_png
from judging.rpx import release, vocab
from judging.rpx.coverage import ClipCoverage, Report
from judging.rpx.folder import indices_in
from judging.rpx.layout import EGO, FRAMES_TAR, MAPPING_MEMBER, MAPPING_TAR, MASKS_TAR, mask_member
from judging.rpx.mapping import write_mapping
from labeler.clips.frames import imported_indices, paint_indices
from labeler.clips.models import Clip, Frame
from labeler.clips.tracks import Tracks
from labeler.datasets.files import open_original
from labeler.exchange.exports.bundle import Bundle, checksum_of, to_json
from labeler.exchange.exports.selection import Selection


def write(selection: Selection, bundle: Bundle) -> None:
    project = selection.project
    if selection.options.split:
        raise Refused("RPX has no splits, and a clip would be cut up by one. Export by a filter on names.")
    clips = project.clips.filter(frames__image__in=selection.images()) if selection.options.filters else project.clips
    chosen = sorted(clips.distinct(), key=lambda clip: clip.key.order)
    objects = sorted((row.to_facts() for row in project.catalogue.all()), key=lambda facts: facts.source_id)
    report, rows = Report(), 0
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as lines:
        _paint_frames(selection, bundle, Path(scratch))
        for clip in chosen:
            tracks = Tracks(clip)
            report.add(_write_clip(clip, tracks, selection, bundle, Path(scratch)))
            for track in filter(tracks.prompt_of, tracks.listed):
                facts = tracks.objects[track.source_id].to_facts()
                revision = "" if track.given else clip.revision
                lines.write(vocab.to_line(vocab.clip_row(clip.key, track.index, track.name, facts, revision)))
                rows += 1
        hashes = _write_table(bundle, vocab.CLIP_TABLE, lines)
    with tempfile.TemporaryFile() as lines:
        lines.writelines(vocab.to_line(vocab.object_row(facts)) for facts in objects)
        hashes |= _write_table(bundle, vocab.OBJECT_TABLE, lines)

    revisions = defaultdict(set, catalog_and_questionnaires={facts.revision or "" for facts in objects})
    for clip in chosen:
        revisions[f"{EGO if clip.phase == EGO else 'mos'}_tracking_sam2_meta_and_masks"].add(clip.revision)
    counts = {"scene_condition_vocab_rows": rows, "scenes": len({clip.scene for clip in chosen})}
    bundle.write_json(release.SUMMARY, release.summary(report, objects, counts, revisions, hashes))
    bundle.losses["rows for indices that have no prompt"] += report.totals["without_prompt"]


def _paint_frames(selection: Selection, bundle: Bundle, scratch: Path) -> None:
    """Images come by name and clips by scene, so the masks wait in files."""
    tracks_of = functools.lru_cache(maxsize=4)(Tracks)
    for batch in selection.batches():
        frames = Frame.objects.filter(image__in=[chosen.image for chosen in batch]).select_related("clip")
        by_image = {frame.image_id: frame for frame in frames}
        for chosen in batch:
            if frame := by_image.get(chosen.image.pk):
                pixels = paint_indices(tracks_of(frame.clip), chosen.rows, chosen.image.size, bundle.losses)
                (scratch / str(frame.pk)).write_bytes(to_indexed_png(pixels))
            else:
                bundle.losses["images that are in no clip"] += 1


def _write_clip(clip: Clip, tracks: Tracks, selection: Selection, bundle: Bundle, scratch: Path) -> ClipCoverage:
    """Returns the coverage of the masks as they were written."""
    frames, shown = list(clip.frames.select_related("image").order_by("number")), []

    def masks() -> Iterator[tuple[str, bytes]]:
        for frame in frames:
            if png := _mask_of(frame, tracks, selection, scratch):
                shown.append((frame.name, indices_in(png)))
                yield mask_member(frame.name), png

    def pictures() -> Iterator[tuple[str, bytes]]:
        for frame in frames:
            if frame.image and (scratch / str(frame.pk)).exists():
                with open_original(frame.image.sha256) as file:
                    yield f"rgb/{frame.name}{PurePosixPath(frame.image.name).suffix}", file.read()

    mapping = write_mapping({track.index: track.entry for track in tracks.listed if track.entry})
    _write_tar(bundle, clip.key.folder + MAPPING_TAR, iter([(MAPPING_MEMBER, to_json(mapping, indent=2) + b"\n")]))
    _write_tar(bundle, clip.key.folder + MASKS_TAR, masks())
    if selection.options.images:
        _write_tar(bundle, clip.key.folder + FRAMES_TAR, pictures())
    return tracks.check(shown)


def _mask_of(frame: Frame, tracks: Tracks, selection: Selection, scratch: Path) -> bytes | None:
    options = selection.options
    if frame.image_id:
        return path.read_bytes() if (path := scratch / str(frame.pk)).exists() else None
    if options.filters or options.labels or options.tags:
        selection.left_out["masks that have no image, and so meet no filter"] += 1
    elif options.marks == "accepted" and not frame.accepted_by:
        selection.left_out["masks that have no image, and so no review"] += 1
    else:
        selection.exported["masks with no image"] += 1
        return to_indexed_png(imported_indices(tracks, frame))
    return None


def _write_tar(bundle: Bundle, name: str, members: Iterator[tuple[str, bytes]]) -> None:
    if first := next(members, None):
        with bundle.open(name) as file:
            release.write_tar(file, itertools.chain([first], members))


def _write_table(bundle: Bundle, table: str, lines: IO[bytes]) -> dict[str, str]:
    """Returns the checksums of its two files."""
    names = f"{table}.jsonl", f"{table}.parquet"
    lines.seek(0)
    with bundle.open(names[0]) as file:
        file.writelines(lines)
    with bundle.open(names[1]) as file:
        release.write_parquet(file, table, lines)
    return {name: checksum_of(bundle.folder / name) for name in names}
