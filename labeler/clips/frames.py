"""What each frame shows, index by index: for the page that steps through a clip, and for its export."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from judging.geometry import Box, Size
from judging.indexed import read_indexed
from judging.masks import rasterise
from judging.rle import PixelMask
from judging.rpx.coverage import NO_INDEX
from labeler.clips.coverage import visible_marks
from labeler.clips.import_clips import read_masks
from labeler.clips.models import Frame
from labeler.clips.tracks import Tracks
from labeler.datasets.files import open_original
from labeler.datasets.models import Mark, StoredMark


@dataclass(frozen=True)
class Region:
    index: int
    label: str
    mask: PixelMask

    @property
    def box(self) -> Box:
        return self.mask.bounds


def regions_by_frame(tracks: Tracks, frames: Sequence[Frame]) -> dict[int, list[Region]]:
    """What each frame shows, by its number. Load the frames with their images."""
    rows = defaultdict(list)
    for row in visible_marks().filter(image__in=[frame.image_id for frame in frames if frame.image_id]).named():
        rows[row.image_id].append(row)
    regions = {}
    for frame in frames:
        if frame.image:
            regions[frame.number] = [_region(tracks, row, frame.image.size) for row in rows[frame.image.pk]]
        else:
            masks = read_masks(frame.mask)
            regions[frame.number] = [Region(tracks.joined.get(n, n), "", mask) for n, mask in sorted(masks.items())]
    return regions


def _region(tracks: Tracks, row: Mark, size: Size) -> Region:
    mark = row.to_mark()
    return Region(
        tracks.index_of_row(row), mark.label or "", mark.mask or PixelMask.from_array(rasterise([mark], size))
    )


def paint_indices(tracks: Tracks, rows: Iterable[StoredMark], size: Size, losses: Counter[str]) -> NDArray[np.uint16]:
    """An indexed mask of the marks. Where they overlap, the newer one has the pixel, so a reviewer's fix wins."""
    pixels = np.zeros((size.height, size.width), np.uint16)
    for row in sorted(rows, key=lambda row: row.pk):
        mark, index = row.to_mark(), tracks.index_of_row(row)
        if mark.shape == "note" or index == NO_INDEX:
            losses["notes" if mark.shape == "note" else "marks that belong to no index of their clip"] += 1
            continue
        area = rasterise([mark], size)
        under = pixels[area]
        losses["pixels of one index under another"] += int(np.count_nonzero((under != 0) & (under != index)))
        losses["labels that differ from their index's object"] += tracks.disagrees(index, mark.label)
        pixels[area] = index
    return pixels


def imported_indices(tracks: Tracks, frame: Frame) -> NDArray[np.uint16]:
    """The indexed mask as it was imported, for a frame that has no image and so no marks."""
    with open_original(frame.mask) as file:
        pixels: NDArray[np.uint16] = read_indexed(file).astype(np.uint16)
    for index, owner in tracks.joined.items():
        pixels[pixels == index] = owner
    return pixels
