"""An erased image's model replies and embeddings. A call keeps its cost, so that what was spent still adds up."""

import shutil

from django.utils import timezone

from labeler.datasets.erasers import Erasing, eraser
from labeler.jobs.kinds import Later
from labeler.pipelines.embeddings import embeddings_folder
from labeler.pipelines.models import Call


@eraser
def erase_calls(erasing: Erasing) -> None:
    """Blanks the calls made under each image's name while it existed. Names can be used again."""
    calls = Call.objects.filter(job__project=erasing.project, subject__in=[image.name for image in erasing.images])
    lives = [(image.name, image.created, image.deleted or timezone.now()) for image in erasing.images]
    ids = [
        pk
        for pk, subject, created in calls.values_list("pk", "subject", "created")
        if any(subject == name and start <= created <= end for name, start, end in lives)
    ]
    theirs = Call.objects.filter(pk__in=ids)
    if theirs.filter(outcome=Call.RUNNING, holds_until__gt=timezone.now()).exists():
        raise Later("waiting for a model's reply, to erase that too", 2, is_setback=False)
    erasing.originals.update(theirs.exclude(picture="").values_list("picture", flat=True))
    theirs.update(subject="an erased image", digest="", reply="", error="", picture="")


@eraser
def erase_embeddings(erasing: Erasing) -> None:
    """Empties the whole cache of embeddings, which is small, since a file's name does not tell its image."""
    if erasing.hashes:
        shutil.rmtree(embeddings_folder(), ignore_errors=True)
