"""Which files are too large to read whole, and how to reach their columns."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from tamis._engine.engine import engine
from tamis.data.readers.archives import is_packed
from tamis.data.readers.files import concat, sheets_in
from tamis.data.readers.formats import COLUMNAR, TEXT, format_of
from tamis.data.readers.historian.long import long_roles
from tamis.data.readers.large.groups import Columns, goes_by_columns, is_wide
from tamis.data.readers.large.rows import wanted_fit
from tamis.data.readers.large.spool import MOST_PACKED, Spool, in_pieces
from tamis.data.readers.names import check_width
from tamis.data.readers.paths import size_of
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import GAPS, TALLY, Reading, tallied
from tamis.data.readers.text.batches import (
    Batch,
    Collected,
    date_columns,
    number_series,
    text_columns,
)
from tamis.data.readers.text.header import Cell
from tamis.data.readers.text.lanes import Lanes, different_columns
from tamis.data.readers.text.parsing import needed_in, parse_columns
from tamis.data.readers.typed.arrow import height_of, needed_of, scan, scan_once, taken
from tamis.data.readers.typed.frames import explaining, settle_frame
from tamis.errors import TamisError
from tamis.notes import Note

FOOTER_BYTES = 600  # Finding a column in a file takes as long as spooling this much of it.

# What a cell is reckoned to take in memory, by type. Any other takes 8.
_BYTES = {pl.Float32: 4, pl.Int16: 4, pl.Int8: 4, pl.UInt8: 4, pl.Boolean: 4, pl.String: 32}


def large_columns(files: list[Path], options: Plan) -> Columns | None:
    """The columns of files that are to be streamed or shared out. None: read them whole."""
    run, n_bytes = engine(), sum(map(size_of, files))
    if not goes_by_columns(options) or (run.client is None and run.fits(MOST_PACKED * n_bytes)):
        return None
    if options.wanted is not None and run.client is None and wanted_fit(files, options):
        return None
    forms = set(map(format_of, files))
    if len(forms) == 1 and forms <= set(COLUMNAR) and not any(map(is_packed, files)):
        columns = _typed(files, str(forms.pop()), n_bytes, options)
    elif forms == {TEXT}:
        columns = _text(files, n_bytes, options)
    else:
        return None
    return columns if columns and is_wide(columns, options) else None


def _typed(files: list[Path], form: str, n_bytes: int, options: Plan) -> Columns | None:
    run, largest = engine(), max(files, key=size_of)
    with explaining(largest, form):
        lazy = scan_once(largest, form)
    schema, height = _survey(lazy, largest, form)
    cached = functools.cache(scan)  # A scan remembers its file's footer, which may be large.
    widths = {name: _BYTES.get(type(dtype), 8) for name, dtype in schema.items()}
    narrowed = needed_of(schema, options)
    row = sum(widths[name] for name in narrowed or widths)
    if run.client is None and run.fits(height * row * n_bytes / size_of(largest)):
        return None
    names = list(
        schema if largest == files[0] else _survey(scan(files[0], form), files[0], form)[0]
    )
    heights = {path: height if path == largest else _height(path, form, names) for path in files}
    if set(names) != widths.keys():
        _height(largest, form, names)
    if not (n_rows := sum(heights.values())) or long_roles(names, options):
        return None
    source_names, names = tuple(names), narrowed or names
    fetch: Callable[[list[str]], pl.DataFrame]
    if run.client is not None:
        fetch = functools.partial(_fetch, scan, [path.resolve() for path in files], form)
    elif len(files) > 1 and FOOTER_BYTES * len(files) * len(names) > run.piece:
        fetch = _spooled_files(heights, form, names, row)
    else:
        fetch = functools.partial(_fetch, cached, files, form)
    read = functools.partial(_settled, fetch, replace(options, layout="wide"), source_names)
    numeric, portable = [schema[name].is_numeric() for name in names], run.client is not None
    return Columns(
        names, [widths[name] * n_rows for name in names], numeric, read, source_names, portable
    )


def _survey(lazy: pl.LazyFrame, path: Path, form: str) -> tuple[pl.Schema, int]:
    with explaining(path, form):
        schema, height = lazy.collect_schema(), height_of(lazy)
    check_width(len(schema), path)
    return schema, height


def _height(path: Path, form: str, names: list[str]) -> int:
    """The rows in a file, which must have these columns."""
    schema, height = _survey(scan(path, form), path, form)
    if (own := set(schema)) != (wanted := set(names)):
        raise different_columns(str(path), list(wanted - own), list(own - wanted))
    return height


def _fetch(
    scan: Callable[[Path, str], pl.LazyFrame], files: list[Path], form: str, names: list[str]
) -> pl.DataFrame:
    frames = {}
    for path in files:
        if not path.exists():
            raise TamisError(
                f"{path} has gone, or a Dask worker cannot see it. Put it where all can."
            )
        with explaining(path, form):
            frames[path] = taken(scan(path, form), names)[names]
    return concat(frames)


def _settled(
    fetch: Callable[[list[str]], pl.DataFrame],
    options: Plan,
    source_names: tuple[str, ...],
    names: list[str],
) -> Reading:
    return settle_frame(fetch(names), options, source_names)


def _spooled_files(
    heights: dict[Path, int], form: str, names: list[str], row: int
) -> Callable[[list[str]], pl.DataFrame]:
    """Many files are read in turn, so that each is opened once and not once for each group."""
    spool, place = Spool(len(names)), {name: j for j, name in enumerate(names)}
    for files in in_pieces(heights, lambda path: heights[path] * row):
        cached = functools.cache(scan)
        share = engine().piece / (sum(heights[path] for path in files) * row + 1)
        width = max(int(2 * share * len(names)) // spool.width, 1) * spool.width
        for first in range(0, len(names), width):
            spool.add(_fetch(cached, files, form, names[first : first + width]), first)
    return lambda some: pl.DataFrame([spool.column(place[name]) for name in some])


def _text(files: list[Path], n_bytes: int, options: Plan) -> Columns | None:
    if not any(map(is_packed, files)) and engine().fits(4 * n_bytes):  # "1," makes 8 bytes.
        return None
    sheets = sheets_in(files, options)
    first = next(sheets())
    names, rows = first.header.names, first.opening()
    n_rows = len(rows) / rows.progress * n_bytes / size_of(files[0])
    if engine().fits(8 * n_rows * len(needed_in(first, options) or names)) or long_roles(
        names, options
    ):
        return None
    kinds = dict(zip(names, first.header.kinds.tolist(), strict=True))
    names, read = parse_columns(sheets, options, _spooled_batches)
    if not (height := read(names[:1]).frame.height):
        return None
    numeric = [kinds[name] == Cell.NUMBER for name in names]
    return Columns(names, [8 * height] * len(names), numeric, read, tuple(kinds))


def _spooled_batches(batches: Iterable[Batch], lanes: Lanes) -> Collected:
    """Whole columns from batches. Only their dates, and a tally of their gaps, stay in memory."""
    numbers, texts = Spool(len(lanes.numbers)), Spool(len(lanes.texts))
    dates, tally, notes = [], TALLY.to_frame(), dict[Note, None]()
    for some in in_pieces(batches, _batch_bytes):
        vectors = np.empty((len(lanes.numbers), sum(batch.numbers.shape[1] for batch in some)))
        numbers.add(np.concatenate([batch.numbers for batch in some], axis=1, out=vectors).T)
        texts.add(pl.DataFrame(text_columns([batch.texts for batch in some], lanes.texts)))
        dates += [batch.dates for batch in some]
        tally = pl.concat([tally, tallied(pl.concat(batch.gaps for batch in some))])
        tally = tally.group_by("column", "text").sum()
        notes |= dict.fromkeys(said for batch in some for said in batch.notes)
        some.clear()

    def number_column(j: int) -> pl.Series:
        return number_series(lanes.numbers[j], numbers.column(j).copy())

    makers: dict[str, Callable[[], pl.Series]] = {}
    for j, name in enumerate(lanes.numbers):
        makers[name] = functools.partial(number_column, j)
    for j, name in enumerate(lanes.texts):
        makers[name] = functools.partial(texts.column, j)
    times, order = date_columns(dates, lanes)
    makers |= {name: column.clone for name, column in times.items()}
    return Collected(_OnDemand(makers), GAPS.to_frame(), tally, list(notes), order)


def _batch_bytes(batch: Batch) -> float:
    return batch.numbers.nbytes + 4 * len(batch.texts) + batch.gaps.estimated_size()


class _OnDemand(Mapping[str, pl.Series]):
    def __init__(self, makers: dict[str, Callable[[], pl.Series]]) -> None:
        self._makers = makers

    def __getitem__(self, name: str) -> pl.Series:
        return self._makers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)
