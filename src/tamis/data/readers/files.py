"""From paths to one clean frame."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from tamis.data.readers.formats import MATRIX_FORMATS, TEXT, WORKBOOK, format_of, read_typed
from tamis.data.readers.historian.layouts import as_wide
from tamis.data.readers.labels import with_labels
from tamis.data.readers.missing import without_sentinels
from tamis.data.readers.names import named_by
from tamis.data.readers.narrowing import check_declared, only_wanted
from tamis.data.readers.notes import Remarks, as_notes, partition_note
from tamis.data.readers.paths import find_files
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading
from tamis.data.readers.text.cells import Rows
from tamis.data.readers.text.lanes import different_columns
from tamis.data.readers.text.parsing import parse_sheets
from tamis.data.readers.text.sheets import Sheet, text_sheet, transposed, whole_sheet
from tamis.data.readers.typed.frames import settle_frame
from tamis.data.readers.values.columns import as_labels
from tamis.data.readers.workbook.sheets import workbook_sheet
from tamis.errors import TamisError
from tamis.options.reading import ReadOptions


def read(paths: Any, **options: Any) -> pl.DataFrame:
    """Read files as people export them into one clean Polars frame.

    Args:
        paths: A path or a pattern, or several. Their rows are stacked.
        **options: The fields of `ReadOptions`, such as `missing=-9999` or `every="5min"`.

    Returns:
        Columns of numbers, booleans, datetimes and categories, with null for each gap.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "export.csv")
    ...     _ = path.write_text("flow;mode\\n41,7;AUTO\\nBad Input;MAN\\n")
    ...     read(path).rows()
    [(41.7, 'AUTO'), (None, 'MAN')]
    """
    return read_files(paths, ReadOptions(**options)).frame


def read_files(paths: Any, options: ReadOptions) -> Reading:
    """Read files, stack their rows, and say what was done."""
    plan = Plan.of(options)
    return finished(_stacked(find_files(paths), plan), plan)


def tidy(frame: pl.DataFrame, options: ReadOptions, source_names: tuple[str, ...] = ()) -> Reading:
    """Apply the same rules and options to a frame in memory, which is left as it is."""
    plan = Plan.of(options)
    if plan.transpose:
        sheet = transposed(_frame_sheet(frame, Path("the table"), "frame"))
        return finished(parse_sheets(lambda: iter([sheet]), plan), plan)
    return finished(settle_frame(frame, plan, source_names), plan)


def _stacked(files: list[Path], options: Plan) -> Reading:
    def typed_format(path: Path) -> str | None:
        form = format_of(path)
        turned = options.transpose and form not in MATRIX_FORMATS
        return None if turned or form in (TEXT, WORKBOOK) else form

    reading = None
    for form, run in itertools.groupby(files, typed_format):
        paths = list(run)
        more = _read_run(paths, form, options)
        if reading:
            frame = concat({files[0]: reading.frame, paths[0]: more.frame})
            gaps = more.gaps.with_columns(pl.col("row") + reading.frame.height)
            more = replace(reading, frame=frame).changing([], [gaps]).noting(*more.notes)
        reading = more
    if not reading or not reading.frame.height:
        raise TamisError(f"{files[0]} has no rows of data.")
    return reading


def _read_run(paths: list[Path], form: str | None, options: Plan) -> Reading:
    """Files of one kind. Types are settled once all their rows are together."""
    if form is None:
        return parse_sheets(sheets_in(paths, options), options).noting(partition_note(paths))
    parts = {path: read_typed(path, form, options) for path in paths}
    frame = concat({path: part.frame for path, part in parts.items()})
    return _typed(replace(parts[paths[0]], frame=frame), form, options)


def finished_typed(raw: Reading, form: str, options: Plan) -> Reading:
    """From what a format's library gave to a clean frame."""
    return finished(_typed(raw, form, options), options)


def _typed(raw: Reading, form: str, options: Plan) -> Reading:
    reading = settle_frame(raw.frame, options, raw.source_names)
    return reading.knowing("Format", form).noting(*raw.notes)


def sheets_in(paths: list[Path], options: Plan) -> Callable[[], Iterator[Sheet]]:
    """Each call starts a pass over the files, with one of them open at a time."""
    first = _sheet(paths[0], options)

    def later(path: Path) -> Sheet:
        sheet = _sheet(path, options)
        if options.date_format == "excel" and sheet.from_1904 != first.from_1904:
            raise TamisError(
                f"{paths[0]} and {path} count days from different years, 1900 and 1904. "
                "Format their day numbers as dates."
            )
        return sheet

    return lambda: itertools.chain([first], map(later, paths[1:]))


def _sheet(path: Path, options: Plan) -> Sheet:
    if (form := format_of(path)) == TEXT:
        sheet = text_sheet(path, options)
    elif form == WORKBOOK:
        sheet = workbook_sheet(path, options)
    else:
        sheet = _frame_sheet(read_typed(path, form, options).frame, path, form)
    return transposed(sheet) if options.transpose else sheet


def _frame_sheet(frame: pl.DataFrame, path: Path, form: str) -> Sheet:
    text = pl.concat(
        [pl.DataFrame({name: [name] for name in frame.columns}), frame.cast(pl.String)]
    )
    return whole_sheet(Rows.of_columns(text).transposed(text.height), path, form, 1, keyed=True)


def concat(frames: dict[Path, pl.DataFrame]) -> pl.DataFrame:
    """The rows of files that have the same columns, in any order."""
    first, *others = frames.values()
    if not others:
        return first
    names = set(first.columns)
    for path, frame in frames.items():
        if (own := set(frame.columns)) != names:
            raise different_columns(str(path), list(names - own), list(own - names))
    try:
        return pl.concat(
            [first, *(frame[first.columns] for frame in others)], how="vertical_relaxed"
        )
    except pl.exceptions.PolarsError:
        name = next(n for n in first.columns if any(f[n].dtype != first[n].dtype for f in others))
        raise TamisError(
            f"Column {name!r} has types that do not go together in these files."
        ) from None


def finished(reading: Reading, options: Plan) -> Reading:
    """From settled columns to the wide table that the options ask for."""
    names = reading.frame.columns
    reading = as_wide(without_sentinels(reading, options.missing), options)
    if options.labels is not None:
        read_labels = functools.partial(_read_labels, options)
        reading = with_labels(reading, read_labels, str(options.labels))
    frame = reading.frame
    check_declared([*reading.source_names, *names, *frame.columns], options)
    # The tags of a long file and the columns of a second file have only now got their names.
    late = named_by(options.categorical, set(frame.columns).difference(names))
    late -= named_by(options.numeric, late)
    reading = reading.changing(as_labels(frame[name], options) for name in late)
    reading = only_wanted(reading, options)
    return replace(reading, notes=as_notes([Remarks.on(reading, options)]))


def _read_labels(options: Plan, header: int | None) -> Reading:
    own = ReadOptions(
        encoding=options.encoding,
        date_order=options.date_order,
        date_format=options.date_format,
        missing=options.missing,
    )
    return read_files(options.labels, replace(own, header=header, layout="wide"))
