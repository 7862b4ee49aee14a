"""How files are read."""

import os
import re
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from tamis.errors import TamisError, unknown

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """What to do where a file does not speak for itself. A lone value serves for a tuple."""

    categorical: tuple[str, ...] = ()
    """Columns to read as categories, by name or pattern."""

    numeric: tuple[str, ...] = ()
    """Columns to read as numbers, with any text as gaps, by name or pattern."""

    missing: tuple[str, ...] = ()
    """Numbers or words that stand for a gap, such as -9999."""

    separator: str | None = None
    """The character between fields, or 'tab', or 'space' for runs of spaces."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other one may group thousands."""

    encoding: str | None = None
    """The encoding of text files, such as cp1252 or utf-16. By default it is detected."""

    header: int | None = None
    """The line that holds the column names, counted from 1, or 0 if there is none."""

    sheet: str | None = None
    """The worksheet to read, by name or by number from 1."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates such as 03/02/24."""

    date_format: str | None = None
    """The strftime format of dates such as '%Y%m%d %H:%M', or excel, s, ms or ns for numbers."""

    transpose: bool = False
    """Read each row as a column, as in tables with a gene on each row."""

    labels: Path | None = None
    """A second file with more columns, such as classes, matched by its first column."""

    layout: Literal["wide", "long", "paired"] | None = None
    """A column for each tag, a row for each reading, or a time column beside each tag."""

    long_columns: tuple[str, ...] = ()
    """The tag, time, value and (if any) quality columns of a long file, in that order."""

    every: str | None = None
    """Put readings on a time grid with this step, such as 5min, holding the last value."""

    max_age: str | None = None
    """How long a value is held on the grid before it becomes a gap, such as 2h."""

    good: tuple[str, ...] = ()
    """The quality codes of good readings, such as 0 or 192. Other readings are gaps."""

    def __post_init__(self) -> None:
        for name in ("categorical", "numeric", "missing", "long_columns", "good"):
            self._set(name, as_words(getattr(self, name)))
        self._set("missing", tuple(word for entry in self.missing for word in _listed(entry)))
        for name in ("every", "max_age"):
            if isinstance(span := getattr(self, name), timedelta):
                self._set(name, f"{span.total_seconds():f}s")
        for name in ("decimal", "date_order", "layout"):
            if (value := getattr(self, name)) is not None:
                choices = get_args(get_args(get_type_hints(ReadOptions)[name])[0])
                if value not in choices:
                    raise unknown(f"--{name.replace('_', '-')}", str(value), choices)
        if self.separator is not None:
            self._set("separator", _SEPARATORS.get(self.separator, self.separator))
            if len(self.separator.encode()) != 1 or self.separator in '"\r\n':
                raise TamisError(
                    f"--separator must be one plain character, 'tab' or 'space', "
                    f"not {self.separator!r}."
                )
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise TamisError(f"--encoding {self.encoding!r} is unknown. Try cp1252.") from None
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise TamisError(f"--header must be a line number, or 0 for none, not {self.header!r}.")

    def _set(self, name: str, value: Any) -> None:
        object.__setattr__(self, name, value)


def as_words(given: Any) -> tuple[str, ...]:
    """An option that takes several values, from none, one or many."""
    if given is None:
        return ()
    lone = isinstance(given, str | os.PathLike) or not hasattr(given, "__iter__")
    return tuple(map(str, [given] if lone else given))


def _listed(entry: str) -> list[str]:
    """The numbers in a list with commas. Any other entry of `missing` is one wording."""
    if re.fullmatch(r"-?\d+,\d+", entry):
        raise TamisError(
            f"--missing {entry} may be one number or two. "
            "Write it with a point, or give --missing once for each."
        )
    numbers = re.fullmatch(r"[-+\d.eE, ]+", entry) and re.search(r"\d", entry)
    return [part.strip() for part in entry.split(",")] if numbers else [entry]
