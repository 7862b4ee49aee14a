"""Which columns say when a row was recorded, and how to read them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table import Kind, Table
from tamis.errors import TamisError
from tamis.rows.steps import regular_step

EPOCH = 6e8, 2.2e9  # seconds since 1970, from 1989 to 2039
EPOCH_UNITS = 1, 10**3, 10**6, 10**9  # in a second
DIGITS = 1900_01_01, 2100_01_01  # dates that are written as one number
FEWEST_TICKS = 10  # A few large codes may be evenly spaced by design.

_TIME_NAME = re.compile(r"time|date|epoch|stamp|(^|[^a-z])(ts|dt|day)($|[^a-z])", re.I)
_PARTS = "year|yr|yyyy", "month|mon?|mnth", "day|dy|dd", "hour|hr|hh", "min(ute)?", "sec(ond)?"
_PART_RANGES = (1, 9999), (1, 12), (1, 31), (0, 24), (0, 59), (0, 60)


@dataclass(frozen=True)
class Clock:
    """Where the time of a row is written.

    Attributes:
        columns: One column, or the parts of a date from the year down.
        form: Timestamps, plain numbers, a count since 1970, digits as in 20240131, or parts.
    """

    columns: tuple[str, ...]
    form: Literal["dates", "numbers", "epoch", "digits", "parts"]

    def read(self, table: Table) -> Floats:
        """Each row's time, in seconds since 1970 unless the form is "numbers". NaN for none."""
        places = [table.position(name) for name in self.columns]
        for name, kind in zip(self.columns, table.kinds[places], strict=True):
            if kind not in (Kind.TIME, Kind.NUMBER):
                raise TamisError(
                    f"The time column {name!r} holds values such as "
                    f"{table.levels.get(name, ['True'])[0]!r}, not dates or numbers. "
                    "Name another with --time, or write its dates as 2024-02-03 08:00."
                )
        first, *others = table.gather(places).T
        if self.form == "parts":
            return _from_parts([first, *others])
        if self.form == "numbers" or table.kinds[places[0]] == Kind.TIME or np.isnan(first).all():
            return first
        if self.form == "dates":  # New data may write them as numbers.
            if clock := _numeric_clock(table, self.columns[0]):
                return clock.read(table)
            raise TamisError(
                f"The time column {self.columns[0]!r} held dates, and now holds numbers such as "
                f"{np.nanmin(first):g}. For a spreadsheet's day numbers, give --date-format excel."
            )
        if self.form == "digits":
            return _from_parts([first // 10_000, first // 100 % 100, first % 100])
        return as_seconds(first)


def as_seconds(counts: Floats) -> Floats:
    """Counts since 1970 in any unit from seconds to nanoseconds, which their size reveals."""
    thousands = np.searchsorted(30 * EPOCH[1] * np.array(EPOCH_UNITS[:-1]), counts)
    return counts / 1000.0**thousands


def may_be_times(lows: Floats, highs: Floats) -> Ints:
    """The columns whose least and greatest values could be counts since 1970, or dates."""
    ranges = [DIGITS, *((EPOCH[0] * unit, EPOCH[1] * unit) for unit in EPOCH_UNITS)]
    inside = [(low <= lows) & (lows < highs) & (highs <= high) for low, high in ranges]
    return np.flatnonzero(np.any(inside, axis=0))


def named_clock(table: Table, name: str) -> Clock:
    """The clock of a column that the user has named."""
    if table.kinds[table.position(name)] == Kind.TIME:
        return Clock((name,), "dates")
    return _numeric_clock(table, name) or Clock((name,), "numbers")


def evident_clock(table: Table, numbers: Sequence[str] = ()) -> Clock | None:
    """The clock that a table offers without being asked.

    Of several, the best has a regular step, then the order of the file, then the most times.
    A column that is mostly empty is the date of some event, not of each row.

    Args:
        table: All columns.
        numbers: The numeric columns that `may_be_times`.
    """

    def merit(clock: Clock) -> tuple[bool, bool, int]:
        times = clock.read(table)
        known = times[~np.isnan(times)]
        moments, moves = np.unique(known), np.diff(known)
        if 2 * len(known) < len(times) or len(moments) < 2:
            return False, False, 0
        # Series that are stacked go back in time once each.
        in_order = min(np.mean(moves < 0), np.mean(moves > 0)) < 0.1
        regular = regular_step(np.diff(moments), True) is not None
        ticking = regular and len(moments) > FEWEST_TICKS
        if clock.form == "epoch" and not (ticking or _TIME_NAME.search(clock.columns[0])):
            return False, False, 0  # Sums of money can be as large.
        return regular and 2 * len(moments) > len(known), bool(in_order), len(moments)

    merits = {clock: merit(clock) for clock in _clocks(table, numbers)}
    return max((c for c in merits if merits[c][2]), key=merits.__getitem__, default=None)


def _clocks(table: Table, numbers: Sequence[str]) -> Iterator[Clock]:
    for name in sorted(table.names[table.kinds == Kind.TIME]):
        yield Clock((name,), "dates")
    yield from filter(None, (_numeric_clock(table, name) for name in sorted(numbers)))
    if table.given_names is not None and len(parts := _parts(table)) >= 2:
        clock = Clock(parts, "parts")
        times = clock.read(table)
        # A year and a month that many rows share describe them, and do not order them.
        if len(parts) > 2 or len(np.unique(times)) == len(times):
            yield clock


def _numeric_clock(table: Table, name: str) -> Clock | None:
    values = Clock((name,), "numbers").read(table)
    values = values[~np.isnan(values)]
    if not len(values) or not len(may_be_times(values.min(keepdims=True), values.max())):
        return None
    if values.max() > DIGITS[1]:
        return Clock((name,), "epoch")
    clock = Clock((name,), "digits")
    return clock if np.count_nonzero(~np.isnan(clock.read(table))) == len(values) else None


def _parts(table: Table) -> tuple[str, ...]:
    """The numeric columns that are named for a year, a month and so on, as far as they go."""
    short = [name for name in table.names[table.kinds == Kind.NUMBER] if len(name) <= 6]
    parts: list[str] = []
    for pattern in map(re.compile, _PARTS):
        if not (names := [name for name in short if pattern.fullmatch(name.lower())]):
            break
        parts.append(min(names))
    return tuple(parts)


def _from_parts(parts: Sequence[Floats]) -> Floats:
    """Seconds since 1970 from a year, a month and so on. NaN where they make no date."""
    valid, whole = np.ones(len(parts[0]), bool), []
    for place, (low, high) in enumerate(_PART_RANGES):
        part = parts[place] if place < len(parts) else np.full(len(valid), float(low))
        valid &= (low <= part) & (part <= high) & (part == np.round(part))
        whole.append(np.where(valid, part, low).astype(np.int64))
    year, month, day, hour, minute, second = whole
    year = np.where(year < 100, year + np.where(year < 50, 2000, 1900), year)
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    seconds = days.astype("M8[s]").astype(np.int64) + 3600 * hour + 60 * minute + second
    return np.where(valid & (days.astype("M8[M]") == months), seconds, np.nan)
