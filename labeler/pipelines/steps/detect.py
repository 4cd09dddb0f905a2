"""A detector's passes over an item's image, through the cache of calls."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from judging.certify import second_pass
from judging.certify.whole_images import LEFT_OUT_FROM
from judging.detections import Detection
from judging.routes import tiling
from judging.routes.config import Route
from labeler.datasets.models import Label
from labeler.pipelines.steps.context import Run

DETECTIONS = TypeAdapter(list[Detection])


def detect(run: Run, route: Route, threshold: float, labels: Sequence[str] = ()) -> list[Detection]:
    """What reaches the threshold, and also weaker detections, which say how likely it is that something was missed."""
    inputs = min(threshold, LEFT_OUT_FROM), list(labels)
    return _cached(run, route, [inputs], lambda: tiling.detect(route, run.pictures[0], *inputs))


def detect_again(run: Run, route: Route) -> list[Detection]:
    inputs = "mirrored", second_pass.SHORT_SIDE
    return _cached(run, route, inputs, lambda: second_pass.detect_again(tiling.detect, route, run.pictures[0]))


def revision_of(route: Route) -> list[int]:
    """When an ONNX route's file was last written, since a team that trains again writes over it."""
    path = Path(route.model).expanduser()
    return [path.stat().st_mtime_ns] if route.kind == "onnx" and path.is_file() else []


def new_names(project_id: int) -> dict[str, str]:
    """Today's name for each label that has been renamed or merged. A detector goes on giving the old one."""
    renamed = Label.objects.filter(project=project_id).exclude(merged_into=None)
    return dict(renamed.values_list("name", "merged_into__name"))


def under_names(found: Iterable[Detection], names: Mapping[str, str]) -> list[Detection]:
    return [replace(one, label=names[one.label]) if one.label in names else one for one in found]


def _cached(run: Run, route: Route, inputs: Sequence[object], find: Callable[[], list[Detection]]) -> list[Detection]:
    # Nothing tells when a team has changed its function, so its answers are kept for one job only.
    revision = [run.item.job_id] if route.kind == "python-detector" else revision_of(route)
    key = run.image.sha256, *inputs, *revision, *tiling.cache_key(route, run.image.size)
    return DETECTIONS.validate_json(run.model_of(route).remembered(key, lambda: DETECTIONS.dump_json(find()).decode()))
