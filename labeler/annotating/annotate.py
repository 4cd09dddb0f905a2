"""A local detector marks a project's images."""

import hashlib
from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from judging.detections import detections_to_marks
from judging.errors import Refused
from judging.routes import DEFAULT_ROUTE, DetectorRoute, detector_routes
from judging.routes.detector import detect
from judging.strap.inventory import empty_scene
from labeler.accounts.models import User
from labeler.datasets.annotations import describe_proposal, propose_marks
from labeler.datasets.files import load_picture
from labeler.datasets.models import Image, Kind, State, Who
from labeler.jobs.control import items_for, start_job
from labeler.jobs.kinds import Store
from labeler.jobs.models import Item, Job
from labeler.projects.models import Project
from labeler.review.leases import awaiting_model


def start_annotating(
    project: Project,
    user: User | None = None,
    *,
    route_name: str = DEFAULT_ROUTE,
    min_score: float | None = None,
    labels: Sequence[str] = (),
    images: QuerySet[Image] | None = None,
) -> Job | None:
    """Returns None if there is nothing to mark. Given `labels`, only those classes are kept.

    Unless `images` are chosen, this takes those with no marks, and those whose unreviewed marks came from a
    model with other settings. So running it twice does nothing, and it never hides imported marks.
    """
    route = _route(route_name)
    min_score = route.min_score if min_score is None else min_score
    if not 0 <= min_score <= 1:
        raise Refused(f"The lowest score is from 0 to 1, not {min_score}.")
    wanted = sorted({label.strip().casefold() for label in labels} - {""})
    source = hashlib.sha256(repr((route.model, route.short_side, min_score, wanted)).encode()).hexdigest()
    if images is None:
        outdated = Q(state=State.UNREVIEWED, annotation__author_kind=Kind.MODEL) & ~Q(annotation__source=source)
        images = project.images.filter(Q(state=State.UNMARKED) | outdated)
    images = images.filter(~Exists(awaiting_model().filter(image=OuterRef("pk"))))
    if not images.exists():
        return None
    settings = {"route": route.name, "min_score": min_score, "labels": wanted, "source": source}
    return start_job(project, "annotate", f"Annotate with {route.title}", items_for(images), user, **settings)


def annotate_item(item: Item) -> Store:
    image, settings = item.image, item.job.settings
    assert image is not None
    route = _route(settings["route"])
    picture = load_picture(image.sha256).pixels
    marks = detections_to_marks(picture, detect(route, picture, settings["min_score"], settings["labels"]))

    def store() -> str:
        annotation = propose_marks(image.pk, marks, empty_scene(), Who(Kind.MODEL, route.name), settings["source"])
        return describe_proposal(annotation, len(marks))

    return store


def _route(name: str) -> DetectorRoute:
    routes = detector_routes()
    if name not in routes:
        raise Refused(f"There is no route {name!r}. There are: {', '.join(routes)}.")
    return routes[name]
