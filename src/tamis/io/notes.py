"""What a user should hear about a frame that has been read."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from tamis.errors import counted, listing
from tamis.io.names import is_called, shown
from tamis.io.reading import Reading
from tamis.io.standins import likely_stand_ins

_GLANCE = 20_000_000  # The cells that are searched for stand-ins; `tamis inspect` searches all.


class Remarks(NamedTuple):
    """What there is to say about some columns, in a form that adds up."""

    notes: tuple[str, ...]
    tally: pl.DataFrame
    stand_ins: dict[str, float]

    @classmethod
    def on(cls, reading: Reading, n_columns: int) -> "Remarks":
        """On some of the `n_columns` columns of a table, or on all of them."""
        glance = reading.frame.head(max(1_000, _GLANCE // max(n_columns, 1)))
        notes = (*reading.notes, _day_number_note(reading.frame))
        return cls(notes, reading.tally, likely_stand_ins(glance))


def as_notes(remarks: Sequence[Remarks]) -> tuple[str, ...]:
    stand_ins = {name: value for one in remarks for name, value in one.stand_ins.items()}
    notes = [note for one in remarks for note in one.notes]
    notes += [_gap_note(pl.concat(one.tally for one in remarks)), _stand_in_note(stand_ins)]
    return tuple(dict.fromkeys(filter(None, notes)))


def _gap_note(tally: pl.DataFrame) -> str:
    """The cells that became gaps, counted by their wording."""
    if tally.is_empty():
        return ""
    by_text = tally.group_by("text").agg(pl.sum("len")).iter_rows()
    ranked = sorted(by_text, key=lambda row: (-row[1], row[0]))
    causes = [f"{text[:60]!r} ({count:,})" for text, count in ranked[:5]]
    causes += [counted(len(ranked) - 5, "other wording")] if len(ranked) > 5 else []
    columns = sorted(map(shown, tally["column"].unique()))
    where = listing(columns) if len(columns) <= 3 else counted(len(columns), "column")
    n_cells = sum(count for _, count in ranked)
    return f"Read {counted(n_cells, 'cell')} in {where} as gaps: {', '.join(causes)}."


def _stand_in_note(likely: dict[str, float]) -> str:
    """The numbers that may stand for gaps, and the option that says so."""
    if not likely:
        return ""
    values = [f"{value:.10g}" for value in sorted(set(likely.values()))[:3]]
    return (
        f"{' and '.join(values)} may stand for a gap in {listing(likely)}. "
        f"If so, give {' '.join(f'--missing={value}' for value in values)}."
    )


def _day_number_note(frame: pl.DataFrame) -> str:
    """Spreadsheets count days from 1900, and an export may show that count instead of a date."""
    names = frame.columns
    for name in names[:3] + names[-3:]:
        dated = is_called(name, "date|time|datetime|timestamp") and frame[name].dtype.is_numeric()
        if dated and frame[name].count() and frame[name].is_between(29_000, 60_000).all():
            return (
                f"Column {name!r} looks like a spreadsheet's day numbers, and stays a number. "
                "Format it as dates and save it again to use it as time."
            )
    return ""
