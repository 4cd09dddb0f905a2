from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import pluralize

from judging.errors import Refused
from judging.questions.counting import ROWS_FILE
from judging.scenes.writing import SCENES, write_scenes
from labeler.commands import TruemarkCommand
from labeler.jobs.terminal import progress_bar


class Command(TruemarkCommand):
    help = "Draw scenes with counting questions whose answers are known."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("scene", choices=SCENES)
        parser.add_argument("--count", type=int, default=24, metavar="N", help="24 by default")
        parser.add_argument("--seed", type=int, default=0, metavar="S", help="the same seed gives the same bytes")
        parser.add_argument("--out", type=Path, required=True, metavar="DIR")

    def handle(self, scene: str, count: int, seed: int, out: Path, **options: Any) -> None:
        if count < 1:
            raise Refused("--count should be at least 1.")
        try:
            with progress_bar() as bar:
                for _ in bar.track(write_scenes(scene, count, seed, out), count, description="Drawing"):
                    pass
        except OSError as error:
            raise Refused(f"{error.filename or out} cannot be written: {error.strerror}.") from None
        print(f"Wrote {count:,} question{pluralize(count)} to {out / ROWS_FILE}.")
