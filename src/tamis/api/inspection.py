"""What a file holds, before anything is selected from it."""

from typing import Any, TypedDict

import numpy as np
import polars as pl

from tamis.data.readers.files import read_files
from tamis.data.readers.paths import find_files
from tamis.data.readers.survey import Health, survey
from tamis.data.table import as_table
from tamis.errors import unknown
from tamis.options.reading import ReadOptions
from tamis.options.timing import TimeOptions
from tamis.rows.axis import find_axis
from tamis.rows.tags import Tags


class TimeSummary(TypedDict):
    column: str
    first: str
    last: str
    step: float | None
    step_text: str
    holes: int | None
    repeats: int


class FlatRun(TypedDict):
    rows: int
    value: float
    from_row: int
    from_time: str | None


class ColumnHealth(TypedDict):
    """A `Health`."""

    name: str
    type: str
    unit: str | None
    gaps: int
    causes: dict[str, int]
    flat: FlatRun | None
    stand_in: float | None


class Inspection(TypedDict):
    """What `tamis inspect --json` prints."""

    files: list[str]
    read_as: dict[str, str]
    rows: int
    time: TimeSummary | None
    units: dict[str, list[str]]
    columns: list[ColumnHealth]
    notes: list[str]


def inspect_files(paths: Any, options: ReadOptions, timing: TimeOptions) -> Inspection:
    """How files were read, their time axis and units, and each column's health, as plain data."""
    files = find_files(paths)
    reading = read_files(files, options)
    frame = reading.frame
    time, time_notes = _time_axis(frame, timing)
    stamps = frame[time["column"]] if time else None
    return {
        "files": [str(path) for path in files],
        "read_as": {subject.lower().replace(" ", "_"): f for subject, f in reading.facts.items()},
        "rows": frame.height,
        "time": time,
        "units": Tags.read(frame.columns, timing).units,
        "columns": [_column(health, stamps) for health in survey(reading)],
        "notes": list(map(str, [*reading.notes, *time_notes])),
    }


def _time_axis(frame: pl.DataFrame, timing: TimeOptions) -> tuple[TimeSummary | None, list[str]]:
    if timing.time is not None and timing.time not in frame.columns:
        raise unknown("column", timing.time, frame.columns)
    stamps = [c for c in frame if c.name == timing.time or c.dtype == pl.Datetime]
    axis = find_axis(as_table(pl.DataFrame(stamps)), timing) if stamps else None
    if axis is None:
        return None, []
    timeline = axis.timeline
    steps = np.diff(timeline.times)
    time: TimeSummary = {
        "column": axis.layout.time[0],
        "first": timeline.ends[0],
        "last": timeline.ends[1],
        "step": timeline.step,
        "step_text": timeline.describe(1) if timeline.step else "irregular",
        "holes": int((steps > 1.5 * timeline.step).sum()) if timeline.step else None,
        "repeats": len(timeline.times) - len(np.unique(timeline.times)),
    }
    about_selecting = "rows.axis", "rows.reach", "rows.no_reach"
    return time, [str(note) for note in axis.notes if note.kind not in about_selecting]


def _column(health: Health, stamps: pl.Series | None) -> ColumnHealth:
    flat: FlatRun | None = None
    if health.flat:
        start, rows, value = health.flat
        since = None if stamps is None or stamps[start] is None else str(stamps[start])
        flat = {"rows": rows, "value": value, "from_row": start + 1, "from_time": since}
    return {
        "name": health.name,
        "type": health.type,
        "unit": health.unit,
        "gaps": health.gaps,
        "causes": health.causes,
        "flat": flat,
        "stand_in": health.stand_in,
    }
