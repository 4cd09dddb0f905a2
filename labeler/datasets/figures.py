"""Images with their marks, ready for `datasets/figure.html` to draw as SVG."""

import functools
import html
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import connection
from django.utils.safestring import SafeString, mark_safe
from pydantic_core import from_json

from judging import geometry
from judging.marks import Mark as MarkValue
from judging.shapes import SHAPES, ShapeKind
from labeler.datasets.image_urls import image_url
from labeler.datasets.links import file_url
from labeler.datasets.models import Image, Label, Mark, StoredMark, Tag, Verdict
from labeler.projects.models import Project

EVIDENCE_PAINT = "#ff7a70"
MAX_DRAWN = 100  # more marks than this only blot out a thumbnail
THUMBNAIL_MARKS = """
    SELECT m.image_id, m.position, m.id, m.shape, CAST(m.geometry AS text), m.decision, m.mask IS NOT NULL,
        m.color, t.number, l.number, l.color
    FROM datasets_mark m
    LEFT JOIN datasets_tag t ON t.id = m.tag_id
    LEFT JOIN datasets_label own ON own.id = m.label_id
    LEFT JOIN datasets_label l ON l.id = COALESCE(own.merged_into_id, own.id)
    WHERE m.image_id IN ({}) AND m.is_current AND m.decision <> 'reject'
"""


@dataclass(slots=True)
class Outline:
    points: list[geometry.Point]  # in pixels
    shape: str
    paint: str
    decision: str
    name: str
    mask_path: str
    keypoints: Sequence[tuple[geometry.Point, str]] = ()  # each with its state

    @property
    def path(self) -> str:
        # A closed path of one point is drawn as a dot by its round cap.
        return (
            "M" + " ".join([f"{x:.1f},{y:.1f}" for x, y in self.points]) + ("z" if SHAPES[self.shape].is_closed else "")
        )

    @property
    def corner(self) -> geometry.Point:
        x, y, _, _ = geometry.bounds(self.points)
        return round(x, 1), round(y, 1)

    def as_svg(self) -> str:
        mask = f'<g fill="{self.paint}"><path class="mask" d="{self.mask_path}"/></g>' if self.mask_path else ""
        path = self.path
        lines = f'<path class="casing" d="{path}"/><path d="{path}" stroke="{self.paint}"/>'
        for (x, y), state in self.keypoints:
            dot, centre = f'd="M{x:.1f},{y:.1f}z"', self.paint if state == "visible" else "#fff"
            lines += f'<g class="point"><path class="casing" {dot}/><path {dot} stroke="{centre}"/></g>'
        return f'<g class="{self.shape} is-{self.decision}">{mask}{lines}</g>'


@dataclass(frozen=True)
class Figure:
    url: str
    window: tuple[int, int, int, int]  # x, y, width, height: the part of the image that `url` shows
    outlines: Sequence[Outline]
    description: str

    @property
    def view_box(self) -> str:
        return " ".join(map(str, self.window))

    @property
    def layers(self) -> SafeString:
        """The picture and its marks as SVG. It is built here, since a template would be slow over a page's hundreds."""
        x, y, width, height = self.window
        stretched = f'width="{width}" height="{height}" preserveAspectRatio="none"'
        parts = [f'<image href="{html.escape(self.url)}" x="{x}" y="{y}" {stretched}/>']
        parts += [outline.as_svg() for outline in self.outlines]
        return mark_safe("".join(parts))  # the rest is numbers, checked colours and our own words

    @property
    def text_size(self) -> float:
        return round(max(self.window[2:]) / 36, 2)


class Thumbnail(NamedTuple):
    """What `datasets/figure.html` needs of a `Figure` whose marks it does not name."""

    view_box: str
    description: str
    layers: SafeString
    masks_url: str  # a picture of its pixel masks, if it has any


def figure(
    project: Project,
    image: Image,
    marks: Iterable[tuple[StoredMark, str]],
    variant: str = "preview",
    numbers: Mapping[int, int] | None = None,
) -> Figure:
    """Draws an image with `marks`, each with its decision, since a past version shows those of its own time."""
    window = (0, 0, image.width, image.height)
    return Figure(file_url(project, image, variant), window, outlines(image, marks, numbers), image.name)


