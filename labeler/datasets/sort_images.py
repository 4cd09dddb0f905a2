"""The orders in which images can be listed."""

from django.db.models import QuerySet, TextChoices

from labeler.datasets.models import Image
from labeler.datasets.models.images import PIXELS
from labeler.paging import Page, first_page, page_by_name, rows_after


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
# Each tells all images apart. An order and its reverse share one index, so ties are reversed too.
ORDERS = {
    Sort.NAME: ["name"],
    Sort.NEWEST: ["-pk"],
    Sort.OLDEST: ["pk"],
    Sort.LEAST_SURE: ["sureness", "pk"],
    Sort.MOST_MARKS: ["-mark_count", "-pk"],
    Sort.FEWEST_MARKS: ["mark_count", "pk"],
    Sort.LARGEST: ["-pixels", "-pk"],
    Sort.SMALLEST: ["pixels", "pk"],
    Sort.RANDOM: ["shuffle", "pk"],
}


def with_order(images: QuerySet[Image], sort: Sort) -> tuple[QuerySet[Image], list[str]]:
    """The images, and the columns that put them in this order."""
    return images.annotate(pixels=PIXELS) if sort in (Sort.LARGEST, Sort.SMALLEST) else images, ORDERS[sort]


def page_in_order(images: QuerySet[Image], among: QuerySet[Image], sort: Sort, after: str, size: int) -> Page[Image]:
    """The page after the image of that name. It is looked up `among` all, since it may have left `images`."""
    if sort == Sort.NAME:
        return page_by_name(images, after, size)
    images, order = with_order(images, sort)
    last = with_order(among, sort)[0].filter(name=after.replace("\0", ""))
    if place := last.values_list(*(column.lstrip("-") for column in order)).first():
        images = images.filter(rows_after(order, place))
    return first_page(images.order_by(*order), "name", size)
