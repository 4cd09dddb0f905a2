"""The main fields of what the API takes and answers. A server's `/api/v1/docs/` has them all.

Geometry is in fractions of the upright image, and a box is x0, y0, x1, y1.
"""

from collections.abc import Sequence
from typing import Any, Literal, Required, TypedDict

JobState = Literal["pending", "running", "done", "skipped", "failed", "cancelled"]


class Mask(TypedDict):
    """COCO's compressed run lengths."""

    size: Sequence[int]  # height, then width
    counts: str


class NewMark(TypedDict, total=False):
    shape: Required[str]
    box: Sequence[float]
    points: Sequence[Sequence[float]]
    label: str
    tag: str
    color: str
    score: float
    mask: Mask
    extra: dict[str, Any]


class Mark(TypedDict):
    id: int
    image: int
    annotation: int
    shape: str
    box: list[float] | None
    points: list[list[float]]
    label: str | None
    tag: str | None
    score: float | None
    mask: Mask | None
    extra: dict[str, Any]
    decision: Literal["accept", "reject"] | None
    judge_score: float | None


class Annotation(TypedDict):
    id: int
    image: int
    author: str
    is_current: bool
    marks: list[Mark]


class Image(TypedDict):
    id: int
    name: str
    width: int
    height: int
    sha256: str
    state: str
    split: str
    tags: list[str]
    files: dict[str, str]  # the paths of its `original`, `full`, `preview` and `thumbnail`


class Version(TypedDict):
    id: int
    name: str
    note: str
    made: str
    images: int
    finished: int
    marks: int  # the accepted ones
    splits: dict[str, int]


class JobStatus(TypedDict):
    id: int
    url: str
    title: str
    state: JobState
    has_ended: bool
    counts: dict[JobState, int]
    error: str


class JobItem(TypedDict):
    name: str
    image: int | None
    state: JobState
    outcome: str
