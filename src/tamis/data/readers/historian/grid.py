"""Irregular readings on one time grid.

Each grid time takes the last reading at or before it, unless that is too old. Nothing is
interpolated, because that would look into the future.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from tamis._engine.memory import check_free
from tamis.arrays import Ints
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.readers.values.order import swap_day_and_month
from tamis.errors import TamisError, counted
from tamis.notes import note
from tamis.options.durations import parse_duration, spell_duration

# A larger grid is refused: one wrong date can make it so, and its cells would take 16 GB as
# float64.
MOST_ROWS, MOST_CELLS = 50_000_000, 2_000_000_000

_SECOND, _HOUR, _DAY = 10**6, 3_600 * 10**6, 86_400 * 10**6  # All times are in microseconds.
_ROUND_STEPS = _SECOND * np.array(
    [0.001, 0.01, 0.1, 1, 2, 5, 10, 15, 30]
    + [60 * minutes for minutes in (1, 2, 5, 10, 15, 30)]
    + [3_600 * hours for hours in (1, 2, 4, 6, 12, 24, 168)]
)
# Times a tag's 90th-percentile interval, after which a held value becomes a gap.
_HELD_INTERVALS = 3
_WORKING_COLUMNS = 5  # the times, and what it takes to fill one column
_MOST_PROBED = 5  # signals that show the order of a file
_SMALL_GRID = 100_000  # rows that cost too little to refuse, even if one wrong date made them


@dataclass(frozen=True, eq=False)
class Signal:
    """Columns that share their times. `rows` picks their readings from `times` and `values`."""

    times: Ints
    values: pl.DataFrame
    rows: Ints

    def in_order(self) -> tuple[Ints, Ints]:
        """The times and rows of the readings, oldest first. Of equal times, the newest is last."""
        rows, times = self.rows, self.times[self.rows]
        steps = np.diff(times)
        if (steps < 0).sum() > (steps > 0).sum():
            rows, times, steps = rows[::-1], times[::-1], -steps[::-1]
        if not len(back := np.flatnonzero(steps < 0)):
            return times, rows
        # Clocks go back by an hour, once a year, between 23:00 and 04:00.
        at_night = (times[back] + _HOUR) % _DAY < 5 * _HOUR
        yearly = (np.diff(times[back]) > 300 * _DAY).all()
        if yearly and at_night.all() and steps.min() >= -_HOUR:
            # The clocks went back. Sorted in, the second hour's readings would come too early.
            return np.maximum.accumulate(times), rows
        order = np.argsort(times, kind="stable")
        return times[order], rows[order]


def microseconds(times: pl.Series) -> Ints:
    """Datetimes as whole numbers, with 0 for a gap."""
    return times.to_physical().fill_null(0).to_numpy()


def on_one_axis(
    reading: Reading, signals: Sequence[Signal], time: str, layout: str, options: Plan
) -> Reading:
    """The reading with all signals behind one time column, on a grid unless they share times."""
    if not any(len(signal.rows) for signal in signals):
        raise TamisError(f"No reading has a time in column {time!r}.")
    shared = signals[0].times[signals[0].rows]
    prior = options.earlier.get("grid", {})
    if not (options.every or prior) and all(
        np.array_equal(s.times[s.rows], shared) for s in signals
    ):
        frame = _frame(time, shared, [signal.values[signal.rows] for signal in signals])
        return replace(reading, frame=frame).knowing("Layout", layout)
    if repaired := _unswapped(signals):
        signals = repaired
        reading = reading.noting(note("reading.swapped", column=time))
    read = [signal for signal in signals if len(signal.rows)]
    if options.every:
        step, origin = _duration(options.every, "--every"), 0
    else:
        step, origin = (prior["step"], prior["origin"]) if prior else _usual_step(read)
    if not step:
        raise TamisError("--every must be longer than zero.")
    grid = _grid(read, step, origin)
    max_age = None if options.max_age is None else _duration(options.max_age, "--max-age")
    parts, holds, n_replaced = [], dict[str, int](), 0
    for signal in signals:
        times, rows = signal.in_order()
        n_replaced += _count_replaced(signal.values, times, rows)
        names = signal.values.columns
        # A short new file cannot show how rarely a tag is stored.
        known = max((prior.get("holds", {}).get(name, 0) for name in names), default=0)
        age = known if known and max_age is None else _age(times, step, max_age)
        parts.append(_held(signal.values, times, rows, grid, age))
        holds |= dict.fromkeys(names, age)
    # A clock change repeats a few times. So many repeats mean that the tag alone is no key.
    if n_replaced > sum(len(signal.rows) for signal in signals) / 5 and not options.every:
        raise TamisError(
            f"{counted(n_replaced, 'reading')} share their tag and time with another. If a further "
            "column tells them apart, join it to the tag; to keep the last of each, give --every."
        )
    hold = None if max_age is None else _spelled(max_age)
    notes = [note("reading.grid", step=_spelled(step), max_age=hold)]
    notes += [note("reading.repeated_times", readings=n_replaced)] if n_replaced else []
    reading = reading.settling(grid={"step": step, "origin": origin, "holds": holds})
    reading = replace(reading, frame=_frame(time, grid, parts), resampled=True)
    return reading.knowing("Layout", f"{layout}, on a grid of {_spelled(step)}").noting(*notes)


def _unswapped(signals: Sequence[Signal]) -> list[Signal]:
    """The signals with day and month exchanged, if that alone puts their days in order."""

    def in_order(times: Ints) -> bool:
        steps = np.diff(times)
        return not ((steps > _DAY / 2).any() and (steps < -_DAY / 2).any())

    probes = [signal.times[signal.rows] for signal in signals[:_MOST_PROBED]]
    if all(map(in_order, probes)) or not all(in_order(swap_day_and_month(t, _DAY)) for t in probes):
        return []
    distinct = {id(signal.times): signal.times for signal in signals}
    swapped = {key: swap_day_and_month(times, _DAY) for key, times in distinct.items()}
    return [replace(signal, times=swapped[id(signal.times)]) for signal in signals]


def _count_replaced(values: pl.DataFrame, times: Ints, rows: Ints) -> int:
    """The readings that give way to another value at the same time. Overlaps lose nothing."""
    if not len(repeats := np.flatnonzero(times[1:] == times[:-1])) or not values.width:
        return 0
    earlier, later = (values[:, 0].gather(rows[repeats + shift]) for shift in (0, 1))
    return int(earlier.ne_missing(later).sum())


def _frame(time: str, times: Ints, parts: list[pl.DataFrame]) -> pl.DataFrame:
    columns = [column for part in parts for column in part]
    if any(column.name == time for column in columns):
        raise TamisError(f"A tag is called {time!r}, and so is the time column. Rename one.")
    return pl.DataFrame([pl.Series(time, times).cast(pl.Datetime("us")), *columns])


def _held(values: pl.DataFrame, times: Ints, rows: Ints, grid: Ints, age: int) -> pl.DataFrame:
    if not len(rows):
        return values.clear(len(grid))
    last = np.searchsorted(times, grid, side="right") - 1
    stale = pl.Series((last < 0) | (grid - times[last] > age))
    picks = pl.Series(rows[last]).set(stale, None)
    return pl.DataFrame([column.alias("").gather(picks).alias(column.name) for column in values])


def _age(times: Ints, step: int, max_age: int | None) -> int:
    """Historians store a steady tag rarely, so each tag's own rate sets how long it is held."""
    if max_age is not None:
        return max_age
    intervals = _intervals(times)
    longer = int(np.quantile(intervals, 0.9, method="lower")) if len(intervals) else 0
    return max(_HELD_INTERVALS * longer, step - 1)


