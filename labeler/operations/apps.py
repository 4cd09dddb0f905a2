from django.apps import AppConfig
from django.db.backends.signals import connection_created

from labeler.operations.turnstile import add_turnstile


class OperationsConfig(AppConfig):
    name = "labeler.operations"

    def ready(self) -> None:
        connection_created.connect(add_turnstile)
