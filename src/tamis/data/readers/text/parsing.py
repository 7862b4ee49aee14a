"""From sheets of text cells to typed columns.

The first rows put each column in a lane: numbers, dates or text. Each batch is then parsed on its
own, and the whole column has the last word. One that proves not to hold numbers is read again.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from tamis.data.readers.historian.layouts import declared_types
from tamis.data.readers.names import shown
from tamis.data.readers.narrowing import needed
from tamis.data.readers.parse_warnings import refuse_totals, refuse_unread_times
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading, new_gaps, remarks_as_notes, tallied
from tamis.data.readers.text.batches import Batch, Collected, collect_in_memory, parse_batches
from tamis.data.readers.text.header import Cell
from tamis.data.readers.text.lanes import Lanes, choose_lanes, mixed_columns
from tamis.data.readers.text.sheets import Sheet
from tamis.data.readers.values.columns import (
    as_categories,
    as_labels,
    cleaned,
    dates_only,
    settle,
)
from tamis.data.readers.values.dates import choose_dates, read_dates
from tamis.data.readers.values.numbers import Mark, commoner_mark
from tamis.errors import TamisError
from tamis.notes import note


def parse_sheets(sheets: Callable[[], Iterator[Sheet]], options: Plan) -> Reading:
    """Stack sheets that have the same columns. Each call of `sheets` starts a pass over them."""
    names, read = parse_columns(sheets, options, collect_in_memory)
    return read(names)


def parse_columns(
    sheets: Callable[[], Iterator[Sheet]],
    options: Plan,
    collect: Callable[[Iterable[Batch], Lanes], Collected],
    first: Sheet | None = None,
) -> tuple[list[str], Callable[[list[str]], Reading]]:
    """Parse sheets into wherever `collect` keeps columns, in the lanes that `first` calls for.

    Returns:
        The columns that were parsed, and a call that gives any of them, settled.
    """
    first = first or next(sheets())
    _refuse_packed_lines(first)
    if first.from_1904 and options.date_format == "excel":
        options = replace(options, date_format="excel1904")
    all_names, narrowed = first.header.names, needed_in(first, options)
    categorical, numeric = declared_types(all_names, options)
    lanes = choose_lanes(first, narrowed or all_names, categorical, numeric, options)
    found = collect(parse_batches(sheets(), lanes, options, strict=not narrowed), lanes)
    texts, decimal = dict.fromkeys(lanes.texts, found.columns), lanes.decimal
    tally = pl.concat([tallied(found.gaps), found.unplaced])
    if mixed := mixed_columns(found.columns, tally, lanes, numeric, options):
        decimal = decimal or commoner_mark(tally["text"].unique().cast(pl.String))
        as_text = Lanes([], [], mixed, decimal)
        again = collect(parse_batches(sheets(), as_text, options, strict=False), as_text)
        texts |= dict.fromkeys(mixed, again.columns)
    blank = _described(first, decimal, options).noting(*found.notes)
    blank = blank.settling(date_order=found.date_order)

    def read(names: list[str]) -> Reading:
        own = pl.col("column").is_in([name for name in names if name not in texts])
        columns, gaps, remarks, reading = {}, [found.gaps.filter(own)], [], blank
        for name in names:
            if name not in texts:
                columns[name] = found.columns[name]
                continue
            text = texts[name][name].alias(shown(name))
            if name in categorical:
                values = as_labels(text, options)
            elif name in lanes.late_dates:
                stamps = dates_only(cleaned(text.cast(pl.String), options))
                readings = [read_dates(stamps, options.date_order)]
                values, order = choose_dates(text.name, readings, lanes.date_order)
                reading = reading.settling(date_order=order)
            else:
                values, remark, order, _ = settle(text, options, decimal, name in numeric)
                reading = reading.settling(date_order=order) if order else reading
                remarks.append((name, remark))
                if values.dtype in (pl.String, pl.Categorical) and name not in options.known_labels:
                    refuse_unread_times(values)
            gaps.append(new_gaps(text.alias(name), values))
            columns[name] = as_categories(values)
        frame = pl.DataFrame(columns)
        refuse_totals(frame, first.path)
        return replace(
            reading.noting(*remarks_as_notes(remarks)),
            frame=frame,
            gaps=pl.concat(gaps),
            unplaced=found.unplaced.filter(own),
            source_names=tuple(all_names) if narrowed or len(names) < len(all_names) else (),
        )

    return narrowed or all_names, read


def needed_in(sheet: Sheet, options: Plan) -> list[str] | None:
    """The columns to parse, or None for all."""
    dates, clocks = (np.flatnonzero(sheet.header.kinds == kind) for kind in (Cell.DATE, Cell.CLOCK))
    return needed(sheet.header.names, dates.tolist(), clocks.tolist(), options)


def _described(sheet: Sheet, decimal: Mark | None, options: Plan) -> Reading:
    """A reading with no columns yet, which says how a sheet was read."""
    header, file = sheet.header, sheet.path.name
    facts = {"Format": sheet.form, "Header": f"line {header.line:,}" if header.line else "none"}
    facts |= {"Decimal mark": "comma"} if decimal == "," else {}
    reading = Reading(pl.DataFrame(), facts=facts, units=header.units)
    if len(header.names) == 1 and sheet.encoding and not options.separator:
        reading = reading.noting(note("reading.one_column", file=file))
    if sheet.encoding:
        encoding = sheet.encoding.name or "utf-8"
        reading = reading.knowing("Encoding", encoding)
        if not encoding.startswith("utf") and not options.encoding:
            reading = reading.noting(note("reading.encoding", file=file, encoding=encoding))
            reading = reading.settling(encoding=encoding)
    return reading.settling(container=sheet.container, decimal=decimal, format=sheet.form)


def _refuse_packed_lines(sheet: Sheet) -> None:
    """A spreadsheet that expects another separator puts each line in one cell, and saves it so."""
    header = sheet.header
    for mark in ",;\t" if header.kinds.tolist() == [Cell.WORD] else ():
        n_marks = header.names[0].count(mark)
        if n_marks and (header.sample.str.count_matches(mark) >= n_marks).all():
            raise TamisError(
                f"Each line of {sheet.path} is one field, with {mark!r} inside. Give the right "
                "--separator, remove the quotes around the lines, or split the column in a sheet."
            )
