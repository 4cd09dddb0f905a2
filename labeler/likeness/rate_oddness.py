"""Stores how odd each mark is under its label, so that the grid and the search can be ordered by that."""

import numpy as np
from django.db import transaction
from django.db.models.functions import Coalesce

from judging.likeness.oddness import NEIGHBOURS, oddness
from labeler.likeness.indexes import index_to_search
from labeler.likeness.models import Space, Vector
from labeler.likeness.vectors import in_batches, unpacked
from labeler.statements import update_rows


def rate_oddness(space: Space) -> None:
    """For marks that are new or relabelled. For all, if the space has doubled and so their neighbours have changed."""
    space.refresh_from_db()
    if (index := index_to_search(space)) is None:
        return
    anew = (count := space.vectors.count()) >= 2 * space.rated
    standing = space.vectors.filter(mark__is_current=True).annotate(
        label=Coalesce("mark__label__merged_into", "mark__label")
    )
    for batch in in_batches(standing if anew else standing.filter(oddness=None), "numbers", "label", size=500):
        found = index.neighbours(unpacked(row[:2] for row in batch)[1], NEIGHBOURS + 3)
        near = standing.filter(pk__in=np.unique(np.concatenate([keys for keys, _ in found])).tolist())
        labels = dict(near.exclude(mark__decision="reject").values_list("pk", "label"))
        rated = []
        for (pk, _, label), (keys, likeness) in zip(batch, found, strict=True):
            pairs = zip(keys.tolist(), likeness.tolist(), strict=True)
            others = [(labels[key], like) for key, like in pairs if key != pk and key in labels]
            rated.append((oddness(label, others), pk))
        with transaction.atomic():
            update_rows(Vector, ["oddness"], rated)
    if anew:
        Space.objects.filter(pk=space.pk).update(rated=count)
