"""File formats. A new one is one module and one line in a table."""

from collections.abc import Callable
from typing import Any, NamedTuple

from judging.errors import Refused
from judging.marks import Mark
from judging.strap.inventory import Scene
from labeler.exchange.bundle import Bundle
from labeler.exchange.formats import coco, edit_masks, fx, strap
from labeler.exchange.selection import Selection


class Writer(NamedTuple):
    title: str
    write: Callable[[Selection, Bundle], None]


WRITERS = {
    "coco": Writer("COCO JSON", coco.write),
    "fx": Writer("fx annotations", fx.write),
    "strap": Writer("STRAP inventories", strap.write),
    "edit-masks": Writer("Edit masks (PNG)", edit_masks.write),
}
READERS = [(fx.recognises, fx.read), (strap.recognises, strap.read)]


def read_annotation(document: Any) -> tuple[list[Mark], Scene | None]:
    """The format is told by content, whatever the file is called."""
    for recognises, read in READERS:
        if isinstance(document, dict) and recognises(document):
            return read(document)
    raise Refused('neither an fx file (which has "kind") nor a STRAP inventory (which has "objects")')
