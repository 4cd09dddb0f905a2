"""Which routes' services refuse schemas. The refused call is the record, so all workers and jobs learn from one."""

import hashlib
import json
import math
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from judging.routes.calls import Outcome
from judging.routes.config import Route
from labeler.pipelines.models import Call

REMEMBERED = timedelta(days=30)  # and then it is tried again, since services raise their limits


def record_refusal(calls: QuerySet[Call], route: Route, size: int) -> None:
    """Files the refused call under its route, with the length from which schemas now go in the prompt."""
    calls.update(digest=_digest(route), reply=json.dumps({"schemas_go_in_the_prompt_from_length": size}))


def refused_size(route: Route) -> float:
    if route.is_local:
        return math.inf
    since = timezone.now() - REMEMBERED
    calls = Call.objects.filter(digest=_digest(route), outcome=Outcome.SCHEMA_REFUSED, created__gt=since)
    return min(
        (size for reply in calls.values_list("reply", flat=True) for size in json.loads(reply).values()),
        default=math.inf,
    )


def note_on(route: Route) -> str:
    if (size := refused_size(route)) == math.inf:
        return ""
    which = "large ones, such as STRAP's," if size else "all of them"
    return f"Its service refused a schema, so {which} go in the prompt. Replies are still checked against them."


def _digest(route: Route) -> str:
    return hashlib.sha256(route.model_dump_json(include={"kind", "model", "base_url", "dialect"}).encode()).hexdigest()
