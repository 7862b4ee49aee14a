"""Where levels and gaps go on the axis of a scatter plot, in the report and in `tamis.plots`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tamis.arrays import Floats, commonest

MOST_LEVELS = 7  # whose names fit along one axis
TELLING_GAPS = 0.05  # the share of rows from which gaps are drawn, since they may be the signal


class Placed(NamedTuple):
    """Values as places on an axis.

    Attributes:
        marks: Named places. A plain axis of numbers needs none.
        numeric: Whether the places are the values themselves. Otherwise strip i is around i.
        strips: The value in each strip that holds one alone, by its place. None stands for gaps.
    """

    places: Floats
    marks: list[tuple[float, str]]
    numeric: bool
    strips: dict[int, float | None]


def placed(sample: ArrayLike, levels: Sequence[str] | None, across: bool) -> Placed:
    """Each level gets a strip, within which its rows are strewn, and so do frequent gaps.

    Args:
        sample: Numbers, or positions in `levels`. None and NaN are gaps.
        levels: The names of a category's values. Numbers with few values count as levels too.
        across: Whether the axis is x. The two axes are strewn independently.
    """
    values = np.array(sample, np.float64)
    known = np.isfinite(values)
    gaps = known.mean() <= 1 - TELLING_GAPS
    strewn = np.random.default_rng(int(across)).uniform(-0.3, 0.3, len(values))
    distinct, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)

    if not levels and len(distinct) > MOST_LEVELS:
        if not gaps:
            return Placed(values, [], True, {})
        low, high = float(distinct[0]), float(distinct[-1])
        strip = high + 0.35 * (high - low)
        values[~known] = strip + 0.3 * (high - low) * strewn[~known]
        return Placed(
            values, [(low, f"{low:.4g}"), (high, f"{high:.4g}"), (strip, "gap")], True, {}
        )

    kept = commonest(counts, MOST_LEVELS)
    names = [levels[int(value)] if levels else f"{value:g}" for value in distinct[kept]]
    names += ["other"] * (len(kept) < len(distinct)) + ["gap"] * bool(gaps)
    strips = np.full(len(distinct), len(kept))
    strips[kept] = range(len(kept))
    values[known], values[~known] = strips[codes], len(names) - 1 if gaps else np.nan
    held = dict(enumerate(distinct[kept].tolist())) | ({len(names) - 1: None} if gaps else {})
    return Placed(values + strewn, list(enumerate(names)), False, held)
