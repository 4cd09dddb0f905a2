"""An index holds a coarse copy of each vector, so it is written again without those of erased images."""

from django.core.files.storage import default_storage

from labeler.datasets.erasers import Erasing, eraser
from labeler.datasets.models import Image
from labeler.jobs.control import start_job
from labeler.jobs.models import Item
from labeler.likeness.job_kinds import REINDEX


@eraser
def forget_erased(erasing: Erasing) -> None:
    from labeler.likeness.find_copies import forget_copies  # every process imports this module as it starts

    project = erasing.project
    if erasing.is_whole_project:
        for space in project.spaces.all():
            default_storage.delete(space.file_name)
        project.spaces.all().delete()
        return
    images = Image.with_deleted.filter(pk__in=[image.pk for image in erasing.images])
    forget_copies(images)
    if project.spaces.filter(vectors__image__in=images).exists():
        # One that waits already will do. Writing to it makes a worker that claims it wait for this transaction.
        waiting = Item.objects.filter(state=Item.State.PENDING, job__project=project, job__kind=REINDEX.name)
        if not waiting.update(outcome=""):
            start_job(project, REINDEX, "Take erased images out of the search", [Item(name="The indexes")], None)
