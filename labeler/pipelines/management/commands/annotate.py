from argparse import ArgumentParser
from typing import Any

from labeler.pipelines import terminal


class Command(terminal.PlanCommand):
    help = "Have a model mark a project's images."
    nothing_to_do = "No image needs marks. --again marks those that have some, too; `truemark answer` takes questions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        terminal.add_annotate_flags(parser, "--route")
        terminal.add_grounding_flag(parser)
        parser.add_argument("--together", action="store_true", help="show the model a folder's images in one call")
        parser.add_argument("--again", action="store_true", help="also mark images that already have marks")
        parser.add_argument("--beside", action="store_true", help="replace nothing: keep the marks to compare with")

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        return {"annotate": terminal.annotate_part(options), "together": options["together"]}
