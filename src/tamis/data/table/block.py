"""A few whole columns of a table: the unit of work."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tamis._kernels.layout import copy_columns, flatten
from tamis.arrays import Bools, Floats, Ints
from tamis.data.table.sources import as_slice, float_type


@dataclass(eq=False)
class Block:
    """Some columns of a table, on the table's rows.

    Values are float32 or float64. A gap is any value that is not finite, and a category is a
    code from 0 up. The arrays may be views of the user's data: never write to them.

    Attributes:
        stored: Every row of the source, as it lies: an array of any type, or a sparse matrix.
        rows: The rows of `stored` that count, or None for all.
        columns: Where these columns stand in the scanned table.
        categorical: Which of them hold categories.
    """

    stored: Any
    rows: Ints | None
    columns: slice
    categorical: Bools

    @property
    def sparse(self) -> bool:
        return not isinstance(self.stored, np.ndarray)

    @property
    def values(self) -> Floats:
        """Rows × columns, with one unit stride, in whichever memory order avoids a copy."""
        dense, rows = self._dense()
        if not isinstance(rows, slice):
            return self.vectors().T
        usable = dense.itemsize in dense.strides and dense.dtype == float_type(dense.dtype)
        return dense[rows] if usable else dense[rows].astype(float_type(dense.dtype))

    def vectors(self, spare: Floats | None = None) -> Floats:
        """Columns × rows, C-contiguous. A copy may go into the first rows of `spare`."""
        dense, rows = self._dense()
        dtype = float_type(dense.dtype)
        if isinstance(rows, slice):
            if dense.strides[0] <= dense.strides[1] or dense.size < 2**16:
                return np.ascontiguousarray(dense[rows].T, dtype)
            rows = np.arange(*rows.indices(len(dense)))
        elif len(rows) * dense.shape[1] < 2**16:  # Too small to be worth compiling a kernel for.
            return np.ascontiguousarray(dense[rows].T, dtype)
        width = dense.shape[1]
        vectors = np.empty((width, len(rows)), dtype) if spare is None else spare[:width]
        copy_columns(*flatten(dense), rows, vectors)
        return vectors

    def take(self, rows: Ints) -> "Block":
        """Some of its rows, given by position."""
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def keep(self, columns: Ints | slice) -> "Block":
        """Some of its columns, given by position in the block."""
        return replace(self, stored=self.stored[:, columns], categorical=self.categorical[columns])

    def strips(self, width: int) -> Iterator["Block"]:
        """Its columns, `width` at a time."""
        whole = self.compacted()
        return (whole.keep(slice(j, j + width)) for j in range(0, len(self.categorical), width))

    def compacted(self) -> "Block":
        """Sparse rows are chosen before they are made dense."""
        if not self.sparse or self.rows is None:
            return self
        return replace(self, stored=self.stored[self.rows], rows=None)

    def _dense(self) -> tuple[Any, slice | Ints]:
        if self.sparse:
            return self.compacted().stored.toarray(), slice(None)
        return self.stored, slice(None) if self.rows is None else as_slice(self.rows)
