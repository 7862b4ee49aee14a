"""Putting rows in the order of their series and time, and merging exports that overlap."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.readers.values.order import swap_day_and_month
from tamis.data.scan import scan
from tamis.data.table import Block, Table
from tamis.notes import Note, note
from tamis.rows.steps import DAY, HOUR, moves_within

COMPARED = 128  # pairs of rows that show whether those of one time are the same reading
ROUNDING = 0.2  # Two exports of a reading differ by less than this share of a step's change.


@dataclass(frozen=True, eq=False)
class Order:
    """The rows that have a time, by series and then oldest first.

    Attributes:
        rows: Their positions in the table that was given.
        times: Their times.
        series: A code for each, if there are several series.
        places: For each given row, the place here of itself or its twin; −1 without a time.
        notes: What was done to get there.
    """

    rows: Ints
    times: Floats
    series: Ints | None
    places: Ints
    notes: tuple[Note, ...]

    @property
    def moves(self) -> Floats:
        return moves_within(self.times, self.series)


def in_order(table: Table, stamps: Floats, dated: bool, series: Ints | None = None) -> Order:
    """Order a table's rows, given the time of each (NaN for none) and perhaps its series."""
    if series is None and len(stamps) > 1 and (stamps[1:] > stamps[:-1]).all():
        return Order(rows := np.arange(len(stamps)), stamps, None, rows, ())
    rows = np.flatnonzero(~np.isnan(stamps))
    times, notes = stamps[rows], []
    if missing := len(stamps) - len(rows):
        notes.append(note("rows.timeless", count=missing))
    if series is not None:
        order = np.lexsort((times, series[rows]))
    else:
        direction = _direction(times, dated)
        if not direction and dated:
            repaired = swap_day_and_month(times, DAY)
            if direction := _direction(repaired, True):
                notes.append(note("rows.swapped", count=int((repaired != times).sum())))
                times = repaired
        if direction < 1:
            notes.append(note("rows.reversed" if direction else "rows.sorted"))
        order = np.arange(len(rows))[::direction] if direction else np.argsort(times, kind="stable")
    rows, times = rows[order], times[order]
    series = None if series is None else series[rows]

    repeated = np.zeros(len(rows), bool)  # by the next row
    repeated[:-1] = (np.diff(times) == 0) & (True if series is None else np.diff(series) == 0)
    if repeated.any() and _are_twins(table, rows, repeated):
        notes.append(note("rows.merged", count=int(repeated.sum())))
    else:
        repeated[:] = False
    places, kept = np.full(len(stamps), -1), ~repeated
    places[rows] = np.cumsum(kept) - kept
    series = None if series is None else series[kept]
    return Order(rows[kept], times[kept], series, places, tuple(notes))


def _direction(times: Floats, dated: bool) -> int:
    """1 if times rise, -1 if they fall, else 0. Clocks may go back an hour once a year."""
    for direction in (1, -1):
        ordered = times[::direction]
        steps = np.diff(ordered)
        back = np.flatnonzero(steps < 0)
        if not len(back):
            return direction
        rare = (np.diff(ordered[back]) > 300 * DAY).all()
        an_hour = ((steps[back] >= -HOUR) & (steps[back] <= -HOUR / 2)).all()  # less one step
        # After a change of clocks the same times come again, which a misplaced row's do not.
        if dated and rare and an_hour and all(ordered[row + 1] in ordered[:row] for row in back):
            return direction
    return 0


def _are_twins(table: Table, rows: Ints, repeated: Bools) -> bool:
    """Whether rows of one time hold the same readings, as where two exports overlap.

    One column of whole numbers or labels may differ: a row number, or the name of the export.
    """
    pairs = []
    for firsts in np.flatnonzero(repeated), np.flatnonzero(~repeated[:-1]):
        some = firsts[:: len(firsts) // COMPARED + 1]
        pairs += [rows[some], rows[some + 1]]
    edges = np.cumsum([len(some) for some in pairs[:-1]])
    differs, whole, agrees = scan(table.take(np.concatenate(pairs)), partial(_compare, edges))
    return bool(differs.sum() <= min((differs & whole).sum(), 1, agrees.sum() - 2))


def _compare(edges: Ints, block: Block) -> tuple[Bools, Bools, Bools]:
    """Whether each column differs within a time, holds whole numbers, and only differs between."""
    vectors = np.where(np.isfinite(vectors := block.vectors()), vectors, np.nan).astype(np.float64)
    first, twin, last, following = np.split(vectors, edges, axis=1)
    within, between = (
        np.nansum(change, axis=1) / np.maximum((change >= 0).sum(axis=1), 1)
        for change in (np.abs(first - twin), np.abs(last - following))
    )
    differs = within > ROUNDING * between
    whole = np.count_nonzero(np.abs(vectors - np.round(vectors)) > 0, axis=1) == 0
    return differs, whole, ~differs & (between > 0)
