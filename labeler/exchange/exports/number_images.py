"""The ids that images have in COCO files."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from django.db.models import Q

from labeler.datasets.models import Image
from labeler.id_lists import among

OWN_IDS = 1_000_000_000  # where our image ids start, so that results for someone else's never match them by chance
SPARE_IDS = 1_500_000_000  # for images whose own id is another's too


def images_by_id(project_id: int, ids: Collection[int]) -> defaultdict[int, list[Image]]:
    """Every image that each id could mean."""
    images, found = Image.objects.filter(project=project_id), defaultdict(list)
    for image in images.filter(_with_usual_ids(ids)).order_by("name"):
        found[_usual_id(image.pk, image.coco_id)].append(image)
    for image in images.filter(pk__in=[number - SPARE_IDS for number in ids if number > SPARE_IDS]):
        found[SPARE_IDS + image.pk].append(image)
    return found


def image_ids(images: Sequence[Image]) -> dict[int, int]:
    """The id to export each under: the one that a COCO file gave it, unless that could be another image's too."""
    usual = {image.pk: _usual_id(image.pk, image.coco_id) for image in images}
    same = Image.objects.filter(_with_usual_ids(set(usual.values())), project=images[0].project_id if images else 0)
    meant = Counter(_usual_id(pk, given) for pk, given in same.values_list("pk", "coco_id"))
    return {pk: number if meant[number] == 1 else SPARE_IDS + pk for pk, number in usual.items()}


def _with_usual_ids(ids: Collection[int]) -> Q:
    own = among(number - OWN_IDS for number in ids if number > OWN_IDS)
    return Q(coco_id__in=among(ids)) | Q(coco_id=None, pk__in=own)


def _usual_id(pk: int, coco_id: int | None) -> int:
    return OWN_IDS + pk if coco_id is None else coco_id
