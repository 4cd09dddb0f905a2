"""The statements that every decision runs. Building and planning one costs several times what running it does.

Use them only where a profile calls for it. Everything else is plain Django.
"""

from labeler.prepared.reading import prepared
from labeler.prepared.writing import insert, update

__all__ = ["insert", "prepared", "update"]
