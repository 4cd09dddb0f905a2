from argparse import ArgumentParser
from typing import Any

from labeler.pipelines import terminal


class Command(terminal.PlanCommand):
    help = "Give each box a pixel mask."
    nothing_to_do = "No box is without a mask."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--route", metavar="R", help="see `truemark routes`")

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"segment": {"route": options["route"]}}
