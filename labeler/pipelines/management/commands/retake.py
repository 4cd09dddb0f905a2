from argparse import ArgumentParser
from typing import Any

from labeler.pipelines import terminal


class Command(terminal.PlanCommand):
    help = "Repair the images that people rejected, or regenerate the marks that they sent back."
    nothing_to_do = "People have rejected nothing of that kind."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        terminal.add_all_flags(parser)

    def parts(self, options: dict[str, Any]) -> dict[str, Any]:
        action = options["on_reject"] or ("regenerate" if options["annotator"] else "repair")
        return terminal.all_parts(options | {"on_reject": action}) | {"from_people": True}
