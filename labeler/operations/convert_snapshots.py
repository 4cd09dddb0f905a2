"""Loads a snapshot of SQLite into an empty PostgreSQL database, which is how a team moves from one to the other."""

import sqlite3

from django.db import DataError, IntegrityError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

from judging.errors import Refused
from labeler.commands import refuse_later_version

MIGRATIONS = MigrationRecorder.Migration._meta.db_table


@transaction.atomic
def load_into_postgresql(snapshot: sqlite3.Connection) -> None:
    """Makes the tables as the snapshot's own version had them, and copies every row with its id.

    The next command then migrates the database, as it does after any restore.
    """
    _migrate_to(set(snapshot.execute(f"SELECT app, name FROM {MIGRATIONS}")))
    last_ids = dict(snapshot.execute("SELECT name, seq FROM sqlite_sequence"))
    tables = [table for table in connection.introspection.table_names() if table != MIGRATIONS]
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # so that the tables may come in any order
        for table in tables:
            _copy_table(snapshot, cursor, table)
            if last := last_ids.get(table):  # may be past the last row's, since no id is ever given twice
                cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise Refused(f"The backup refers to a row that it lacks: {error}") from error


def _migrate_to(applied: set[tuple[str, str]]) -> None:
    executor = MigrationExecutor(connection)
    refuse_later_version(executor.loader, applied)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(None, [(one, back) for one, back in plan if (one.app_label, one.name) in applied])


def _copy_table(snapshot: sqlite3.Connection, cursor: CursorWrapper, table: str) -> None:
    """Passes values on unconverted, since PostgreSQL reads the text and numbers that Django keeps in SQLite."""
    rows = snapshot.execute(f'SELECT * FROM "{table}"')
    columns = ", ".join(f'"{name}"' for name, *_ in rows.description)
    try:
        with connection.wrap_database_errors, cursor.copy(f'COPY "{table}" ({columns}) FROM STDIN') as copy:
            for row in rows:
                copy.write_row(row)
    except (DataError, IntegrityError) as error:
        raise Refused(f"PostgreSQL cannot hold a row of {table}: {error}") from error
