"""The long layout: a row for each reading, with its tag, time, value and perhaps its quality."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.data.readers.historian.grid import Signal, microseconds, on_one_axis
from tamis.data.readers.historian.quality import QUALITY, is_not_among, without_bad_quality
from tamis.data.readers.names import is_called, named_by, shown
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import GAPS, Reading, new_gaps
from tamis.data.readers.values.columns import (
    as_categories,
    as_labels,
    holds_numbers,
    matches,
    settle,
    whole_as_integers,
)
from tamis.data.readers.values.states import STATE
from tamis.errors import TamisError, listing, unknown
from tamis.notes import note

_TAG = (
    r"(?:tag|point|pipoint|item|sensor|variable|signal|parameter|metric|channel)(?:name|id)?|name"
)
_TIME = r"ts|(?:ip|iptrend|event|sample|utc|local)?(?:date|time|datetime)(?:stamp)?(?:utc)?"
_VALUE = r"(?:ip|iptrend|tag|num|numeric)?(?:value|val|reading)|pv"
_REMARK = r"|(?:eng)?units?|uom|desc(?:ription|riptor)?|comment|annotat(?:ed|ions?)"
_HISTORIAN = r"ts|(?:tag|pipoint)(?:name|id)?"
# A long file needs only tag, time, value and a few remarks. With more columns than this, a file is
# taken as long only if the user says so.
MOST_COLUMNS = 12


class Roles(NamedTuple):
    """The columns of a long file."""

    tag: str
    time: str
    value: str
    quality: str | None = None


def long_roles(names: Sequence[str], options: Plan) -> Roles | None:
    """The roles of the columns, if the user or their names say that a file is long."""
    if options.long_columns:
        return _given_roles(options.long_columns, names)
    if options.layout != "long" and (options.layout or len(names) > MOST_COLUMNS):
        return None
    tags, times, values, qualities, remarks, jargon = (
        [name for name in names if is_called(name, pattern)]
        for pattern in (_TAG, _TIME, _VALUE, QUALITY, _REMARK, _HISTORIAN)
    )
    # A name, a date and a value beside other columns are as likely to be a table of sales.
    plainly = jargon or set(names) == {*tags, *times, *values, *qualities, *remarks}
    if len(tags) == len(values) == 1 and times and (plainly or options.layout):
        return Roles(tags[0], times[0], values[0], *qualities[:1])
    if options.layout:
        raise TamisError(
            f"Cannot tell the tag, time and value among {listing(map(shown, names))}. "
            "Name them with --long-columns TAG,TIME,VALUE."
        )
    return None


def from_long(reading: Reading, roles: Roles, times: list[str], options: Plan) -> Reading:
    """A column for each tag, in order of appearance. `times` are the columns of datetimes."""
    # A time of day has by now been joined to its date.
    time = roles.time if roles.time in reading.frame.columns or not times else times[0]
    if time not in times:
        raise TamisError(
            f"This looks like a row for each reading, but column {shown(time)!r} holds no dates. "
            "Give their --date-format, such as excel or ms, or --layout wide to read it as it is."
        )
    is_bad = pl.repeat(False, reading.frame.height, eager=True)
    if roles.quality:
        reading = without_bad_quality(reading, {roles.value: roles.quality}, options)
        codes = as_labels(reading.frame[roles.quality], Plan())
        is_bad = (
            is_not_among(codes, reading.settled["good"]) if "good" in reading.settled else is_bad
        )
    elif options.good:
        raise TamisError("--good needs a quality column. Name it last in --long-columns.")
    signals, gaps = _signals(reading, roles._replace(time=time), is_bad, options)
    n_readings = reading.frame.height
    n_lost = n_readings - sum(len(signal.rows) for signal in signals)
    others = [
        n for n in reading.frame.columns if n not in (*roles, time) and not is_called(n, _REMARK)
    ]
    reading = replace(reading, gaps=gaps, units={}).noting(
        note("reading.long", rows=n_readings, tags=len(signals)),
        note("reading.untimed_readings", readings=n_lost) if n_lost else None,
        note("reading.beside_long", columns=list(map(shown, others))) if others else None,
    )
    return on_one_axis(reading, signals, shown(time), "long", options)


def _given_roles(given: Sequence[str], names: Sequence[str]) -> Roles:
    given = [name.strip() for name in given[0].split(",")] if len(given) == 1 else given
    if len(set(given)) != len(given) or len(given) not in (3, 4):
        raise TamisError("--long-columns takes the tag, time, value and perhaps quality columns.")
    by_shown = {shown(name): name for name in names}
    if strange := [name for name in given if name not in by_shown]:
        raise unknown("column", strange[0], by_shown)
    return Roles(*(by_shown[name] for name in given))


def _signals(
    reading: Reading, roles: Roles, is_bad: pl.Series, options: Plan
) -> tuple[list[Signal], pl.DataFrame]:
    """A signal for each tag, and the gaps under the names of their tags.

    Values were read as numbers, so the labels of a tag such as a mode are among the gaps.
    """
    tags, stamps, values = (reading.frame[name].rechunk() for name in roles[:3])
    timed = tags.set(stamps.is_null(), None) if stamps.has_nulls() else tags
    times, rows_of = microseconds(stamps), _rows_by_tag(timed)
    gaps = reading.gaps.filter(pl.col("column") == roles.value)
    gaps = gaps.with_columns(column=tags.gather(gaps["row"])).drop_nulls("column")
    usable = ~is_bad.gather(gaps["row"]) & stamps.gather(gaps["row"]).is_not_null()
    words_of = gaps.filter(usable).partition_by("column", as_dict=True)
    numeric = named_by(options.numeric, rows_of) | options.known_numbers
    signals, all_gaps = [], [gaps.filter(~usable)]
    for tag, rows in rows_of.items():
        words = words_of.get((tag,), GAPS.to_frame())
        known = tag in options.known_labels
        if tag in numeric or (not known and _is_numeric(values, rows, words["text"])):
            signals.append(Signal(times, values.alias(tag).to_frame(), rows))
            all_gaps.append(words)
            continue
        text = whole_as_integers(values.gather(rows)).cast(pl.String).alias(tag)
        text.scatter(np.searchsorted(rows, words["row"].to_numpy()), words["text"].cast(pl.String))
        declared = named_by(options.categorical, [tag])
        labels = as_labels(text, options) if declared else settle(text, options).values
        signals.append(Signal(times[rows], as_categories(labels).to_frame(), np.arange(len(rows))))
        all_gaps.append(new_gaps(text, labels))
    return signals, pl.concat(all_gaps)


def _rows_by_tag(tags: pl.Series) -> dict[str, Ints]:
    """The rows of each tag, in order of appearance."""
    groups = tags.to_frame("tag").with_row_index().group_by("tag", maintain_order=True).agg("index")
    return {tag: rows.to_numpy() for tag, rows in zip(*groups, strict=True) if tag is not None}


def _is_numeric(values: pl.Series, rows: Ints, words: pl.Series) -> bool:
    if words.is_empty():
        return True
    distinct, counts = words.cast(pl.String).value_counts()
    sentinels = distinct.cast(pl.Float64, strict=False).is_not_null()
    labels = ~matches(distinct, STATE) & ~sentinels
    numbers = values.gather(rows).drop_nulls().to_numpy()
    return holds_numbers(numbers, distinct.filter(labels), counts.filter(labels).to_numpy())
