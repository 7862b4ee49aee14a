"""Axes for what is not a plain number: levels, gaps and dates."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from tamis.arrays import Floats
from tamis.plots.style import name_ticks

MOST_LEVELS = 7  # on one axis
TELLING_GAPS = 0.05  # the share of rows from which gaps are drawn, since they may be the signal


def spread(axis: Axis, sample: ArrayLike, levels: Sequence[str] | None) -> Floats:
    """Where values go on an axis. Levels get a band each, within which their rows are strewn.

    Args:
        axis: Its ticks are set to match.
        sample: Numbers, or positions in `levels`. None and NaN are gaps.
        levels: The names of a category's values. Numbers with few values count as levels too.
    """
    values = np.array(sample, np.float64)
    known, across = np.isfinite(values), axis is axis.axes.xaxis
    gaps = known.mean() <= 1 - TELLING_GAPS
    strewn = np.random.default_rng(int(across)).uniform(-0.3, 0.3, len(values))
    distinct, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)

    if not levels and len(distinct) > MOST_LEVELS:
        ticks = MaxNLocator(3 if gaps else 4, steps=[1, 2, 2.5, 5, 10], min_n_ticks=3 - gaps)
        axis.set_major_locator(ticks)
        if gaps:
            low, high = distinct[0], distinct[-1]
            marks = [tick for tick in ticks.tick_values(low, high) if low <= tick <= high]
            band = high + 0.35 * (high - low)
            axis.set_ticks([*marks, band], [*(f"{tick:g}" for tick in marks), "gap"])
            values[~known] = band + 0.3 * (high - low) * strewn[~known]
        return values

    kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_LEVELS])
    names = [levels[int(value)] if levels else f"{value:g}" for value in distinct[kept]]
    names += ["other"] * (len(kept) < len(distinct)) + ["gap"] * bool(gaps)
    bands = np.full(len(distinct), len(kept))
    bands[kept] = range(len(kept))
    values[known], values[~known] = bands[codes], len(names) - 1 if gaps else np.nan
    crowded = across and len(names) * max(map(len, names), default=0) > 24
    name_ticks(axis, names, 10 if crowded else 16, **({"rotation": 90} if crowded else {}))
    return values + strewn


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
