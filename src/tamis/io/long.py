"""The long layout: a row for each reading, with its tag, time, value and perhaps its quality."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.errors import TamisError, listing, unknown
from tamis.io.grid import Signal
from tamis.io.names import named_by, shown, written
from tamis.io.reading import GAPS, Reading, new_gaps
from tamis.io.states import STATE
from tamis.io.text import as_labels, holds_numbers, matches, settle, whole_as_integers
from tamis.options.reading import ReadOptions

QUALITY = r"(?:value|data|opc)?(?:status|quality|qc|qual|flag|confidence)(?:code|flag)?"
_TAG = (
    r"(?:tag|point|pipoint|item|sensor|variable|signal|parameter|metric|channel)(?:name|id)?|name"
)
_TIME = r"ts|(?:ip|iptrend|event|sample|utc|local)?(?:date|time|datetime)(?:stamp)?(?:utc)?"
_VALUE = r"(?:ip|iptrend|tag|num|numeric)?(?:value|val|reading)|pv"
_REMARK = r"|(?:eng)?units?|uom|desc(?:ription|riptor)?|comment|annotat(?:ed|ions?)"
_VOIDED = r"quality .*|Bad quality"  # as `without_bad_quality` words its gaps


class Roles(NamedTuple):
    """The columns of a long file."""

    tag: str
    time: str
    value: str
    quality: str | None = None


def long_roles(names: Sequence[str], options: ReadOptions) -> Roles | None:
    """The roles of the columns, if the user or their names say that a file is long."""
    if options.long_columns:
        given = options.long_columns
        given = tuple(map(str.strip, given[0].split(","))) if len(given) == 1 else given
        if len(set(given)) != len(given) or len(given) not in (3, 4):
            raise TamisError(
                "--long-columns takes the tag, time, value and perhaps quality columns."
            )
        by_shown = {shown(name): name for name in names}
        if strange := [name for name in given if name not in by_shown]:
            raise unknown("column", strange[0], by_shown)
        return Roles(*(by_shown[name] for name in given))
    if options.layout != "long" and (options.layout or len(names) > 12):
        return None
    tags, times, values, qualities, remarks = (
        [name for name in names if is_called(name, pattern)]
        for pattern in (_TAG, _TIME, _VALUE, QUALITY, _REMARK)
    )
    nothing_else = set(names) == {*tags, *times, *values, *qualities, *remarks}
    if len(tags) == len(values) == 1 and times and (nothing_else or options.layout):
        return Roles(tags[0], times[0], values[0], *qualities[:1])
    if options.layout:
        raise TamisError(
            f"Cannot tell the tag, time and value among {listing(map(shown, names))}. "
            "Name them with --long-columns TAG,TIME,VALUE."
        )
    return None


def is_called(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, re.sub(r"[\W_]", "", written(name)), re.IGNORECASE))


def long_signals(
    reading: Reading, roles: Roles, options: ReadOptions
) -> tuple[list[Signal], pl.DataFrame]:
    """A signal for each tag, in order of appearance, and the gaps under the names of their tags."""
    frame = reading.frame
    tags, values = frame[roles.tag], frame[roles.value].rechunk()
    times = frame[roles.time].to_physical().fill_null(0).to_numpy()
    gaps = reading.gaps.filter(pl.col("column") == roles.value)
    gaps = gaps.with_columns(column=tags.gather(gaps["row"])).drop_nulls("column")
    words = gaps.partition_by("column", as_dict=True)
    groups = _rows_by_tag(tags, frame[roles.time].is_not_null() & tags.is_not_null())
    categorical, numeric = (
        named_by(names, groups) for names in (options.categorical, options.numeric)
    )
    signals, all_gaps = [], [GAPS.to_frame()]
    for tag, rows in groups.items():
        own = words.get((tag,), all_gaps[0])
        if tag in numeric or (tag not in categorical and _is_numeric(values, rows, own["text"])):
            signals.append(Signal(times, values.alias(tag).to_frame(), rows))
            all_gaps.append(own)
            continue
        own = own.filter(np.isin(own["row"].to_numpy(), rows))
        text = whole_as_integers(values.gather(rows)).cast(pl.String).alias(tag)
        text.scatter(np.searchsorted(rows, own["row"].to_numpy()), own["text"].cast(pl.String))
        labels = as_labels(text, options) if tag in categorical else _settled(text, options)
        signals.append(Signal(times[rows], labels.to_frame(), np.arange(len(rows))))
        all_gaps.append(new_gaps(text, labels))
    return signals, pl.concat(all_gaps)


def without_bad_quality(reading: Reading, value: str, quality: str, good: Sequence[str]) -> Reading:
    """With a gap for each reading whose quality is not good."""
    codes, values = as_labels(reading.frame[quality], ReadOptions()), reading.frame[value]
    worded = reading.gaps.filter(pl.col("column") == value)
    seen = codes.filter(values.is_not_null() if values.count() else True).unique().cast(pl.String)
    seen = seen.fill_null("").sort()
    wanted = {_code(part) for code in good for part in code.split(",")}
    if good:
        accepted = [code for code in seen if _code(code) in wanted]
    else:
        accepted = [code for code in seen if re.match("(?i)good|ok$", code)]
    if not accepted and not good and len(seen) == 1 and not matches(seen, STATE).any():
        return reading
    if not accepted:
        raise TamisError(
            f"Column {shown(quality)!r} has the quality codes {listing(seen, most=8)}. "
            "Vendors differ, so name the good ones among them with --good."
        )
    is_bad = ~codes.is_in(accepted).fill_null("" in accepted)
    rows = (is_bad & values.is_not_null()).arg_true()
    text = "quality " + codes.gather(rows).cast(pl.String).fill_null("blank")
    bad = pl.DataFrame({"row": rows, "text": text}).select(pl.lit(value).alias("column"), pl.all())
    # A label of bad quality must not come back when its tag proves to hold labels.
    worded = worded.filter(
        is_bad.gather(worded["row"]) & ~matches(worded["text"].cast(pl.String), STATE)
    )
    others = reading.gaps.join(worded, on=["column", "row"], how="anti")
    gaps = [others, bad.cast(GAPS), worded.with_columns(text=pl.lit("Bad quality")).cast(GAPS)]
    return replace(reading.changing([values.set(is_bad, None)]), gaps=pl.concat(gaps))


def _code(text: str) -> str:
    return re.sub(r"\.0+$", "", text.strip().casefold())


def _rows_by_tag(tags: pl.Series, usable: pl.Series) -> dict[str, Ints]:
    rows = pl.DataFrame({"tag": tags.set(~usable, None) if not usable.all() else tags})
    groups = (
        rows.with_row_index().group_by("tag", maintain_order=True).agg("index").drop_nulls("tag")
    )
    return {tag: rows.to_numpy() for tag, rows in zip(groups["tag"], groups["index"], strict=True)}


def _is_numeric(values: pl.Series, rows: Ints, words: pl.Series) -> bool:
    if words.is_empty():
        return True
    distinct, counts = words.value_counts().get_columns()
    distinct = distinct.cast(pl.String)
    # Stand-in numbers and quality codes are on record as gaps too.
    labels = (
        ~matches(distinct, f"{STATE}|{_VOIDED}") & distinct.cast(pl.Float64, strict=False).is_null()
    )
    numbers = values.gather(rows).drop_nulls().to_numpy()
    lengths = distinct.filter(labels).str.len_chars().to_numpy()
    return holds_numbers(numbers, counts.filter(labels).to_numpy(), lengths)


def _settled(text: pl.Series, options: ReadOptions) -> pl.Series:
    values = settle(text.set(matches(text, _VOIDED), None), options).values
    return values.cast(pl.Categorical) if values.dtype == pl.String else values
