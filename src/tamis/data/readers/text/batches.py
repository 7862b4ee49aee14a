"""Batches of rows, parsed on several threads, and the whole columns that they add up to."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.arrays import Floats, Ints
from tamis.data.readers.names import shown
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import GAPS, TALLY, new_gaps
from tamis.data.readers.text.cells import Rows
from tamis.data.readers.text.lanes import (
    WIDE,
    Lanes,
    lane_positions,
)
from tamis.data.readers.text.projection import project
from tamis.data.readers.text.sheets import Sheet, Unsplit
from tamis.data.readers.values.columns import (
    cleaned,
    dates_only,
)
from tamis.data.readers.values.dates import Readings, choose_dates, read_dates
from tamis.data.readers.values.numbers import parse_numbers
from tamis.notes import Note

_MOST_THREADS = 8  # Each has a batch in hand, so this bounds the memory of parsing.
_TALL = 2**18  # rows of text that are worth cutting into columns


class Batch(NamedTuple):
    """Parsed rows. `numbers` is columns × rows, `texts` runs row after row, and `progress` is the
    share of their file that has been read with them."""

    numbers: Floats
    dates: list[Readings]
    texts: pl.Series
    gaps: pl.DataFrame
    notes: list[Note]
    progress: float


class Collected(NamedTuple):
    """Whole columns, with the words found among numbers and dates, as `Reading` has them."""

    columns: Mapping[str, pl.Series]
    gaps: pl.DataFrame
    unplaced: pl.DataFrame
    notes: list[Note]
    date_order: str | None


def parse_batches(
    sheets: Iterable[Sheet], lanes: Lanes, options: Plan, strict: bool = True
) -> Iterator[Batch]:
    """Parse sheets in order on several threads, with only a few batches in memory.

    With `strict`, a column that is in none of the lanes is an error.
    """
    n_threads = min(pl.thread_pool_size(), _MOST_THREADS)
    pending: deque[Future[Batch]] = deque()
    with ThreadPoolExecutor(n_threads) as pool:
        for sheet in sheets:
            own = replace(lanes, decimal=options.decimal or sheet.decimal or lanes.decimal)
            parse = functools.partial(
                _parse, sheet, own, lane_positions(sheet, lanes, strict), options
            )
            for batch in sheet.batches():
                pending.append(pool.submit(parse, batch))
                if len(pending) > n_threads:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _parse(
    sheet: Sheet,
    lanes: Lanes,
    positions: list[Ints],
    options: Plan,
    batch: Callable[[], Rows],
) -> Batch:
    of_numbers, of_dates, of_texts = positions
    narrow = options.wanted is not None and sum(map(len, positions)) <= WIDE
    if narrow and isinstance(batch, Unsplit) and batch.lines.progress < 1:
        others = np.concatenate([of_dates, of_texts])
        if columns := project(
            batch.lines, batch.separator, sheet.header, of_numbers, others, lanes.decimal
        ):
            return _projected(columns, lanes, options, batch.lines.progress)
    rows, notes = sheet.data(batch())
    numbers, words = _numbers(rows.take(of_numbers), lanes)
    dates, gaps = _dates([rows.take([position]) for position in of_dates], lanes, options)
    texts = rows.take(of_texts).cast(pl.Categorical)
    by_column = numbers.reshape(len(rows), len(of_numbers)).T
    notes = [*sheet.header.notes, *notes]
    return Batch(by_column, dates, texts, pl.concat([words, *gaps]), notes, rows.progress)


def _projected(columns: list[pl.Series], lanes: Lanes, options: Plan, progress: float) -> Batch:
    """A batch from the columns of the three lanes, in turn."""
    n_numbers, n_rows = len(lanes.numbers), len(columns[0])
    end = n_numbers + len(lanes.dates)
    if n_numbers and columns[0].dtype == pl.String:
        numbers, words = _numbers(_by_rows(columns[:n_numbers]), lanes)
        numbers = numbers.reshape(n_rows, n_numbers).T
    else:
        vectors = [column.to_numpy() for column in columns[:n_numbers]]
        numbers, words = np.array(vectors).reshape(n_numbers, n_rows), GAPS.to_frame()
    dates, gaps = _dates(columns[n_numbers:end], lanes, options)
    texts = _by_rows([column.cast(pl.Categorical) for column in columns[end:]])
    return Batch(numbers, dates, texts, pl.concat([words, *gaps]), [], progress)


def _by_rows(columns: list[pl.Series]) -> pl.Series:
    if not columns:
        return pl.Series(dtype=pl.Categorical)
    cells = pl.concat(columns, rechunk=True)
    return cells.gather(np.arange(len(cells), dtype=np.uint32).reshape(len(columns), -1).T.ravel())


def _numbers(cells: pl.Series, lanes: Lanes) -> tuple[Floats, pl.DataFrame]:
    """The cells of the number lane, row after row, and the words that were found among them."""
    numbers = parse_numbers(cells, lanes.decimal).to_numpy()
    unread = np.isnan(numbers)
    row, column = np.divmod(np.flatnonzero(unread), max(len(lanes.numbers), 1))
    words = pl.DataFrame(
        {"column": column, "row": row, "text": cells.filter(pl.Series(unread)).str.strip_chars()}
    ).filter(pl.col("text") != "")
    return numbers, words.with_columns(lanes.labels.gather(words["column"])).cast(GAPS)


def _dates(
    columns: list[pl.Series], lanes: Lanes, options: Plan
) -> tuple[list[Readings], list[pl.DataFrame]]:
    dates, gaps = [], []
    for name, text in zip(lanes.dates, columns, strict=True):
        stamps = dates_only(cleaned(text.alias(name), options))
        dates.append(read_dates(stamps, options.date_order))
        gaps.append(new_gaps(text.alias(name), stamps))
    return dates, gaps


def collect_in_memory(batches: Iterable[Batch], lanes: Lanes) -> Collected:
    """Whole columns from batches, whose numbers are copied into place as they arrive."""
    numbers, n_rows = np.empty((len(lanes.numbers), 0)), 0
    dates, texts, gaps, notes = [], [], [], []
    for batch in batches:
        end = n_rows + batch.numbers.shape[1]
        if end > numbers.shape[1]:
            # The first batch gives the size to a few percent, and growing the array is slow.
            room = max(int(1.08 * end / batch.progress), n_rows * 3 // 2)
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
    columns = {
        name: number_series(name, vector)
        for name, vector in zip(lanes.numbers, numbers, strict=True)
    }
    times, order = date_columns(dates, lanes)
    columns |= times | text_columns(texts, lanes.texts)
    return Collected(columns, pl.concat(gaps), TALLY.to_frame(), notes, order)


def date_columns(
    batches: list[list[Readings]], lanes: Lanes
) -> tuple[dict[str, pl.Series], str | None]:
    """The columns of the date lane, and the order that they showed. `batches` is emptied."""
    columns, found = {}, None
    for name in reversed(lanes.dates):
        parts = [readings.pop() for readings in batches]
        columns[name], order = choose_dates(shown(name), parts, lanes.date_order)
        found = order or found
    return columns, found


def text_columns(batches: list[pl.Series], names: list[str]) -> dict[str, pl.Series]:
    """The columns of the text lane. `batches` is emptied, so that its memory is used again."""
    parts: list[list[pl.Series]] = [[] for _ in names]
    while batches:
        some = [batches.pop(0)]
        while batches and sum(map(len, some)) < _TALL * len(names):
            some.append(batches.pop(0))
        cells = pl.concat(some, rechunk=True)
        for j, own in enumerate(parts):
            own.append(cells.gather_every(len(names), j))
    return {
        name: pl.concat(own, rechunk=False).alias(name)
        for name, own in zip(names, parts, strict=True)
    }


def number_series(name: str, vector: Floats) -> pl.Series:
    """A column of the number lane, as integers if it holds nothing else."""
    series = pl.Series(name, vector, nan_to_null=True)
    fractional = any(x % 1 > 0 for x in vector[:8].tolist()) or (vector > np.floor(vector)).any()
    if fractional or not series.count() or (np.abs(vector) > 2**53).any():
        return series
    return series.cast(pl.Int64)
