"""The old home of these, until their callers have moved."""

from labeler.statements import insert_rows, update_rows

__all__ = ["insert_rows", "update_rows"]
