"""Files with too many rows to read whole, as pieces of consecutive rows."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from tamis._engine.engine import engine
from tamis.data.readers.archives import is_packed
from tamis.data.readers.files import finished, finished_typed, sheets_in
from tamis.data.readers.formats import COLUMNAR, TEXT, format_of
from tamis.data.readers.large.groups import goes_by_columns
from tamis.data.readers.large.spool import MOST_PACKED, in_pieces
from tamis.data.readers.paths import size_of
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.readers.text.batches import Batch, Collected, collect_in_memory
from tamis.data.readers.text.lanes import Lanes
from tamis.data.readers.text.parsing import parse_columns
from tamis.data.readers.text.sheets import Sheet, Unsplit
from tamis.data.readers.text.streams import Encoding, read_lines
from tamis.data.readers.typed.arrow import height_of, read_rows, scan, scan_once
from tamis.data.readers.typed.frames import explaining

MADE = 4  # columns that are made of any row: its time, its place, an output and a flag
GLANCE = 1 / 8  # of a batch, whose lines show how many a file has
FORMS = 2  # in which a column is held while it is used: as it was read, and as floats


def rows_at_once(options: Plan) -> int:
    """How many rows of the wanted columns make a piece."""
    return max(engine().piece // _row_bytes(options), 1)


def by_rows(files: list[Path], options: Plan) -> Iterator[Reading] | None:
    """The wanted columns, if they do not fit in memory whole. Each piece is settled on its own."""
    if not goes_by_columns(options) or wanted_fit(files, options):
        return None
    forms = set(map(format_of, files))
    if forms == {TEXT}:
        return _of_text(sheets_in(files, options)(), options)
    whole = not forms <= set(COLUMNAR) or any(map(is_packed, files))
    return None if whole else _of_typed(files, options)


def wanted_fit(files: list[Path], options: Plan) -> bool:
    """Whether the wanted columns leave room to work, going by the rows of the largest file."""
    n_bytes, largest = sum(map(size_of, files)), max(files, key=size_of)
    if engine().fits(MOST_PACKED * n_bytes):
        return True
    version = size_of(largest), largest.stat().st_mtime_ns
    encodings = options.encoding, options.prior("encoding")
    n_rows = _estimated_rows(largest, encodings, version) * n_bytes / size_of(largest)
    return engine().fits(FORMS * n_rows * _row_bytes(options))


@lru_cache(1)
def _estimated_rows(path: Path, encodings: tuple[Any, Any], version: object) -> float:
    """0 for a format that cannot tell before it is read."""
    if (form := format_of(path)) == TEXT:
        top = next(read_lines(path, Encoding(*encodings), GLANCE), None)
        return top.count / top.progress if top else 0
    if form not in COLUMNAR or is_packed(path):
        return 0
    with explaining(path, form):
        return height_of(scan_once(path, form))


def _row_bytes(options: Plan) -> int:
    return 8 * (len(options.wanted or ()) + MADE)


def _of_typed(files: list[Path], options: Plan) -> Iterator[Reading]:
    length = rows_at_once(options)
    for path, form in zip(files, map(format_of, files), strict=True):
        with explaining(path, form):
            lazy = scan(path, form)
            for start in range(0, height_of(lazy), length):
                raw = read_rows(lazy.slice(start, length), path, options)
                yield finished_typed(raw, form, options)


def _of_text(sheets: Iterator[Sheet], options: Plan) -> Iterator[Reading]:
    """The top of the first file decides how all pieces are parsed, as it would for the whole."""
    first = next(sheets)
    for sheet in itertools.chain([first], sheets):
        for some in in_pieces(sheet.batches(), _text_bytes):
            piece = replace(sheet, batches=some.copy)
            collect = partial(_collected, len(some))
            names, read = parse_columns(partial(iter, [piece]), options, collect, first)
            reading = read(names)
            some.clear()
            if reading.frame.height:
                yield finished(reading, options)


def _text_bytes(batch: object) -> int:
    return len(batch.lines.text) if isinstance(batch, Unsplit) else 0


def _collected(n_batches: int, batches: Iterable[Batch], lanes: Lanes) -> Collected:
    """Room is made for the rows of the piece, and not for those of the file."""
    own = (batch._replace(progress=n / n_batches) for n, batch in enumerate(batches, 1))
    return collect_in_memory(own, lanes)
