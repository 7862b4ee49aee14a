"""Tags as standardised vectors with one value for each step of time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tamis._kernels.responses import hold
from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.table import Block
from tamis.rows.readings import repeats
from tamis.rows.timeline import APART, Timeline


class Vectors(NamedTuple):
    """Tags × steps, with each gap at the last value.

    Attributes:
        values: With mean 0 in each series and a standard deviation of 1.
        scales: The standard deviation of each tag as it was recorded.
        known: Where a value was recorded and may be used.
    """

    values: Floats
    scales: Floats
    known: Bools

    def readings(self, tag: int) -> Bools:
        """The steps at which a tag was read, and did not merely hold its last reading."""
        known = self.known[tag]
        return known & ~repeats(np.where(known, self.values[tag], np.nan)) if known.any() else known


@dataclass(frozen=True)
class Grid:
    """What a worker needs of a timeline.

    Attributes:
        slots: The step of each row.
        usable: The rows that may be used.
        starts: The first step of each series.
        settled: The steps whose lags reach neither before a series nor into a break in it.
    """

    slots: Ints
    usable: Bools
    starts: Ints
    settled: Bools
    max_lag: int

    @classmethod
    def of(cls, timeline: Timeline, usable: Bools) -> "Grid":
        slots, max_lag = timeline.slots, timeline.max_lag
        starts = slots[np.diff(timeline.steps, prepend=-APART) >= APART]
        present = slots[usable]
        resumed = present * (np.diff(present, prepend=-APART) > max_lag + 1)
        settled = np.zeros(slots[-1] + 1, bool)
        settled[present] = present - np.maximum.accumulate(resumed) > max_lag
        return cls(slots, usable, starts, settled, max_lag)

    def on_steps(self, values: Array) -> Array:
        """A value for each row as one for each step, with 0 in holes and on unusable rows."""
        spread = np.zeros(len(self.settled), values.dtype)
        spread[self.slots[self.usable]] = values[self.usable]
        return spread

    def vectors(self, block: Block) -> Vectors:
        recorded = block.vectors()
        values = np.full((len(recorded), len(self.settled)), np.nan)
        if len(self.slots) == len(self.settled) and self.usable.all():
            values[:] = recorded
        else:
            values[:, self.slots[self.usable]] = recorded[:, self.usable]
        known = np.isfinite(values)
        for series, seen in zip(
            *(np.split(a, self.starts[1:], 1) for a in (values, known)), strict=True
        ):
            series -= (series.sum(axis=1, where=seen) / seen.sum(axis=1).clip(1))[:, None]
            for tag in np.flatnonzero(~seen.all(axis=1)):
                series[tag, ~seen[tag]] = np.nan
                series[tag, 0] = series[tag, seen[tag].argmax()] if seen[tag].any() else 0
                hold(own := series[tag].copy(), np.arange(series.shape[1]), APART)
                series[tag] = own
        scales = np.sqrt(np.einsum("ij,ij->i", values, values) / values.shape[1])
        values /= np.where(scales > 0, scales, 1)[:, None]
        return Vectors(values, scales, known)
