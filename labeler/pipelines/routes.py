"""The routes that a project may use. Only the operator's file names a server, a model or a path."""

import functools
import re
from pathlib import Path
from types import ModuleType

from django.conf import settings

from judging.errors import Refused
from judging.routes.config import DEFAULTS, Route, load_routes
from judging.routes.learned_route import LearnedRoute
from judging.routes.model import back_end
from labeler.datasets.files import open_original
from labeler.jobs.models import Lane
from labeler.pipelines.models import LearnedModel
from labeler.projects.find_projects import is_called
from labeler.projects.models import Project

LEARNED = "learned"


class StoredModelRoute(LearnedRoute):
    def read_weights(self) -> bytes:
        with open_original(self.model) as file:
            return file.read()


def route_to(model: LearnedModel, name: str = "") -> StoredModelRoute:
    settings = {"model": model.weights, "number": model.number, "min_score": model.scores["threshold"]}
    return StoredModelRoute(name=name or f"{LEARNED}-{model.number}", kind=LEARNED, **settings)


def learned_back_end() -> ModuleType:
    """The module that runs learned models. Only a worker may call this, since it loads PyTorch."""
    return back_end(Route(name=LEARNED, kind=LEARNED, model=""))


def author_of(route: Route) -> str:
    """The name on its marks. That of a learned model has its number, since `learned` will come to mean another."""
    return f"{LEARNED}-{route.number}" if isinstance(route, LearnedRoute) else route.name


def all_routes() -> dict[str, Route]:
    """Read again when the file changes, so that no process needs a restart."""
    path = settings.ROUTES_FILE
    return _routes_at(path, path.stat().st_mtime_ns if path.exists() else 0)


@functools.lru_cache(maxsize=1)
def _routes_at(path: Path, changed: int) -> dict[str, Route]:
    return load_routes(path)


def routes_for(project: Project, work: str = "") -> dict[str, Route]:
    model = project.learned_models.filter(in_use=True).first()
    own: dict[str, Route] = {LEARNED: route_to(model, LEARNED)} if model else {}
    return {
        name: route
        for name, route in (own | all_routes()).items()
        if (not work or route.does(work))
        and (route.projects is None or any(is_called(project, named) for named in route.projects))
    }


def find_route(project: Project, name: str, work: str = "") -> Route:
    """`learned` is the project's model in use, and `learned-3` its third, whether in use or not."""
    routes = routes_for(project, work)
    if name not in routes and (numbered := re.fullmatch(rf"{LEARNED}-(\d{{1,9}})", name)):
        earlier = map(route_to, project.learned_models.filter(number=numbered[1]))
        routes |= {route.name: route for route in earlier if not work or route.does(work)}
    if name == LEARNED and not project.learned_models.exists():
        raise Refused("This project has not learned a model yet. Review a few images, then train one.")
    if name not in routes:
        raise Refused(f"There is no route {name!r}{work and f' that can {work}'}. There are: {', '.join(routes)}.")
    return routes[name]


def default_route(project: Project, work: str) -> str:
    """A project that has a model of its own marks with that."""
    return LEARNED if work == "annotate" and project.learned_models.filter(in_use=True).exists() else DEFAULTS[work]


def lane_of(*routes: Route) -> Lane:
    return Lane.MODELS if any(route.is_local for route in routes) else Lane.HOSTED
