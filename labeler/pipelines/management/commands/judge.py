from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeler.pipelines import terminal


class Command(terminal.PlanCommand):
    help = "Have a model judge each mark, or each image by criteria."
    nothing_to_do = "There is nothing to judge."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        terminal.add_judge_flags(parser, "--route")
        terminal.add_grounding_flag(parser)
        terminal.add_retake_flags(parser)
        parser.add_argument("--json", type=Path, metavar="FILE", help="judge this one file, and print the verdict")
        parser.add_argument("--together", action="store_true", help="show the model a folder's images in one call")

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        return {
            "judge": terminal.judge_part(options),
            "together": options["together"],
            **terminal.retake_parts(options),
        }
