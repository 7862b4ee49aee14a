"""Whether a label tells apart series that are logged in turn, such as machines."""

import numpy as np

from tamis.arrays import Floats, Ints

SHORTEST = 4  # rows in a series, on average, for its step to be evident
PROBES = 16  # columns of numbers, which are enough for a majority
SMOOTHER = 2 / 3  # A label that is dealt at random leaves the changes from row to row no smaller.


def carries_on(values: Floats, series: Ints, whole: Ints | None = None) -> bool:
    """Whether most columns change far less within these series than from row to row.

    Args:
        values: Rows × columns, oldest first.
        series: A code for each row.
        whole: Codes that are known to tell series apart already.
    """
    across = _mean_changes(values, np.zeros(len(values), int) if whole is None else whole)
    smoother = _mean_changes(values, series) < SMOOTHER * across
    return bool(2 * smoother.sum() >= max((across > 0).sum(), 1))


def _mean_changes(values: Floats, series: Ints) -> Floats:
    order = np.argsort(series, kind="stable")
    changes = np.abs(np.diff(values[order], axis=0))[np.diff(series[order]) == 0]
    return np.nansum(changes, axis=0) / np.maximum((changes >= 0).sum(axis=0), 1)
