"""Plots, laid out for `plot.html` to draw as SVG. A page that shows one links `css/plots.css`.

Places are percentages of the plotting area, so a plot fills any width while its text keeps its size.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["accent", "info", "bad", "muted"]
MAX_STEPS = 5


def count(value: float) -> str:
    return f"{value:,.0f}"


def percent(value: float) -> str:
    return f"{value:.1%}".replace(".0%", "%")


@dataclass(frozen=True)
class Axis:
    title: str
    show: Callable[[float], str] = "{:,g}".format
    low: float = 0
    high: float | None = None  # by default, a round number at or above every value
    ticks: Sequence[float] | None = None
    is_whole: bool = False  # no tick falls between whole numbers


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    interval: tuple[float, float] | None = None  # round y, drawn as a whisker
    url: str = ""
    note: str = ""


@dataclass(frozen=True)
class Series:
    """Bars are one unit of x wide and do not stack. Lines show a dot only where a point has a link or a note."""

    name: str
    points: Sequence[Point]
    kind: Literal["line", "dashes", "dots", "bars"] = "line"
    tone: Tone = "accent"


@dataclass(frozen=True)
class Rule:
    """A named line right across the plot, where one axis has this value."""

    name: str
    axis: Literal["x", "y"]
    value: float
    tone: Tone = "bad"


@dataclass(frozen=True)
class Placed:
    x: float
    y: float
    whisker: tuple[float, float] | None
    url: str
    text: str
    is_marked: bool
    half_width: float

    @property
    def left(self) -> float:
        return round(self.x - self.half_width, 2)

    @property
    def width(self) -> float:
        return round(2 * self.half_width, 2)

    @property
    def height(self) -> float:
        return round(100 - self.y, 2)


@dataclass(frozen=True)
class Layer:
    series: Series
    points: list[Placed]
    line: str


@dataclass(frozen=True)
class Scale:
    title: str
    show: Callable[[float], str]
    low: float
    high: float
    values: Sequence[float]
    is_upward: bool

    def place(self, value: float) -> float:
        """What lies beyond the axis is drawn at its end."""
        along = min(1, max(0, (value - self.low) / (self.high - self.low)))
        return round(100 * (1 - along if self.is_upward else along), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(value), self.show(value)) for value in self.values]


@dataclass(frozen=True)
class Plot:
    description: str
    x: Scale
    y: Scale
    layers: list[Layer]
    rules: list[tuple[Rule, float]]

    @property
    def has_legend(self) -> bool:
        return len(self.layers) + len(self.rules) > 1


def plot(description: str, x: Axis, y: Axis, series: Sequence[Series], rules: Sequence[Rule] = ()) -> Plot:
    """`description` tells someone who cannot see the plot what it shows."""
    points = [point for one in series for point in one.points]
    xs = [point.x for point in points] + [rule.value for rule in rules if rule.axis == "x"]
    ys = [max(point.y, *point.interval or [point.y]) for point in points]
    ys += [rule.value for rule in rules if rule.axis == "y"]
    scales = {"x": _scale(x, xs, is_upward=False), "y": _scale(y, ys, is_upward=True)}
    layers = [_layer(one, scales["x"], scales["y"]) for one in series]
    placed = [(rule, scales[rule.axis].place(rule.value)) for rule in rules]
    return Plot(description, scales["x"], scales["y"], layers, placed)


def _scale(axis: Axis, values: Sequence[float], *, is_upward: bool) -> Scale:
    top = max(values, default=axis.low) if axis.high is None else axis.high
    span = top - axis.low if top > axis.low else 1
    power = 10.0 ** math.floor(math.log10(span / MAX_STEPS))
    step = next(size * power for size in (1, 2, 5, 10) if span / (size * power) <= MAX_STEPS + 1e-9)
    step = max(step, 1) if axis.is_whole else step
    high = axis.low + span if axis.high is not None else math.ceil((axis.low + span) / step - 1e-9) * step
    rounds = (round(number * step, 12) for number in itertools.count(math.ceil(axis.low / step - 1e-9)))
    ticks = itertools.takewhile(lambda tick: tick <= high + step * 1e-9, rounds) if axis.ticks is None else axis.ticks
    return Scale(axis.title, axis.show, axis.low, high, list(ticks), is_upward)


def _layer(series: Series, x: Scale, y: Scale) -> Layer:
    is_line = series.kind in ("line", "dashes")
    placed = [
        Placed(
            x.place(point.x),
            y.place(point.y),
            (y.place(point.interval[0]), y.place(point.interval[1])) if point.interval else None,
            point.url,
            _text(series, point, x, y),
            not is_line or bool(point.url or point.note) or len(series.points) == 1,
            40 / (x.high - x.low),
        )
        for point in series.points
    ]
    return Layer(series, placed, " ".join(f"{point.x},{point.y}" for point in placed) if is_line else "")


def _text(series: Series, point: Point, x: Scale, y: Scale) -> str:
    interval = f" ({y.show(point.interval[0])} to {y.show(point.interval[1])})" if point.interval else ""
    text = f"{series.name}: {y.show(point.y)}{interval} at {x.show(point.x)}"
    return f"{text}. {point.note}" if point.note else text
