"""What the commands that run models share."""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from django.db.models import Count, Sum
from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.json_text import decode_text, read_json
from judging.money import dollars
from judging.steps.takes import Ending
from labeler.commands import TruemarkCommand
from labeler.jobs.terminal import finish_job, report_job
from labeler.pipelines.estimates import estimate
from labeler.pipelines.plan import Plan, make_plan, read_fields, read_pairs
from labeler.pipelines.start_plans import start_plan
from labeler.projects.find_projects import find_project
from labeler.projects.models import Project
from labeler.review.leases import awaiting_model

RETAKE_FLAGS = {
    "action": "on_reject",
    "route": "edit_route",
    "prompt": "edit_prompt",
    "tags": "edit_tag",
    "max_takes": "max_takes",
    "then": "then",
}


class PlanCommand(TruemarkCommand):
    """A subclass adds its flags and says which parts of a plan they make."""

    nothing_to_do = "No image needs this."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--var", action="append", default=[], metavar="NAME=VALUE", help="for ${{ NAME }} in a prompt"
        )
        parser.add_argument("--budget", type=float, metavar="DOLLARS", help="by default, twice the estimate")
        parser.add_argument("--dry-run", action="store_true", help="show the calls and the cost, and run nothing")

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def handle(self, **options: Any) -> None:
        project = find_project(options["project"])
        common = {"variables": read_pairs(options["var"]), "budget": options["budget"]}
        self.run_plan(project, make_plan(project, **common, **self.parts(options)), dry_run=options["dry_run"])

    def run_plan(self, project: Project, plan: Plan, *, dry_run: bool) -> None:
        for earlier in [] if dry_run else project.jobs.filter(pk__in=awaiting_model().values("job")).order_by("pk"):
            if earlier.after:
                finish_job(earlier.after)
            print(f"{earlier.title}, started earlier: {finish_job(earlier).summary}.")
        expected = estimate(project, plan, project.images.all(), exact=True)
        if not expected.images:
            print(self.nothing_to_do)
            return
        for line in expected.lines:
            calls = f"{line.calls:,} call{pluralize(line.calls)}"
            print(f"{line.what}: about {calls} to {line.route.name}, {dollars(line.cost)}.")
        for caveat in expected.caveats:
            print(caveat)
        if expected.cost:
            print(f"It stops at a budget of {dollars(expected.budget)}.")
        if dry_run or (job := start_plan(project, plan, project.images.all())) is None:
            return
        progress = finish_job(job)
        spent = job.calls.aggregate(calls=Count("pk"), cost=Sum("cost", default=0))
        print(f"Calls made, besides cached ones: {spent['calls']:,}, for {dollars(spent['cost'])}.")
        for outcome in job.items.filter(image=None, state="done").values_list("outcome", flat=True):
            print(outcome)
        report_job(progress)


def add_annotate_flags(parser: ArgumentParser, route_flag: str) -> None:
    parser.add_argument(route_flag, dest="annotator", metavar="R", help="see `truemark routes`")
    parser.add_argument("--prompt", metavar="TEXT", help="what to mark; for a detector, labels: 'person, car'")
    parser.add_argument("--min-score", type=float, metavar="S", help="leave out a detector's marks that score lower")
    parser.add_argument("--shape", action="append", help="box, point, line, polygon or note; may be repeated")
    parser.add_argument(
        "--field", action="append", default=[], metavar="NAME=KIND", help="text, number, boolean or a,b,c"
    )


def annotate_part(options: dict[str, Any]) -> dict[str, Any]:
    part = {name: options.get(name) for name in ("prompt", "min_score", "grounding", "again", "beside")}
    return part | {"route": options["annotator"], "shapes": options["shape"], "fields": read_fields(options["field"])}


def add_judge_flags(parser: ArgumentParser, route_flag: str) -> None:
    parser.add_argument(route_flag, dest="judge", metavar="R", help="see `truemark routes`")
    parser.add_argument("--criterion", action="append", metavar="TEXT", help="judge the image by this; may be repeated")
    parser.add_argument("--question", metavar="TEXT", help="judge the image by this question")
    parser.add_argument("--subject", choices=["marks", "image", "json"], help="by default, what the other flags imply")
    parser.add_argument("--report", choices=["annotations", "verdict"], help="verdict is cheaper, and has no marks")
    parser.add_argument("--review-size", type=int, metavar="PIXELS", help="the longest side that the judge sees")
    parser.add_argument("--rubric", metavar="TEXT", help="judge each image's marks, as JSON, by this")
    parser.add_argument("--context", action="append", default=[], type=Path, metavar="FILE", help="text to consult")


def judge_part(options: dict[str, Any]) -> dict[str, Any]:
    part = {name: options[name] for name in ("question", "subject", "report", "review_size", "rubric", "grounding")}
    context = {path.name: read_file(path, decode_text) for path in options["context"]}
    document = read_file(options["json"], read_json) if options.get("json") else None
    return part | {
        "route": options["judge"],
        "criteria": options["criterion"],
        "context": context,
        "document": document,
    }


def add_retake_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--on-reject", choices=["regenerate", "repair"], help="make another take of what is rejected")
    parser.add_argument("--edit-route", metavar="R", help="edits the picture; inpaint by default")
    parser.add_argument("--edit-prompt", metavar="TEXT", help="what the edit route is told")
    parser.add_argument("--edit-tag", action="append", metavar="TAG", help="repair only marks with this tag")
    parser.add_argument("--max-takes", type=int, metavar="N", help="counting the first; 3 by default")
    parser.add_argument("--then", choices=get_args(Ending), help="if no take is accepted; review by default")
    parser.add_argument("--queue", metavar="NAME", help="gets what the judge does not accept")


def retake_parts(options: dict[str, Any]) -> dict[str, Any]:
    on_reject = {name: options[flag] for name, flag in RETAKE_FLAGS.items()} if options["on_reject"] else None
    return {"on_reject": on_reject, "queue": options["queue"]}


def add_grounding_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--grounding", choices=["grid", "native"], help="how the model points; grid by default")


def read_file(path: Path, read: Callable[[bytes], Any]) -> Any:
    try:
        return read(path.read_bytes())
    except (OSError, Refused) as error:
        raise Refused(f"{path}: {getattr(error, 'strerror', error)}") from None


def add_all_flags(parser: ArgumentParser) -> None:
    add_annotate_flags(parser, "--annotator")
    parser.add_argument("--segmenter", metavar="R", help="see `truemark routes`")
    add_judge_flags(parser, "--judge")
    add_grounding_flag(parser)
    add_retake_flags(parser)


def all_parts(options: dict[str, Any]) -> dict[str, Any]:
    """A step is part of the plan if its route is named."""
    return retake_parts(options) | {
        "annotate": annotate_part(options) if options["annotator"] else None,
        "segment": {"route": options["segmenter"]} if options["segmenter"] else None,
        "judge": judge_part(options) if options["judge"] else None,
    }
