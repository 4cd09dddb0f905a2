"""An import's report for a person: what came in, what did not, and what to do. It is made from the items' results."""

import functools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Count
from django.template.defaultfilters import pluralize

from labeler.datasets.models import Image, State
from labeler.exchange.formats import READERS
from labeler.exchange.imports.add_images import KNOWN
from labeler.exchange.imports.last_steps import SAMPLE, class_of
from labeler.exchange.imports.stages import Stage
from labeler.jobs.models import Item, Job

SHOWN_FILES, SHOWN_LABELS, SHOWN_IMAGES = 20, 30, 6


@dataclass
class Report:
    added: int = 0  # images
    known: int = 0
    splits: dict[str, int] = field(default_factory=dict)
    formats: dict[str, Counter[str]] = field(default_factory=dict)  # by title: its files, images and marks
    labels: Counter[str] = field(default_factory=Counter)
    readings: Counter[str] = field(default_factory=Counter)  # how many files each applies to
    left_out: Counter[str] = field(default_factory=Counter)
    failed: int = 0
    skipped: int = 0
    advice: list[str] = field(default_factory=list)
    shown: list[int] = field(default_factory=list)  # images to draw

    @property
    def marks(self) -> int:
        return sum(counts["marks"] for counts in self.formats.values())

    @property
    def commonest_labels(self) -> list[tuple[str, int]]:
        return self.labels.most_common(SHOWN_LABELS)

    @property
    def other_labels(self) -> int:
        return max(len(self.labels) - SHOWN_LABELS, 0)


def report_of(job: Job) -> Report:
    """Of a job that has ended."""
    job.refresh_from_db(fields=["revision"])
    return _report(job, job.created, job.revision)


@functools.lru_cache(maxsize=8)  # it reads every label file's item. A retry raises the revision.
def _report(job: Job, started: datetime, revision: int) -> Report:
    report, waiting, shown = Report(), Counter[str](), dict[str, list[int]]()
    awaits_classes = False
    pictures = job.items.filter(state=Item.State.DONE, stage=Stage.IMAGE)
    report.known = pictures.filter(payload__result__is_known=True).count()
    report.added = pictures.count() - report.known
    files = job.items.filter(state__in=[Item.State.DONE, Item.State.SKIPPED], payload__has_key="result")
    for payload in (
        files.exclude(stage=Stage.IMAGE).order_by("stage", "pk").values_list("payload", flat=True).iterator()
    ):
        _add(report, result := payload["result"])
        if result.get("waiting"):
            waiting[result["first_waiting"]] += result["waiting"]
            awaits_classes = awaits_classes or "awaits_classes" in result
        if len(own := shown.setdefault(result.get("format", ""), [])) < SHOWN_IMAGES:
            own += result.get("shown", [])
    report.shown = list(
        dict.fromkeys(pk for place in range(SHOWN_IMAGES) for own in shown.values() for pk in own[place : place + 1])
    )[:SHOWN_IMAGES]
    report.failed = job.items.filter(state=Item.State.FAILED).count()
    report.skipped = job.items.filter(state=Item.State.SKIPPED).exclude(payload__has_key="result").count()
    images = Image.objects.filter(project=job.project_id, name__in=pictures.values("name"))
    report.splits = dict(images.exclude(split="").values_list("split").annotate(Count("pk")).order_by("-pk__count"))
    if count := waiting.total():
        awaited = "a list of classes" if awaits_classes else pluralize(count, "the image,the images")
        report.advice.append(
            f"The marks for {many(count, 'image')} ({next(iter(waiting))}{' and others' * (count > 1)}) are kept, "
            f"and wait for {awaited}. Import what is missing, and they join."
        )
    if report.marks and not job.settings.get("beside") and (count := images.filter(state=State.UNMARKED).count()):
        report.advice.append(
            f"{many(count, 'image')} got no marks, and exports leave {pluralize(count, 'it,them')} out until reviewed. "
            "If nothing is there to mark, import again with --unlabelled empty."
        )
    names = pictures.values_list("name", flat=True)
    folders = {class_of(name) for name in (*names.order_by("pk")[:SAMPLE], *names.order_by("-pk")[:SAMPLE])}
    if not report.formats and len(folders) > 1 and all(folders) and not job.project.has_clips:
        report.advice.append(f"If folders such as {min(folders)} are classes, import again with --folders classes.")
    return report


def _add(report: Report, result: dict[str, Any]) -> None:
    if result.get("is_picture"):  # it was named like a mask
        report.known += result.get("is_known", False)
        report.added += not result.get("is_known")
    if "format" not in result or result.get("is_part"):
        return
    report.added += result.get("pictures", 0)
    counts = report.formats.setdefault(READERS[result["format"]].title, Counter())
    counts.update(files=1, **{name: result.get(name, 0) for name in ("images", "marks", "unchanged")})
    report.labels.update(result.get("labels", {}))
    report.readings.update(list(result.get("notes", ())))
    report.left_out.update(result.get("left_out", {}))


def many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{pluralize(count)}"


def describe_import(job: Job) -> Iterator[str]:
    """The report in a few lines, for the command line. Failures are listed after it."""
    report, is_dry_run = report_of(job), job.settings["dry_run"]
    if report.added or report.known:
        told = f"{many(report.added, 'image')} {'would be added' if is_dry_run else 'added'}"
        yield told + f", {report.known:,} {KNOWN}" * bool(report.known)
    files = job.items.filter(state=Item.State.DONE, stage__in=set(Stage) - {Stage.ARCHIVE, Stage.IMAGE}).order_by(
        "stage", "pk"
    )
    files = files.exclude(pk__in=files.filter(payload__result__is_part=True).values("pk"))
    yield from (f"{item.name}: {item.outcome}" for item in (files if is_dry_run else files[:SHOWN_FILES]).iterator())
    if not is_dry_run and (more := files.count() - SHOWN_FILES) > 0:
        yield f"and {many(more, 'more annotation file')}"
        yield from (
            f"{title}: {many(n['marks'], 'mark')} from {many(n['files'], 'file')}"
            for title, n in report.formats.items()
            if n["marks"]
        )
        yield from (f"In {many(count, 'file')}: {reading}" for reading, count in report.readings.items())
        yield from (f"Left out: {what} ({count:,})" for what, count in report.left_out.items())
    if len(report.labels) > 1:
        labels = ", ".join(f"{label or 'no label'} ({count:,})" for label, count in report.commonest_labels)
        yield f"Labels: {labels}" + f" and {report.other_labels:,} more" * bool(report.other_labels)
    if report.splits:
        yield "Splits: " + ", ".join(f"{split} ({count:,})" for split, count in report.splits.items())
    yield from report.advice
