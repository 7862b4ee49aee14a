"""Tables whose columns are worked out from those of another, as they are read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.table.table import Table

MOST_HELD = 2**24  # cells that are worked out once and kept: 128 MB


def derived(table: Table, change: Callable[[Floats], Floats]) -> Table:
    """The table with `change` applied to its columns of numbers, a few at a time.

    `change` maps columns × rows, with NaN for gaps, to the same shape. Categories stay as they are.
    """
    lazy = on_reading(table, partial(_of_numbers, change, table.categorical))
    if table.n_rows * table.n_columns <= MOST_HELD:
        return table.holding(lazy.source.read(lazy.columns).T)
    return lazy


def on_reading(table: Table, change: Callable[[Floats, Ints], Floats]) -> Table:
    """The table with `change` applied to whatever vectors are read, given their columns."""
    source = _DerivedSource(table, change)
    return replace(table, source=source, columns=np.arange(table.n_columns), rows=None)


def _of_numbers(
    change: Callable[[Floats], Floats], categorical: Bools, vectors: Floats, columns: Ints
) -> Floats:
    numbers = ~categorical[columns]
    vectors[numbers] = change(vectors[numbers])
    return vectors


@dataclass(frozen=True, eq=False)
class _DerivedSource:
    table: Table
    change: Callable[[Floats, Ints], Floats]
    row_major = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.n_rows, self.table.n_columns

    def read(self, columns: Ints) -> Floats:
        return self.change(self.table.gather(columns).T, columns).T
