"""Dates and clock times. Polars parses them; the whole column decides the order of their parts."""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import polars as pl

from tamis.errors import TamisError

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SMALL = "(?:[12][0-9]|3[01]|0?[1-9])"
_YEAR = "(?:[12][0-9])?[0-9][0-9]"
_HALF = r"[ap](?:m|\.\s?m\.)"  # of the day
DATE = (
    r"(?i)(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
    rf"(?P<date>{_SMALL}[-/.]{_SMALL}[-/.]{_YEAR}|{_YEAR}[-/.]{_SMALL}[-/.]{_SMALL}"
    rf"|(?:{_SMALL}|{_YEAR})[-/. ]*{_MONTH}[-/., ]*{_YEAR}|{_MONTH}[-/. ]+{_SMALL}[-/., ]+{_YEAR})"
    r"(?:(?P<joint>[T_:]|,? +)(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?)(?P<fraction>[.,]\d+)?"
    rf"(?P<half>\s?{_HALF})?"
    r"(?: ?(?P<offset>Z|[-+]\d\d(?::?\d\d)?)|(?P<zone> [a-z]{3,4}))?)?"
)
CLOCK = (
    r"(?i)(\d{1,4})(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+|:\d{3})?))?|\.([0-5]\d)\.([0-5]\d))"
    rf"\s?({_HALF})?"
)

# What strftime cannot read, by its sign in a format, and how such text is rewritten first.
_RESPELT = {
    "%.f": (r"(:\d\d),(\d)", "$1.$2"),
    "%p.": (r"(?i)([ap])\.\s?m", "${1}m"),
}
_FIRST_STAMPS = 256  # show whether it pays to parse each distinct one only once
_MOST_SPELLINGS = 12  # date formats that are tried in one column. Each costs a pass over it.
# Times as numbers: the milliseconds in each unit, and the count at the start of 1970.
_COUNTS = {
    "excel": (86_400_000, 25_569),
    "excel1904": (86_400_000, 24_107),
    "s": (1_000, 0),
    "ms": (1, 0),
    "ns": (1e-6, 0),
}
_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

# For each order of day, month and year: the times, or the first value that does not fit.
Readings: TypeAlias = dict[str, pl.Series | str]


def read_dates(text: pl.Series, order: str | None) -> Readings:
    """Some rows of a column, read in the given order or in each that their spelling allows."""
    if (late := text.str.contains("[ T]24:00")).any():  # as meters end a day
        early = read_dates(text.str.replace("([ T])24:00", "${1}00:00"), order)
        day = (late.cast(pl.Int64) * 86_400 * 10**6).cast(pl.Duration("us"))
        return {key: part if isinstance(part, str) else part + day for key, part in early.items()}

    @functools.cache
    def parse(spelling: str) -> pl.Series:
        plain = text
        for sign, (pattern, replacement) in _RESPELT.items():
            plain = plain.str.replace(pattern, replacement) if sign in spelling else plain
        times = parse_spelled(plain, spelling)
        if "%y" in spelling and (far := times.dt.year() >= 2050).any():  # as spreadsheets count
            times = times.dt.offset_by("-100y").zip_with(far.fill_null(False), times)
        return times.set(times.dt.year() < 1000, None)  # %Y also takes a year of two digits.

    def read(order: str) -> pl.Series | str:
        times = pl.Series(dtype=pl.Datetime("us")).extend_constant(None, len(text))
        for _ in range(_MOST_SPELLINGS):
            if times.null_count() == text.null_count():
                return times
            row = (times.is_null() & text.is_not_null()).arg_true()[0]
            if not (spelling := _spelling(text[row], order)) or parse(spelling)[row] is None:
                break
            # Orders that agree share one copy.
            times = times.fill_null(parse(spelling)) if times.count() else parse(spelling)
        return str(text[row])

    if order:
        return {order: read(order)}
    example = text.drop_nulls().first()
    short_year = example is None or re.match(r"\d\d[-/.]\d\d?[-/.]\d\d?\b", str(example))
    return {order: read(order) for order in _ORDERS if order != "ymd" or short_year}


