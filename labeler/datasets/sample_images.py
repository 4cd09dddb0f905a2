"""A random sample of a project's images, for figures whose cost must not grow with the project."""

from django.db.models import Q

from labeler.datasets.models import State

SHUFFLES = 2**31  # an image's `shuffle` is spread evenly below this


def in_sample(share: float) -> Q:
    """About this share of the images, the same ones each time. Naming every state lets an index find them."""
    return Q(state__in=State.values, shuffle__lt=int(SHUFFLES * share))
