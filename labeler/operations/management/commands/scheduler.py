import contextlib
import math
import signal
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeler.commands import TruemarkCommand
from labeler.jobs.loops import outlasting_the_database
from labeler.jobs.run_items import free_abandoned_items
from labeler.operations.heartbeats import add_alive_file, beat_seconds
from labeler.operations.housekeeping import tidy

TIDY_SECONDS = 3600


class Command(TruemarkCommand):
    help = "Free dead workers' items, and clear away expired sessions and leftovers every hour."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_alive_file(parser)

    def handle(self, alive_file: Path | None, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        tidied = -math.inf
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                with outlasting_the_database():
                    free_abandoned_items()
                    if time.monotonic() - tidied > TIDY_SECONDS:
                        tidy()
                        tidied = time.monotonic()
                    if alive_file:
                        alive_file.touch()
                    time.sleep(beat_seconds())
