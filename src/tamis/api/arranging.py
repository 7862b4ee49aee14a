"""A table put in order and cleared of what is no reading, once for all targets."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from tamis.api.screening import Screen
from tamis.arrays import Ints
from tamis.data import sentinels
from tamis.data.table import Kind, Table
from tamis.errors import TamisError
from tamis.notes import Note, note
from tamis.options.timing import TimeOptions
from tamis.rows.axis import Axis, find_axis
from tamis.rows.layout import Layout
from tamis.rows.outliers import explanation


class Arrangement:
    """What a table shows of its rows and cells, whatever the target.

    Args:
        table: As it was read.
        timing: What the user has said about time.
        groups: The column of groups, or a code for each row.
        real: The numbers that are no sentinels.
        in_order: Whether the rows follow each other, even if nothing else says so.

    Attributes:
        table: In time order if there is an `axis`, and with gaps for what is no reading.
        layout: How it came to be so.
    """

    def __init__(
        self,
        table: Table,
        timing: TimeOptions,
        groups: str | Ints | None,
        real: Collection[float],
        in_order: bool,
    ) -> None:
        self.timing, self.real = timing, real
        # It takes a screen to find a time among numbers, and another once the rows are in order.
        stamped = timing.time is not None or (table.kinds == Kind.TIME).any()
        screen = None if stamped else Screen(table, regular=timing.ask_for_order)
        axis = find_axis(table, timing, groups, screen.time_like if screen else (), in_order)
        if timing.skip and not axis:
            raise TamisError(
                "--skip needs a time axis. Name one with --time, give --max-lag if the rows are "
                "in order, or remove those rows from the table."
            )
        self._raw, layout = (axis.table, axis.layout) if axis else (table, Layout())
        if screen is None or layout.times or self._raw is not table:
            screen = Screen(self._raw, regular=layout.step is not None)
        self.screen = screen

        labels = {*layout.columns, groups if isinstance(groups, str) else None}
        found = self.screen.with_sentinels(real)
        self._sentinels = {name: one for name, one in found.items() if name not in labels}
        layout = replace(layout, sentinels={n: one.values for n, one in self._sentinels.items()})
        if axis:
            drawn = self.screen.interpolated(layout.cleaned(self._raw, None), axis.timeline)
            layout = replace(layout, interpolated={n: drawn[n] for n in drawn if n not in labels})
        self.layout, self.table = layout, layout.cleaned(self._raw, axis.timeline if axis else None)
        self.axis = replace(axis.over(self.table), layout=layout) if axis else None

    @cached_property
    def by_row(self) -> Axis:
        """For a table with no time axis: its rows as a series, in the order given."""
        axis = find_axis(self.table, self.timing, in_order=True)
        assert axis is not None
        return axis

    @property
    def notes(self) -> list[Note]:
        notes = [*self.axis.notes] if self.axis else []
        if found := self._sentinels:
            values = sorted({value for one in found.values() for value in one.values})
            count = sum(one.count for one in found.values())
            notes.append(note("rows.sentinels", values=values, names=list(found), count=count))
        if self.layout.interpolated:
            notes.append(note("rows.interpolated", names=list(self.layout.interpolated)))
        if self.screen.infinities:
            notes.append(note("rows.infinities", count=self.screen.infinities))
        return notes

    def home_of(self, target: str) -> Table:
        """The table to read a target from. Far values that are no usual code may have a cause."""
        found = self._sentinels.get(target)
        if not found or found.usual:
            return self.table
        column = self._raw.position(target)
        rows = np.flatnonzero(sentinels.is_among(found.values, self._raw.gather([column])[:, 0]))
        others = self._raw.keep(np.delete(np.arange(self._raw.n_columns), column))
        cause = explanation(others, rows, self.axis.timeline if self.axis else None)
        return self.table if cause is None else self._raw

    def layout_for(self, axis: Axis | None, names: Collection[str]) -> Layout:
        """The layout of these columns on an axis, on guard against sentinels they have not had."""
        guarded = {}
        for name in (name for name in names if name in self.table.positions):
            found = self._sentinels.get(name)
            codes = {*(found.values if found else ()), *self.screen.impossible(name, found)}
            if codes := codes.difference(self.real):
                guarded[name] = tuple(sorted(codes))
        return replace(axis.layout.only(names) if axis else Layout(), sentinels=guarded)
