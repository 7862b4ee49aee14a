"""Where the table begins in a file, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import numpy as np
import polars as pl

from tamis.arrays import Array, Bools
from tamis.data.readers.names import TIME, check_width, distinct_names, is_called, written
from tamis.data.readers.text.cells import Rows, is_filled
from tamis.data.readers.values.columns import matches
from tamis.data.readers.values.dates import CLOCK, DATE
from tamis.data.readers.values.numbers import parse_numbers
from tamis.data.readers.values.states import STATE
from tamis.errors import TamisError, counted
from tamis.notes import Note, note

# These bound the top of a file that is examined to find its header.
_SAMPLE_ROWS, _SAMPLE_CELLS = 400, 50_000
COMMENT = ("#", "!")  # The second is GEO's.
_KEY = rf"{TIME}|id|no|nr|index|name|sample"  # what a first column is called


class Cell(IntEnum):
    BLANK = 0
    STATE = 1
    WORD = 2
    NUMBER = 3
    DATE = 4
    CLOCK = 5


@dataclass(frozen=True, eq=False)
class Header:
    """What the first rows of a file say about all of them.

    Attributes:
        names: One for each column, made distinct by `distinct_names`.
        kinds: The commonest kind of `Cell` in each column, blanks and states aside.
        line: The line that holds the names, or 0.
        start: The first line that may hold data.
        fewest: The number of cells that a row must have.
        units: The text below each name, where there is a row of units.
        sample: The cells of the first rows of data, `width` of each.
    """

    names: list[str]
    kinds: Array
    line: int
    start: int
    fewest: int
    units: dict[str, str]
    sample: pl.Series
    width: int
    notes: list[Note]


def find_header(
    rows: Rows, path: Path, line: int | None, keyed: bool = False, spaced: bool = False
) -> Header:
    """Tell titles, names and units from data in the first batch of a file.

    Args:
        rows: The first batch.
        path: The file, for messages.
        line: The line that the user gave for the names, or 0 for none.
        keyed: The file is known to have names, even if they are all numbers.
        spaced: Spaces separate the fields, and so the words of a title.
    """
    rows = _first_rows(rows, path, line)
    width = _usual_length(rows)
    check_width(int(rows.lengths.max()), path)
    cells = rows.take(np.arange(width)).str.strip_chars()
    grid = classify(cells).reshape(len(rows), width)
    kinds = _column_kinds(grid[len(rows) // 2 :] if len(rows) < 40 else grid[len(rows) // 4 :])
    at = _names_row(rows, grid, kinds, keyed) if line is None else _given_row(rows, line, path)
    if line is None and (late := _names_below_preamble(rows, grid, kinds, at or 0)):
        at = late
    if line is None and at and (kinds <= Cell.WORD).all() and _recurs(cells, at, width):
        at = None  # Nothing but its place made that line the names, so the real ones did not fit.
    titles = (rows.lengths < width - 1) & (spaced and line is None and (kinds == Cell.NUMBER).all())
    if at is None or titles[at]:
        return _without_names(rows, grid, kinds, cells, path, titles, asked=line == 0)
    start = at + 1
    while start < len(rows) - 1 and (
        _describes(grid[start], kinds, cells[start * width :]) or _is_axis(rows[start:], kinds)
    ):
        start += 1
    if start == len(rows):
        raise TamisError(f"{path} has column names on line {rows.lines[at]:,} but no rows of data.")
    kinds = _column_kinds(grid[start:])
    names = _names(rows, at, start, kinds)
    named = [j for j, name in enumerate(names) if name]
    fewest = 1 + max([0, *named[-1:], *np.flatnonzero(kinds)[-1:]])
    if len(names) < fewest:
        raise ragged(rows[start + int(np.argmax(rows.lengths[start:] > len(names))) :], path, names)
    names = distinct_names(names)
    notes = []
    if at:
        notes.append(note("reading.above_names", lines=at, file=path.name))
    if start > at + 1:
        below = int(rows.lines[at + 1])
        notes.append(note("reading.units", lines=start - at - 1, file=path.name, line=below))
    if len(names) > rows.lengths[at] and not written(names[0]):
        notes.append(note("reading.row_names", file=path.name))
    units = dict(zip(names, rows.texts(at + 1), strict=False)) if start > at + 1 else {}
    kinds = np.append(kinds, np.zeros(len(names), kinds.dtype))[: len(names)]
    line, first = int(rows.lines[at]), int(rows.lines[start])
    return Header(names, kinds, line, first, fewest, units, cells[start * width :], width, notes)


def ragged(rows: Rows, path: Path, names: list[str]) -> TamisError:
    """The error for a first row of the wrong length."""
    length = int(rows.lengths[0])
    if rows.last and len(rows) == 1 and length < len(names):
        remedy = "The file seems cut short: export it again, or delete that line."
    else:
        remedy = "Correct that line, or give --separator or --header."
    return TamisError(
        f"Line {rows.lines[0]:,} of {path} has {counted(length, 'field')}, "
        f"but the table has {counted(len(names), 'column')}. {remedy}"
    )


def _first_rows(rows: Rows, path: Path, line: int | None) -> Rows:
    """A sample from the top, without empty rows."""
    comments = rows[:_SAMPLE_ROWS].take([0]).str.starts_with("!").fill_null(True).to_numpy()
    top = max(int(np.searchsorted(rows.lines, line or 0)), int(comments.argmin()))
    enough = int(np.searchsorted(rows.lengths[top:].cumsum(), _SAMPLE_CELLS)) + 8
    sample = rows[: top + min(enough, _SAMPLE_ROWS)]
    sample = sample[sample.filled_from(0)]
    if not len(sample):
        raise TamisError(f"{path} is empty, or starts with hundreds of empty lines.")
    return sample


def _usual_length(rows: Rows) -> int:
    """The commonest number of cells in a row.

    Titles come first, so a row of the later half counts for nearly two. A row of one cell is
    usually a title or a remark, and counts for a fifth.
    """
    weights = np.where(np.arange(len(rows)) < len(rows) // 2, 1.0, 1.9)
    return int(np.bincount(rows.lengths, weights * np.where(rows.lengths > 1, 1, 0.2)).argmax())


def classify(cells: pl.Series) -> Array:
    """The kind of `Cell` that each is."""
    kinds = np.where(is_filled(cells), Cell.NUMBER, Cell.BLANK).astype(np.int8)
    left = np.flatnonzero((kinds > 0) & np.isnan(cells.cast(pl.Float64, strict=False).to_numpy()))
    text = cells.gather(left)
    kinds[left] = np.select(
        [
            matches(text, STATE).to_numpy(),
            matches(text, DATE).to_numpy(),
            matches(text, CLOCK).to_numpy(),
            parse_numbers(text.str.replace_all("[.,]", ""), ".").is_not_null().to_numpy(),
        ],
        [Cell.STATE, Cell.DATE, Cell.CLOCK, Cell.NUMBER],
        Cell.WORD,
    )
    return kinds


def _column_kinds(grid: Array) -> Array:
    counts = np.stack([(grid == kind).sum(axis=0) for kind in Cell])
    telling = Cell.CLOCK - counts[: Cell.STATE : -1].argmax(axis=0)  # A value beats a word.
    return np.where(counts[Cell.WORD :].any(axis=0), telling, counts[Cell.STATE] > 0)


def _recurs(cells: pl.Series, row: int, width: int) -> bool:
    own, below = cells[row * width :][:width], cells[(row + 1) * width :]
    return 2 * own.is_in(below.implode()).sum() > width


def _given_row(rows: Rows, line: int, path: Path) -> int | None:
    if line and line not in rows.lines:
        raise TamisError(f"--header is {line}, but that line of {path} holds no names.")
    return int(np.searchsorted(rows.lines, line)) if line else None


def _names_row(rows: Rows, grid: Array, kinds: Array, keyed: bool) -> int | None:
    """The first row that names every column, above the first that is plainly data."""
    live, valued = kinds > Cell.BLANK, kinds > Cell.WORD
    filled = ((grid > Cell.BLANK) & live).sum(axis=1)
    fits = (grid == kinds) & valued
    timed = (fits & (kinds >= Cell.DATE)).any(axis=1)
    misfits = ((grid > Cell.STATE) & ~fits & valued).any(axis=1)
    broad = 2 * filled >= max(live.sum(), min(4, 2 * live.sum()))
    data = broad & (rows.lengths >= grid.shape[1]) & fits.any(axis=1) & (timed | ~misfits)
    labels = rows.take([0]).str.strip_chars().fill_null("").to_list()
    data &= [not label.startswith("!") for label in labels]
    first = int(data.argmax()) if data.any() else len(rows)
    if not valued.any():
        misfits = np.ones(len(rows), bool)
    above = [int(i) for i in np.flatnonzero((broad & misfits)[:first])]
    above = [i for i in above if keyed or _may_be_names(_numbers(rows, i, fits[i]))]
    # A comment holds the names only where nothing else does, and then it is the last one.
    comments = [i for i in above if labels[i].startswith(COMMENT)]
    overlong = rows[:first].filled_from(grid.shape[1] + 1)
    for i in [*(i for i in above if i not in comments), *reversed(comments)]:
        # The names of the rows may have no name of their own, with or without a place for it.
        own = grid[i, :-1] if rows.lengths[i] == grid.shape[1] - 1 else grid[i, 1:][live[1:]]
        if own.all() and not overlong[i] and 2 * len(set(rows.texts(i))) > filled[i]:
            return i
    # Masses and gene numbers may be names too, as a first cell such as "sample" shows.
    top = min(first, len(rows) - 1)
    keyed = keyed or (is_called(labels[top], _KEY) and len(set(labels[top:])) == len(rows) - top)
    if first < len(rows) - 1 and (keyed or _numbers_are_names(rows[first:], grid[first:], kinds)):
        return first
    # Where cells are merged, two rows name the columns between them.
    for i in above:
        complete = i - 1 in above and (grid[i - 1 : i + 1, live] > Cell.BLANK).any(axis=0).all()
        if complete and filled[i - 1] < live.sum():
            return i
    if above:
        return max(above, key=filled.__getitem__)
    return 0 if not valued.any() else None


def _names_below_preamble(rows: Rows, grid: Array, kinds: Array, at: int) -> int | None:
    """Names that follow an empty line, below settings that only look like a table."""
    if is_called(rows.texts(at)[0], _KEY):  # These are names, and what follows may be units.
        return None
    live, valued = kinds > Cell.BLANK, kinds > Cell.WORD
    is_data = ((grid == kinds) | ~live).all(axis=1)
    steps = np.diff(rows.lines)
    opens = np.append(False, steps > 1) & np.append(steps == 1, False)
    for i in np.flatnonzero(opens & (grid[:, live] == Cell.WORD).all(axis=1)).tolist():
        distinct = len(set(filter(None, rows.texts(i)))) >= live.sum()
        if i > at and valued.any() and distinct and not is_data[at:i].any():
            return i
    return None


def _numbers(rows: Rows, row: int, where: Bools) -> Array:
    cells = rows[row : row + 1].take(np.flatnonzero(where)).str.replace(",", ".", literal=True)
    return cells.str.strip_chars().cast(pl.Float64, strict=False).to_numpy()


def _may_be_names(numbers: Array) -> bool:
    """Years and sensor numbers may be names, as may rising wavelengths. Measurements are not."""
    return bool((numbers == np.floor(numbers)).all()) or (len(numbers) > 2 and _is_sorted(numbers))


def _numbers_are_names(rows: Rows, grid: Array, kinds: Array) -> bool:
    """Whether the first row counts up, as 0, 1, 2 or wavelengths do, and the next do not."""

    def counts_up(row: int) -> bool:
        numbers = _numbers(rows, row, kinds == Cell.NUMBER)
        even = len(numbers) >= 3 and len(set(np.diff(numbers))) == 1
        return (even or len(numbers) >= 10) and _is_sorted(numbers)

    if (grid[0] >= Cell.DATE).any():
        return False
    if _is_axis(rows, kinds):
        return True
    top, below = (_numbers(rows, row, kinds == Cell.NUMBER) for row in (0, 1))
    if len(top) == 2 and top[1] == top[0] + 1 and not (top % 1).any() and (below % 1).all():
        return True
    corner = grid[0, 0] == Cell.BLANK and grid[0, 1:].all() and grid[1:, 0].all()
    return bool(corner) or (counts_up(0) and not any(map(counts_up, range(1, min(len(rows), 4)))))


def _is_sorted(numbers: Array) -> bool:
    return bool((numbers[1:] > numbers[:-1]).all() or (numbers[1:] < numbers[:-1]).all())


def _describes(row: Array, kinds: Array, cells: pl.Series) -> bool:
    """Whether a row holds units or descriptions: no value, and words that do not come again."""
    valued = kinds > Cell.WORD
    own, later = cells[: len(row)], cells[len(row) :]
    if len(row) > 1 and matches(own.fill_null(""), "[-=:+]*").all():  # a rule below the names
        return True
    # Limits and spans are numbers, but they have a label where the rows of data have a time.
    labelled = kinds[0] == Cell.DATE and row[0] != Cell.STATE and not re.search(r"\d", own[0] or "")
    if not valued.any() or ((row > Cell.WORD).any() and not labelled):
        return False
    wordy = (row == Cell.WORD) | (own == "-").fill_null(False).to_numpy()
    recurs = own.filter(row == Cell.WORD).is_in(later.drop_nulls().unique().implode()).any()
    # Sample S1 above S2 and S3 is data, even if all its values are words such as <LOD.
    shapes = cells.gather_every(len(row)).str.replace_all(r"\d+", "0")
    akin = kinds[0] == Cell.WORD and (shapes == shapes[:1]).sum() > max(2, len(shapes) / 2)
    return bool((wordy & valued).any()) and not recurs and not akin


def _is_axis(rows: Rows, kinds: Array) -> bool:
    """Whether the first row is a scale, such as wavelengths, or wavenumbers below those.

    It runs one way from end to end, as the last rows do not, and lies outside their range.
    """
    numeric = kinds == Cell.NUMBER
    if len(rows) < 4 or numeric.sum() < 8:  # Eight values fall in order once in 20,000 rows.
        return False
    if (kinds == Cell.DATE).any() or not _is_sorted(own := _numbers(rows, 0, numeric)):
        return False
    later = np.array([_numbers(rows, i, numeric) for i in range(len(rows) // 2, len(rows))[-20:]])
    low, high = np.fmin.reduce(later, axis=None), np.fmax.reduce(later, axis=None)
    return not any(map(_is_sorted, later)) and bool(((own < low) | (own > high)).mean() > 0.9)


def _names(rows: Rows, at: int, start: int, kinds: Array) -> list[str]:
    names = rows.texts(at)
    if names[0] == "#" and len(names) > len(kinds):
        del names[0]
    names[0] = re.sub(r"^# +(?=\S)", "", names[0])  # as NumPy writes a header
    if len(names) == len(kinds) - 1 and kinds[-1]:
        stamps = np.flatnonzero((kinds[:-1] == Cell.DATE) & (kinds[1:] == Cell.CLOCK))
        if len(stamps):  # Spaces separate the fields, and so the two halves of a timestamp.
            names.insert(stamps[0] + 1, "")
        elif not is_called(names[0], _KEY) and _are_row_names(rows[start:].take([0]), kinds[0]):
            names.insert(0, "")
    repeats = Counter(filter(None, names))
    # Repeated names over dates alone are the paired layout, which needs no others.
    undated = np.flatnonzero(kinds[: len(names)] != Cell.DATE) if at else ()
    clash = any(repeats[names[j]] > 1 for j in undated)
    groups = rows.texts(at - 1) if at else []
    if sum(map(bool, groups)) > 1 and len(groups) >= len(names):
        # A cell that is merged down over two rows has its text in the upper one.
        for j in np.flatnonzero(kinds[: len(names)]):
            names[j] = names[j] or groups[j]
    if clash and len(groups) > 1:
        # A group's name stands over its first column only.
        spread = pl.Series(groups + [""] * len(names)).replace("", None).forward_fill()
        return [
            f"{group or ''} {name}".strip() if repeats[name] > 1 else name
            for name, group in zip(names, spread, strict=False)
        ]
    return names


def _are_row_names(cells: pl.Series, kind: int) -> bool:
    """R writes a table with no place in the header for the names of its rows."""
    numbers = cells.cast(pl.Int64, strict=False).to_numpy()
    counter = len(cells) > 1 and numbers[0] in (0, 1) and (np.diff(numbers) > 0).all()
    return cells.n_unique() == len(cells) and bool(kind != Cell.NUMBER or counter)


def _without_names(
    rows: Rows, grid: Array, kinds: Array, cells: pl.Series, path: Path, titles: Bools, asked: bool
) -> Header:
    width = grid.shape[1]
    data = (rows.lengths >= width) & ((grid > Cell.WORD).any(axis=1) | (kinds <= Cell.WORD).all())
    start = int(data.argmax())
    above = [i for i in range(start) if not (titles[i] or rows.texts(i)[0].startswith(COMMENT))]
    if above and not asked:
        raise TamisError(
            f"Line {rows.lines[above[-1]]:,} of {path} does not name the "
            f"{counted(width, 'column')} below it. Give the right --separator, "
            "the line of names with --header, or --header 0 if there is none."
        )
    notes = [note("reading.above_data", lines=start, file=path.name)] if start else []
    if not asked:
        notes.append(note("reading.no_header", file=path.name, width=width))
    kinds, first = _column_kinds(grid[start:]), int(rows.lines[start])
    fewest = 1 + int(np.flatnonzero(kinds).max(initial=0))
    names = distinct_names([""] * width)
    return Header(names, kinds, 0, first, fewest, {}, cells[start * width :], width, notes)
