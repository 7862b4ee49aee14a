"""From sheets of text cells to typed columns.

The first rows put each column in a lane: numbers, dates or text. Each batch is then parsed on its
own, and the whole column has the last word. One that proves not to hold numbers is read again.
"""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Floats, Ints
from tamis.errors import TamisError
from tamis.io.cells import Rows
from tamis.io.dates import Readings, choose_dates, read_dates
from tamis.io.header import Cell
from tamis.io.layouts import declared_types
from tamis.io.names import shown, written
from tamis.io.numbers import EITHER_WAY, Mark, commoner_mark, parse_numbers
from tamis.io.reading import GAPS, Reading, new_gaps, remarks_as_notes
from tamis.io.sheets import Sheet
from tamis.io.states import STATE
from tamis.io.text import (
    as_categories,
    as_labels,
    cleaned,
    dates_only,
    holds_numbers,
    matches,
    settle,
)
from tamis.options.reading import ReadOptions

_ABSENT = 2**31  # A position past the end of every row.
_MOST_THREADS = 8


@dataclass(frozen=True, eq=False)
class Lanes:
    """The names of the columns to parse in each way, and the likely decimal mark."""

    numbers: list[str]
    dates: list[str]
    texts: list[str]
    decimal: Mark | None

    @functools.cached_property
    def labels(self) -> pl.Series:
        return pl.Series("column", self.numbers, pl.Categorical)


class Batch(NamedTuple):
    """Parsed rows. `numbers` is columns × rows, `texts` runs row after row, and `progress` is the
    share of their file that has been read with them."""

    numbers: Floats
    dates: list[Readings]
    texts: pl.Series
    gaps: pl.DataFrame
    notes: list[str]
    progress: float


def parse_sheets(sheets: Callable[[], Iterator[Sheet]], options: ReadOptions) -> Reading:
    """Stack sheets that have the same columns. Each call of `sheets` starts a pass over them."""
    first = next(sheets())
    names = first.header.names
    categorical, numeric = declared_types(names, options)
    lanes = _lanes(first, categorical, numeric, options)
    columns, gaps, notes = _collect(parse_batches(sheets(), lanes, options), lanes)
    texts = lanes.texts
    if doubtful := _doubtful(columns, gaps, lanes, numeric, options):
        decimal = lanes.decimal or commoner_mark(gaps["text"].unique().cast(pl.String))
        lanes = Lanes([], [], doubtful, decimal)
        columns |= _collect(parse_batches(sheets(), lanes, options, strict=False), lanes)[0]
        gaps, texts = gaps.filter(~pl.col("column").is_in(doubtful)), texts + doubtful
    more_gaps, remarks = [], []
    for name in texts:
        text = columns[name].alias(shown(name))
        if name in categorical:
            values = as_labels(text, options)
        else:
            values, remark = settle(text, options, lanes.decimal, name in numeric)
            remarks.append((name, remark))
        more_gaps.append(new_gaps(columns[name], values))
        columns[name] = as_categories(values)
    frame = pl.DataFrame({name: columns[name] for name in names})
    header = f"line {first.header.line:,}" if first.header.line else "none"
    facts = {"Format": first.form, "Header": header}
    facts |= {"Decimal mark": "comma"} if lanes.decimal == "," else {}
    reading = Reading(frame, (), pl.concat([gaps, *more_gaps]), facts, first.header.units)
    return reading.noting(*notes, *remarks_as_notes(remarks))


