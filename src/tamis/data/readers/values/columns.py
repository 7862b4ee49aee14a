"""What a column of text really holds."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Bools, Floats, Ints
from tamis.data.readers.names import TIME, check_name, is_called
from tamis.data.readers.plan import Plan
from tamis.data.readers.values.dates import (
    CLOCK,
    DATE,
    choose_dates,
    parse_clocks,
    parse_spelled,
    read_dates,
)
from tamis.data.readers.values.numbers import (
    EITHER_WAY,
    Mark,
    commoner_mark,
    decisive,
    parse_numbers,
)
from tamis.data.readers.values.states import NEVER_A_LABEL, STATE
from tamis.errors import TamisError

_DEFAULTS = Plan()
_MOST_LABELS = 1_000  # More distinct words than this are keys or prose.
# Up to so many distinct values may be the labels of a category, even with digits in them.
_MOST_CODES = 50
_SERIAL = re.compile(r"\d{3}")
_CODE = re.compile(r".{1,3}|\d\d?\W+[A-Za-z]{2}.{2,}|(?i:others?)")  # C, 3+, 5 or more
_TRUTH = {"true": True, "false": False}
_NOT_PLAIN = re.compile(rf"{STATE}|(?i:true|false|inf|infinity)|[^A-Za-z].*|.*\d\d|.*[\s\0]")


class Settled(NamedTuple):
    """A column in its real type, the kind of any note on it, and the choices that it made."""

    values: pl.Series
    remark: str = ""
    date_order: str | None = None
    decimal: Mark | None = None


def settle_text(series: pl.Series, numeric: bool = False) -> pl.Series:
    """Text as the numbers, booleans, datetimes or clean labels that it holds.

    Args:
        series: A column of strings.
        numeric: Read numbers, however few there are. Any other text is a gap.

    >>> settle_text(pl.Series(["41.7", "I/O Timeout", "1,250.5"])).to_list()
    [41.7, None, 1250.5]
    >>> settle_text(pl.Series(["AUTO", " MAN", "#N/A"])).to_list()
    ['AUTO', 'MAN', None]
    """
    values = settle(series, _DEFAULTS, numeric=numeric).values
    return as_seconds(values) if values.dtype == pl.Duration else values


def as_seconds(durations: pl.Series) -> pl.Series:
    return durations.dt.total_microseconds() / 1e6


def settle(
    column: pl.Series, options: Plan, likely: Mark | None = None, numeric: bool = False
) -> Settled:
    """Settle a column of strings or categories. `likely` is the decimal mark of its file."""
    check_name(column.name)
    if column.name in options.known_labels and not numeric:
        return Settled(as_labels(column, options, NEVER_A_LABEL))
    settled = _settle(column, options, likely, numeric)
    if column.name in options.known_numbers and settled.values.dtype in (pl.String, pl.Categorical):
        return _settle(column, options, likely, numeric=True)
    return settled


def _settle(column: pl.Series, options: Plan, likely: Mark | None, numeric: bool) -> Settled:
    if column.dtype == pl.String and not (options.decimal or options.date_format) and likely != ",":
        numbers = column.cast(pl.Float64, strict=False)
        if numbers.null_count() == column.null_count():
            return Settled(_exact(numbers.fill_nan(None), column))
    cells = column.drop_nulls().to_frame("cell")
    distinct, counts = cells.group_by("cell", maintain_order=True).len().get_columns()
    distinct = distinct.cast(pl.String)
    if not (numeric or options.missing or options.date_format) and _are_plain_labels(distinct):
        return Settled(column)
    words = cleaned(distinct, options).alias(column.name)
    settled = _settle_words(words, counts.to_numpy(), options, likely, numeric)
    return settled._replace(values=_replaced(column, distinct, settled.values))


def as_labels(column: pl.Series, options: Plan, gaps: str | None = None) -> pl.Series:
    """Any column as categories, spelled as it is but for padding. `gaps` is a pattern."""
    check_name(column.name)
    if column.dtype.is_float():
        column = whole_as_integers(column.fill_nan(None))
    column = column if column.dtype == pl.Categorical else column.cast(pl.String)
    distinct = column.drop_nulls().unique().cast(pl.String)
    labels = cleaned(distinct, options)
    labels = labels.set(matches(labels, gaps), None) if gaps else labels
    return _replaced(column, distinct, labels).cast(pl.Categorical)


def as_categories(values: pl.Series) -> pl.Series:
    """A settled column with any text marked as settled."""
    return values.cast(pl.Categorical) if values.dtype == pl.String else values


def cleaned(text: pl.Series, options: Plan) -> pl.Series:
    """Text without padding, with accents composed, and null where blank or named as missing."""
    check_name(text.name)
    word = pl.first().str.strip_chars().str.strip_chars("\0")
    if text.str.contains("[^[:ascii:]]").any():  # Composing takes ten times as long as all else.
        word = word.str.normalize("NFC")
    return text.to_frame().select(pl.when(~word.is_in(["", *options.missing])).then(word))[:, 0]


def matches(text: pl.Series, pattern: str) -> pl.Series:
    return text.str.contains(f"^(?:{pattern})$").fill_null(False)


def dates_only(words: pl.Series) -> pl.Series:
    """A column of dates without its status text. What has a digit must be a date."""
    return words.set(~words.str.contains("[0-9]").fill_null(True) | matches(words, STATE), None)


def holds_numbers(numbers: Floats, words: Iterable[str], counts: Ints) -> bool:
    """Whether a column that mixes numbers and words is one of numbers with gaps.

    Args:
        numbers: The cells that are numbers.
        words: The distinct words, leaving out the known states.
        counts: How often each of them occurs.
    """
    n_numbers, n_words = len(numbers), int(counts.sum())
    if not n_words or not n_numbers:
        return not n_words
    if (numbers != np.floor(numbers)).any():
        return n_numbers >= n_words or len(np.unique(numbers)) > len(counts)
    n_levels, share = len(np.unique(numbers)), n_words / (n_words + n_numbers)
    # Lifeboats 1 to 16 and A to D; tickets 24160 and PC 17608.
    short, numbered = np.array(
        [(bool(_CODE.fullmatch(w)), bool(_SERIAL.search(w))) for w in words]
    ).T
    codes = n_levels <= _MOST_CODES and counts[short].sum() > max(1, n_words / 2)
    keys = numbered.sum() > max(5, n_words / 4) and share > 0.1
    if keys or (codes and share > 0.01):
        return False
    return n_numbers >= n_words or n_levels > max(len(counts), 20)


def whole_as_integers(numbers: pl.Series) -> pl.Series:
    integers = numbers.cast(pl.Int64, strict=False)
    return integers if numbers.count() and integers.cast(numbers.dtype).equals(numbers) else numbers


def _are_plain_labels(distinct: pl.Series) -> bool:
    """A shortcut past every rule for the commonest case, as a table may have thousands."""
    if not 0 < len(distinct) <= _MOST_CODES:
        return False
    words = distinct.to_list()
    plain = all(word and word.isascii() and not _NOT_PLAIN.fullmatch(word) for word in words)
    dated = any(":" in word for word in words)
    return plain and not dated and len({word.lower().rstrip(".") for word in words}) == len(words)


def _settle_words(
    words: pl.Series, counts: Ints, options: Plan, likely: Mark | None, numeric: bool
) -> Settled:
    """The value of each distinct word of a column."""
    telling = (words.is_not_null() & ~matches(words, STATE)).to_numpy()
    half = counts[telling].sum() / 2
    if not numeric:
        times = _in_given_format(words, options.date_format, counts, half)
        if times is not None:
            return Settled(times)
        if counts[matches(words, DATE).to_numpy()].sum() > half:
            readings = read_dates(dates_only(words), options.date_order)
            times, order = choose_dates(words.name, [readings], options.prior("date_order"))
            return Settled(times, date_order=order)
        dilutions = matches(words, r"1:\d+").to_numpy()[telling].all()
        if counts[matches(words, CLOCK).to_numpy()].sum() > half and not dilutions:
            return Settled(parse_clocks(words))
        truth = words.str.to_lowercase().replace_strict(_TRUTH, default=None)
        if half and truth.count() == telling.sum():
            return Settled(truth)
    bare, remark, *_ = _without_unit(words, telling)
    ambiguity, mark = _decimal_mark(bare, options.decimal, likely, options.prior("decimal"))
    numbers = parse_numbers(bare, mark).fill_nan(None)
    is_number = numbers.is_not_null().to_numpy()
    others = telling & ~is_number
    cells = np.repeat(numbers.to_numpy()[is_number], counts[is_number])
    if numeric or holds_numbers(cells, words.filter(others), counts[others]):
        if ambiguity:
            raise TamisError(
                f"Column {words.name!r} {ambiguity}. Give --decimal '.' or --decimal ','."
            )
        return Settled(
            _exact(numbers, bare), remark, decimal=commoner_mark(bare.head(_MOST_LABELS))
        )
    labels, remark, *_ = _one_spelling(words.set(matches(words, NEVER_A_LABEL), None), counts)
    if len(cells) > counts[others].sum() / 4:
        remark = "reading.mixed"
    return Settled(labels, remark)


def _in_given_format(
    words: pl.Series, spelling: str | None, counts: Ints, half: float
) -> pl.Series | None:
    """The times, if most cells fit `--date-format`. Bare numbers need a name that says so too."""
    if not spelling or (parse_numbers(words, None).count() and not is_called(words.name, TIME)):
        return None
    times = parse_spelled(words, spelling)
    if counts[times.is_not_null().to_numpy()].sum() <= half:
        return None
    if len(misfits := dates_only(words).filter(times.is_null()).drop_nulls()):
        raise TamisError(
            f"In column {words.name!r}, {misfits[0]!r} does not fit --date-format. "
            "Correct it, or name it with --missing."
        )
    return times


def _without_unit(words: pl.Series, telling: Bools) -> Settled:
    """Amounts such as `12.5 kg` as their numbers, if all have the same unit."""
    unit = r"^([-+]?\d[\d.,]*) ?([°µ\pL][^\d\s]{0,9}(?:[23](?:/\pL+)?)?)$"
    amounts = words.filter(telling & words.str.contains(r"^[-+]?\d").fill_null(False).to_numpy())
    units = amounts.head(_MOST_LABELS).str.extract(unit, 2).unique()
    if len(units) != 1 or units[0] is None or len(amounts) < max(2, telling.sum() * 0.8):
        return Settled(words)
    if not amounts.str.contains("[ .,]").any() and len(amounts) <= _MOST_CODES:
        return Settled(words)  # 1A, 2A and 3A are labels.
    bare = words.str.strip_suffix(units[0]).str.strip_chars()
    return Settled(bare, "reading.unit_dropped")


def _decimal_mark(
    words: pl.Series, given: Mark | None, likely: Mark | None, prior: Mark | None
) -> tuple[str, Mark]:
    """Any ambiguity in a column's decimal mark, and the best guess."""
    if given:
        return "", given
    points, commas = decisive(words, "."), decisive(words, ",")
    if len(points) and len(commas):
        return f"has both {points.min()!r} and {commas.min()!r}", "."
    if len(points) or len(commas):
        return "", "." if len(points) else ","
    unclear = words.filter(matches(words, EITHER_WAY) & words.str.contains(",", literal=True))
    if len(unclear) and not (likely := likely or prior):
        return f"has {unclear.min()!r}, where the comma may mark decimals or thousands", "."
    return "", likely or "."


