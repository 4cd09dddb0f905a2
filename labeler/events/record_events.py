from typing import Any

from labeler.accounts.models import User
from labeler.events.models import Event
from labeler.statements import insert, unsaved


def record_event(project_id: int, name: str, user: User | None = None, /, **details: Any) -> Event:
    """Call it inside the transaction that makes the change."""
    event = unsaved(Event, project_id=project_id, name=name, user=user, details=details)
    insert(event)
    return event
