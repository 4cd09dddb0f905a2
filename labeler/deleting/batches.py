"""Jobs whose items each hold many images, since one image is less work here than an item's own upkeep."""

from collections.abc import Iterator, Mapping, Sequence

from django.template.defaultfilters import pluralize

from labeler.jobs.control import add_items
from labeler.jobs.models import Item, Job


def count_images(count: int) -> str:
    return f"{count:,} image{pluralize(count)}"


def items_of(image_ids: Sequence[int], size: int) -> Iterator[Item]:
    for start in range(0, len(image_ids), size):
        ids = list(image_ids[start : start + size])
        name = count_images(len(ids)) if len(image_ids) <= size else f"Images {start + 1:,} to {start + len(ids):,}"
        yield Item(name=name, payload={"ids": ids})


def note_left_alone(job: Job, reasons: Mapping[tuple[int, str], str]) -> None:
    """Adds a skipped item for each image, by id and name, so that the job's page says why."""
    if reasons:
        skipped = Item.State.SKIPPED
        add_items(
            job, (Item(image_id=pk, name=name, state=skipped, outcome=why) for (pk, name), why in reasons.items())
        )
