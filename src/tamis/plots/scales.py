"""Axes for what is not a plain number: levels, gaps and dates."""

from collections.abc import Sequence

from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from tamis.arrays import Floats
from tamis.plots.style import name_ticks
from tamis.strips import placed


def spread(axis: Axis, sample: ArrayLike, levels: Sequence[str] | None) -> Floats:
    """Where values go on an axis, whose ticks are set to match. See `tamis.strips.placed`."""
    across = axis is axis.axes.xaxis
    values, marks, numeric, _ = placed(sample, levels, across)
    places, names = [place for place, _ in marks], [name for _, name in marks]
    if not numeric:
        # About 24 characters fit side by side under a small plot.
        crowded = across and len(names) * max(map(len, names), default=0) > 24
        name_ticks(axis, names, 10 if crowded else 16, **({"rotation": 90} if crowded else {}))
    elif marks:
        axis.set_ticks(places, names)
    else:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3))
    return values


def date_ticks(axis: Axis) -> None:
    """Short dates, as they were recorded, whatever Matplotlib's time zone."""
    dates = AutoDateLocator(tz="UTC", minticks=3, maxticks=8)
    formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"]
    firsts = ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"]
    corners = ["", "%Y", "%Y", *["%d %b %Y"] * 2, "%d %b %Y %H:%M"]
    axis.set_major_locator(dates)
    axis.set_major_formatter(
        ConciseDateFormatter(dates, "UTC", formats, corners, firsts, usetex=False)
    )
