"""Files that are too large to read whole, as groups of whole columns.

Each column is settled by the same rules as if the file were read whole.
"""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from tamis.data.readers.historian.layouts import as_wide
from tamis.data.readers.historian.long import long_roles
from tamis.data.readers.historian.paired import is_paired
from tamis.data.readers.historian.quality import quality_columns
from tamis.data.readers.missing import without_sentinels
from tamis.data.readers.narrowing import check_declared, only_wanted
from tamis.data.readers.notes import Remarks
from tamis.data.readers.plan import Plan
from tamis.data.readers.reading import Reading

FIRST_LOOK = 9  # columns that show whether a layout is paired
FEWEST_TOGETHER = 4  # neighbouring columns that may be a date and a time of day


class Columns(NamedTuple):
    """The columns of some files, to be read a few at a time.

    Attributes:
        sizes: The bytes of each, once decoded.
        numeric: Whether each is known to hold numbers.
        read: Gives the named columns, settled.
        source_names: All the columns of the files, of which `names` may be a few.
        portable: Whether `read` works in another process.
    """

    names: list[str]
    sizes: list[int]
    numeric: list[bool]
    read: Callable[[list[str]], Reading]
    source_names: tuple[str, ...]
    portable: bool = False


def goes_by_columns(options: Plan) -> bool:
    """Whether each column can be finished without the others."""
    reshaping = options.transpose, options.labels, options.long_columns
    return options.layout in (None, "wide") and not any(
        [*reshaping, options.every, options.max_age]
    )


def is_wide(columns: Columns, options: Plan) -> bool:
    if long_roles(columns.source_names, options):
        return False
    if (
        options.layout
        or len(columns.names) < len(columns.source_names)
        or columns.numeric[0]
        or columns.numeric[:FIRST_LOOK].count(False) < 2
    ):
        return True
    frame = columns.read(columns.names[:FIRST_LOOK]).frame
    times = [name for name, dtype in frame.schema.items() if dtype == pl.Datetime]
    cut = times[-1:] == frame.columns[-1:] and frame.width < len(columns.names)
    return not (is_paired(frame.drop(times[-1]), times[:-1]) if cut else is_paired(frame, times))


def in_groups(
    columns: Columns, options: Plan, n_bytes: int
) -> list[Callable[[], tuple[pl.DataFrame, Remarks]]]:
    """Calls that each read about `n_bytes`."""
    check_declared(columns.source_names, options)
    finish = functools.partial(_finished, columns.read, options)
    return [functools.partial(finish, names) for names in _cut(columns, n_bytes)]


def _cut(columns: Columns, n_bytes: int) -> Iterator[list[str]]:
    start, total, numeric = 0, 0, columns.numeric
    tied = {  # A value stays with its quality.
        columns.source_names[j]
        for value, quality, _ in quality_columns(columns.source_names)
        for j in range(min(value, quality) + 1, max(value, quality) + 1)
    }
    for j, size in enumerate(columns.sizes):
        parted = not (numeric[j - 1] or numeric[j])  # They may be a date and its time of day.
        crowded = total >= 2 * n_bytes and j - start >= FEWEST_TOGETHER
        if total >= n_bytes and (crowded or not parted) and columns.names[j] not in tied:
            yield columns.names[start:j]
            start, total = j, 0
        total += size
    yield columns.names[start:]


def _finished(
    read: Callable[[list[str]], Reading], options: Plan, names: list[str]
) -> tuple[pl.DataFrame, Remarks]:
    reading = without_sentinels(read(names), options.missing)
    reading = only_wanted(as_wide(reading, replace(options, layout="wide")), options)
    return reading.frame, Remarks.on(reading, options)
