"""SQLite leaves old copies of rows in its pages' free space and in its log. Rewriting the file removes them."""

from pathlib import Path

from django.db import connection

MOST_BYTES = 2**29  # rewriting a larger file would keep everyone from writing for over ten seconds or so


def compact_database() -> None:
    """Rewrites SQLite's file and empties its log. Call it outside any transaction."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            if Path(connection.settings_dict["NAME"]).stat().st_size <= MOST_BYTES:
                cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
