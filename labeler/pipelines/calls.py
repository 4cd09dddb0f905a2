"""Puts every model call through the cache, the job's budget and the route's limits, and records it."""

import hashlib
import io
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from judging.errors import RouteUnavailable
from judging.routes.calls import CallFailed, Outcome, Reply, Request, SchemaRefused, TryLater
from judging.routes.config import Route
from judging.routes.model import Model
from labeler.datasets.files import open_original, store_original
from labeler.datasets.state import lock_image
from labeler.jobs.kinds import Later
from labeler.jobs.models import Item
from labeler.pipelines.budgets import INTERRUPTED, stop_at_budget
from labeler.pipelines.models import Call, RouteLock, Spending
from labeler.pipelines.refused_schemas import record_refusal, refused_size

T = TypeVar("T")
MAYBE_CHARGED = (Outcome.TIMED_OUT, Outcome.DROPPED)
# How often one item waits and tries again. A call that may have been charged for gets the fewest.
MAX_WAITS = {Outcome.RATE_LIMITED: 12, Outcome.ERROR: 4, Outcome.TIMED_OUT: 2, Outcome.DROPPED: 2}
FIRST_WAIT_SECONDS = 1.0
MAX_WAIT_SECONDS = 24 * 3600
FULL_SECONDS = 0.3


