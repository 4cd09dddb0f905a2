"""The orders in which images can be listed."""

from django.db.models import F, Q, QuerySet, TextChoices

from labeler.datasets.filters import mark_count
from labeler.datasets.models import Image
from labeler.paging import Page, page_by_name


class Sort(TextChoices):
    NAME = "name"
    NEWEST = "newest", "Newest first"
    OLDEST = "oldest", "Oldest first"
    LEAST_SURE = "least-sure", "Least sure first"
    MOST_MARKS = "most-marks", "Most marks first"
    FEWEST_MARKS = "fewest-marks", "Fewest marks first"
    LARGEST = "largest", "Largest first"
    SMALLEST = "smallest", "Smallest first"
    RANDOM = "random"


CHANGED_BY_REVIEWS = (Sort.LEAST_SURE, Sort.MOST_MARKS, Sort.FEWEST_MARKS)


def with_rank(images: QuerySet[Image], sort: Sort) -> tuple[QuerySet[Image], list[str]]:
    """The images, and the columns that put them in this order and tell them all apart."""
    if sort == Sort.NAME:
        return images, ["name"]
    pixels = F("width") * 1.0 * F("height")  # a product of integers could overflow
    rank = {
        Sort.NEWEST: -F("pk"),
        Sort.OLDEST: F("pk"),
        Sort.LEAST_SURE: F("sureness"),
        Sort.MOST_MARKS: -mark_count(),
        Sort.FEWEST_MARKS: mark_count(),
        Sort.LARGEST: -pixels,
        Sort.SMALLEST: pixels,
        Sort.RANDOM: F("shuffle"),
    }[sort]
    return images.annotate(rank=rank), ["rank", "name"]


def page_in_order(images: QuerySet[Image], among: QuerySet[Image], sort: Sort, after: str, size: int) -> Page[Image]:
    """`after` is an image's name. It is looked up `among` all, since a review may have taken it out of `images`."""
    if sort == Sort.NAME:
        return page_by_name(images, after, size)
    images, order = with_rank(images, sort)
    for last in with_rank(among, sort)[0].filter(name=after.replace("\0", "")).values_list(*order):
        images = images.filter(Q(rank__gt=last[0]) | Q(rank=last[0], name__gt=last[1]))
    found = list(images.order_by(*order)[: size + 1])
    return Page(found[:size], found[size - 1].name if len(found) > size else "")
