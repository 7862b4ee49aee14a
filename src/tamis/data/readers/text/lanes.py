"""How each column of a sheet is parsed: as numbers, as dates or as text."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tamis.arrays import Ints
from tamis.data.readers.names import TIME, is_called, shown, written
from tamis.data.readers.plan import Plan
from tamis.data.readers.text.header import Cell
from tamis.data.readers.text.sheets import Sheet
from tamis.data.readers.values.columns import holds_numbers, matches
from tamis.data.readers.values.numbers import EITHER_WAY, Mark, parse_numbers
from tamis.data.readers.values.states import STATE
from tamis.errors import TamisError

WIDE = 1_000  # columns, beyond which a call to Polars for each one in each batch is too slow

_ABSENT = 2**31  # A position past the end of every row.


@dataclass(frozen=True, eq=False)
class Lanes:
    """The names of the columns to parse in each way, and the likely decimal mark.

    Attributes:
        date_order: That of an earlier file.
        late_dates: The columns among `texts` that hold dates.
    """

    numbers: list[str]
    dates: list[str]
    texts: list[str]
    decimal: Mark | None
    date_order: str | None = None
    late_dates: set[str] = field(default_factory=set)

    @functools.cached_property
    def labels(self) -> pl.Series:
        return pl.Series("column", self.numbers, pl.Categorical)


def choose_lanes(
    sheet: Sheet, names: list[str], categorical: set[str], numeric: set[str], options: Plan
) -> Lanes:
    # Another kind of file may have another decimal mark, so the earlier one only settles a tie.
    alike, prior = options.earlier.get("format") == sheet.form, options.prior("decimal")
    decimal = options.decimal or sheet.decimal or (prior if alike else None)
    if decimal is None and (unclear := _unclear_mark(sheet)) and not (decimal := prior):
        raise TamisError(
            f"{sheet.path} has {unclear!r}, where the mark may be for "
            "decimals or thousands. Give --decimal '.' or --decimal ','."
        )
    lanes = Lanes([], [], [], decimal, options.prior("date_order"))
    header, rows = sheet.header, sheet.opening()
    # Identifiers and nanosecond clocks have more digits than a float holds.
    top = rows[rows.lines == header.start].take(np.arange(len(header.names)))
    long = {header.names[j] for j in matches(top, r" *-?\d{16,19} *").arg_true()}
    wordy = {
        Cell.WORD,
        Cell.CLOCK,
        *([Cell.DATE] if options.date_format or len(names) > WIDE else []),
    }
    # A batch of a wide file has so few dates that it is quicker to parse them all at the end.
    late = options.wanted is not None and header.width > WIDE // 10
    kinds = dict(zip(header.names, header.kinds.tolist(), strict=True))
    for name in names:
        kind = kinds[name]
        if name in categorical or name in long or shown(name) in options.known_labels:
            lanes.texts.append(name)
        elif name in numeric:
            lanes.numbers.append(name)
        elif kind in wordy or (options.date_format and is_called(name, TIME)):
            lanes.texts.append(name)
        elif kind == Cell.DATE and late:
            lanes.texts.append(name)
            lanes.late_dates.add(name)
        else:
            (lanes.dates if kind == Cell.DATE else lanes.numbers).append(name)
    return lanes


def _unclear_mark(sheet: Sheet) -> str | None:
    """With nothing to tell the mark, 1.250 among whole numbers may well be over a thousand."""
    sample, width = sheet.header.sample, sheet.header.width
    unclear, whole = (matches(sample, form).to_numpy() for form in (EITHER_WAY, r"\d{3}"))
    mixed = unclear.reshape(-1, width) & whole.reshape(-1, width).any(axis=0)
    # Semicolons are a sign of decimal commas, and commas of decimal points.
    european = "semicolons" in sheet.form and unclear.any() and whole.any()
    if european or (mixed.any() and "commas" not in sheet.form):
        return sample[int(unclear.argmax())]
    return None


def lane_positions(sheet: Sheet, lanes: Lanes, strict: bool) -> list[Ints]:
    """Where the columns of each lane are in a sheet, which need not be the first one."""
    header, wanted = sheet.header, (lanes.numbers, lanes.dates, lanes.texts)
    position = {name: j for j, name in enumerate(header.names)}
    known = {name for lane in wanted for name in lane}
    lacking = [name for name in known.difference(position) if written(name)]
    others = position.keys() - known if strict else ()
    extra = [name for name in others if written(name) or header.kinds[position[name]]]
    if lacking or extra:
        raise different_columns(str(sheet.path), lacking, extra)
    return [np.array([position.get(name, _ABSENT) for name in lane], np.uint32) for lane in wanted]


def different_columns(place: str, lacking: list[str], extra: list[str]) -> TamisError:
    difference = f"lacks {shown(min(lacking))!r}" if lacking else f"adds {shown(min(extra))!r}"
    return TamisError(
        f"Files are stacked by rows, so they need the same columns, but {place} {difference}. "
        "To add columns from a second file, give it with --labels."
    )


def mixed_columns(
    columns: Mapping[str, pl.Series],
    tally: pl.DataFrame,
    lanes: Lanes,
    numeric: set[str],
    options: Plan,
) -> list[str]:
    """The columns of the number lane that need all the rules for text."""
    words = tally["text"].unique().cast(pl.String)
    words = words.filter(~matches(words, STATE) & ~words.is_in(options.missing))
    other_mark = parse_numbers(words, ".").fill_null(parse_numbers(words, ",")).is_not_null()
    amounts = set() if options.decimal else set(words.filter(other_mark))
    text = pl.col("text").cast(pl.String)
    by_column = tally.filter(text.is_in(words.implode())).group_by("column").agg(text, "len")
    worded = {name: (own, counts) for name, own, counts in by_column.iter_rows()}

    def is_mixed(name: str, own: list[str], counts: list[int]) -> bool:
        if not amounts.isdisjoint(own):
            return True
        column = columns[name]
        if name in numeric or (column.dtype != pl.Int64 and column.count() >= sum(counts)):
            return False
        return not holds_numbers(column.alias("").drop_nulls().to_numpy(), own, np.array(counts))

    return [name for name in lanes.numbers if name in worded and is_mixed(name, *worded[name])]
