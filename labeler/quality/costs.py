"""What the models' calls cost, for each mark that was accepted."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Coalesce
from pydantic import computed_field

from labeler.datasets.models import Decision, Mark, State
from labeler.datasets.tallies import count_states
from labeler.pipelines.models import Call
from labeler.pipelines.routes import LEARNED
from labeler.projects.models import Project

MAX_IMAGES = 5000  # of each state, on which accepted marks are counted


@dataclass(frozen=True)
class RouteCost:
    route: str  # empty for all of them
    calls: int
    seconds: float
    cost: float
    accepted: int
    # Whether it made the marks in `accepted`. A route that annotates nothing, such as a judge, is charged to them all.
    is_author: bool

    @computed_field  # type: ignore[prop-decorator]
    @property
    def per_accepted(self) -> float | None:
        return self.cost / self.accepted if self.accepted else None

    @property
    def per_thousand(self) -> float:
        return 1000 * (self.per_accepted or 0)

    @property
    def seconds_per_accepted(self) -> float | None:
        return self.seconds / self.accepted if self.accepted else None


@dataclass(frozen=True)
class CostFigures:
    routes: list[RouteCost]
    total: RouteCost
    is_sampled: bool


def costs_of(project: Project) -> CostFigures:
    states = count_states(project)
    by_author: dict[str, float] = defaultdict(float)
    exported = (State.REVIEWED, State.PARTIAL)
    for state in exported:
        drawn = project.images.filter(state=state).order_by("shuffle").values("pk")[:MAX_IMAGES]
        marks = Mark.objects.filter(image__in=drawn, is_current=True, decision=Decision.ACCEPT)
        authors = marks.values_list(Coalesce("basis__annotation__author", "annotation__author"))
        for author, count in authors.annotate(Count("pk")):
            by_author[author] += count * max(1, states[state] / MAX_IMAGES)
    accepted = round(sum(by_author.values()))
    by_author[LEARNED] = sum(count for author, count in by_author.items() if author.startswith(f"{LEARNED}-"))
    annotators = {*by_author, *project.jobs.values_list("settings__plan__annotate__route", flat=True).distinct()}
    sums = calls_of(project).values_list("route").annotate(Count("pk"), Sum("seconds"), Sum("cost"))
    routes = [
        RouteCost(
            route,
            calls,
            seconds,
            cost,
            round(by_author[route]) if route in annotators else accepted,
            route in annotators,
        )
        for route, calls, seconds, cost in sums.order_by("route")
    ]
    calls, seconds, cost = sum(r.calls for r in routes), sum(r.seconds for r in routes), sum(r.cost for r in routes)
    total = RouteCost("", calls, seconds, cost, accepted, is_author=False)
    return CostFigures(routes, total, any(states[state] > MAX_IMAGES for state in exported))


def calls_of(project: Project) -> QuerySet[Call]:
    """The calls that have ended. A running one's cost is only a reservation."""
    return Call.objects.filter(job__project=project).exclude(outcome=Call.RUNNING)
