"""How an app takes part in erasing. Most need to do nothing, since by default an erased image loses:

- every row, of any model, that has a foreign key to it or to one of its marks, annotations, reviews or verdicts,
  but for the few models that `deleting/empty_rows.py` lists, and
- every stored file whose name starts with `files.derived_prefix(sha256)`.

An app that keeps pixels or what follows from them anywhere else has an `erasers.py`, with a function under `@eraser`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from labeler.datasets.models import Image
from labeler.projects.models import Project


@dataclass(frozen=True)
class Erasing:
    project: Project
    images: list[Image]  # a batch, with its names, hashes and rows still in place
    hashes: set[str]  # of the pictures that no other image uses, in any project
    is_whole_project: bool = False  # in a last call with no images, when the project itself is about to go
    # An eraser adds to these what is to be removed from storage, once the rows are gone.
    originals: set[str] = field(default_factory=set)  # hashes, each removed unless something else uses it
    files: set[str] = field(default_factory=set)  # names


Eraser = Callable[[Erasing], None]
ERASERS: list[Eraser] = []


def eraser(function: Eraser) -> Eraser:
    """Registers a function to run in each erasing's transaction. Running it twice must be harmless."""
    ERASERS.append(function)
    return function
