"""The split that each image has in an export. Dealing stores nothing."""

import bisect
import hashlib
import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from labeler.clips.models import Frame
from labeler.datasets.models import Image
from labeler.exchange.options import SPLITS, ExportOptions
from labeler.id_lists import among
from labeler.pipelines.models import Take
from labeler.statements import select


class Place(NamedTuple):
    split: str  # its own, or that of its clip's other frames or its picture's other takes
    dealt_with: str = ""  # its clip's name or its first take's hash. With neither, it is dealt by its own hash.


def places_of(images: Sequence[Image]) -> dict[int, Place]:
    """By image id."""
    ids = [image.pk for image in images]
    has_takes = bool(select(Take, picture_id__in=ids) or select(Take, image_id__in=ids))
    if has_takes or bool(select(Frame, image_id__in=ids)):
        return _places_in_groups(images)
    return {image.pk: Place(image.split) for image in images}


def _places_in_groups(images: Sequence[Image]) -> dict[int, Place]:
    """For images among which some are frames or takes."""
    takes = Take.objects.filter(picture__in=among(image.pk for image in images)).select_related("image")
    firsts = {image.pk: image for image in images} | {take.picture_id: take.image for take in takes}
    ids = among({first.pk for first in firsts.values()})
    clips = dict(Frame.objects.filter(image__in=ids).values_list("image", "clip__name"))
    frames = Frame.objects.filter(
        clip__project=images[0].project_id, clip__name__in=set(clips.values()), image__split__gt=""
    )
    of_clips = dict(frames.values_list("clip__name", "image__split").order_by("image__split").distinct())
    siblings = Take.objects.filter(image__in=ids, picture__split__gt="").order_by("-pk")
    of_takes = dict(siblings.values_list("image", "picture__split"))
    places = {}
    for image in images:
        first = firsts[image.pk]
        clip = clips.get(first.pk, "")
        split = image.split or first.split or of_takes.get(first.pk) or of_clips.get(clip) or ""
        places[image.pk] = Place(split, clip or ("" if first is image else first.sha256))
    return places


def splits_of(
    images: Sequence[Image], options: ExportOptions, find: Callable[[Sequence[Image]], dict[int, Place]] = places_of
) -> dict[int, str]:
    """By image id. One with none follows its clip's other frames or its picture's other takes, or else is dealt."""
    splits = {image.pk: image.split for image in images if image.split and not options.redeal}
    free = [image for image in images if image.pk not in splits]
    places = find(free)
    for image in free:
        split, dealt_with = places.get(image.pk, Place(""))
        splits[image.pk] = ("" if options.redeal else split) or _dealt(dealt_with or image.sha256, options)
    return splits


def _dealt(key: str, options: ExportOptions) -> str:
    """By content, so copies of a picture stay together, and none moves from test to train as the project grows."""
    if not (shares := options.split):
        return ""
    draw = hashlib.sha256(f"{options.seed} {key}".encode()).digest()
    place = int.from_bytes(draw[:6]) / 2**48 * sum(shares)
    return SPLITS[bisect.bisect(list(itertools.accumulate(shares))[:-1], place)]
