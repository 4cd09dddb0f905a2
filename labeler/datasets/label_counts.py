from collections import Counter
from collections.abc import Collection

from django.db.models import Count, Q
from django.db.models.functions import Coalesce

from labeler.datasets.models import Mark


def count_marks(label_ids: Collection[int]) -> Counter[tuple[int, str]]:
    """Current marks by label and decision. An alias's marks count for the label that it belongs to."""
    marks = Mark.objects.filter(Q(label__in=label_ids) | Q(label__merged_into__in=label_ids), is_current=True)
    groups = marks.values_list(Coalesce("label__merged_into", "label"), "decision").annotate(Count("pk"))
    return Counter({(label, decision): count for label, decision, count in groups})
