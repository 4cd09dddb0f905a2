from argparse import ArgumentParser
from typing import Any

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.datasets.filters import FilterForm, describe_filters, filter_images, read_filters
from labeler.datasets.models import Image
from labeler.deleting.batches import count_images
from labeler.deleting.bin_images import bin_of, start_deleting
from labeler.deleting.erase_images import OUT_OF_REACH, start_erasing
from labeler.jobs.models import Job
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.find_projects import find_project

NAMES_SHOWN = 10
IN_THE_BIN_TOO = {"name", "split", "import_job", "image_tag"}  # a deleted image has no state and no current marks


class Command(TruemarkCommand):
    help = "Move the images that meet a filter to the bin, or erase them for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--filter",
            action="append",
            required=True,
            metavar="KEY=VALUE",
            help=f"may be repeated, and an image has to meet all; the keys are {', '.join(FilterForm.base_fields)}",
        )
        parser.add_argument("--erase", action="store_true", help="remove their files for good; this cannot be undone")
        parser.add_argument("--yes", action="store_true", help="do it; without this, it only lists what matches")

    def handle(self, erase: bool, yes: bool, **given: Any) -> None:
        project, filters = find_project(given["project"]), read_filters(given["filter"])
        live = filter_images(project, filters)
        looks_in_bin = erase and filters.keys() <= IN_THE_BIN_TOO
        binned = filter_images(project, filters, bin_of(project)) if looks_in_bin else Image.objects.none()
        if not (count := live.count() + binned.count()):
            raise Refused(f"No image has {describe_filters(filters)}. Nothing was changed.")
        if not yes:
            for images, note in ((live, ""), (binned, " (in the bin)")):
                for name in images.order_by("name").values_list("name", flat=True)[:NAMES_SHOWN]:
                    print(name + note)
            verb = "erased for good" if erase else "moved to the bin"
            raise Refused(f"{count_images(count)} would be {verb}. Nothing was changed; add --yes to go on.")
        if live.exists():
            binned |= bin_of(project, job=_finish(start_deleting(project, live, None)).pk)
        if not erase:
            print("A lead can restore them from the project's bin.")
            return
        erasing = _finish(start_erasing(project, binned, None))
        for outcome in erasing.items.values_list("outcome", flat=True):
            if not outcome.endswith(" erased"):  # takes went too, or a picture stays
                print(f"{outcome}.")
        print("Erasing cannot reach:", *OUT_OF_REACH, sep="\n- ")


def _finish(job: Job) -> Job:
    report_job(finish_job(job))
    return job
