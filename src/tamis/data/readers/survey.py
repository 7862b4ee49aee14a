"""The health of each column of a frame that has been read."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from tamis.data.readers.names import shown
from tamis.data.readers.reading import Reading
from tamis.data.sentinels import likely

_SHORTEST_FLAT = 20  # rows


class Flat(NamedTuple):
    """A stretch of rows with one value. `start` counts from 0."""

    start: int
    rows: int
    value: float


class Health(NamedTuple):
    """One column.

    Attributes:
        type: `number`, `boolean`, `time` or `category`.
        unit: What the file's row of units says.
        gaps: The cells without a usable value.
        causes: The gaps by their wording, commonest first. On a grid, these count readings.
        flat: The longest stretch at one value, if that is unusual for the column.
        stand_in: A likely sentinel, under the name that `inspect --json` gives it.
    """

    name: str
    type: str
    unit: str | None
    gaps: int
    causes: dict[str, int]
    flat: Flat | None
    stand_in: float | None


def survey(reading: Reading) -> list[Health]:
    """The health of every column, in the frame's order."""
    worded: dict[str, dict[str, int]] = defaultdict(dict)
    for name, text, count in reading.tally.iter_rows():
        worded[shown(name)][text] = count
    healths = []
    for column in reading.frame:
        name, kind = column.name, _type(column.dtype)
        values = column.to_numpy() if kind == "number" else np.empty(0)
        n_infinite = int(np.isinf(values).sum())
        n_empty = int(np.isnan(values).sum()) if kind == "number" else column.null_count()
        causes = {**worded[name], "(infinite)": n_infinite}
        if not reading.resampled:
            causes["(empty)"] = n_empty - sum(worded[name].values())
        ranked = sorted(causes.items(), key=lambda cause: (-cause[1], cause[0]))
        causes = {text: count for text, count in ranked if count > 0}
        unit, n_gaps = reading.units.get(name) or None, n_empty + n_infinite
        healths.append(Health(name, kind, unit, n_gaps, causes, _flat(values), likely(values)))
    return healths


def _type(dtype: pl.DataType) -> str:
    if dtype.is_numeric():
        return "number"
    return "boolean" if dtype == pl.Boolean else "time" if dtype.is_temporal() else "category"


def _flat(values: np.ndarray) -> Flat | None:
    """The longest run, if the column is constant or the run is far longer than its others.

    A valve or a sorted code stays put by nature, so a column needs 10 values to count as stuck.
    """
    rows = np.flatnonzero(np.isfinite(values))
    known = values[rows]
    if len(known) < 2:
        return None
    starts = np.flatnonzero(np.append(True, known[1:] != known[:-1]))
    lengths = np.diff(starts, append=len(known))
    longest = int(lengths.argmax())
    unusual = lengths[longest] >= max(_SHORTEST_FLAT, 10 * lengths.mean())
    if len(starts) > 1 and not (unusual and len(np.unique(known[starts])) >= 10):
        return None
    return Flat(int(rows[starts[longest]]), int(lengths[longest]), float(known[starts[longest]]))
