"""From whatever the user holds to a `Table`. Types and category codes are settled here, once."""

import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from tamis.errors import TamisError
from tamis.table.sources import MatrixSource
from tamis.table.table import Table


def as_table(data: Any, categorical: Collection[str] = (), numeric: Collection[str] = ()) -> Table:
    """Borrow an array, a sparse matrix, or a pandas, Polars or Arrow table.

    Args:
        data: Rows × columns.
        categorical: Columns to take as categories, whatever they hold.
        numeric: Text columns to take as numbers, with any other text as gaps.
    """
    if isinstance(data, Table):
        return data
    if is_frame(data):
        from tamis.table.frames import frame_table  # Arrays should not wait for Polars to load.

        return frame_table(data, categorical, numeric)
    matrix = _as_matrix(data)
    if matrix.dtype.kind in "biuf" and not categorical:
        return Table.over(MatrixSource(matrix))
    from tamis.table.frames import mixed_array_table

    return mixed_array_table(matrix, categorical, numeric)


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and not isinstance(data, Table)


def is_sparse(data: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def _as_matrix(data: Any) -> Any:
    if isinstance(data, np.ma.MaskedArray):
        data = data.astype(np.float64).filled(np.nan)
    matrix = data if is_sparse(data) else np.asarray(data)
    if matrix.ndim != 2:
        raise TamisError(
            f"Expected a table of rows × columns, got {matrix.ndim} dimensions. "
            "Reshape your data: one column is `X.reshape(-1, 1)`."
        )
    if matrix.dtype.kind == "c":
        raise TamisError("Complex data not supported. Pass real and imaginary parts as columns.")
    if is_sparse(matrix):
        return matrix.tocsc()
    if matrix.dtype.kind == "f" and matrix.itemsize not in (4, 8):
        return matrix.astype(np.float32 if matrix.itemsize < 4 else np.float64)
    if not matrix.dtype.isnative or any(s < 0 or s % matrix.itemsize for s in matrix.strides):
        return np.ascontiguousarray(matrix, matrix.dtype.newbyteorder("="))
    return matrix
