import re
from argparse import ArgumentParser
from typing import Any

from judging.routes import DEFAULT_ROUTE, detector_routes
from labeler.annotating.annotate import start_annotating
from labeler.commands import TruemarkCommand
from labeler.jobs.terminal import finish_job, report_job
from labeler.projects.naming import find_project
from labeler.review.leases import awaiting_model


class Command(TruemarkCommand):
    help = "Have a model mark a project's images."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--route", default=DEFAULT_ROUTE, help=f"one of: {', '.join(detector_routes())}")
        parser.add_argument("--prompt", default="", metavar="TEXT", help="keep only these labels: 'person, car'")
        parser.add_argument("--min-score", type=float, metavar="S", help="leave out marks that score lower")
        parser.add_argument("--again", action="store_true", help="also mark images that already have marks")

    def handle(self, **options: Any) -> None:
        project = find_project(options["project"])
        for earlier in project.jobs.filter(pk__in=awaiting_model().values("job")):
            print(f"{earlier.title}, started earlier: {finish_job(earlier).summary}.")
        job = start_annotating(
            project,
            route_name=options["route"],
            min_score=options["min_score"],
            labels=re.split("[,.;]", options["prompt"]),
            images=project.images.all() if options["again"] else None,
        )
        if job is None:
            print("No image needs marks. --again marks those that have some, too.")
        else:
            report_job(finish_job(job))
