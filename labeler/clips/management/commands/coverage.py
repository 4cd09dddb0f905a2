import itertools
import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.rpx.coverage import ClipCoverage, Report, Status
from judging.rpx.folder import check_folder
from judging.rpx.tables import check_tables
from labeler.clips.coverage import QUEUE_NAME, each_clip, open_gap_queue, refer_gaps, scan_clip
from labeler.commands import TruemarkCommand
from labeler.projects.find_projects import find_project


class Command(TruemarkCommand):
    help = "Check that every mask index in a project's clips has an identity and a prompt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("project", nargs="?")
        what.add_argument("--folder", type=Path, metavar="DIR", help="check RPX's files or an export where they lie")
        parser.add_argument("--report", type=Path, metavar="FILE", help="write every finding to this file, as JSON")
        parser.add_argument("--queue", action="store_true", help=f"put frames with a gap in the queue “{QUEUE_NAME}”")
        parser.add_argument("--skip-masks", action="store_true", help="with --folder: read no mask, for a quick look")

    def handle(self, folder: Path | None, report: Path | None, queue: bool, skip_masks: bool, **options: Any) -> None:
        if folder and queue:
            raise Refused("A queue needs a project. Import the folder first.")
        if skip_masks and not folder:
            raise Refused("--skip-masks goes with --folder. The check of a project reads no pixel anyway.")
        found = Report()
        clips = (
            check_folder(folder, skip_masks=skip_masks) if folder else _check_project(options["project"], queue=queue)
        )
        for clip in clips:
            found.add(clip)
            for index in (*clip.gaps, *clip.placeholders):
                frames = f"{len(index.frames):,} of {_counted(clip.frames, 'frame')}"
                print(f"{clip.key}: {index.title}: {index.status.text}, in {frames}")
        found.table_faults = check_tables(folder) if folder else {}
        for fault in itertools.chain(*found.table_faults.values()):
            print(fault)
        if report:
            try:
                report.write_text(json.dumps(found.to_json(), indent=2) + "\n")
            except OSError as error:
                raise Refused(f"{report} could not be written: {error.strerror}") from error
        _sum_up(found)


def _sum_up(found: Report) -> None:
    totals = found.totals
    print(
        f"Checked {_counted(totals['frames'], 'frame')} in {_counted(totals['clips'], 'clip')}. "
        f"Of {_counted(totals['occurrences'], 'occurrence')}, {totals[Status.NO_IDENTITY]:,} with no identity "
        f"and {totals[Status.PLACEHOLDER]:,} with a placeholder."
    )
    if without := totals["clips_without_masks"]:
        print(f"No mask was read for {_counted(without, 'clip')}.")
    if gaps := totals["clips_with_gaps"]:
        raise CommandError(f"Gaps in {_counted(gaps, 'clip')}.")
    if not found.passes:
        raise CommandError("The tables have faults.")


def _check_project(name: str, *, queue: bool) -> Iterator[ClipCoverage]:
    project, queued = find_project(name), 0
    if not project.clips.exists():
        raise Refused(f"{project.name} has no clips to check.")
    if queue:
        open_gap_queue(project)
    for scan in map(scan_clip, each_clip(project.clips.all())):
        queued += refer_gaps(scan) if queue else 0
        yield scan.coverage
    if queue:
        print(f"The queue “{QUEUE_NAME}” has {_counted(queued, 'frame')}.")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"
