"""What `truemark backup` and `truemark restore` both show."""

from collections.abc import Iterator
from contextlib import contextmanager

from judging.errors import Refused
from labeler.jobs.terminal import progress_bar
from labeler.operations.backups import Copying


@contextmanager
def shown_copying(done: str) -> Iterator[Copying]:
    with progress_bar() as bar:
        task = bar.add_task("Copying", total=None)
        copying = Copying(lambda: bar.advance(task))
        try:
            yield copying
        except OSError as error:
            raise Refused(f"{error.filename or 'A file'}: {error.strerror or error}") from error
    counts = ", ".join(f"{count:,} {what}" for what, count in sorted(copying.counts.items()))
    print(f"{done} Files: {counts or 'none'}.")
    if copying.damaged:
        raise Refused("\n".join(["These do not match their hashes, and were left out:", *copying.damaged]))
