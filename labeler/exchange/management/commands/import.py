from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.exchange.importing import import_paths
from labeler.jobs.terminal import finish_job, progress_bar, report_job
from labeler.projects.naming import get_or_add_project


class Command(TruemarkCommand):
    help = "Add images, folders and zips to a project, with the fx and STRAP files beside them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="made if it is new")
        parser.add_argument("paths", nargs="+", type=Path, metavar="path")
        parser.add_argument("--accepted", action="store_true", help="the marks need no review")

    def handle(self, paths: list[Path], accepted: bool, **options: Any) -> None:
        if not any(path.exists() for path in paths):  # a mistyped path should not leave an empty project behind
            raise Refused(f"{paths[0]}: no such file or folder")
        project, _ = get_or_add_project(options["project"])
        with progress_bar() as bar:
            task = bar.add_task("Copying", total=None)
            job = import_paths(project, paths, accepted=accepted, on_file=lambda: bar.advance(task))
        imported = finish_job(job)
        piped = [finish_job(follower) for follower in job.followers.all()]  # the project's pipeline
        for progress in (imported, *piped):
            report_job(progress)
