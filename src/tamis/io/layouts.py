"""How historians lay out their exports, and the one wide table that all of them become."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.errors import TamisError, counted, listing
from tamis.io.grid import Signal, on_one_axis
from tamis.io.long import QUALITY, Roles, is_called, long_roles, long_signals, without_bad_quality
from tamis.io.names import named_by, shown, with_final_names, written
from tamis.io.reading import Reading
from tamis.io.text import as_seconds
from tamis.options.reading import ReadOptions


def declared_types(names: Sequence[str], options: ReadOptions) -> tuple[set[str], set[str]]:
    """The columns that must be read as categories, and those that must be read as numbers."""
    categorical, numeric = named_by(options.categorical, names), named_by(options.numeric, names)
    if both := categorical & numeric:
        raise TamisError(
            f"{listing(map(shown, sorted(both)))} cannot be both categorical and numeric."
        )
    if roles := long_roles(names, options):
        return categorical | {roles.tag, *filter(None, [roles.quality])}, numeric | {roles.value}
    return categorical, numeric


def as_wide(reading: Reading, options: ReadOptions) -> Reading:
    """A row for each time and a column for each tag, whatever the layout."""
    roles = long_roles(reading.frame.columns, options)
    reading = _with_clocks_joined(reading)
    frame = reading.frame
    times = [name for name, dtype in frame.schema.items() if dtype == pl.Datetime]
    if roles and (times or options.layout or options.long_columns):
        return _from_long(reading, roles, times, options)
    if options.layout == "paired" or (options.layout is None and _is_paired(frame, times)):
        return _from_pairs(reading, times, options)
    if options.good:
        raise TamisError("--good needs a long or paired layout with a quality column.")
    reading = replace(
        reading, frame=with_final_names(frame), facts={**reading.facts, "Layout": "wide"}
    )
    if options.every:
        return _resampled(reading, options)
    if options.max_age:
        raise TamisError("--max-age needs a grid to hold values on. Give --every too.")
    return reading.noting(_hint(reading.frame, times) if options.layout is None else "")


def _with_clocks_joined(reading: Reading) -> Reading:
    """Add each time of day to the column of dates beside it."""
    frame = reading.frame
    names, dtypes = frame.columns, frame.dtypes
    clocks = [j for j, dtype in enumerate(dtypes) if isinstance(dtype, pl.Duration)]
    days = [j for j, dtype in enumerate(dtypes) if clocks and isinstance(dtype, pl.Datetime)]
    days = [j for j in days if frame[:, j].dt.truncate("1d").equals(frame[:, j])]
    lone, notes = len(days) == len(clocks) == 1, []
    for j in clocks:
        clock = frame[names[j]]
        beside = [day for day in days if lone or abs(day - j) == 1]
        if beside and not (clock.dt.total_seconds() > 86_400).any():
            days.remove(beside[0])
            date = frame[names[beside[0]]]
            frame = frame.with_columns(date + clock).drop(clock.name)
            if written(clock.name):
                notes.append(f"Joined the times in {shown(clock.name)!r} to {shown(date.name)!r}.")
        else:
            frame = frame.with_columns(as_seconds(clock))
            notes.append(f"Read {shown(clock.name)!r} as a number of seconds.")
    return replace(reading, frame=frame).noting(*notes[:3])


def _from_long(reading: Reading, roles: Roles, times: list[str], options: ReadOptions) -> Reading:
    if roles.time not in times and (roles.time in reading.frame.columns or not times):
        raise TamisError(f"A long file needs dates, but column {shown(roles.time)!r} holds none.")
    roles = roles if roles.time in times else roles._replace(time=times[0])
    if roles.quality:
        reading = without_bad_quality(reading, roles.value, roles.quality, options.good)
    elif options.good:
        raise TamisError("--good needs a quality column. Name it last in --long-columns.")
    signals, gaps = long_signals(reading, roles, options)
    n_lost = reading.frame.height - sum(len(signal.rows) for signal in signals)
    note = f"Left out {counted(n_lost, 'reading')} with no time or no tag." if n_lost else ""
    layout = f"long, {counted(reading.frame.height, 'reading')} of {counted(len(signals), 'tag')}"
    return _gathered(replace(reading, gaps=gaps).noting(note), signals, roles.time, layout, options)


def _is_paired(frame: pl.DataFrame, times: list[str]) -> bool:
    """Whether the time columns each belong to a tag, unlike an order date and a shipping date."""
    if len(times) < 2 or frame.columns[0] != times[0]:
        return False
    groups = _groups(frame, times)
    if not all(any(frame[name].count() for name in names) or names for names in groups.values()):
        return False
    alike = len({re.sub(r"[\W\d_]", "", written(time)).casefold() for time in times}) == 1
    numbered = len(set(map(written, times))) > 1
    spaced = all(
        not written(names[-1]) and not frame[names[-1]].count()
        for names in list(groups.values())[:-1]
    )
    own = all(
        _stem(names[0]) and _stem(names[0]) == _stem(time) or not written(names[0])
        for time, names in groups.items()
    )
    if spaced or (alike and not numbered):
        return True
    return (alike or own) and all(_runs_one_way(frame[time]) for time in times)


def _groups(frame: pl.DataFrame, times: list[str]) -> dict[str, list[str]]:
    """Each time column, with the columns between it and the next."""
    names, position = frame.columns, {name: j for j, name in enumerate(frame.columns)}
    edges = itertools.pairwise([*(position[time] for time in times), len(names)])
    return {names[start]: names[start + 1 : end] for start, end in edges}


def _stem(name: str) -> str:
    """`FC101` from `FC101 Value` or `FC101 - Timestamp`."""
    role = r"(?i)(?:^|[\W_]+)(?:values?|(?:date)?time(?:stamp)?|date|ts)$|^(?:time|date|ts)[\W_]+"
    return re.sub(role, "", written(name))


def _runs_one_way(times: pl.Series) -> bool:
    steps = np.diff(times.drop_nulls().to_physical().to_numpy())
    return bool(min((steps > 0).sum(), (steps < 0).sum()) <= len(steps) / 20)


def _from_pairs(reading: Reading, times: list[str], options: ReadOptions) -> Reading:
    if not times or reading.frame.columns[0] != times[0]:
        raise TamisError(
            "--layout paired needs a column of dates before each tag, from the first on."
        )
    signals, tags, n_lost = [], {}, 0
    for time, names in _groups(reading.frame, times).items():
        names = [name for name in names if written(name) or reading.frame[name].count()]
        if len(names) == 2 and is_called(names[1], f".*{QUALITY}"):
            reading = without_bad_quality(reading, names[0], names.pop(), options.good)
        for name in names:
            tags[name] = (_stem(name) or _stem(time) if len(names) == 1 else "") or shown(name)
        stamps, values = reading.frame[time], reading.frame[names].rechunk()
        n_lost += sum(column.filter(stamps.is_null()).count() for column in values)
        rows = stamps.is_not_null().arg_true().to_numpy()
        signals.append(Signal(_microseconds(stamps), values.rename(tags, strict=False), rows))
    if len(set(tags.values())) < len(tags):
        raise TamisError(f"The tags need distinct names, but they are {listing(tags.values())}.")
    gaps = reading.gaps.with_columns(
        pl.col("column").cast(pl.String).replace(tags).cast(pl.Categorical)
    )
    units = {tags[name]: unit for name, unit in reading.units.items() if name in tags}
    note = f"Left out {counted(n_lost, 'reading')} with no time." if n_lost else ""
    time = written(times[0]) if written(times[0]) and not _stem(times[0]) else "time"
    reading = replace(reading, gaps=gaps, units=units).noting(note)
    return _gathered(reading, signals, time, "a time column for each tag", options)


def _resampled(reading: Reading, options: ReadOptions) -> Reading:
    """A wide table on a grid. An empty cell is no reading, whereas status text ends a hold."""
    frame = reading.frame.rechunk()
    time = next((name for name, dtype in frame.schema.items() if dtype == pl.Datetime), None)
    if time is None:
        raise TamisError("--every needs a column of dates, and there is none.")
    times, timed = _microseconds(frame[time]), frame[time].is_not_null().to_numpy()
    worded = dict(reading.gaps.group_by("column").agg("row").iter_rows())
    signals, unbroken = [], []
    for column in frame.drop(time):
        is_read = (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null()
        is_read = is_read.to_numpy(writable=True)
        is_read[worded.get(column.name, [])] = True
        if is_read.all():
            unbroken.append(column)
        else:
            signals.append(Signal(times, column.to_frame(), np.flatnonzero(is_read & timed)))
    if unbroken:
        signals.append(Signal(times, pl.DataFrame(unbroken), np.flatnonzero(timed)))
    note = (
        f"Left out {counted(int((~timed).sum()), 'row')} with no time." if not timed.all() else ""
    )
    reading = _gathered(reading.noting(note), signals, time, "wide", options)
    return replace(reading, frame=reading.frame[frame.columns])


def _gathered(
    reading: Reading, signals: list[Signal], time: str, layout: str, options: ReadOptions
) -> Reading:
    frame, notes = on_one_axis(signals, shown(time), options)
    facts = {**reading.facts, "Layout": layout + (", resampled" if notes else "")}
    return replace(reading, frame=frame, facts=facts).noting(*notes)


def _microseconds(times: pl.Series) -> Ints:
    return times.to_physical().fill_null(0).to_numpy()


def _hint(frame: pl.DataFrame, times: list[str]) -> str:
    """A note for a small table that may be long under names that do not say so."""
    if frame.width > 4 or len(times) != 1 or times[0] not in frame.columns:
        return ""
    tags = [name for name, dtype in frame.schema.items() if dtype == pl.Categorical]
    values = [name for name, dtype in frame.schema.items() if dtype.is_numeric()]
    if not tags or not values or not 1 < frame[tags[0]].n_unique() <= frame.height / 3:
        return ""
    columns = ",".join([tags[0], times[0], values[0]])
    return f"If each row is one reading of a tag, give --long-columns {columns}."
