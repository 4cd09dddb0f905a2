from collections import Counter
from collections.abc import Collection

from django.db.models import Case, Count, Q, Value, When
from django.db.models.functions import Coalesce

from labeler.datasets.models import Decision, Mark, State


def count_marks(label_ids: Collection[int]) -> Counter[tuple[int, str]]:
    """Current marks by label and decision. An alias's marks count for the label that it belongs to.

    Exports leave a rejected image out, so its marks count as rejected, whatever was said of each.
    """
    marks = Mark.objects.filter(Q(label__in=label_ids) | Q(label__merged_into__in=label_ids), is_current=True)
    decided = Case(When(image__state=State.REJECTED, then=Value(Decision.REJECT.value)), default="decision")
    groups = marks.values_list(Coalesce("label__merged_into", "label"), decided).annotate(Count("pk"))
    return Counter({(label, decision): count for label, decision, count in groups})
