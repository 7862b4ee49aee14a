"""From files or data in memory to a table."""

import os
from typing import Any, NamedTuple

from tamis.options.reading import ReadOptions
from tamis.table.convert import as_table
from tamis.table.table import Table


class Loaded(NamedTuple):
    """A table, with what its reader has to say."""

    table: Table
    notes: tuple[str, ...] = ()


def paths_in(data: Any) -> list[str]:
    """The paths that `data` names; none if it is data itself."""
    entries = data if isinstance(data, list | tuple) else [data]
    named = all(isinstance(entry, str | os.PathLike) for entry in entries)
    return [os.fspath(entry) for entry in entries] if named else []


def load(data: Any, options: ReadOptions) -> Loaded:
    """Read paths, or borrow a frame or array. Reading options apply to both."""
    if not paths_in(data) and options == ReadOptions():
        return Loaded(as_table(data))
    from tamis.io.files import read_files, tidy
    from tamis.table.frames import as_polars

    reading = read_files(data, options) if paths_in(data) else tidy(as_polars(data), options)
    return Loaded(as_table(reading.frame), tuple(reading.notes))
