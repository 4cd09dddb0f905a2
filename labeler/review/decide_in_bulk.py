"""What the jobs that decide many images in one person's name share."""

from collections.abc import Callable

from labeler.datasets.change_images import Change, change_image
from labeler.datasets.models import Image, State, Who
from labeler.jobs.kinds import Skipped, Store
from labeler.jobs.models import Item, Job
from labeler.review.leases import with_room


def bulk_decision(item: Item, decide: Callable[[Change, Who, Job], str]) -> Store:
    """Locks the item's image and calls `decide` as the job's user. It skips an image that other people are deciding."""

    def store() -> str:
        job = item.job
        assert job.user is not None
        with change_image(item.image_id or 0, job=job.pk) as change:
            if change.image.state in (State.COLLECTING, State.DISPUTED):
                raise Skipped("its blind reviews are not settled")
            if not with_room(Image.objects.filter(pk=change.image.pk), job.user, 1).exists():
                raise Skipped("someone has it open")
            return decide(change, Who.person(job.user), job)

    return store