def _exact(numbers: pl.Series, text: pl.Series) -> pl.Series:
    """Whole numbers as integers, with all their digits where a float would round them."""
    if (numbers.abs() > 2**53).any():
        integers = text.cast(pl.Int64, strict=False)
        return integers if integers.count() == numbers.count() else numbers
    return whole_as_integers(numbers)


def _one_spelling(words: pl.Series, counts: Ints) -> Settled:
    """AUTO, Auto and auto. as the commonest of them. Genotypes such as AA and Aa stay apart."""
    if len(words) > _MOST_LABELS:
        return Settled(words)
    word, wide = pl.col("word"), pl.col("word").str.normalize("NFKC").str.strip_suffix(".")
    folds = wide.str.contains(r"\pL{3}") & ~wide.str.contains(r"\p{Ll}\p{Lu}")
    key = pl.when(folds).then(wide.str.to_lowercase()).otherwise(word)
    commonest = word.sort_by("count", word, descending=[True, False]).first().over(key)
    merged = pl.DataFrame({"word": words, "count": counts}).select(commonest).to_series()
    if merged.equals(words):
        return Settled(words)
    return Settled(merged, "reading.case_merged")


def _replaced(column: pl.Series, distinct: pl.Series, values: pl.Series) -> pl.Series:
    if values.dtype == pl.String and values.equals(distinct):
        return column
    positions = pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
    found = column.replace_strict(distinct.cast(column.dtype), positions, default=None)
    return values.gather(found).alias(column.name)
