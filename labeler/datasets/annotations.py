"""The old names of `change_images.py`, until their callers have moved."""

from typing import Any

from labeler.datasets.change_images import Change, NewMark, describe_proposal, is_reviewed, propose_marks
from labeler.datasets.models import Annotation, Image, Mark

__all__ = ["NewMark", "describe_proposal", "is_reviewed", "propose_marks", "write_annotation"]


def write_annotation(image: Image, *arguments: Any, **options: Any) -> tuple[Annotation, list[Mark]]:
    return Change(image).add_annotation(*arguments, **options)
