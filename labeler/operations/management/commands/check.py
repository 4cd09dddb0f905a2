import itertools
from typing import Any

from django.core.management import CommandError, CommandParser
from django.core.management.commands import check
from django.template.defaultfilters import pluralize

from labeler.commands import TruemarkCommand, prepare_database
from labeler.jobs.terminal import progress_bar
from labeler.operations.audit import Audit


class Command(TruemarkCommand, check.Command):
    help = "Check stored files against their hashes, and images' states against their verdicts."
    uses_database = False  # settings can be checked before there is one

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--only", choices=["files", "states"], help="skip the other half")
        parser.add_argument("--repair", action="store_true", help="recompute wrong states, and set damaged files aside")
        super().add_arguments(parser)

    def handle(self, *app_labels: Any, **options: Any) -> None:
        if app_labels or any(options[name] for name in ("deploy", "tags", "list_tags", "databases")):
            check.Command.handle(self, *app_labels, **options)  # these ask for Django's checks of the settings
            return
        prepare_database()
        left = 0
        with progress_bar() as bar:
            task = bar.add_task("Checking", total=None)
            audit = Audit(options["repair"], lambda: bar.advance(task))
            parts = {"files": audit.files(), "states": audit.states()}
            for problem in itertools.chain(*(part for name, part in parts.items() if options["only"] in (None, name))):
                print(f"{problem.subject}: {problem.cause}{' (repaired)' * problem.is_repaired}")
                left += not problem.is_repaired
        files, images = audit.checked["files"], audit.checked["images"]
        checked = f"Checked {files:,} file{pluralize(files)} and {images:,} image{pluralize(images)}"
        if left:
            raise CommandError(
                f"{checked}: {left:,} problem{pluralize(left)}. --repair puts states right and sets damaged files "
                "aside. Then import those again, or run `truemark restore --files-only`."
            )
        print(f"{checked}: all is well.")
