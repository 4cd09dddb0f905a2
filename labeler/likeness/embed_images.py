"""Gives marks and whole images their vectors, once each. Only a worker embeds, since that loads PyTorch."""

import logging
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from PIL import Image as Pillow

from judging import geometry
from judging.errors import Refused
from judging.geometry import Box
from judging.routes.config import Route
from judging.routes.model import back_end
from labeler.datasets.files import MIN_CROP, load_picture, open_variant
from labeler.datasets.models import Image, Mark
from labeler.datasets.state import lock_image
from labeler.errors import Deleted
from labeler.likeness.indexes import update_index
from labeler.likeness.models import IMAGES, MARKS, Space, Vector
from labeler.likeness.rate_oddness import rate_oddness
from labeler.likeness.vectors import Floats, carry_over, in_batches, packed
from labeler.pipelines.routes import learned_back_end
from labeler.projects.models import Project

Report = Callable[[float, str], None]
UNREADABLE = (Refused, FileNotFoundError, Deleted)
logger = logging.getLogger(__name__)


def can_embed() -> bool:
    """Whether the `local` extra is installed on this machine."""
    return all(map(find_spec, ("torch", "torchvision", "transformers")))


def words_space(route: Route) -> str:
    """Named by the model, so that a route that is given another does not mix their vectors."""
    return f"words {route.model}"


def spaces_for(project: Project, route: Route | None = None) -> list[Space]:
    """Those of marks and of images, or else that of a route for words. They are made if need be."""
    return [project.spaces.get_or_create(name=name)[0] for name in ([words_space(route)] if route else [MARKS, IMAGES])]


def update_embeddings(project: Project, report: Report = lambda share, doing: None) -> int:
    """Embeds what is new, and returns how many vectors that made. Each image's are stored at once, so it can resume."""
    spaces, made = spaces_for(project), 0
    newest, total = [newest_for(space) for space in spaces], lacking(project, spaces).count()
    for done, (_, count) in enumerate(embed_lacking(project, spaces)):
        report(min(1, done / max(1, total)), "looking closely at each mark")
        made += count
    finish_pass(spaces, newest)
    return made


def newest_for(space: Space) -> int:
    """The id of the last mark, or image, of any project."""
    rows = Mark.objects.all() if space.name == MARKS else Image.with_deleted.all()
    return int(rows.aggregate(last=Max("pk", default=0))["last"])


def finish_pass(spaces: Sequence[Space], newest: Sequence[int]) -> None:
    for space, seen in zip(spaces, newest, strict=True):
        if space.name == MARKS:
            # A deleted image's marks are not current either, but it may be restored.
            for batch in in_batches(space.vectors.filter(mark__is_current=False, image__binned=0), "image"):
                carry_over({image for _, image in batch})
                Vector.objects.filter(pk__in=[pk for pk, _ in batch], mark__is_current=False).delete()
        update_index(space)
        if space.name == MARKS:
            rate_oddness(space)
        Space.objects.filter(pk=space.pk).update(seen=seen)


def lacking(project: Project, spaces: Sequence[Space]) -> QuerySet[Image]:
    """The images that lack a vector in one of these spaces."""
    wanted = Q()
    for space in spaces:
        if space.name == MARKS:
            wanted |= Q(Exists(_bare_marks().filter(image=OuterRef("pk"))))
        else:
            wanted |= ~Q(Exists(space.vectors.filter(image=OuterRef("pk"), mark=None)))
    return project.images.filter(wanted)


def embed_lacking(
    project: Project, spaces: Sequence[Space], route: Route | None = None, after: int = 0
) -> Iterator[tuple[int, int]]:
    """Yields each image's id, and how many vectors it got. One that cannot be read is left for the next pass."""
    while images := list(lacking(project, spaces).filter(pk__gt=after).order_by("pk")[:200]):
        for image in images:
            made, after = 0, image.pk
            try:
                for space in spaces:
                    made += _embed_marks(space, image) if space.name == MARKS else _embed_whole(space, image, route)
            except UNREADABLE as cause:
                logger.warning("%s was not embedded: %s", image.name, cause)
            yield image.pk, made


def thumbnail_of(image: Image) -> Pillow.Image:
    with open_variant(image, "thumbnail") as file:
        return Pillow.open(file).convert("RGB")


def _bare_marks() -> QuerySet[Mark]:
    return Mark.objects.filter(is_current=True, vector=None).exclude(shape="note")


def _embed_marks(space: Space, image: Image) -> int:
    carry_over([image.pk])
    if not (marks := list(_bare_marks().filter(image=image).select_related("label__merged_into", "tag"))):
        return 0
    learned_back_end()  # says what to install if PyTorch is missing
    from judging.likeness.describe import describe_boxes

    vectors = describe_boxes(load_picture(image.sha256).pixels, [_box_of(mark, image) for mark in marks])
    return _store(space, image, marks, vectors)


def _embed_whole(space: Space, image: Image, route: Route | None) -> int:
    if space.vectors.filter(image=image, mark=None).exists():
        return 0
    if route:
        return _store(space, image, [None], back_end(route).embed_pictures(route, [thumbnail_of(image)]))
    learned_back_end()
    from judging.likeness.describe import describe_pictures

    return _store(space, image, [None], describe_pictures([thumbnail_of(image)]))


def _box_of(mark: Mark, image: Image) -> Box:
    """A point or a line is described by its surroundings."""
    box = mark.to_mark().bounds or (0, 0, 1, 1)
    if mark.kind.has_area:
        return box
    least = MIN_CROP * max(image.size)
    across, down = (max(0, least / image.size[axis] - (box[axis + 2] - box[axis])) / 2 for axis in (0, 1))
    return geometry.grown(box, across, down)


@transaction.atomic
def _store(space: Space, image: Image, marks: Sequence[Mark | None], vectors: Floats) -> int:
    lock_image(image.pk)  # which refuses one that was erased while the model ran
    rows = [Vector(space=space, image=image, mark=m, numbers=packed(v)) for m, v in zip(marks, vectors, strict=True)]
    return len(Vector.objects.bulk_create(rows, ignore_conflicts=True))
