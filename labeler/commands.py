"""What every Truemark command shares."""

from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from judging.errors import Refused


class TruemarkCommand(BaseCommand):
    """Brings the database up to date first, and reports refused input without a traceback."""

    uses_database = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *(
            "--version",
            "--verbosity",
            "--settings",
            "--pythonpath",
            "--traceback",
            "--no-color",
            "--force-color",
        )
    }

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.uses_database:
                prepare_database()
        except OperationalError as error:
            raise CommandError(f"The database cannot be opened: {error}") from error
        try:
            return super().execute(*args, **options)
        except Refused as error:
            raise CommandError(str(error)) from error


def prepare_database() -> None:
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
