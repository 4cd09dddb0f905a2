import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from judging.errors import Refused
from labeler.commands import TruemarkCommand
from labeler.inspection.api import describe_suspect
from labeler.inspection.inspect_projects import start_inspection
from labeler.inspection.models import Suspect
from labeler.inspection.open_suspects import LIKELIEST_FIRST, RELATED, count_open, open_suspects
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.find_projects import find_project

SHOWN = 10


class Command(TruemarkCommand):
    help = "List the places where a project's labels are probably wrong, the likeliest first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--out", type=Path, metavar="FILE", help="write a JSON line for each suspect")

    def handle(self, project: str, out: Path | None, **options: Any) -> None:
        found = find_project(project)
        if out:
            _require_writable(out)
        job = start_inspection(found)
        report_job(finish_job(job))
        suspects = open_suspects(found).select_related(*RELATED).order_by(*LIKELIEST_FIRST)
        if out:
            try:
                with out.open("w", encoding="utf-8") as file:
                    file.writelines(f"{json.dumps(_line(one), ensure_ascii=False)}\n" for one in suspects.iterator())
            except OSError as error:
                raise Refused(f"{out} cannot be written: {error.strerror}.") from error
        print(job.items.get().outcome)
        for kind, count in count_open(found).items():
            if count:
                print(f"{count:8,}  {kind.value}")
        for one in suspects[:SHOWN]:
            print(f"{one.score:.2f}  {one.image.name}{f' and {one.other.name}' if one.other else ''}: {one.reason}")
        if suspects.exists():
            print("Fix them on the project's Suspects page.")


def _require_writable(path: Path) -> None:
    """Before the work, which may take hours. What the file holds stays until then."""
    try:
        is_new = not path.exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
        if is_new:
            path.unlink()
    except OSError as error:
        raise Refused(f"{path} cannot be written: {error.strerror}.") from error


def _line(suspect: Suspect) -> dict[str, Any]:
    """Images go by their names."""
    more = describe_suspect(suspect).model_dump(include={"box", "label", "better_label", "better_box", "reason", "id"})
    line = {"kind": suspect.kind, "image": suspect.image.name, "score": suspect.score}
    line |= {"other": suspect.other.name} if suspect.other else {}
    return line | {name: value for name, value in more.items() if value is not None}
