"""Passes that read each value once, and so need no block to stay in cache."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.kernels.layout import flatten
from tamis.scan import block_width, parallel
from tamis.table import Block, Table
from tamis.table.convert import is_sparse
from tamis.table.sources import MatrixSource

WIDEST = 1024  # columns of a row-major block: long reads, with their sums still in cache
RUN_CELLS = 2**22


@dataclass(frozen=True)
class Route:
    """The quickest way through a table.

    Attributes:
        table: What to scan. It may have more columns than were asked for, because reading past
            a few columns of a row-major array costs less than copying the others.
        width: Columns in a block.
        wanted: Where the columns that were asked for stand in `table`.
    """

    table: Table
    width: int
    wanted: Ints | slice

    @classmethod
    def through(cls, table: Table) -> "Route":
        source = table.source
        if isinstance(source, MatrixSource):
            if is_sparse(source.matrix):
                filled = max(source.matrix.nnz / max(np.prod(source.shape), 1), 1e-9)
                return cls(table, block_width(table, int(2**19 / filled)), slice(None))
            if _by_rows(source.matrix) and 8 * table.n_columns > source.shape[1]:
                width = -(-source.shape[1] // -(-source.shape[1] // WIDEST))
                if np.array_equal(table.columns, np.arange(source.shape[1])):
                    return cls(table, width, slice(None))
                return cls(replace(Table.over(source), rows=table.rows), width, table.columns)
        return cls(table, block_width(table), slice(None))


def row_starts(block: Block) -> tuple[Array, Ints] | None:
    """A row-major block as flat memory and the start of each row in it; None for any other."""
    if block.sparse or not _by_rows(block.stored):
        return None
    flat, step, _ = flatten(block.stored)
    if block.rows is None:
        return flat, np.arange(0, len(block.stored) * step, step)
    return flat, block.rows * step


def sum_over_runs(work: Callable[[int, int], Floats], n_rows: int, width: int) -> Floats:
    """Add up `work(start, stop)` over runs of rows, which do not depend on the thread count."""
    length = RUN_CELLS // max(width, 32)
    parts = parallel(
        lambda start: work(start, min(start + length, n_rows)), range(0, n_rows, length)
    )
    return sum(parts[1:], parts[0])


def sparse_parts(block: Block) -> tuple[Floats, Any, Any]:
    """A sparse block as a shift for each column, the shifted values, and a mark for each gap.

    The last two are sparse, columns × rows. Only a column without zeros is shifted.
    """
    stored = block.stored if block.rows is None else block.stored[block.rows]
    values = stored.T.astype(np.float64)
    values.sum_duplicates()
    missing, lengths = ~np.isfinite(values.data), np.diff(values.indptr)
    gaps = type(values)((missing, values.indices, values.indptr), values.shape)
    values.data[missing] = np.nan
    shift, full = np.zeros(len(lengths)), lengths == values.shape[1]
    shift[full] = np.nan_to_num(np.fmax.reduce(values[full].toarray(), axis=1))
    values.data -= np.repeat(shift, lengths)
    values.data[missing] = 0
    return shift, values, gaps


def _by_rows(matrix: Array) -> bool:
    return matrix.strides[0] > matrix.strides[1] == matrix.itemsize
