from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.datasets.filters import FilterForm, read_filters
from labeler.exchange.exports.bundle import Bundle
from labeler.exchange.exports.sources import source_of
from labeler.exchange.exports.write_exports import describe_export, write_export
from labeler.exchange.formats import WRITERS
from labeler.exchange.options import ExportOptions, shares_in
from labeler.jobs.terminal import progress_bar
from labeler.projects.find_projects import find_project

AS_GIVEN = ("format", "from_version", "marks", "seed", "redeal", "by_split", "images", "padding")


class Command(TruemarkCommand):
    help = "Write a project's marks to a folder, as JSON, YOLO, masks, crops and more."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", required=True, choices=WRITERS)
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument("--from-version", default="", metavar="NAME", help="what a version holds, not today's data")
        parser.add_argument(
            "--marks",
            choices=["accepted", "finished", "all"],
            default="accepted",
            help="finished leaves out partly reviewed images; all adds the unreviewed, never the rejected",
        )
        parser.add_argument("--tag", action="append", default=[], help="only marks with this tag; may be repeated")
        parser.add_argument("--label", action="append", default=[], help="only marks with this label; may be repeated")
        parser.add_argument(
            "--filter",
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help=f"only images that meet it; may be repeated; the keys are {', '.join(FilterForm.base_fields)}",
        )
        parser.add_argument("--split", default="", metavar="80/10/10", help="deal the images that have no split")
        parser.add_argument("--redeal", action="store_true", help="deal the images that have a split too")
        parser.add_argument("--by-split", action="store_true", help="a folder for each split; --split implies it")
        parser.add_argument("--seed", type=int, default=0, help="picks the split")
        parser.add_argument("--images", action="store_true", help="add the image files")
        parser.add_argument("--padding", type=float, default=0.1, help="round each crop, as a fraction of its box")

    def handle(self, out: Path, tag: list[str], label: list[str], **given: Any) -> None:
        project = find_project(given["project"])
        options = ExportOptions.read(
            tags=tag,
            labels=label,
            filters=read_filters(given["filter"]),
            split=shares_in(given["split"]),
            **{name: given[name] for name in AS_GIVEN},
        )
        with progress_bar() as bar:
            task = bar.add_task("Exporting", total=source_of(project, options).count_images())
            try:
                manifest = write_export(project, options, Bundle(out), on_image=lambda: bar.advance(task))
            except OSError as error:
                raise Refused(f"{error.filename or out} could not be written: {error.strerror}") from error
        print(describe_export(manifest))
