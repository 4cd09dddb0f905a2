import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args

from django.conf import settings

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.exchange.archive.restore_archives import Restored, find_archive, restore_archive
from labeler.exchange.imports.report_imports import describe_import
from labeler.exchange.imports.start_imports import import_paths
from labeler.exchange.job_kinds import DRY_RUN
from labeler.exchange.options import ImportOptions
from labeler.jobs.terminal import finish_job, progress_bar, report_job
from labeler.projects.find_projects import get_or_add_project
from labeler.projects.models import Project


class Command(TruemarkCommand):
    help = "Add images and annotations to a project, from files, folders, zips and tars; or restore an archive."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="made if it is new")
        parser.add_argument("paths", nargs="+", type=Path, metavar="path")
        parser.add_argument("--in-place", action="store_true", help="leave the images where they are, with no copy")
        for name, field in ImportOptions.model_fields.items():
            kind: dict[str, Any] = {"choices": get_args(field.annotation) or None, "default": field.default}
            flag, kind = f"--{name.replace('_', '-')}", {"action": "store_true"} if field.annotation is bool else kind
            parser.add_argument(flag, help=field.description, **kind)

    def handle(self, paths: list[Path], in_place: bool, **given: Any) -> None:
        if not any(path.exists() for path in paths):  # a mistyped path should not leave an empty project behind
            raise Refused(f"{paths[0]}: no such file or folder")
        if len(paths) == 1 and (archive := find_archive(paths[0])):
            return _report(restore_archive(archive, given["project"], dry_run=given["dry_run"]), given["dry_run"])
        options = {name: given[name] for name in ImportOptions.model_fields}
        project, is_new = get_or_add_project(given["project"])
        if not options["dry_run"]:
            return self._import(project, paths, in_place=in_place, **options)
        try:
            with tempfile.TemporaryDirectory(prefix="dry-run-", dir=settings.DATA_DIR) as scratch:
                self._import(project, paths, scratch=Path(scratch), **options)
        finally:
            project.jobs.filter(kind=DRY_RUN.name, user=None).delete()
            if is_new and not project.jobs.exists():
                project.delete()

    def _import(self, project: Project, paths: list[Path], **options: Any) -> None:
        with progress_bar() as bar:
            task = bar.add_task("Reading", total=None)
            job = import_paths(project, paths, on_file=lambda: bar.advance(task), **options)
        imported = finish_job(job)
        piped = [finish_job(follower) for follower in job.followers.all()]  # the project's pipeline
        for line in describe_import(job):
            print(line)
        for progress in (imported, *piped):
            report_job(progress)


def _report(restored: Restored, is_dry_run: bool) -> None:
    print(f"The archive {'would be' if is_dry_run else 'is'} restored as {restored.project.slug}.")
    if restored.known_users:
        print(f"Taken to be the users of the same names here: {', '.join(restored.known_users)}.")
    if restored.new_users:
        print(f"New users, who need a sign-in link from `truemark user`: {', '.join(restored.new_users)}.")
    if restored.lost_drafts:
        print(f"Left out, since marks had to be renumbered here: unsubmitted drafts ({restored.lost_drafts:,}).")