def thumbnails(project: Project, images: Sequence[Image]) -> list[tuple[Image, Thumbnail, int]]:
    """Each image with its marks that are not rejected, and how many those are.

    It reads only what it draws, and makes no object for a mark, since a gallery's page has hundreds.
    """
    with connection.cursor() as cursor:
        rows = cursor.execute(THUMBNAIL_MARKS.format(",".join([f"{one.pk:d}" for one in images]) or "NULL")).fetchall()
    by_image = defaultdict(list)
    for row, numbers in zip(rows, from_json(f"[{','.join([row[4] for row in rows])}]"), strict=True):
        by_image[row[0]].append((row[1], row[2], row[3], numbers, row[5], _paint(*row[7:]), row[6]))
    picture, masks = image_url("api-image-file", project.slug, "thumbnail"), image_url("masks", project.slug)
    tiles = []
    for image in images:
        marks, width, height = sorted(by_image[image.pk]), image.width, image.height
        stretched = f'width="{width}" height="{height}" preserveAspectRatio="none"'
        parts = [f'<image href="{html.escape(picture(image.pk))}?v={image.sha256[:12]}" {stretched}/>']
        masks_url = ""
        if painted := [(mark[1], mark[5]) for mark in marks if mark[6]]:
            # The address changes with what it shows, so browsers can keep the picture.
            version = zlib.crc32(f"{image.sha256}{painted}".encode())
            masks_url = f"{masks(image.pk)}?v={version:x}"
            parts.append(f'<image class="masks" href="{html.escape(masks_url)}" {stretched}/>')
        for _, _, shape, numbers, decision, paint, _ in marks[:MAX_DRAWN]:
            if numbers:
                path = _thumbnail_path(SHAPES[shape], numbers, width, height)
                lines = f'<path class="casing" d="{path}"/><path d="{path}" stroke="{paint}"/>'
                parts.append(f'<g class="{shape} is-{decision}">{lines}</g>')
        layers = mark_safe("".join(parts))
        tiles.append((image, Thumbnail(f"0 0 {width} {height}", image.name, layers, masks_url), len(marks)))
    return tiles


def _thumbnail_path(kind: ShapeKind, numbers: Any, width: int, height: int) -> str:
    if kind.has_box:
        x0, y0, x1, y1 = numbers
        return "M%.1f,%.1fH%.1fV%.1fH%.1fz" % (x0 * width, y0 * height, x1 * width, y1 * height, x0 * width)  # noqa: UP031
    return "M" + " ".join([f"{x * width:.1f},{y * height:.1f}" for x, y in numbers]) + "z" * kind.is_closed


@functools.lru_cache(4096)
def _paint(color: str | None, tag: int | None, label: int | None, label_color: str | None) -> str:
    """A mark's colour, from its own and from the numbers of its tag and its label."""
    mark = Mark(color=color, tag=None if tag is None else Tag(number=tag))
    mark.label = None if label is None else Label(number=label, color=label_color or "")
    return mark.paint


def outlines(
    image: Image, marks: Iterable[tuple[StoredMark, str]], numbers: Mapping[int, int] | None = None
) -> list[Outline]:
    """The outlines of the marks. `numbers` puts a number before some names, by id, for a table to refer to."""
    drawn = []
    for row, decision in marks:
        name = row.label.current.name if row.label else ""
        name = f"{numbers[row.pk]}. {name}" if numbers and row.pk in numbers else name
        corners = geometry.corners(row.geometry) if row.kind.has_box else row.geometry
        if corners:
            whole = row.to_mark() if row.mask or row.keypoints else None
            drawn.append(_outline(image, corners, row.shape, row.paint, decision, name, whole))
    return drawn


def evidence_outlines(image: Image, verdict: Verdict) -> list[Outline]:
    marks = [mark for mark in map(MarkValue.model_validate, verdict.evidence) if mark.bounds]
    return [value_outline(image, mark, EVIDENCE_PAINT, mark.label or "") for mark in marks]


def value_outline(image: Image, mark: MarkValue, paint: str, name: str) -> Outline:
    """The outline of a mark that is no row of its own."""
    return _outline(image, mark.vertices, mark.shape, paint, "", name, mark)


def _outline(
    image: Image,
    corners: Sequence[geometry.Point],
    shape: str,
    paint: str,
    decision: str,
    name: str,
    whole: MarkValue | None,
) -> Outline:
    """An outline in pixels. `whole` is the mark itself, which is needed only for a mask or keypoints."""
    width, height = image.width, image.height
    mask, keypoints = (whole.mask, whole.keypoints) if whole else (None, ())
    dots = [((one.at[0] * width, one.at[1] * height), one.state) for one in keypoints if one.at]
    mask_path = "".join(f"M{x} {top}h1v{length}h-1z" for x, top, length in mask.columns()) if mask else ""
    return Outline([(x * width, y * height) for x, y in corners], shape, paint, decision, name, mask_path, dots)