def parse_batches(
    sheets: Iterable[Sheet], lanes: Lanes, options: ReadOptions, strict: bool = True
) -> Iterator[Batch]:
    """Parse sheets in order on several threads, with only a few batches in memory.

    With `strict`, a column that is in none of the lanes is an error.
    """
    n_threads = min(pl.thread_pool_size(), _MOST_THREADS)
    pending: deque[Future[Batch]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for sheet in sheets:
            own = replace(lanes, decimal=options.decimal or sheet.decimal or lanes.decimal)
            parse = functools.partial(_parse, sheet, own, _positions(sheet, lanes, strict), options)
            for batch in sheet.batches():
                pending.append(pool.submit(parse, batch))
                if len(pending) > n_threads:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _lanes(sheet: Sheet, categorical: set[str], numeric: set[str], options: ReadOptions) -> Lanes:
    lanes = Lanes([], [], [], options.decimal or sheet.decimal)
    if lanes.decimal is None:
        _refuse_unclear_mark(sheet)
    for name, kind in zip(sheet.header.names, sheet.header.kinds.tolist(), strict=True):
        if name in categorical or (name not in numeric and kind in (Cell.WORD, Cell.CLOCK)):
            lanes.texts.append(name)
        elif name not in numeric and kind == Cell.DATE:
            lanes.dates.append(name)
        else:
            lanes.numbers.append(name)
    return lanes


def _refuse_unclear_mark(sheet: Sheet) -> None:
    sample = sheet.header.sample
    # Where semicolons separate, 1.250 among whole numbers is as likely to be over a thousand.
    unclear = sample.filter(matches(sample, EITHER_WAY))
    if "semicolons" in sheet.form and len(unclear) and matches(sample, r"\d{3}").any():
        raise TamisError(
            f"{sheet.path} has {unclear[0]!r}, where the mark may be for decimals or thousands. "
            "Give --decimal '.' or --decimal ','."
        )


def _positions(sheet: Sheet, lanes: Lanes, strict: bool) -> list[Ints]:
    """Where the columns of each lane are in a sheet, which need not be the first one."""
    header, wanted = sheet.header, (lanes.numbers, lanes.dates, lanes.texts)
    position = {name: j for j, name in enumerate(header.names)}
    known = {name for lane in wanted for name in lane}
    lacking = [name for name in known.difference(position) if written(name)]
    extra = [n for n in position.keys() - known if written(n) or header.kinds[position[n]]]
    if lacking or (strict and extra):
        raise different_columns(str(sheet.path), lacking, extra)
    return [np.array([position.get(name, _ABSENT) for name in lane], np.uint32) for lane in wanted]


def different_columns(place: str, lacking: list[str], extra: list[str]) -> TamisError:
    difference = f"lacks {shown(min(lacking))!r}" if lacking else f"adds {shown(min(extra))!r}"
    return TamisError(
        f"Files are stacked by rows, so they need the same columns, but {place} {difference}. "
        "To add columns from a second file, give it with --labels."
    )


def _parse(
    sheet: Sheet,
    lanes: Lanes,
    positions: list[Ints],
    options: ReadOptions,
    batch: Callable[[], Rows],
) -> Batch:
    rows, notes = sheet.data(batch())
    of_numbers, of_dates, of_texts = positions
    cells = rows.take(of_numbers)
    numbers = parse_numbers(cells, lanes.decimal).to_numpy()
    unread = np.flatnonzero(np.isnan(numbers))
    row, column = np.divmod(unread, max(len(of_numbers), 1))
    words = pl.DataFrame(
        {"column": column, "row": row, "text": cells.gather(unread).str.strip_chars()}
    ).filter(pl.col("text") != "")
    gaps = [words.with_columns(lanes.labels.gather(words["column"])).cast(GAPS)]
    dates = []
    for name, position in zip(lanes.dates, of_dates, strict=True):
        text = rows.take([position]).alias(name)
        stamps = dates_only(cleaned(text, options))
        dates.append(read_dates(stamps, options.date_order))
        gaps.append(new_gaps(text, stamps))
    texts = rows.take(of_texts).cast(pl.Categorical)
    by_column = numbers.reshape(len(rows), len(of_numbers)).T
    return Batch(
        by_column, dates, texts, pl.concat(gaps), [*sheet.header.notes, *notes], rows.progress
    )


def _collect(
    batches: Iterable[Batch], lanes: Lanes
) -> tuple[dict[str, pl.Series], pl.DataFrame, list[str]]:
    """Whole columns from batches, whose numbers are copied into place as they arrive."""
    numbers, n_rows = np.empty((len(lanes.numbers), 0)), 0
    dates, texts, gaps, notes = [], [], [], []
    for batch in batches:
        end = n_rows + batch.numbers.shape[1]
        if end > numbers.shape[1]:
            room = max(int(1.02 * end / batch.progress), n_rows * 3 // 2)
            numbers, earlier = np.empty((len(numbers), room)), numbers
            numbers[:, :n_rows] = earlier[:, :n_rows]
            del earlier
        numbers[:, n_rows:end] = batch.numbers
        dates.append(batch.dates)
        texts.append(batch.texts)
        gaps.append(batch.gaps.with_columns(batch.gaps["row"] + n_rows))
        notes += batch.notes
        n_rows = end
    numbers = numbers[:, :n_rows]
    columns = {name: _series(name, line) for name, line in zip(lanes.numbers, numbers, strict=True)}
    for name in reversed(lanes.dates):
        columns[name] = choose_dates(shown(name), [readings.pop() for readings in dates])
    cells = pl.concat(texts, rechunk=True)
    texts.clear()
    for j, name in enumerate(lanes.texts):
        columns[name] = cells.gather_every(len(lanes.texts), j).alias(name)
    return columns, pl.concat(gaps), notes


def _series(name: str, line: Floats) -> pl.Series:
    series = pl.Series(name, line, nan_to_null=True)
    fractional = any((part > np.floor(part)).any() for part in (line[:16], line))
    if fractional or not series.count() or (np.abs(line) > 2**53).any():
        return series
    return series.cast(pl.Int64)


def _doubtful(
    columns: dict[str, pl.Series],
    gaps: pl.DataFrame,
    lanes: Lanes,
    numeric: set[str],
    options: ReadOptions,
) -> list[str]:
    """The columns of the number lane that need all the rules for text."""
    tally = gaps.group_by("column", "text").len()
    words = tally["text"].unique().cast(pl.String)
    words = words.filter(~matches(words, STATE) & ~words.is_in(options.missing))
    other_mark = parse_numbers(words, ".").fill_null(parse_numbers(words, ",")).is_not_null()
    amounts = set() if options.decimal else set(words.filter(other_mark))
    # Identifiers and nanosecond clocks have more digits than a float holds.
    doubtful = {name for name in lanes.numbers if 2**53 < abs(columns[name].first() or 0) < 2**63}
    text = pl.col("text").cast(pl.String)
    by_column = tally.filter(text.is_in(words.implode())).group_by("column").agg(text, "len")
    for name, own, counts in by_column.iter_rows():
        column = columns[name]
        if not amounts.isdisjoint(own):
            doubtful.add(name)
        elif name not in numeric and (column.dtype == pl.Int64 or column.count() < sum(counts)):
            if not holds_numbers(column.drop_nulls().to_numpy(), own, np.array(counts)):
                doubtful.add(name)
    return [name for name in lanes.numbers if name in doubtful]
