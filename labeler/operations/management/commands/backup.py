from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import connection

from labeler.commands import TruemarkCommand
from labeler.datasets.models import LinkedFile
from labeler.operations.backups import back_up
from labeler.operations.terminal import shown_copying


class Command(TruemarkCommand):
    help = "Copy the database and the stored files to a folder, while people go on working."
    uses_database = False  # a backup before an upgrade must not be what migrates

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="a new one, or an earlier backup to bring up to date")

    def handle(self, folder: Path, **options: Any) -> None:
        with shown_copying(f"The backup is in {folder}.") as copying:
            back_up(folder, copying)
        has_links = LinkedFile._meta.db_table in connection.introspection.table_names()
        if has_links and (count := LinkedFile.objects.count()):
            print(f"Images that were registered in place are not in it ({count:,}). Back up their folders too.")
