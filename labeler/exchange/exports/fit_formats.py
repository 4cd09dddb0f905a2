"""The few formats that hold the kind of work that a project has."""

from labeler.datasets.models import Annotation, Kind, Mark
from labeler.exchange.formats import WRITERS
from labeler.pipelines.takes import has_takes
from labeler.projects.models import Project

SAMPLE = 50  # images
LEADING = 4
FOR_SPECIAL_WORK = ("rpx", "trace", "strap")  # pages offer these only where the project has such work
FOR_SHAPES = {
    "skeleton": ["coco", "yolo-pose", "cvat"],
    "rotated": ["yolo-obb", "dota", "cvat"],
    "polygon": ["coco", "yolo-polygons", "class-masks", "instance-masks"],
    "box": ["coco", "yolo", "voc"],
    "point": ["fx", "cvat", "labelme"],
    "line": ["fx", "cvat", "labelme"],
    "note": ["class-folders", "csv", "huggingface"],
}


def fitting_formats(project: Project) -> list[str]:
    """The likeliest first."""
    sample = list(
        project.images.filter(annotation__isnull=False).order_by("name").values_list("pk", flat=True)[:SAMPLE]
    )
    marks = Mark.objects.filter(image__in=sample, is_current=True)
    shapes = set(marks.values_list("shape", flat=True).distinct())
    if marks.filter(mask__isnull=False).exists():
        shapes.add("polygon")
    # A detector's annotation has a scene too, but an empty one.
    scenes = Annotation.objects.filter(image__in=sample[:1], scene__isnull=False).values_list("author_kind", "scene")
    is_described = any(kind == Kind.IMPORT or (scene or {}).get("image_summary") for kind, scene in scenes)
    is_generated = bool(project.criteria) or (not shapes and has_takes(project))
    own = {"rpx": project.has_clips, "trace": project.questions.exists(), "strap": is_described, "fx": is_generated}
    names = [name for name, fits in own.items() if fits]
    names += [name for shape, formats in FOR_SHAPES.items() if shape in shapes for name in formats]
    return [name for name in dict.fromkeys([*names, "coco", "yolo", "voc", "jsonl"]) if name in WRITERS][:LEADING]
