"""Finding a table's time axis and its series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tamis.arrays import Ints
from tamis.data.continuity import SHORTEST
from tamis.data.table import Kind, Table
from tamis.errors import TamisError
from tamis.notes import Note, note
from tamis.options.timing import TimeOptions
from tamis.rows import reach
from tamis.rows.clock import Clock, evident_clock, named_clock
from tamis.rows.layout import Layout, taken
from tamis.rows.order import Order
from tamis.rows.series import likely_keys, take_turns
from tamis.rows.steps import Calendar, regular_step
from tamis.rows.timeline import Timeline


@dataclass(frozen=True)
class Axis:
    """A table in time order.

    Attributes:
        table: All the columns, on the rows that have a time, by series and then oldest first.
        order: Each row's position in the table that was given.
    """

    table: Table
    layout: Layout
    timeline: Timeline
    notes: list[Note]
    order: Ints

    @property
    def column(self) -> str | None:
        """The name of the time column, if there is a single one."""
        return self.layout.time[0] if len(self.layout.time) == 1 else None

    def over(self, table: Table) -> "Axis":
        """The same axis for another view of the same rows."""
        return replace(self, table=table, timeline=replace(self.timeline, table=table))


def find_axis(
    table: Table,
    options: TimeOptions,
    groups: str | Ints | None = None,
    numbers: Sequence[str] = (),
    in_order: bool = False,
) -> Axis | None:
    """The time axis that the options name or the table offers, or None if there is none.

    Args:
        table: All the columns.
        options: What the user has said about time.
        groups: The column that tells series apart, or a code for each row.
        numbers: The numeric columns whose values are of the size of times.
        in_order: Whether rows follow each other, even if neither options nor columns say so.
    """
    if options.no_time:
        return None
    if options.time is not None:
        clock: Clock | None = named_clock(table, options.time)
    else:
        clock = evident_clock(table, numbers)
    if clock is None and not (in_order or options.ask_for_order):
        return None
    layout, order = _series(table, Layout(ordered=True, times=clock), groups)
    if len(order.rows) < 2 or np.ptp(order.times) == 0:
        if not (in_order or options.ask_for_order or options.skip):
            return None
        raise TamisError("The table has fewer than two different times. Give a longer record.")

    step, n_rows = regular_step(order.moves, layout.clock), len(order.rows)
    length = n_rows
    if order.series is not None:  # that of the series in which a typical row lies
        length = int(np.median(np.bincount(order.series)[order.series]))
    layout = replace(
        layout,
        step=step,
        max_lag=reach.max_lag(options.max_lag, step, layout.clock, n_rows, length),
        horizon=reach.horizon(options.horizon, step, layout.clock, length),
        calendar=Calendar.find(order.times, step) if step and layout.clock else None,
    )
    table = taken(table, order.rows)
    timeline = replace(layout.timeline(order), table=table, open_ended=options.max_lag is None)
    notes = [*_choice(table, clock, options), *order.notes, *_summary(layout, timeline)]
    return Axis(table, layout, timeline, notes, order.rows)


def _series(table: Table, layout: Layout, groups: str | Ints | None) -> tuple[Layout, Order]:
    """The layout with the series that the user named, or that give the rows a regular step."""
    if groups is not None:
        if isinstance(groups, str):
            return (layout := replace(layout, series=(groups,))), layout.order(table)
        given = layout.order(table, groups)
        for panel, order in _panels(table, layout, layout.order(table)):
            if np.array_equal(np.sort(_starts(order)), np.sort(_starts(given))):
                return panel, order  # New data can be told apart by this column.
        return replace(layout, stacked=True), given
    single = layout.order(table)
    if not regular_step(single.moves, layout.clock):
        return next(_panels(table, layout, single), (layout, single))
    # Machines that are logged in turn keep a regular step between them, but so do weekdays.
    labels = table.keep(np.flatnonzero(table.categorical))
    for panel, order in _panels(table, layout, single, labels) if labels.n_columns else ():
        if take_turns(table, order, single):
            return panel, order
    return layout, single


def _panels(
    table: Table, layout: Layout, single: Order, labels: Table | None = None
) -> Iterator[tuple[Layout, Order]]:
    """The ways to split the rows into series with a regular step, by `labels` or by any column."""
    if layout.times is None or len(single.rows) < 2 * SHORTEST:
        return
    unfit = [*layout.time, *table.names[table.kinds == Kind.TIME]]
    keyed = [replace(layout, series=names) for names in likely_keys(labels or table, single, unfit)]
    for panel in keyed + [replace(layout, stacked=True)] * (labels is None):
        order = panel.order(table)
        if 2 <= len(_starts(order)) <= len(order.rows) / SHORTEST:
            step = regular_step(order.moves, layout.clock)
            # Batches that follow each other are one series.
            if step and len(_starts(order)) * step + order.moves.sum() > 1.1 * np.ptp(order.times):
                yield panel, order


def _starts(order: Order) -> Ints:
    """The given position of the first row of each series."""
    assert order.series is not None
    return order.rows[np.diff(order.series, prepend=-1) != 0]


def _choice(table: Table, clock: Clock | None, options: TimeOptions) -> list[Note]:
    if clock is None or options.time is not None:
        return []
    others = [name for name in table.names[table.kinds == Kind.TIME] if name not in clock.columns]
    return [note("rows.axis", names=list(clock.columns), form=clock.form, others=others)]


def _summary(layout: Layout, timeline: Timeline) -> list[Note]:
    notes = []
    if timeline.series is not None:
        count = len(np.unique(timeline.series))
        notes.append(note("rows.series", count=count, names=list(layout.series)))
    if timeline.step is None:
        return [*notes, note("rows.irregular")]
    if timeline.max_lag:
        notes.append(note("rows.reach", reach=timeline.describe(timeline.max_lag)))
    else:
        notes.append(note("rows.no_reach"))
    if timeline.horizon:
        notes.append(note("rows.horizon", ahead=timeline.describe(timeline.horizon)))
    if timeline.reopenings is not None:
        notes.append(note("rows.calendar", count=int(timeline.reopenings.sum())))
    if timeline.n_holes:
        notes.append(note("rows.holes", count=timeline.n_holes))
    return notes
