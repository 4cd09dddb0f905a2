"""The routes that a project may use. Only the operator's file names a server, a model or a path."""

import functools
from pathlib import Path

from django.conf import settings

from judging.errors import Refused
from judging.routes.config import Route, load_routes
from labeler.jobs.models import Lane
from labeler.projects.find_projects import slug_of
from labeler.projects.models import Project


def all_routes() -> dict[str, Route]:
    """Read again when the file changes, so that no process needs a restart."""
    path = settings.ROUTES_FILE
    return _routes_at(path, path.stat().st_mtime_ns if path.exists() else 0)


@functools.lru_cache(maxsize=1)
def _routes_at(path: Path, changed: int) -> dict[str, Route]:
    return load_routes(path)


def routes_for(project: Project, work: str = "") -> dict[str, Route]:
    return {
        name: route
        for name, route in all_routes().items()
        if (route.projects is None or project.slug in map(slug_of, route.projects)) and (not work or route.does(work))
    }


def find_route(project: Project, name: str, work: str = "") -> Route:
    routes = routes_for(project, work)
    if name not in routes:
        raise Refused(f"There is no route {name!r}{work and f' that can {work}'}. There are: {', '.join(routes)}.")
    return routes[name]


def lane_of(*routes: Route) -> Lane:
    return Lane.MODELS if any(route.is_local for route in routes) else Lane.HOSTED
