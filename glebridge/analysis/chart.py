"""A grid of small plots, in no format yet. This module is imported only to draw one."""

import math
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from matplotlib.ticker import MaxNLocator

from glebridge._figure_style import COLOURS
from glebridge._tables import one_line

_INCHES_PER_CHARACTER = 0.075
_MARKERS = "os^DvPX*<>ph"  # more than there are colours, so that the pairs differ


class Style(NamedTuple):
    """Keywords of Matplotlib's `plot`."""

    color: str
    marker: str = ""
    markersize: float = 7
    linestyle: str = ""
    alpha: float = 1


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Mapping[float, str]
    is_log: bool = False

    @classmethod
    def around(cls, values: Iterable[float], ticks: Mapping[float, str] | None = None) -> Self:
        """A linear axis with room for the values, and by default with a few round ticks."""
        if not (finite := list(filter(math.isfinite, values))):
            return cls(0, 1, {})
        low, high = min(finite), max(finite)
        margin = 0.08 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1)
        low, high = low - margin, high + margin
        if ticks is None:
            places = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)
            ticks = {at: f"{round(at, 12):z.10g}" for at in places if low <= at <= high}
        return cls(low, high, ticks)

    @classmethod
    def logarithmic(cls, low: float, high: float, form: str) -> Self:
        """With ticks at powers of ten, and between them if there are few."""
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        steps = (1, 2, 5) if high / low < 60 else (1,)
        places = [step * 10.0**power for power in powers for step in steps]
        places = [at for at in places if low <= at <= high]
        return cls(low, high, {at: format(at, form) for at in thinned(places, 5)}, is_log=True)

    def share(self, value: float) -> float:
        """How far along it a value is, from 0 to 1."""
        scale = math.log if self.is_log else float
        return (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))


@dataclass
class Plot:
    y: Axis
    height: float  # in inches
    label: str = ""
    lines: list[tuple[Any, Any, Style]] = field(default_factory=list)  # x and y
    bands: list[tuple[Any, Any, Any, str]] = field(default_factory=list)  # x, low, high, colour
    bars: list[tuple[Any, Any, Any, str]] = field(default_factory=list)  # x, height, width, colour
    texts: dict[float, str] = field(default_factory=dict)  # in the middle, by y


class Panel(NamedTuple):
    """Plots above each other, on one `x` axis."""

    x: Axis
    plots: Sequence[Plot]
    absent: Sequence[str] = ()

    @property
    def note(self) -> str:
        return wrapped([f"Not drawn: {', '.join(self.absent)}"], 2.9, 4) if self.absent else ""


class Chart(NamedTuple):
    panels: Mapping[str, Panel]  # by title
    x_label: str
    y_label: str = ""
    legend: Sequence[tuple[str, Style]] = ()
    shares_y: bool = False  # then only the first column has its ticks' texts


def styles_for(names: Iterable[str], **more: Any) -> dict[str, Style]:
    """A mark for each method."""
    return {
        name: Style(COLOURS[place % len(COLOURS)], _MARKERS[place % len(_MARKERS)], **more)
        for place, name in enumerate(names)
    }


def grid_shape(count: int) -> tuple[int, int]:
    rows = math.ceil(count / 4)
    return rows, math.ceil(count / rows)


def thinned(places: Sequence[Any], most: int) -> Sequence[Any]:
    return places[:: max(1, math.ceil(len(places) / most))]


def is_crowded(labels: Collection[str]) -> bool:
    """Whether the texts of a panel's ticks must be slanted."""
    return text_width(labels) * len(labels) > 2.4


def folded(name: str, columns: int = 32) -> str:
    """A long name in several lines, so that it leaves the plot its room."""
    return textwrap.fill(one_line(name), columns, break_on_hyphens=False)


def wrapped(sentences: list[str], inches: float, max_lines: int | None = None) -> str:
    columns = int(inches / _INCHES_PER_CHARACTER)
    return textwrap.fill(one_line(" ".join(sentences)), columns, max_lines=max_lines)


def text_width(names: Iterable[str]) -> float:
    lengths = (len(line) for name in names for line in name.split("\n"))
    return max(lengths, default=0) * _INCHES_PER_CHARACTER


def line_height(names: Iterable[str]) -> float:
    return 0.22 + 0.08 * max((name.count("\n") for name in names), default=0)
