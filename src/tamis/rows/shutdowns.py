"""Trips and shutdowns, in which so many tags move together that none can be told from another."""

import numpy as np

from tamis.arrays import Bools, Floats, Ints, runs_of, spaced
from tamis.data.table import Table, Target
from tamis.rows.readings import SHORTEST_OUTAGE

# In robust standard deviations from the median. A normal tag passes the first on 3 rows in 1,000,
# so a third of the tags never do so together by chance; and it never passes the second.
UNUSUAL, FAR = 3, 6
IQR = 1.35  # the interquartile range of a normal distribution, in standard deviations
WITNESSES = 128  # tags that are sampled. A share of a third then has a standard error of 0.04.
FEWEST_WITNESSES = 8  # Fewer may be one disturbance on its way through a chain.
PROBES = 257  # rows that show a tag's usual range
MOST_TRIPS = 256  # A target that leaves its range more often than this does so by nature.


def shutdowns(table: Table, usable: Bools, reach: int) -> Bools:
    """The usable rows within `reach` of a stretch in which the plant is down."""
    from scipy.ndimage import maximum_filter1d, minimum_filter1d  # slow to import

    down = _is_down(table, np.flatnonzero(usable), np.arange(table.n_rows))
    lasting = minimum_filter1d(down, SHORTEST_OUTAGE)
    marked = usable & maximum_filter1d(lasting, 2 * reach + SHORTEST_OUTAGE)
    return marked & _is_exception(marked[usable])


def trips(table: Table, rows: Ints, target: Target, slots: Ints, reach: int) -> Bools:
    """The readings around each time that a target leaves its range while the plant is down.

    Args:
        table: The tags.
        rows: The row of each reading.
        target: Its value.
        slots: Its time, in steps.
        reach: How many steps before the target's departure belong to it too.
    """
    tripped = np.zeros(len(rows), bool)
    if target.classes:
        return tripped
    off = distance(target.values, target.values)
    starts, stops = runs_of(off > UNUSUAL).T
    far = np.flatnonzero(off > FAR)
    runs, first, counts = np.unique(
        starts.searchsorted(far, "right") - 1, return_index=True, return_counts=True
    )
    if 0 < len(runs) <= MOST_TRIPS:
        for run in runs[_is_down(table, rows, rows[far[first + counts // 2]])]:
            tripped[slots.searchsorted(slots[starts[run]] - reach) : stops[run]] = True
    return tripped & _is_exception(tripped)


def distance(values: Floats, usual: Floats) -> Floats:
    """From the median of `usual`, in its robust standard deviations. NaN if it has no spread."""
    ordered = np.sort(usual)  # Gaps go last.
    places = np.count_nonzero(~np.isnan(ordered), -1, keepdims=True) * np.array([1, 2, 3]) // 4
    low, middle, high = np.split(np.take_along_axis(ordered, places, -1), 3, -1)
    return IQR * np.abs(values - middle) / np.where(high > low, high - low, np.nan)


def _is_down(table: Table, usual: Ints, rows: Ints) -> Bools:
    """Whether on each of `rows` a third of the tags lie outside their range on the `usual` ones."""
    asked = table.precedence.argsort()[spaced(table.n_columns, WITNESSES)]
    probes = usual[spaced(len(usual), PROBES)]
    away, part = np.zeros(len(rows), np.int64), table.take(np.r_[probes, rows])
    for some in np.array_split(asked, -(-len(asked) * part.n_rows // 2**21)):
        ordinary, values = np.hsplit(part.gather(some).T, [len(probes)])
        away += (distance(values, ordinary) > UNUSUAL).sum(axis=0)
    return away >= max(len(asked) / 3, FEWEST_WITNESSES)


def _is_exception(marked: Bools) -> bool:
    """What fills most of a record is how the plant runs."""
    return bool(marked.mean() < 0.5)