def _intervals(times: Ints) -> Ints:
    steps = np.diff(times)
    return steps[steps > 0]


def _usual_step(signals: Sequence[Signal]) -> tuple[int, int]:
    """The step and origin of the tag with the median interval, or a round step if it keeps none."""
    steps = []
    for signal in signals:
        times = signal.in_order()[0]
        if len(intervals := _intervals(times)):
            step = int(np.quantile(intervals, 0.5, method="lower"))
            origin = int(times[len(times) // 2] % step)
            if (times % step == origin).mean() <= 0.5 or (len(times) < 4 and np.ptp(intervals)):
                step, origin = int(_ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / step)).argmin()]), 0
            steps.append((step, origin))
    if not steps:
        raise TamisError("No tag has two readings to take a time step from. Give --every.")
    return sorted(steps)[(len(steps) - 1) // 2]


def _grid(signals: Sequence[Signal], step: int, origin: int) -> Ints:
    """From the first grid time that has a reading to the first that has the last one."""
    spans = np.array([_extremes(signal.times[signal.rows]) for signal in signals])
    (start, early), (late, end) = spans[:, :2].min(axis=0), spans[:, 2:].max(axis=0)
    first, last = (-((origin - int(time)) // step) for time in (start, end))
    n_rows, n_columns = last - first + 1, sum(signal.values.width for signal in signals)
    span = f"The times run from {_clock(start)} to {_clock(end)}"
    if n_rows > _SMALL_GRID and 0 < 10 * (late - early) < end - start:
        raise TamisError(
            f"{span}, but nearly all lie between {_clock(early)} and {_clock(late)}. "
            "Correct the stray time, or give a longer --every."
        )
    if n_rows > MOST_ROWS or n_rows * n_columns > MOST_CELLS:
        raise TamisError(
            f"{span}, so a step of {_spelled(step)} makes {n_rows:,} rows of "
            f"{counted(n_columns, 'tag')}, past the limit of {MOST_ROWS:,} rows or "
            f"{MOST_CELLS:,} cells. Check those times, or give a longer --every."
        )
    n_bytes = 8 * n_rows * (n_columns + _WORKING_COLUMNS)
    check_free(n_bytes, f"{span}, so a step of {_spelled(step)}", "Give a longer --every.")
    return origin + step * np.arange(first, last + 1)


def _extremes(times: Ints) -> Ints:
    """The first time, the first and last but for a few outliers, and the last."""
    n_outliers = min(1 + len(times) // 100, (len(times) - 1) // 2)
    ranks = [0, n_outliers, len(times) - 1 - n_outliers, len(times) - 1]
    return (times if (times[1:] >= times[:-1]).all() else np.sort(times))[ranks]


def _duration(text: str, option: str) -> int:
    return parse_duration(text, option) // timedelta(microseconds=1)


def _spelled(span: int) -> str:
    return spell_duration(timedelta(microseconds=span))


def _clock(time: int) -> str:
    return f"{datetime(1970, 1, 1) + timedelta(microseconds=int(time)):%Y-%m-%d %H:%M:%S}"
