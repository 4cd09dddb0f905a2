"""The split that each image has in an export. Dealing stores nothing."""

import bisect
import hashlib
import itertools
from collections.abc import Sequence

from labeler.clips.models import Frame
from labeler.datasets.models import Image
from labeler.exchange.options import SPLITS, ExportOptions
from labeler.pipelines.models import Take


def splits_of(images: Sequence[Image], options: ExportOptions) -> dict[int, str]:
    """By image id. One with none follows its clip's other frames or its picture's other takes, or else is dealt."""
    kept = {image.pk: image.split for image in images if image.split and not options.redeal}
    if not (free := [image for image in images if image.pk not in kept]):
        return kept
    takes = Take.objects.filter(picture__in=free).select_related("image")
    firsts = {image.pk: image for image in free} | {take.picture_id: take.image for take in takes}
    ids = {first.pk for first in firsts.values()}
    clips = dict(Frame.objects.filter(image__in=ids).values_list("image", "clip__name"))
    frames = Frame.objects.filter(
        clip__project=free[0].project_id, clip__name__in=set(clips.values()), image__split__gt=""
    )
    of_clips = dict(frames.values_list("clip__name", "image__split").order_by("image__split").distinct())
    siblings = Take.objects.filter(image__in=ids, picture__split__gt="").order_by("-pk")
    of_takes = dict(siblings.values_list("image", "picture__split"))
    for pk, first in firsts.items():
        clip = clips.get(first.pk, "")
        stored = "" if options.redeal else first.split or of_takes.get(first.pk) or of_clips.get(clip)
        kept[pk] = stored or _dealt(clip or first.sha256, options)
    return kept


def _dealt(key: str, options: ExportOptions) -> str:
    """By content, so copies of a picture stay together, and none moves from test to train as the project grows."""
    if not (shares := options.split):
        return ""
    draw = hashlib.sha256(f"{options.seed} {key}".encode()).digest()
    place = int.from_bytes(draw[:6]) / 2**48 * sum(shares)
    return SPLITS[bisect.bisect(list(itertools.accumulate(shares))[:-1], place)]
