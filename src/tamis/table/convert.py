"""From whatever the user holds to a `Table`. Types and category codes are settled here, once."""

import sys
from typing import Any

import numpy as np

from tamis.errors import TamisError
from tamis.table.sources import MatrixSource
from tamis.table.table import Table


def as_table(data: Any) -> Table:
    """Borrow an array, a sparse matrix, or a pandas, Polars or Arrow table of rows × columns."""
    if isinstance(data, Table):
        return data
    if not is_frame(data):
        data = _as_matrix(data)
        if data.dtype.kind in "biuf":
            return Table.over(MatrixSource(data))
    from tamis.table.frames import frame_table  # Arrays should not wait for Polars to load.

    return frame_table(data)


def take_columns(data: Any, positions: list[int]) -> Any:
    """Some columns of the user's data, in its own kind of table, with their types and gaps."""
    if hasattr(data, "iloc"):
        return data.iloc[:, positions]
    if not is_frame(data):
        return (data.tocsr() if is_sparse(data) else np.asarray(data))[:, positions]
    if hasattr(data, "column_names"):
        return data.select(positions)
    names = data.collect_schema().names()
    return data.lazy().collect()[[names[position] for position in positions]]


def is_frame(data: Any) -> bool:
    return hasattr(type(data), "columns") and not isinstance(data, Table)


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
