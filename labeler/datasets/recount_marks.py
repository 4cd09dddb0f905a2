"""Fills in `Image.mark_count` for rows from before that column."""

from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce


def recount_marks(images: QuerySet[Any], marks: QuerySet[Any]) -> None:
    """Counts each image's current marks that are not rejected. It takes a migration's models too."""
    kept = marks.filter(image=OuterRef("pk"), is_current=True).exclude(decision="reject")
    images.update(mark_count=Coalesce(Subquery(kept.values("image").annotate(count=Count("pk")).values("count")), 0))
