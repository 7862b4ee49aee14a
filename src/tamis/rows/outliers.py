"""The few values of a target or a tag that lie far from all others, such as typing slips.

One is enough to own nearly all the squares of a target, and so to hide every real effect. But if a
column singles out those very rows, they are the most important data there is.
"""

import math
from functools import partial

import numpy as np

from tamis._kernels.series import LONGEST_GLITCH
from tamis.arrays import Bools, Floats, Ints, runs_of
from tamis.data.scan import scan
from tamis.data.table import Block, Table, Target
from tamis.rows.timeline import Timeline

ROWS_EACH = 50  # rows for each outlier that a side may have
FEWEST_ROWS = 20  # With fewer, the range of the others is too uncertain to measure a gap by.
REACH = 2  # times the range of the others
FALSE_ALARM = 0.01  # the chance, for all columns and lags together, of a spurious explanation
MOST_EVENTS, MOST_LAGS = 12, 256  # at which the columns are looked at
MOST_SORTED = 2048  # values, which are enough to tell a range
MOST = 0.75  # the share of those events that a column must single out


def outliers(target: Target, rows_each: int = ROWS_EACH) -> Bools:
    """The rows whose value is cut off from the rest by over twice the rest's range."""
    values, n = target.values, len(target.values)
    if target.task != "regression" or target.extremes or n < FEWEST_ROWS:
        return np.zeros(n, bool)
    ordered, few = np.sort(values), max(n // rows_each, 1)
    if ordered[n // 4] == ordered[-1 - n // 4]:  # Mostly one value: the others are all there is.
        return np.zeros(n, bool)
    low, high = ordered[few], ordered[-few - 1]
    while True:
        reach = REACH * (high - low)
        inside = ordered[
            ordered.searchsorted(low - reach) : ordered.searchsorted(high + reach, "right")
        ]
        if (inside[0], inside[-1]) == (low, high):
            return (values < low) | (values > high)
        low, high = inside[0], inside[-1]


def glitch_bounds(values: Floats) -> tuple[float, float] | None:
    """If a tag has brief readings far beyond its range, limits that cut them off.

    The range is that of all but 1% on each side, widened to take in excursions that last. The
    limits lie one to two ranges outside it, and as far out as the nearest glitch allows.
    """
    sample = values[:: len(values) // MOST_SORTED + 1]
    if len(sample := np.sort(sample[~np.isnan(sample)])) < FEWEST_ROWS:
        return None
    low, high = sample[[len(sample) // 100 + 1, -2 - len(sample) // 100]]
    if not (far := (values < 2 * low - high) | (values > 2 * high - low)).any():
        return None
    runs = runs_of(far)
    lasting = values[far][np.repeat(np.diff(runs)[:, 0] > LONGEST_GLITCH, np.diff(runs)[:, 0])]
    low, high = lasting.min(initial=low), lasting.max(initial=high)
    beyond = np.maximum(values[far] - high, low - values[far])
    if low == high or not len(beyond := beyond[beyond > high - low]):
        return None
    margin = np.clip(beyond.min() / 2, high - low, REACH * (high - low))
    return float(low - margin), float(high + margin)


def explanation(inputs: Table, rows: Ints, timeline: Timeline | None = None) -> str | None:
    """The column that singles out most of these rows, at some lag, beyond what chance could do.

    It does so by taking its own most extreme values there, or a label that is as rare as they are.
    """
    rare, lagged = 2 * len(rows), rows[None]
    if timeline is not None:
        events = rows[np.diff(timeline.steps[rows], prepend=-2) > 1]
        lags = timeline.horizon + np.arange(min(timeline.max_lag + 1, MOST_LAGS))
        lagged = timeline.steps.searchsorted(timeline.steps[events] - lags[:, None])
    lagged = lagged[:, :: -(-lagged.shape[1] // MOST_EVENTS)]
    if not inputs.n_columns or rare >= inputs.n_rows:
        return None
    hits = math.ceil(MOST * lagged.shape[1])
    sizes = scan(inputs, partial(_rarest, lagged, hits))
    best = inputs.best(-sizes.astype(float))
    chance = math.comb(lagged.shape[1], hits) * (sizes[best] / inputs.n_rows) ** hits
    tests = 2 * inputs.n_columns * len(lagged)
    return inputs.names[best] if sizes[best] <= rare and chance * tests < FALSE_ALARM else None


def _rarest(lagged: Ints, hits: int, block: Block) -> Ints:
    """For each column, the fewest rows of a tail or a label that hold so many events at one lag."""
    vectors = block.vectors()
    at_events = vectors[:, lagged]  # columns × lags × events
    sizes = np.full(len(vectors), vectors.shape[1])
    for sign in 1, -1:
        bounds = -np.fmin.reduce(np.sort(-sign * at_events)[:, :, hits - 1], axis=1)
        beyond = vectors >= bounds[:, None] if sign > 0 else vectors <= -bounds[:, None]
        sizes = np.where(np.isnan(bounds), sizes, np.minimum(sizes, beyond.sum(axis=1)))
    for place in np.flatnonzero(block.categorical):
        ordered = np.sort(at_events[place])
        labels = ordered[:, ordered.shape[1] // 2]  # A label that most events have is their median.
        common = np.unique(labels[(ordered == labels[:, None]).sum(axis=1) >= hits])
        sizes[place] = min(
            ((vectors[place] == one).sum() for one in common), default=vectors.shape[1]
        )
    return sizes
