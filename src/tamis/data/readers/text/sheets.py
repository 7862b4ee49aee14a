"""Text files and worksheets as one thing: a header, and batches of cells below it."""

import functools
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tamis.data.readers.names import check_width, is_called, shown, written
from tamis.data.readers.plan import Plan
from tamis.data.readers.text.cells import Rows, find_separator, is_filled, split
from tamis.data.readers.text.header import COMMENT, Cell, Header, classify, find_header, ragged
from tamis.data.readers.text.streams import Encoding, Lines, read_lines
from tamis.data.readers.values.dates import DATE
from tamis.data.readers.values.numbers import Mark, commoner_mark
from tamis.errors import TamisError
from tamis.notes import Note, note

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}
_TOTAL = r"(?i)(?:grand |sub)?totals?:?|sum:?"
_STATISTIC = (
    r"(?i)(?:summe|gesamt|average|avg|mean|median|minimum|maximum|st(?:andar)?d?[ .]*dev\w*):?"
)
_ABBREVIATION = r"(?i)(?:min|max|count|n|std?|sd|sem?|cv ?%?):?"  # or a gene, or a country
_LONGEST_FOOTER = 10  # rows at the end that may be totals or remarks. All above them are data.
_MOST_PROBED = 100  # names with which a repeated header may start
_END_BYTES, _END_LINES = 2**17, 24  # at least, of the ends of a file, where titles and totals lie
_NARROW_BATCHES = 2  # batches in one, where few columns are kept and a call to Polars has a cost
# What tables of genes, proteins and peaks say about each row in numbers.
_ANNOTATION = (
    r"(?:gene|tx|transcript|effective|feature)?(?:length|start|end|stop|position|chr|chromosome)"
    r"|entrez.*|(?:gene|taxon|tax|probe)id|gc(?:content)?|(?:row)?(?:mz|rt|retentiontime)|gweight"
)
_PADDING = " \t\ufeff"


