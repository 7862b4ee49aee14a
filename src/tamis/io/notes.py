"""What a user should hear about a frame that has been read."""

import polars as pl

from tamis.errors import counted, listing
from tamis.io.names import is_called, shown
from tamis.io.standins import likely_stand_ins

_GLANCE = 20_000_000  # The cells that are searched for stand-ins; `tamis inspect` searches all.


def gap_note(gaps: pl.DataFrame) -> str:
    """The cells that became gaps, counted by their wording."""
    if gaps.is_empty():
        return ""
    tally = sorted(gaps["text"].value_counts().iter_rows(), key=lambda row: (-row[1], row[0]))
    causes = [f"{text[:60]!r} ({count:,})" for text, count in tally[:5]]
    causes += [counted(len(tally) - 5, "other wording")] if len(tally) > 5 else []
    columns = sorted(map(shown, gaps["column"].unique()))
    where = listing(columns) if len(columns) <= 3 else counted(len(columns), "column")
    return f"Read {counted(len(gaps), 'cell')} in {where} as gaps: {', '.join(causes)}."


def stand_in_note(frame: pl.DataFrame) -> str:
    """The numbers that may stand for gaps, and the option that says so."""
    if not (likely := likely_stand_ins(frame.head(max(1_000, _GLANCE // max(frame.width, 1))))):
        return ""
    values = [f"{value:.10g}" for value in sorted(set(likely.values()))[:3]]
    return (
        f"{' and '.join(values)} may stand for a gap in {listing(likely)}. "
        f"If so, give {' '.join(f'--missing={value}' for value in values)}."
    )


def day_number_note(frame: pl.DataFrame) -> str:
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
