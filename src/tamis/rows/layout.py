"""All that a run settled about its rows, as plain data that can arrange new rows alike."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.data.sentinels import is_among
from tamis.data.table import Table
from tamis.errors import TamisError
from tamis.rows.blanking import blanked
from tamis.rows.clock import Clock
from tamis.rows.interpolation import Interpolation
from tamis.rows.order import Order, in_order
from tamis.rows.series import codes_of, restarts
from tamis.rows.steps import Calendar
from tamis.rows.timeline import Timeline

FEWEST_MOVES = 10  # that show how often new data is recorded


@dataclass(frozen=True, eq=False)
class Arranged:
    """A table that is ready for terms to be built from.

    Attributes:
        table: The rows that have a time, in order, with gaps for what is no reading.
        order: Each of those rows' position in the table that was given.
        places: For each given row, the place in `table` of itself or its twin; −1 for none.
    """

    table: Table
    timeline: Timeline | None
    order: Ints
    places: Ints

    def as_given(self, values: Array) -> Floats:
        """Numbers for the arranged rows, on the rows as given. NaN for a row without a time."""
        if self.places is self.order:
            return values.astype(np.float64, copy=False)
        blank = np.full((1, *values.shape[1:]), np.nan)
        return np.concatenate([values, blank])[self.places]


@dataclass(frozen=True)
class Layout:
    """How the rows of a table relate, and which of its cells are no readings.

    Attributes:
        ordered: Whether rows follow each other. Without `times`, they do so as they come.
        times: Where their times are written.
        step: The time from one row to the next, or None if that is irregular.
        max_lag: How many steps back a term may reach.
        horizon: For a forecast, the steps ahead.
        series: The columns that tell several series apart.
        stacked: Whether, for lack of such a column, a series ends where time starts again.
        calendar: The nights and weekends off.
        sentinels: The numbers that stand for a gap in each column.
        interpolated: How to find the samples of each column that was interpolated.
    """

    ordered: bool = False
    times: Clock | None = None
    step: float | None = None
    max_lag: int = 0
    horizon: int = 0
    series: tuple[str, ...] = ()
    stacked: bool = False
    calendar: Calendar | None = None
    sentinels: dict[str, tuple[float, ...]] = field(default_factory=dict)
    interpolated: dict[str, Interpolation] = field(default_factory=dict)

    @property
    def time(self) -> tuple[str, ...]:
        """The columns that hold the time."""
        return self.times.columns if self.times else ()

    @property
    def clock(self) -> bool:
        """Whether times are seconds since 1970, and not plain numbers."""
        return self.times is not None and self.times.form != "numbers"

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that new data must have for its rows to be put in order."""
        return *self.time, *self.series

    def only(self, names: Collection[str]) -> "Layout":
        """The same with nothing about the cells of other columns."""
        return replace(
            self,
            sentinels={name: s for name, s in self.sentinels.items() if name in names},
            interpolated={name: i for name, i in self.interpolated.items() if name in names},
        )

    def unordered(self) -> "Layout":
        """The layout for a model that needs no past, and so can take each row by itself."""
        return Layout(sentinels=self.sentinels)

    def arrange(self, table: Table) -> Arranged:
        """Treat a table as the one of the run was treated. Columns that it lacks are skipped."""
        if not self.ordered:
            rows = np.arange(table.n_rows)
            return Arranged(self.cleaned(table, None), None, rows, rows)
        order = self.order(table)
        self._check_step(order)
        timeline, table = self.timeline(order), taken(table, order.rows)
        return Arranged(self.cleaned(table, timeline), timeline, order.rows, order.places)

    def order(self, table: Table, series: Ints | None = None) -> Order:
        """The order of a table's rows. `series` serves where no columns name the series."""
        if self.series:
            series = codes_of(table, self.series)
        stamps = self.times.read(table) if self.times else _places_within(series, table.n_rows)
        if self.stacked and series is None:
            series = restarts(stamps)
        return in_order(table, stamps, self.clock, series)

    def timeline(self, order: Order) -> Timeline:
        reopenings = None
        if self.calendar and self.step:
            reopenings = self.calendar.reopenings(order.times, self.step)
        return Timeline(
            order.times,
            self.step,
            self.max_lag,
            self.clock,
            horizon=self.horizon,
            series=order.series,
            reopenings=reopenings,
        )

    def cleaned(self, table: Table, timeline: Timeline | None) -> Table:
        """A table that is in order, with gaps for sentinels and for values between samples."""
        present = self.only(table.positions) if self.sentinels or self.interpolated else self
        table = blanked(table, {n: partial(is_among, s) for n, s in present.sentinels.items()})
        if timeline is None:
            return table
        drawn = present.interpolated.items()
        return blanked(table, {n: partial(i.rule, table.rows, timeline.steps) for n, i in drawn})

    def _check_step(self, order: Order) -> None:
        """Lags count steps, so at another step they would fetch other moments."""
        moves = order.moves
        moves = moves[moves > 0]
        if self.step and len(moves) >= FEWEST_MOVES:
            usual = np.quantile(moves, 0.5, method="lower") / self.step
            if abs(usual - 1) >= 1 / 4:  # more than a regular step may waver
                raise TamisError(
                    f"The rows of the new data are {usual:.3g} times as far apart as those that "
                    "the delays were found on. Give data at the same step; --every puts it on a "
                    "grid."
                )


def taken(table: Table, rows: Ints) -> Table:
    """These rows of a table: the table itself if that is all of them, in order."""
    return table if np.array_equal(rows, np.arange(table.n_rows)) else table.take(rows)


def _places_within(series: Ints | None, n_rows: int) -> Floats:
    """Each row's number within its series."""
    places = np.arange(n_rows, dtype=np.float64)
    if series is not None:
        order = np.argsort(series, kind="stable")
        places[order] = np.arange(n_rows) - series[order].searchsorted(series[order])
    return places
