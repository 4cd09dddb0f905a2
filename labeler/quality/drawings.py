"""The quality page's plots."""

from typing import Any

from django.urls import reverse
from django.utils.dateformat import format as format_date

from labeler.plots import Axis, Plot, Point, Rule, Series, count, percent, plot
from labeler.projects.models import Project
from labeler.quality.progress import ProgressFigures
from labeler.quality.scoreboard import LabelFigures, SourceFigures

MAX_TICKS = 6


def progress_plots(project: Project, progress: ProgressFigures) -> tuple[Plot, Plot]:
    periods, unit = progress.periods, "hour" if progress.is_hourly else "day"
    names = [format_date(period.start, "D H:i" if progress.is_hourly else "j M") for period in periods]
    ticks = range(len(periods) - 1, -1, -(len(periods) // MAX_TICKS + 1))
    time = Axis("", lambda at: names[int(at)], -0.5, len(periods) - 0.5, ticks)
    urls = [
        _url(project, "quality-reviews", start=period.start.isoformat(), end=period.end.isoformat())
        if period.finished
        else ""
        for period in periods
    ]
    so_far = [Point(at, period.finished_by_end, url=urls[at]) for at, period in enumerate(periods)]
    each = [Point(at, period.finished, url=urls[at]) for at, period in enumerate(periods) if period.finished]
    return (
        plot(
            f"Images finished by the end of each {unit}",
            time,
            Axis("Images finished so far", count, is_whole=True),
            [Series("Finished", so_far)],
            [Rule("All images", "y", progress.total, "muted")],
        ),
        plot(
            f"Images finished in each {unit}",
            time,
            Axis(f"Images finished each {unit}", count, is_whole=True),
            [Series("Finished", each, "bars", "info")],
        ),
    )


def calibration_plot(project: Project, source: SourceFigures, figures: LabelFigures) -> Plot | None:
    about = {"role": source.role, "name": source.name, "label": figures.label, "among": "scored"}
    points = [
        Point(
            one.score,
            one.right.value,
            (one.right.low, one.right.high),
            _url(project, "quality-outcomes", **about, bin=one.number),
            f"{one.right.hits:,} of {one.right.total:,}",
        )
        for one in figures.bins
    ]
    if not points:
        return None
    return plot(
        f"How often people agreed with {source.name}, by its score",
        Axis("Score", "{:.2g}".format, high=1),
        Axis(f"Right, of {figures.label or 'all labels'}", percent, high=1),
        [Series("Ideal", [Point(0, 0), Point(1, 1)], "dashes", "muted"), Series("Observed", points, "dots")],
    )


def _url(project: Project, page: str, **query: Any) -> str:
    return reverse(page, args=[project.slug], query=query)
