"""Images with their marks, ready for `datasets/figure.html` to draw as SVG."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from judging import geometry
from judging.marks import Mark as MarkValue
from judging.rle import PixelMask
from labeler.datasets.api import file_url
from labeler.datasets.models import Decision, Image, Mark, Verdict
from labeler.projects.models import Project

EVIDENCE_PAINT = "#ff7a70"
MAX_DRAWN = 100  # more marks than this only blot out a thumbnail


@dataclass(frozen=True)
class Outline:
    path: str
    shape: str
    paint: str
    decision: str
    name: str
    corner: geometry.Point
    mask_path: str


@dataclass(frozen=True)
class Figure:
    url: str
    window: tuple[int, int, int, int]  # x, y, width, height: the part of the image that `url` shows
    outlines: Sequence[Outline]
    description: str

    @property
    def text_size(self) -> float:
        return round(max(self.window[2:]) / 36, 2)


def figure(
    project: Project,
    image: Image,
    marks: Iterable[tuple[Mark, str]],
    variant: str = "preview",
    numbers: Mapping[int, int] | None = None,
) -> Figure:
    """`marks` are (row, decision) pairs, since a past version shows the decisions of its own time."""
    window = (0, 0, image.width, image.height)
    return Figure(file_url(project, image, variant), window, outlines(image, marks, numbers), image.name)


def thumbnails(project: Project, images: Sequence[Image]) -> list[tuple[Image, Figure, int]]:
    """Each image with its marks that are not rejected, and how many those are."""
    marks = defaultdict(list)
    shown = Mark.objects.filter(image__in=images, is_current=True).exclude(decision=Decision.REJECT)
    for mark in shown.named().defer("strap", "extra", "mask"):
        marks[mark.image_id].append((mark, mark.decision))
    return [
        (image, figure(project, image, marks[image.pk][:MAX_DRAWN], "thumbnail"), len(marks[image.pk]))
        for image in images
    ]


def outlines(
    image: Image, marks: Iterable[tuple[Mark, str]], numbers: Mapping[int, int] | None = None
) -> list[Outline]:
    """`numbers` puts a number before the names of some marks, by id, for a table to refer to."""
    drawn = []
    for row, decision in marks:
        name = row.label.current.name if row.label else ""
        name = f"{numbers[row.pk]}. {name}" if numbers and row.pk in numbers else name
        corners = geometry.corners(row.geometry) if row.shape == "box" else row.geometry
        if corners:
            mask = None if "mask" in row.get_deferred_fields() else row.to_mark().mask
            drawn.append(_outline(image, corners, row.shape, row.paint, decision, name, mask))
    return drawn


def evidence_outlines(image: Image, verdict: Verdict) -> list[Outline]:
    marks = [mark for mark in map(MarkValue.model_validate, verdict.evidence) if mark.bounds]
    return [value_outline(image, mark, EVIDENCE_PAINT, mark.label or "") for mark in marks]


def value_outline(image: Image, mark: MarkValue, paint: str, name: str) -> Outline:
    """For a mark that is no row of its own."""
    return _outline(image, mark.vertices, mark.shape, paint, "", name, mark.mask)


def _outline(
    image: Image,
    corners: Sequence[geometry.Point],
    shape: str,
    paint: str,
    decision: str,
    name: str,
    mask: PixelMask | None,
) -> Outline:
    points = geometry.fractions_to_pixels(corners, image.size)
    # A closed path of one point is drawn as a dot by its round cap.
    path = "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points) + ("" if shape == "line" else "z")
    mask_path = "".join(f"M{x} {top}h1v{length}h-1z" for x, top, length in mask.columns()) if mask else ""
    return Outline(path, shape, paint, decision, name, geometry.bounds(points)[:2], mask_path)
