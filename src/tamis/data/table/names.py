"""Columns as users name them: by name, pattern, position or a file of names."""

import fnmatch
import numbers
import os
from pathlib import Path
from typing import Any

from tamis.data.readers.text.streams import read_text
from tamis.data.table.table import Table
from tamis.errors import TamisError, unknown


def match_columns(table: Table, wanted: Any) -> list[int]:
    """The positions of the wanted columns, in the order given, each once.

    Each entry is tried as a name, a pattern such as `41*.PV`, a file with an entry on each line,
    and entries joined by commas. An entry that matches nothing is an error.
    """
    if wanted is None:
        return []
    single = isinstance(wanted, str | os.PathLike | numbers.Integral)
    entries = [wanted] if single else wanted
    return list(dict.fromkeys(column for entry in entries for column in _match(table, entry)))


def _match(table: Table, entry: Any, files: bool = True) -> list[int]:
    text = str(entry)
    if text in table.positions:
        return [table.positions[text]]
    if isinstance(entry, numbers.Integral):
        if not 0 <= int(entry) < table.n_columns:
            raise TamisError(f"There is no column {entry}. Give 0 to {table.n_columns - 1}.")
        return [int(entry)]
    if matched := fnmatch.filter(table.names, text):
        return [table.positions[name] for name in sorted(matched)]
    if files and os.path.isfile(file := text.removeprefix("@")):
        parts = read_text(Path(file)).splitlines()
    elif "," in text:
        parts = text.split(",")
    else:
        raise unknown("column", text, table.names)
    return [c for part in parts if part.strip() for c in _match(table, part.strip(), files=False)]
