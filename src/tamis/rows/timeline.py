"""The time axis of a record: its steps, holes, folds and lags."""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.table import Table
from tamis.options.durations import spell_steps
from tamis.rows.past import Past

R = TypeVar("R")

APART = 2**40  # steps between one series and the next, which no term reaches across
FIRST_TRAINING = 0.4  # the share of rows before the first held-out period


@dataclass(frozen=True, eq=False)
class Timeline:
    """When each row was recorded. One timeline serves all the folds and targets of a run.

    Attributes:
        times: The time of each row, oldest first.
        step: The time from one row to the next, or None if that is irregular.
        max_lag: How many steps back a term may reach.
        clock: Whether times are seconds since 1970. Otherwise they are plain numbers.
        table: Every column of the run, so that work on them can be shared between targets.
        open_ended: Whether `max_lag` is a default, and not a limit that the user set.
        horizon: For a forecast, the steps ahead. No term may have a shorter lag.
        series: For many series in one table, a code for each row. Rows are then in the order of
            their series, and of time within each.
        reopenings: The rows that follow a night or weekend off. Such a pause takes no time.
        outages: The rows whose values are frozen and false, which no lag may fetch.
        past: For a piece of a long record, what it takes over from the piece before.
    """

    times: Floats
    step: float | None
    max_lag: int = 0
    clock: bool = False
    table: Table | None = None
    horizon: int = 0
    series: Ints | None = None
    reopenings: Bools | None = None
    outages: Bools | None = None
    open_ended: bool = False
    past: Past | None = None
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _lock: Any = field(default_factory=threading.Lock, init=False, repr=False)

    @cached_property
    def steps(self) -> Ints:
        """The whole steps from the first row to each. Without a regular step, each row is one."""
        if self.unbroken:
            return np.arange(len(self.times))
        moves = np.diff(self.times, prepend=self.times[:1]) / (self.step or np.inf)
        # Time runs backwards only where clocks were put back, and the next row is a step on.
        whole = np.where((moves < 0) | (self.step is None), 1, np.round(moves)).astype(np.int64)
        if self.reopenings is not None:
            whole[self.reopenings] = 1
        if self.series is not None:
            whole[1:][np.diff(self.series) != 0] = APART
        whole[:1] = 0
        return np.cumsum(whole)

    @property
    def n_holes(self) -> int:
        """How often a series skips a step."""
        moves = np.diff(self.steps)
        return int(((moves > 1) & (moves < APART)).sum())

    @cached_property
    def unbroken(self) -> bool:
        """Whether the rows are one series, and each is one step after the one before."""
        moves, step = np.diff(self.times), self.step
        if self.series is not None or not (step and len(moves)):
            return self.series is None
        return bool(step / 2 < moves.min() and moves.max() < 1.5 * step)

    def has_past(self, reach: int) -> Bools:
        """The rows that follow `reach` steps of their series, with no longer hole among them."""
        if self.unbroken:
            return self.steps >= reach
        resumes = np.diff(self.steps, prepend=-APART) > reach + 1
        return self.steps - np.maximum.accumulate(self.steps * resumes) >= reach

    @cached_property
    def slots(self) -> Ints:
        """Each row's place on a grid of steps. Rows of equal time share one; holes have none.

        A hole is shortened to just beyond the reach of any term, so the grid stays small.
        """
        steps = np.minimum(np.diff(self.steps, prepend=0), self.max_lag + 2)
        return np.cumsum(steps).astype(np.int64)

    @cached_property
    def grid(self) -> Ints:
        """The first row at or after each slot. A hole takes the row that follows it."""
        return np.searchsorted(self.slots, np.arange(self.slots[-1] + 1))

    def part(self, rows: slice) -> "Timeline":
        """These rows, as far as the building of terms uses a timeline."""
        own = copy(self)
        vars(own).update(times=self.times[rows], steps=self.steps[rows], unbroken=self.unbroken)
        return own

    def recur(
        self, key: Hashable, values: Floats, run: Callable[[Floats], object] | None = None
    ) -> Floats:
        """`values` after a recursion has run over them in place, going on from any `past`."""
        if self.past and key in self.past.known:
            values[self.past.resumes] = self.past.known[key]
        if run:
            run(values)
        if self.past:
            self.past.reached[key] = values[self.past.cuts]
        return values

    def with_outages(self, outages: Bools | None) -> "Timeline":
        """The timeline of one target, which shares its work with the others."""
        own = copy(self)
        vars(own)["outages"] = outages
        return own

    def without_outages(self, vectors: Floats) -> Floats:
        """Vectors over all rows, with gaps where the record is frozen."""
        if self.outages is None or not self.outages.any():
            return vectors
        return np.where(self.outages, np.nan, vectors)

    def describe(self, steps: float) -> str:
        """A number of steps in the units of the record."""
        return spell_steps(steps, self.step if self.clock else None)

    @property
    def ends(self) -> tuple[str, str]:
        """The first and the last time of the record, as a user would write them."""
        return self.moment(int(self.times.argmin())), self.moment(int(self.times.argmax()))

    def moment(self, row: int) -> str:
        """The time of a row, as a user would write it."""
        if not self.clock:
            return f"{self.times[row]:.15g}"
        return str(np.datetime64(round(self.times[row]), "s")).replace("T", " ")

    @cached_property
    def ticks(self) -> Floats:
        """Each row's time in steps, on one scale for all series, with long holes shortened."""
        if self.series is None:
            return self.slots.astype(np.float64)
        moments, places = np.unique(self.times, return_inverse=True)
        moves = np.diff(moments, prepend=moments[0])
        moves = np.minimum(moves / self.step, self.max_lag + 2) if self.step else np.sign(moves)
        return np.cumsum(moves)[places]

    def earlier(self, rows: Ints, row: int) -> Bools:
        """Which of `rows` may train a model that is scored from the time of `row` on.

        The gap is the largest lag or 1% of the time covered, but never a quarter of that time,
        unless a forecast's horizon is longer.
        """
        ticks, start = self.ticks[rows], self.ticks[row]
        span = max(start - ticks.min(initial=start), 0)
        gap = max(min(max(self.max_lag, span // 100, 1), span // 4), self.horizon)
        return (ticks < start - gap) & (self.times[rows] != self.times[row])

    def folds(self, rows: Ints, n: int, first: float = FIRST_TRAINING) -> list[tuple[Ints, Ints]]:
        """Up to n pairs of training and later held-out positions within the ascending `rows`."""
        order = np.argsort(self.ticks[rows], kind="stable")
        edges = np.unique(np.linspace(first * len(rows), len(rows), n + 1).astype(int))
        pairs = [
            (np.flatnonzero(self.earlier(rows, rows[order[start]])), np.sort(order[start:stop]))
            for start, stop in pairwise(edges)
        ]
        return [(train, test) for train, test in pairs if len(train) >= 2]

    def shared(self, key: Hashable, compute: Callable[[], R]) -> R:
        """`compute()`, worked out once for all folds and targets."""
        with self._lock:
            if key not in self._cache:
                self._cache[key] = compute()
            return self._cache[key]
