from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from labeler.commands import TruemarkCommand
from labeler.operations.backups import restore
from labeler.operations.terminal import shown_copying


class Command(TruemarkCommand):
    help = "Fill a new database and its storage from a backup."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="as `truemark backup` wrote it")
        parser.add_argument("--files-only", action="store_true", help="put back missing files, and leave the database")

    def handle(self, folder: Path, files_only: bool, **options: Any) -> None:
        with shown_copying(f"Restored from {folder}.") as copying:
            restore(folder, copying, files_only=files_only)
