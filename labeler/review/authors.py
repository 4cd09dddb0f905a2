"""Whose marks a reviewer is told that they are looking at."""

from labeler.datasets.models import Annotation


def authors_of(annotation: Annotation) -> str:
    if annotation.only_adds_masks and annotation.parent:
        return f"{annotation.parent.author}, masks by {annotation.author}"
    return annotation.author
