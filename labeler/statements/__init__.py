"""Plain SQL for the two places where the ORM costs too much: each decision, and imports.

Building and planning a query takes several times as long as running it. These statements are built once from a model's
columns, and prepared on the server. They bypass managers and signals, so use them only where a profile calls for it.
"""

from labeler.statements.rows import fetch, insert, insert_rows, reserve_ids, select, unsaved, update, update_rows
from labeler.statements.running import is_postgresql
from labeler.statements.searches import Condition, first_ids, has_rows, lock_first_row, run_query

__all__ = [
    "Condition",
    "fetch",
    "first_ids",
    "has_rows",
    "insert",
    "insert_rows",
    "is_postgresql",
    "lock_first_row",
    "reserve_ids",
    "run_query",
    "select",
    "unsaved",
    "update",
    "update_rows",
]