def choose_dates(
    name: str, batches: Sequence[Readings], prior: str | None = None
) -> tuple[pl.Series, str | None]:
    """The one reading that fits every row of a column, and its order if that mattered.

    Where several fit, the `prior` order of an earlier file decides.
    """
    fits: dict[str, pl.Series] = {}
    misfits: dict[str, str] = {}
    unlikely = False
    for order in (order for order in _ORDERS if all(order in batch for batch in batches)):
        parts = [batch[order] for batch in batches]
        if misfit := next((part for part in parts if isinstance(part, str)), None):
            misfits[order] = misfit
            continue
        times = pl.concat([part for part in parts if isinstance(part, pl.Series)])
        if order == prior:
            return times.rechunk().alias(name), order
        unlikely = order == "ymd" and len(batches[0]) > 1 and _is_unlikely(times, fits.values())
        if not unlikely and not any(times.equals(other) for other in fits.values()):
            fits[order] = times
    if len(fits) == 1:
        order, times = fits.popitem()
        return times.rechunk().alias(name), order if misfits or unlikely else None
    if fits:
        first, second, *_ = fits.values()
        row = (first != second).arg_true()[0]
        choices = [f"{order} ({times[row]:%d %B %Y})" for order, times in fits.items()]
        raise TamisError(
            f"The dates in column {name!r} can be read in several ways. "
            f"Give --date-order {' or '.join(choices)}, or --categorical if they are not dates."
        )
    if len(set(misfits.values())) == 1 and len(batches[0]) > 1:
        cause = f"{next(iter(misfits.values()))!r} is not a date"
    else:
        cause = " and ".join(f"{v!r} is not a date {_ORDERS[o]}" for o, v in misfits.items())
    raise TamisError(
        f"In column {name!r}, {cause}. Correct it, name it with --missing, "
        "give the --date-format, or read the column as text with --categorical."
    )


def parse_spelled(text: pl.Series, spelling: str) -> pl.Series:
    """Times in a strftime format, or as one of `_COUNTS`, with null for any other text."""
    if spelling in _COUNTS:
        milliseconds, in_1970 = _COUNTS[spelling]
        counts = text.str.replace(",", ".").cast(pl.Float64, strict=False)
        ticks = ((counts - in_1970) * milliseconds).round()
        plausible = ticks.set(~(ticks.abs() < 1e13).fill_null(False), None)  # three centuries
        return (1000 * plausible.cast(pl.Int64)).cast(pl.Datetime("us"))
    try:
        repeats = bool(text.head(_FIRST_STAMPS).is_duplicated().any())  # as in a long layout
        times = text.str.to_datetime(spelling, time_unit="us", strict=False, cache=repeats)
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise TamisError(f"--date-format {spelling!r} cannot be used: {cause}") from None
    return times.dt.replace_time_zone(None)


def parse_clocks(text: pl.Series) -> pl.Series:
    """Times of day such as 8:05 PM, as durations since midnight."""
    hour, minute, second, dotted_minute, dotted_second, half = (
        text.str.extract_groups(f"^{CLOCK}$").struct.unnest().get_columns()
    )
    second = second.str.replace("[,:]", ".").fill_null(dotted_second)
    hours = hour.cast(pl.Float64)
    afternoon = half.str.contains("[pP]")
    hours = (hours % 12 + 12 * afternoon.cast(pl.Float64)).fill_null(hours)
    minutes = 60 * hours + minute.fill_null(dotted_minute).cast(pl.Float64)
    seconds = 60 * minutes + second.cast(pl.Float64).fill_null(0)
    return (seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))


def _is_unlikely(times: pl.Series, others: Iterable[pl.Series]) -> bool:
    """Read year first, 01-02-24 to 28-02-24 would be one day in each of 28 years.

    Monthly dates are one day in each of some years too, but only year first are they in order.
    """
    yearly = times.dt.year().n_unique() > times.dt.day().n_unique()
    monthly = times.dt.month().n_unique() > 1 and _in_order(times)
    return yearly and not (monthly and not any(map(_in_order, others)))


def _in_order(times: pl.Series) -> bool:
    known = times.drop_nulls()
    return known.is_sorted() or known.is_sorted(descending=True)


def _month_spelling(name: str) -> str:
    """%B reads three letters or the full name, but British software writes Sept."""
    return f"%b{name[3]}" if name.lower() == "sept" else "%B"


def _spelling(example: str, order: str) -> str | None:
    """The strftime format of one date, given the order where its digits leave that open."""
    if not (match := re.fullmatch(DATE, example)):
        return None
    part = match.groupdict("")
    pieces = re.split(r"(\d+|[A-Za-z]+)", part["date"])
    first, middle, last = fields = pieces[1::2]
    if first.isalpha():
        order = "mdy"
    elif len(first) == 4:
        order = "ymd"
    elif middle.isalpha() and (order == "mdy" or len(last) == 4):
        order = "dmy"
    if len(fields[order.index("y")]) not in (2, 4) or (order == "ymd" and len(last) == 4):
        return None
    pieces[1::2] = (
        _month_spelling(field) if field.isalpha() else "%Y" if len(field) == 4 else f"%{role}"
        for field, role in zip(fields, order, strict=True)
    )
    clock = iter(["%I" if part["half"] else "%H", "%M", "%S"])
    return "".join(
        [
            re.sub("[A-Za-z]+", "%A", part["weekday"]),
            *pieces,
            part["joint"],
            re.sub(r"\d+", lambda _: next(clock), part["clock"]),
            _fraction(part["fraction"]),
            re.sub("[AaPp].*[Mm]", "%p", part["half"]),
            part["offset"] and "%#z",
            part["zone"],
        ]
    )


def _fraction(text: str) -> str:
    """The format of a second's mark and decimals. A fixed width is read seven times as fast."""
    width = len(text) - 1
    return text and (f"{text[0]}%{width}f" if width in (3, 6, 9) else "%.f")
