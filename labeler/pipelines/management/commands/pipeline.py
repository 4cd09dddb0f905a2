from argparse import ArgumentParser
from typing import Any

from judging.errors import Refused
from labeler.pipelines import terminal
from labeler.pipelines.plan import Plan, make_plan, read_pairs
from labeler.pipelines.start_plans import save_pipeline, saved_pipeline
from labeler.projects.find_projects import find_project
from labeler.projects.models import Project


class Command(terminal.PlanCommand):
    help = "Run several steps in a row, or save them to run on each new image."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        terminal.add_all_flags(parser)
        parser.add_argument("--save", action="store_true", help="run it on each new image, and not now")
        parser.add_argument("--remove", action="store_true", help="stop running one on new images")

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        return terminal.all_parts(options)

    def handle(self, **options: Any) -> None:
        self.saves, project = options["save"], find_project(options["project"])
        if options["remove"] and options["dry_run"]:
            print("This would stop running a pipeline on new images.")
        elif options["remove"]:
            save_pipeline(project, None)
            print("No pipeline runs on new images now.")
        elif any(self.parts(options).values()):
            super().handle(**options)
        elif saved := saved_pipeline(project):
            changes: dict[str, Any] = {"variables": saved.variables | read_pairs(options["var"])}
            changes |= {} if options["budget"] is None else {"budget": options["budget"]}
            self.run_plan(project, make_plan(project, **saved.model_dump() | changes), dry_run=options["dry_run"])
        else:
            raise Refused(
                "This project has no saved pipeline. Name its steps with --annotator, --segmenter or --judge."
            )

    def run_plan(self, project: Project, plan: Plan, *, dry_run: bool) -> None:
        if not self.saves or dry_run:
            super().run_plan(project, plan, dry_run=dry_run)
            return
        save_pipeline(project, plan)
        print(f"Saved, to run on each new image: {plan.title}.")
