from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created

from labeler.operations.turnstile import add_turnstile


class OperationsConfig(AppConfig):
    name = "labeler.operations"

    def ready(self) -> None:
        connection_created.connect(add_turnstile)
        connection_created.connect(turn_off_jit)


def turn_off_jit(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Turns off PostgreSQL's compiler, which takes longer than any query here takes to run.

    It is a statement because PgBouncer refuses the same as a start-up option.
    """
    if connection.vendor == "postgresql":
        connection.connection.execute("SET jit = off")
