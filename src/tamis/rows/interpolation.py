"""Straight lines that a historian drew between samples.

A value on such a line is no reading, and it gives the next sample away before that was taken.
"""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Bools, Floats, Ints, runs_of, spaced

FEWEST_SAMPLES = 12  # Fewer straight stretches are ramps that really happened.
SPANS = 1, 2, 4, 8  # rows on either side over which a corner is sought, if rounding hides it
SHARP = 2  # times the rounding error, which a typical corner exceeds and a smooth bend does not
NEARLY_ALL = 0.9  # the share of rows that straight lines between the samples must reproduce
MOST_DECIMALS = 6  # Finer rounding is below float32's own error, for values from about 10 up.
SHOWN = 1024  # values, which show to how many decimals a column was written


@dataclass(frozen=True)
class Interpolation:
    """How to find the samples of a column that was interpolated.

    Attributes:
        tolerance: The largest second difference that rounding can make of a straight line.
        span: The rows on either side over which second differences are taken.
        period: The steps between samples, or 0 if they come at no regular interval.
    """

    tolerance: float
    span: int
    period: int

    @classmethod
    def find(cls, vector: Floats, steps: Ints) -> "Interpolation | None":
        """How a column was interpolated, if it was.

        It was if straight lines between its corners reproduce nearly all of it. Real ramps differ
        in that they are few, rest on level stretches, or keep to a few rates.
        """
        tolerance = float(rounding_error(vector[None])[0])
        for span in SPANS:
            bends = _bends(vector, steps, span)
            if not (bends <= tolerance).sum() > (bends > tolerance).sum():
                return None
            n_corners = int(np.count_nonzero(np.diff(bends > tolerance))) // 2
            if 2 * np.count_nonzero(bends >= SHARP * tolerance) < max(n_corners, FEWEST_SAMPLES):
                continue  # The test below would fail too, at a higher cost.
            corners = _corners(bends, tolerance, span)
            if len(corners) < FEWEST_SAMPLES or np.median(bends[corners]) < SHARP * tolerance:
                continue
            for period in _period(steps[corners]), 0:
                found = cls(tolerance, span, period)
                if found._reproduces(vector, steps):
                    return found
        return None

    def between(self, vector: Floats, steps: Ints) -> Bools:
        """The rows between samples."""
        bends = _bends(vector, steps, self.span)
        corners = _corners(bends, self.tolerance, self.span)
        if not (bends <= self.tolerance).sum() > (bends > self.tolerance).sum():
            return np.zeros(len(vector), bool)  # These rows were not interpolated.
        between = np.ones(len(vector), bool)
        if not self.period:
            between[corners] = False
            return between
        # Samples that happen to lie in line leave no corner. Each series has its own timetable.
        stretch = np.cumsum(np.diff(steps, prepend=steps[0]) > len(vector))
        for one in np.unique(stretch[corners]):
            phase = np.bincount(steps[corners[stretch[corners] == one]] % self.period).argmax()
            between[(stretch == one) & (steps % self.period == phase)] = False
        return between

    def rule(self, rows: Ints | None, steps: Ints, column: Floats) -> Bools:
        """The same for a whole column of a source, of which `rows` are the timeline's."""
        where, gaps = slice(None) if rows is None else rows, np.zeros(len(column), bool)
        gaps[where] = self.between(column[where].astype(np.float64), steps)
        return gaps

    def _reproduces(self, vector: Floats, steps: Ints) -> bool:
        known = ~np.isnan(vector)
        samples = np.flatnonzero(known & ~self.between(vector, steps))
        if len(samples) < FEWEST_SAMPLES:
            return False
        drawn = np.interp(steps, steps[samples], vector[samples])
        rises = np.diff(vector[samples])
        rates = np.abs(rises / np.diff(steps[samples]))
        # A sample that was taken between two rows rounds off its corner.
        slack = self.tolerance + (0 if self.period else np.median(rates))
        return bool(
            np.mean(np.abs(drawn - vector)[known] <= slack) >= NEARLY_ALL - 2 / len(samples)
            and np.mean(np.abs(rises) > self.tolerance) > 2 / 3
            and np.mean(np.abs(rates - np.median(rates)) > np.median(rates) / 20) > 1 / 2
        )


def rounding_error(vectors: Floats) -> Floats:
    """For each vector, the largest second difference that its decimals and float32 can cause."""
    values = np.nan_to_num(vectors.astype(np.float64), posinf=0, neginf=0)
    error = np.abs(values).max(axis=1, initial=0) * 2.0**-23
    unit, values = np.zeros(len(values)), values[:, spaced(values.shape[1], SHOWN)]
    for decimals in range(MOST_DECIMALS, -1, -1):
        rounded = np.abs(values - np.round(values, decimals)).max(axis=1, initial=0) <= error
        unit[rounded] = 10.0**-decimals
    return 2 * unit + 4 * error


def may_be_interpolated(before: Floats, at: Floats, after: Floats) -> Bools:
    """The columns that mostly slope in straight lines, given columns × triples of rows."""
    with np.errstate(invalid="ignore", over="ignore"):
        error = rounding_error(at)[:, None]
        sloping = (np.abs(before - 2 * at + after) <= error) & (np.abs(after - before) > error)
    return sloping.mean(axis=1) > 1 / 3


def _bends(vector: Floats, steps: Ints, span: int) -> Floats:
    """The size of the second difference at each row. NaN beside gaps, holes and the ends."""
    bends = np.full(len(vector), np.nan)
    if len(vector) > 2 * span:
        second = np.abs(vector[2 * span :] - 2 * vector[span:-span] + vector[: -2 * span])
        bends[span:-span] = np.where(
            steps[2 * span :] - steps[: -2 * span] == 2 * span, second, np.nan
        )
    return bends


def _corners(bends: Floats, tolerance: float, span: int) -> Ints:
    """A row for each run of bends: its peak, or for a sample between two rows the later one."""
    bent = bends > tolerance
    starts, stops = runs_of(bent).T
    if span == 1 or not len(starts):
        return stops - 1
    rows = np.flatnonzero(bent)
    runs = np.repeat(np.arange(len(starts)), stops - starts)
    return rows[np.lexsort((bends[rows], runs))[np.cumsum(stops - starts) - 1]]


def _period(steps: Ints) -> int:
    """The commonest interval between corners, if half of them are multiples of it."""
    intervals, counts = np.unique(np.diff(steps), return_counts=True)
    period = int(intervals[counts.argmax()])
    return period if 2 * counts[intervals % period == 0].sum() > counts.sum() else 0
