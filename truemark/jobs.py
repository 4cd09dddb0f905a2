"""Slow work that the server does in the background."""

import itertools
import sys
import time
from collections.abc import Iterator
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from truemark.api import Api
from truemark.errors import JobFailed
from truemark.shapes import JobItem, JobState, JobStatus

MAX_PAUSE_SECONDS = 2
SHOWN_FAILURES = 5


def progress_bar(is_shown: bool | None) -> Progress:
    """A bar that by default shows in a terminal or a notebook, and not in a log."""
    console = Console(stderr=True, force_terminal=is_shown or None)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    is_shown = console.is_jupyter or sys.stderr.isatty() if is_shown is None else is_shown
    return Progress(*columns, console=console, disable=not is_shown)


class Job:
    """A job on the server. `status` is the server's last answer about it."""

    def __init__(self, api: Api, status: JobStatus) -> None:
        self._api, self.status, self.id = api, status, status["id"]

    def __repr__(self) -> str:
        return f"<Job {self.id}, {self.status['state']}: {self.status['title']}>"

    def wait(self, *, timeout: float | None = None, progress: bool | None = None, check: bool = True) -> Self:
        """Waits for its end, and raises `JobFailed` if it fell short and `check` is true.

        After a `TimeoutError` the job runs on.
        """
        started = time.monotonic()
        with progress_bar(progress) as bar:
            task = bar.add_task(self.status["title"])
            while True:
                counts, waited = self.status["counts"], time.monotonic() - started
                total = sum(counts.values())
                bar.update(task, total=total, completed=total - counts["pending"] - counts["running"])
                if self.status["has_ended"]:
                    break
                if timeout is not None and waited >= timeout:
                    raise TimeoutError(f"{self.status['title']} has not ended after {timeout:g} s.")
                time.sleep(min(0.1 + waited / 10, MAX_PAUSE_SECONDS))
                self.status = self._api.get(self.status["url"])
        if check and self.status["state"] != "done":
            raise self._failure()
        return self

    def items(self, state: JobState | None = None) -> Iterator[JobItem]:
        """What came of each file or image."""
        return self._api.each(f"{self.status['url']}items/", state=state)

    def cancel(self) -> None:
        self.status = self._api.request("POST", f"{self.status['url']}cancel/", is_safe=True)

    def retry(self) -> Self:
        """Runs its failed and cancelled items again."""
        self.status = self._api.post(f"{self.status['url']}retry/")
        return self

    def _failure(self) -> JobFailed:
        failed = list(itertools.islice(self.items("failed"), SHOWN_FAILURES))
        counts = ", ".join(f"{count:,} {state}" for state, count in self.status["counts"].items() if count)
        causes = [self.status["error"]] if self.status["error"] else [f"{i['name']}: {i['outcome']}" for i in failed]
        return JobFailed("\n".join([f"{self.status['title']}: {counts}.", *causes]), failed)
