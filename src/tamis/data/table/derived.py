"""Tables whose columns are worked out from those of another, as they are read."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table.table import Table

MOST_HELD = 2**24  # cells that are worked out once and kept: 128 MB


def derived(table: Table, change: Callable[[Floats], Floats]) -> Table:
    """The table with `change` applied to its columns of numbers, a few at a time.

    `change` maps columns × rows, with NaN for gaps, to the same shape. Categories stay as they are.
    """
    source, columns = _DerivedSource(table, change), np.arange(table.n_columns)
    if table.n_rows * table.n_columns <= MOST_HELD:
        return table.holding(source.read(columns).T)
    return replace(table, source=source, columns=columns, rows=None)


@dataclass(frozen=True, eq=False)
class _DerivedSource:
    table: Table
    change: Callable[[Floats], Floats]
    row_major = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.n_rows, self.table.n_columns

    def read(self, columns: Ints) -> Floats:
        vectors, numbers = self.table.gather(columns).T, ~self.table.categorical[columns]
        vectors[numbers] = self.change(vectors[numbers])
        return vectors.T