@dataclass(frozen=True)
class Unsplit:
    """Lines from the middle of a text file. A call splits them into cells."""

    lines: Lines
    separator: str
    path: Path

    def __call__(self) -> Rows:
        return split(self.lines, self.separator, self.path)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table of text cells.

    Attributes:
        form: What kind of file it is, in words.
        batches: Starts a pass over the file. Each batch is a call, so that threads share the work.
        container: The options that would read such a file again with nothing to work out.
        encoding: That of a text file. It is known once the whole file has been read.
        from_1904: Whether it is a workbook that counts its days from 1904.
    """

    path: Path
    form: str
    header: Header
    batches: Callable[[], Iterable[Callable[[], Rows]]]
    container: dict[str, Any] = field(default_factory=dict)
    encoding: Encoding | None = None
    from_1904: bool = False

    @functools.cached_property
    def decimal(self) -> Mark | None:
        """The decimal mark that the first rows call for."""
        return commoner_mark(self.header.sample)

    def opening(self) -> Rows:
        """The first batch, which is already in memory."""
        return next(iter(self.batches()))()

    def data(self, rows: Rows) -> tuple[Rows, list[Note]]:
        """The rows of a batch that hold data, and notes on any others that were not empty."""
        header = self.header
        rows = rows[rows.lines >= header.start]
        spanning = (np.diff(rows.lines) > 1).any()
        first = rows.take([0])
        keep = is_filled(first).copy()
        keep[~keep] = rows[~keep].filled_from(0)
        again = self._headers_among(rows, first) if header.line else []
        below_empty = np.append(False, ~keep)[:-1] & keep
        keep[again] = False
        self._refuse_other_names(rows[below_empty & keep])
        notes = [note("reading.repeated_header", file=self.path.name)] if again else []
        if spanning:
            notes.append(note("reading.spanning_rows", file=self.path.name))
        rows = rows[keep]
        if rows.last and (n_footer := self._footer(rows)):
            line = int(rows.lines[-n_footer])
            notes.append(note("reading.footer", lines=n_footer, file=self.path.name, line=line))
            rows = rows[:-n_footer]
        wrong = (rows.lengths < header.fewest) | rows.filled_from(len(header.names))
        if wrong.any():
            raise ragged(rows[int(wrong.argmax()) :], self.path, header.names)
        return rows, notes

    @functools.cached_property
    def _names(self) -> pl.Series:
        return pl.Series([written(name) for name in self.header.names])

    @functools.cached_property
    def _openers(self) -> pl.Series:
        return self._names.filter(self._names.str.contains(r"\pL")).head(_MOST_PROBED).implode()

    def _headers_among(self, rows: Rows, first: pl.Series) -> list[int]:
        """The rows that repeat the header, as where exports were joined end to end."""
        names, again = self._names, []
        found = first.str.strip_chars(_PADDING).is_in(self._openers).arg_true().to_numpy()
        if not len(found):
            return []
        second = rows[found].take([min(1, len(names) - 1)]).str.strip_chars(_PADDING)
        for row in found[second.is_in(names.implode()).fill_null(False).to_numpy()].tolist():
            texts = [text.strip(_PADDING) for text in rows.texts(row)]
            if list(filter(None, texts)) == list(filter(None, names)):
                again.append(row)
            elif self.header.kinds[:2].max() > Cell.WORD:
                raise self._second_table(rows.lines[row])
        return again

    def _refuse_other_names(self, rows: Rows) -> None:
        """Below an empty line, different words in place of all values head another table."""
        columns = np.flatnonzero(self.header.kinds > Cell.WORD)[:_MOST_PROBED]
        if len(rows) and len(columns) > 1:
            grid = classify(rows.take(columns).str.strip_chars()).reshape(len(rows), -1)
            for row in np.flatnonzero((grid == Cell.WORD).all(axis=1)).tolist():
                if rows[row : row + 1].take(columns).is_unique().all():
                    raise self._second_table(rows.lines[row])

    def _second_table(self, line: int) -> TamisError:
        return TamisError(
            f"Line {line:,} of {self.path} starts a table with other columns. "
            f"Save each table as its own file, or give --header {line} for this one."
        )

    def _footer(self, rows: Rows) -> int:
        """The number of rows at the end that hold totals or remarks."""
        n_footer, body = 0, rows[: max(1, len(rows) - _LONGEST_FOOTER)]
        for row in range(len(rows) - 1, len(body) - 1, -1):
            texts = rows.texts(row)
            column, label = next(
                (j, text) for j, text in enumerate(texts) if text or j == len(texts) - 1
            )
            above = rows[:row].take([column]).drop_nulls()
            labels = above.filter(~above.str.contains(r"^\s*[-+]?\d"))
            apart = rows.lines[row] - rows.lines[row - 1] > 1
            lone = self.header.fewest > 1 and not any(texts[1:]) and not label[:1].isdigit()
            # "Average" may be a grade and MAX a gene, but not below dates or numbers.
            foreign = 2 * len(labels) <= len(above)
            if re.fullmatch(_TOTAL, label):
                is_footer = foreign or label not in labels
            elif re.fullmatch(_STATISTIC, label):
                is_footer = foreign or (label not in labels and len(labels) >= _LONGEST_FOOTER)
            elif re.fullmatch(_ABBREVIATION, label):
                is_footer = foreign or (label not in labels and (apart or n_footer > 0))
            elif foreign and self.header.kinds[0] == Cell.DATE and texts[0][:1].isalpha():
                is_footer = not re.fullmatch(DATE, label)
            elif lone or (column and is_filled(body.take([0])).all()):
                is_footer = apart or label.startswith((*COMMENT, "(", "`"))
            else:
                break
            n_footer = len(rows) - row if is_footer else n_footer
        return n_footer


def text_sheet(path: Path, options: Plan) -> Sheet:
    """A delimited text file. Only its first batch is read here."""
    encoding = Encoding(options.encoding, options.prior("encoding"))
    narrow = options.wanted is not None
    scale = _NARROW_BATCHES if narrow else 1
    unread = [read_lines(path, encoding, scale)]  # The first pass goes on from here.
    lines = next(unread[0], None)
    if lines is None or not re.search(rb"\S", lines.text):
        raise TamisError(f"{path} is empty.")
    if re.match(rb'(?i)\s*(?:\[?\s*\{\s*"|<(?:\?xml|!doctype|html|table))', lines.text):
        raise TamisError(f"{path} is JSON, XML or a web page. Save its table as CSV.")
    separator = options.separator or find_separator(lines.text, path)
    if separator != " ":
        top = itertools.islice(io.BytesIO(lines.text), 9)
        longest = max(line.count(separator.encode()) for line in top)
        check_width(longest + 1, path)

    def parts(lines: Lines) -> list[Lines]:
        """For a few columns, only the two ends of the file need every cell looked at."""
        end = max(_END_BYTES, _END_LINES * len(lines.text) // lines.count)
        if not narrow or len(lines.text) < 4 * end:
            return [lines]
        *head, rest = lines.cut(end) if lines.first == 1 and not options.header else [lines]
        return [*head, *(rest.cut(len(rest.text) - end) if rest.progress == 1 else [rest])]

    def unsplit(some: list[Lines]) -> list[Callable[[], Rows]]:
        return [Unsplit(part, separator, path) for part in some]

    opening, *others = parts(lines)
    first, following, last = split(opening, separator, path), unsplit(others), lines.progress == 1

    def batches() -> Iterator[Callable[[], Rows]]:
        yield lambda: first
        yield from following
        if not last:
            again = itertools.islice(read_lines(path, encoding, scale), 1, None)
            for lines in unread.pop() if unread else again:
                yield from unsplit(parts(lines))

    form = f"text separated by {_SEPARATORS.get(separator, repr(separator))}"
    header = find_header(first, path, options.header, options.transpose, spaced=separator == " ")
    return Sheet(path, form, header, batches, {"separator": separator}, encoding)


def whole_sheet(rows: Rows, path: Path, form: str, line: int | None, keyed: bool) -> Sheet:
    """A sheet over rows that are all in memory."""
    return Sheet(path, form, find_header(rows, path, line, keyed), lambda: [lambda: rows])


def transposed(sheet: Sheet) -> Sheet:
    """A sheet with a column for each row. The first column gives the names."""
    names, kinds = sheet.header.names, sheet.header.kinds
    live = [j for j, name in enumerate(names) if written(name) or kinds[j]]
    # Among samples of numbers, a column of words describes the rows, wherever it stands.
    wordy = [j for j in live[1:] if kinds[j] == Cell.WORD]
    asides = set(wordy if 2 * len(wordy) < len(live) else ())
    asides.update(j for j in live[1:] if is_called(names[j], _ANNOTATION))
    live = [j for j in live if j not in asides]
    parts = [sheet.data(batch()) for batch in sheet.batches()]
    samples = pl.Series(["sample", *(shown(names[j]) for j in live[1:])])
    cells = pl.concat([samples, *(rows.take(live) for rows, _ in parts)])
    rows = Rows.of(cells, len(live)).transposed(len(live))
    turned = whole_sheet(rows, sheet.path, f"{sheet.form}, transposed", 1, keyed=True)
    if repeated := [name for name in turned.header.names if written(name) not in ("", name)]:
        raise TamisError(
            f"Several rows of {sheet.path} are called {written(repeated[0])!r}. "
            "Give each its own name, or keep one of them."
        )
    notes = [*sheet.header.notes, *(said for _, notes in parts for said in notes)]
    if skipped := [shown(names[j]) for j in sorted({*asides, *live[1 : turned.header.start - 1]})]:
        notes.append(note("reading.annotations", columns=skipped, file=sheet.path.name))
    header = replace(turned.header, notes=notes, units={})
    return replace(turned, header=header, encoding=sheet.encoding)
