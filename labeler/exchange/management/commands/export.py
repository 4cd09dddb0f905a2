from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.exchange.bundle import Bundle
from labeler.exchange.exporting import describe_export, write_export
from labeler.exchange.formats import WRITERS
from labeler.exchange.selection import Selection
from labeler.jobs.terminal import progress_bar
from labeler.projects.naming import find_project


class Command(TruemarkCommand):
    help = "Write a project's marks to a folder, as JSON or masks."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", required=True, choices=WRITERS)
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")
        parser.add_argument(
            "--marks",
            choices=["accepted", "all"],
            default="accepted",
            help="all adds the unreviewed, never the rejected",
        )
        parser.add_argument("--tag", action="append", default=[], help="only marks with this tag; may be repeated")

    def handle(self, out: Path, marks: str, tag: list[str], **options: Any) -> None:
        project = find_project(options["project"])
        with progress_bar() as bar:
            task = bar.add_task("Exporting", total=project.images.count())
            selection = Selection(project, marks == "all", tag, on_image=lambda: bar.advance(task))
            try:
                manifest = write_export(selection, options["format"], Bundle(out))
            except OSError as error:
                raise Refused(f"{error.filename or out} could not be written: {error.strerror}") from error
        print(describe_export(manifest))
