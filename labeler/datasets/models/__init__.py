"""Rows here are only ever added. The columns under "State" are the exception: see `state.py`."""

from labeler.datasets.models.annotations import Annotation, Mark, MarkQuerySet, scene_of
from labeler.datasets.models.images import Image, ImageTag, LinkedFile, Tally
from labeler.datasets.models.mark_codec import StoredMark
from labeler.datasets.models.mark_tallies import LabelTally
from labeler.datasets.models.names import Hold, Label, LabelExample, LabelSchema, Name, Tag
from labeler.datasets.models.questions import Question, Score
from labeler.datasets.models.reviews import Review, Verdict
from labeler.datasets.models.words import OPEN_STATES, Decision, Kind, Reason, Split, State, Who

__all__ = [
    "OPEN_STATES",
    "Annotation",
    "Decision",
    "Hold",
    "Image",
    "ImageTag",
    "Kind",
    "Label",
    "LabelExample",
    "LabelSchema",
    "LabelTally",
    "LinkedFile",
    "Mark",
    "MarkQuerySet",
    "Name",
    "Question",
    "Reason",
    "Review",
    "Score",
    "Split",
    "State",
    "StoredMark",
    "Tag",
    "Tally",
    "Verdict",
    "Who",
    "scene_of",
]
