"""What every Truemark command shares."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from judging.errors import Refused
from labeler.storage import StorageFailed, require_room

MIGRATION_LOCK = zlib.crc32(b"truemark migrations")


class TruemarkCommand(BaseCommand):
    """Brings the database up to date first, and reports refused input without a traceback."""

    uses_database = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.uses_database:
                prepare_database()
            return super().execute(*args, **options)
        except (OperationalError, MigrationSchemaMissing) as error:  # the latter where a role may make no tables
            raise CommandError(_why_unusable(error)) from error
        except (Refused, StorageFailed) as error:
            raise CommandError(str(error)) from error


def _why_unusable(error: Exception) -> str:
    if connection.vendor == "sqlite":  # which calls a full disk an "I/O error"
        try:
            require_room(settings.DATA_DIR)
        except StorageFailed as cause:
            return str(cause)
    return f"The database cannot be used: {error}"


def prepare_database() -> None:
    """Creates or migrates the database, one process at a time."""
    with _one_at_a_time():
        executor = MigrationExecutor(connection)
        refuse_later_version(executor.loader, executor.loader.applied_migrations)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


def refuse_later_version(loader: MigrationLoader, applied: Iterable[tuple[str, str]]) -> None:
    """Refuses a database with migrations that this version lacks, whose new columns it would leave unfilled."""
    known = {key for name, migration in loader.disk_migrations.items() for key in (name, *migration.replaces)}
    unknown = sorted(key for key in set(applied) - known if key[0] in loader.migrated_apps)
    if unknown:
        raise Refused(
            f"A later version of Truemark has changed this database (by {'.'.join(unknown[0])}). "
            "Upgrade, or restore a backup that this version made."
        )


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Holds a lock for migrating: a file's on SQLite, and an advisory one on PostgreSQL."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    # Machines that share a PostgreSQL may share no folder.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
