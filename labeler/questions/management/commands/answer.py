from argparse import ArgumentParser
from typing import Any

from judging.routes.config import DEFAULTS
from labeler.pipelines import terminal
from labeler.pipelines.plan import Plan
from labeler.projects.models import Project
from labeler.questions.tallies import tallies


class Command(terminal.PlanCommand):
    help = "Have a model answer a project's questions."
    nothing_to_do = "No question needs an answer. --again answers those that have one, too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--route", metavar="R", default=DEFAULTS["judge"], help="see `truemark routes`")
        parser.add_argument("--prompt", metavar="TEXT", help="added to each question; for a detector, what to count")
        parser.add_argument("--min-score", type=float, metavar="S", help="a detector counts nothing that scores lower")
        parser.add_argument("--grounding", choices=["grid", "native"], default="native", help="how the model points")
        parser.add_argument("--again", action="store_true", help="also answer questions that have been reviewed")

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        names = ("route", "prompt", "min_score", "grounding", "again")
        return {"annotate": {"answers": True} | {name: options[name] for name in names}}

    def run_plan(self, project: Project, plan: Plan, *, dry_run: bool) -> None:
        try:
            super().run_plan(project, plan, dry_run=dry_run)
        finally:  # a few failed calls end the command in an error, and the rest still have scores
            for tally in tallies(project.questions.all()):
                print(
                    f"{tally.author}: {tally.right:,} of {tally.answered:,} answers right; "
                    f"witnesses {tally.annotation_reward:.3f}, overall {tally.overall:.3f}."
                )