class RecordedModel(Model):
    def __init__(self, route: Route, item: Item) -> None:
        super().__init__(route)
        self.item = item
        self._has_recalled = False
        self._refused_call = 0

    def refused_size(self) -> float:
        return min(super().refused_size(), refused_size(self.route))

    def note_refusal(self, size: int) -> None:
        super().note_refusal(size)
        record_refusal(Call.objects.filter(pk=self._refused_call), self.route, size)

    def recall(self, request: Request) -> Reply | None:
        call = self._cached(request.digest(self.route))
        self._has_recalled = call is not None
        if call and call.picture:
            with open_original(call.picture) as file:
                return Reply(call.reply, picture=file.read())
        return Reply(call.reply) if call else None

    def earlier_failures(self, request: Request) -> list[tuple[str, str]]:
        calls = self.item.job.calls.filter(
            digest=request.digest(self.route), subject=self.item.name, outcome=Outcome.INVALID
        )
        failures = list(calls.order_by("pk").values_list("reply", "error"))
        # Each full set of tries failed the item, so what follows one is a retry that someone asked for.
        return failures[len(failures) - len(failures) % self.route.tries :]

    def attempt(self, request: Request, sent: Request, read: Callable[[Reply], T]) -> tuple[Reply, T | None, str]:
        most = self.route.cost(sent.input_tokens(), self.route.max_tokens)
        call = self._begin(request.digest(self.route), most, was_uncached=not self._has_recalled)
        started = time.monotonic()
        try:
            reply, value, problem = super().attempt(request, sent, read)
        except TryLater as setback:
            wait = min(setback.seconds or FIRST_WAIT_SECONDS * 2**self.item.waits, MAX_WAIT_SECONDS)
            pause = timezone.now() + timedelta(seconds=wait) if setback.outcome == Outcome.RATE_LIMITED else None
            cost = most if setback.outcome in MAYBE_CHARGED else 0
            self._end(call, started, setback.outcome, cost, error=str(setback), holds_until=pause)
            raise self._later(setback, wait) from None
        except SchemaRefused as refusal:
            self._refused_call = call.pk
            self._end(call, started, refusal.outcome, 0, error=_storable(f"{refusal} It goes in the prompt instead."))
            raise
        except Exception as error:
            is_unsent = isinstance(error, CallFailed | RouteUnavailable)
            self._end(call, started, Outcome.ERROR, 0 if is_unsent else most, error=_storable(str(error)))
            raise
        except BaseException:  # the worker was told to stop
            self._end(call, started, Outcome.INTERRUPTED, most, error=INTERRUPTED)
            raise
        self._end(
            call,
            started,
            reply.outcome,
            # A server that does not say what was used may still charge for it.
            self.route.cost(reply.input_tokens, reply.output_tokens) if reply.input_tokens else most,
            error=_storable(problem),
            reply=_storable(reply.text),
            picture=store_original(io.BytesIO(reply.picture)) if reply.picture else "",
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
        )
        return reply, value, _storable(problem)

    def remembered(self, inputs: object, compute: Callable[[], str]) -> str:
        """The cache and the record, for a detector or a segmenter, whose call is not a `Request`."""
        which = self.route.kind, self.route.model, self.route.short_side, self.route.precision
        digest = hashlib.sha256(repr((which, inputs)).encode()).hexdigest()
        if call := self._cached(digest):
            return call.reply
        started = time.monotonic()
        reply = compute()
        self._end(self._begin(digest, 0), started, Outcome.OK, 0, reply=reply)
        return reply

    def _cached(self, digest: str) -> Call | None:
        # Within the project only, so that one team's replies never show in another's.
        calls = Call.objects.filter(digest=digest, outcome=Outcome.OK, job__project=self.item.job.project_id)
        return calls.order_by("pk").last()

    @transaction.atomic
    def _begin(self, digest: str, most: float, *, was_uncached: bool = False) -> Call:
        """Takes one of the route's places, and sets aside the most that the call could cost."""
        if self.item.image_id:
            lock_image(self.item.image_id)  # refuses a deleted one, since erasing finds only the calls from before that
        route, now = self.route, timezone.now()
        if not route.is_local:
            RouteLock.objects.select_for_update().get_or_create(route=route.name)
            holders = list(
                Call.objects.filter(route=route.name, holds_until__gt=now).only("outcome", "holds_until", "digest")
            )
            if pauses := [c.holds_until for c in holders if c.holds_until and c.outcome == Outcome.RATE_LIMITED]:
                raise Later("waiting out a rate limit", (max(pauses) - now).total_seconds(), is_setback=False)
            # The same request may be under way for a copy of this image, or have just come back.
            is_asked = any(holder.digest == digest for holder in holders) or (was_uncached and self._cached(digest))
            if is_asked or len(holders) >= route.concurrency:
                raise Later("waiting for its turn", FULL_SECONDS, is_setback=False)
        if most:
            spending = Spending.objects.select_for_update().get(job=self.item.job)
            if spending.spent + most > spending.budget:
                if self.item.job.calls.filter(outcome=Call.RUNNING, holds_until__gt=now, cost__gt=0).exists():
                    raise Later("waiting to see what is left of the budget", FULL_SECONDS, is_setback=False)
                raise stop_at_budget(spending, most)
            Spending.objects.filter(pk=spending.pk).update(spent=F("spent") + most)
        holds_until = now + (settings.MODEL_TIME_LIMIT if route.is_local else timedelta(seconds=route.timeout + 5))
        return self.item.job.calls.create(
            subject=self.item.name, route=route.name, digest=digest, cost=most, holds_until=holds_until
        )

    @transaction.atomic
    def _end(self, call: Call, started: float, outcome: Outcome, cost: float, **fields: Any) -> None:
        values = {
            "outcome": outcome,
            "cost": cost,
            "seconds": time.monotonic() - started,
            "holds_until": None,
            "error": "",
        }
        Call.objects.filter(pk=call.pk).update(**values | fields)
        if cost != call.cost:
            Spending.objects.filter(job=call.job_id).update(spent=F("spent") + cost - call.cost)

    def _later(self, setback: TryLater, wait: float) -> Exception:
        if self.item.waits < MAX_WAITS[setback.outcome]:
            return Later(f"{setback}; trying again in {wait:.0f} s", wait)
        if setback.is_unreachable:
            return RouteUnavailable(
                f"The server of the route {self.route.name} cannot be reached. Start it, then retry."
            )
        return CallFailed(setback.outcome, f"{setback.detail}, after {self.item.waits + 1} tries")


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
