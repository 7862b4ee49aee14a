"""Rows of text cells, held as one long series.

A frame costs time for each column in each batch, which is most of the time at 11,000 columns. One
series does not, and it can hold rows of any length, as titles, footers and damaged lines are.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tamis.arrays import Bools, Ints
from tamis.data.readers.text.streams import Lines
from tamis.errors import TamisError

_END = "\x1e"  # The cell that ends each row.
_SEPARATORS = ",;\t|"
_LONG_RUN = 1_000  # So many neighbouring cells are quicker to slice than to gather.
_QUOTED = r'"(?:[^"]++|"")*+"'


@dataclass(frozen=True, eq=False)
class Rows:
    """A batch of rows.

    Attributes:
        cells: Row after row, behind one null that stands for any cell past the end of its row.
        starts: The position of each row's first cell.
        lengths: The number of cells in each row.
        lines: Where each row is in its file, counted from 1.
        progress: The share of the file that ends with these rows: 1 for the last batch.
    """

    cells: pl.Series
    starts: Ints
    lengths: Ints
    lines: Ints
    progress: float = 1.0

    @classmethod
    def of(cls, cells: pl.Series, width: int) -> "Rows":
        """Rows of equal length from their cells, row after row."""
        rows = np.arange(len(cells) // max(width, 1))
        cells = pl.concat([pl.Series([None], dtype=pl.String), cells], rechunk=True)
        return cls(cells, 1 + width * rows, np.full(len(rows), width), 1 + rows)

    @classmethod
    def of_columns(cls, frame: pl.DataFrame) -> "Rows":
        """A row for each column of a frame of strings."""
        return cls.of(pl.concat(frame.get_columns()), frame.height)

    @property
    def last(self) -> bool:
        return self.progress == 1

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Any) -> "Rows":
        return replace(
            self, starts=self.starts[rows], lengths=self.lengths[rows], lines=self.lines[rows]
        )

    def take(self, columns: Sequence[int] | Ints) -> pl.Series:
        """The cells of some columns, row after row."""
        if len(columns) >= _LONG_RUN and len(self) and np.max(columns) < self.lengths.min():
            runs = np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1)
            if len(columns) >= _LONG_RUN * len(runs):
                spans = [(int(run[0]), len(run)) for run in runs]
                slices = [
                    self.cells.slice(at + j, n) for at in self.starts.tolist() for j, n in spans
                ]
                return pl.concat(slices, rechunk=False)
        return self.cells.gather(self._positions(columns).ravel())

    def texts(self, row: int) -> list[str]:
        """The cells of one row, without padding."""
        cells = self.cells.slice(int(self.starts[row]), int(self.lengths[row]))
        return cells.str.strip_chars().str.normalize("NFC").fill_null("").to_list()

    def filled_from(self, column: int) -> Bools:
        """Whether each row has anything in this column or a later one."""
        counts = np.maximum(self.lengths - column, 0)
        if not counts.any():
            return counts > 0
        rows = np.repeat(np.arange(len(self)), counts)
        positions = (self.starts + column - counts.cumsum() + counts)[rows] + np.arange(len(rows))
        return np.bincount(rows[is_filled(self.cells.gather(positions))], minlength=len(self)) > 0

    def transposed(self, width: int) -> "Rows":
        positions = self._positions(np.arange(width))
        return Rows.of(self.cells.gather(positions.T.ravel()), len(self))

    def _positions(self, columns: Sequence[int] | Ints) -> Ints:
        wanted = np.asarray(columns, np.uint32)
        positions = self.starts.astype(np.uint32)[:, None] + wanted
        if positions.size and wanted.max() >= self.lengths.min():
            positions[wanted >= self.lengths[:, None]] = 0
        return positions


def is_filled(cells: pl.Series) -> Bools:
    return cells.str.contains(r"\S").fill_null(False).to_numpy()


def find_separator(text: bytes, path: Path) -> str:
    """The separator that CleverCSV finds in a small sample. It takes seconds on long lines."""
    head = re.sub(f"{_QUOTED}|\0", "a", text[: 2**18].decode(errors="ignore"))
    lines = [line.strip(" ")[:300] for line in head.split("\n", 200)[:200] if line.strip()]
    lines = [line for line in lines[:24] + lines[24:][-12:] if line[0] != "#" or line == lines[-1]]
    marks = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    body = lines[len(lines) // 2 :]
    n_words = {len(line.split()) for line in body}
    if (
        len(body) > 2
        and len(n_words) == 1 < min(n_words)
        and not any(mark in "".join(body) for mark in marks)
    ):
        return " "  # Whatever marks there are stand in a title.
    if len(marks) == 1 and all(marks[0] in line for line in lines):
        return marks[0]  # There is nothing to choose, and CleverCSV is slow to load.
    import clevercsv

    dialect = clevercsv.Detector().detect("\n".join([*lines, ""]), delimiters=_SEPARATORS)
    if dialect is None:
        raise TamisError(
            f"The fields of {path} can be told apart in several ways. Give --separator."
        )
    # Spaces are no candidate, as times and labels hold them. So may some lines of a lone column.
    return dialect.delimiter or (" " if all(" " in line for line in lines[-12:]) else ",")


def split(lines: Lines, separator: str, path: Path) -> Rows:
    """Lines as rows of cells. A space as the separator stands for any run of blanks."""
    text, mark = lines.text, separator.encode()
    if separator == " ":
        text = text.replace(b"\t", b" ")
    quoted = b'"' in text and re.search(rb'(?:^|[%b\n]) *"' % re.escape(mark), text) is not None
    if quoted and separator != " " and (b' "' in text or b'" ' in text):
        edge = re.escape(separator) + "\n"
        text = re.sub(f"(?<![^{edge}]) *+({_QUOTED}) *(?=[{edge}])".encode(), rb"\1", text)
    end = separator + _END + separator
    try:
        # With the roles of the two marks swapped, each cell is a line of a one-column file.
        cells = pl.read_csv(
            mark + text.replace(b"\n", end.encode()),
            has_header=False,
            separator="\n",
            eol_char=separator,
            quote_char='"' if quoted else None,
            schema={"": pl.String},
        )[:, 0]
    except pl.exceptions.PolarsError:
        raise _stray_quote(text, lines.first, separator, path) from None
    if separator == " ":
        cells = pl.concat([cells[:1], cells.drop_nulls()])
    ends = (cells == _END).arg_true().to_numpy().astype(np.int64)
    # Short rows are gathered, which is quicker in one piece.
    if len(cells) < _LONG_RUN * len(ends):
        cells = cells.rechunk()
    starts = np.append(0, ends)[:-1] + 1
    numbers = lines.first + np.arange(len(ends))
    if quoted and len(ends) < text.count(b"\n"):
        breaks = cells.str.count_matches(end, literal=True).fill_null(0).cum_sum()
        numbers += breaks.to_numpy()[starts - 1]
        cells = cells.str.replace_all(end, "\n", literal=True)
    return Rows(cells, starts, ends - starts, numbers, lines.progress)


def _stray_quote(text: bytes, first: int, separator: str, path: Path) -> TamisError:
    edge = re.escape(separator) + "\n"
    sound = re.match(f'(?:(?:{_QUOTED}|[^"{edge}]*+)[{edge}])*+'.encode(), text)
    line = first + text.count(b"\n", 0, sound.end() if sound else 0)
    return TamisError(
        f"Line {line:,} of {path} has a quote that is not closed, or one in the middle of a field. "
        "Put that field in quotes and double the quotes inside it."
    )
