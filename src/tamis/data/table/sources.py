"""Where a table's numbers lie. A source borrows its data and hands out a few columns at a time."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from tamis.arrays import Array, Ints
from tamis.errors import TamisError


class Source(Protocol):
    """Rows × columns of numbers. A gap is any value that is not finite.

    One that can read a few rows alone also has `sample(columns, rows)`: a dense columns × rows.
    """

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def row_major(self) -> bool:
        """Whether neighbouring columns share cache lines, so that narrow blocks waste reads."""

    def read(self, columns: Ints) -> Any:
        """All rows of these columns: an array in either memory order, or a CSC matrix."""


def float_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """float32 where it holds `dtype` exactly, else float64."""
    return np.dtype(np.float32 if np.can_cast(dtype, np.float32) else np.float64)


def as_slice(positions: Ints) -> slice | Ints:
    """Consecutive positions as a slice, which indexes without a copy."""
    spanning = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    if spanning and not np.count_nonzero(positions[1:] <= positions[:-1]):
        return slice(int(positions[0]), int(positions[-1]) + 1)
    return positions


@dataclass(frozen=True, eq=False)
class MatrixSource:
    """A NumPy array or a SciPy compressed matrix."""

    matrix: Any

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def row_major(self) -> bool:
        strides = getattr(self.matrix, "strides", (0, 0))
        return strides[0] > strides[1]

    def read(self, columns: Ints) -> Any:
        index = as_slice(columns)
        if isinstance(index, slice) and len(columns) == self.shape[1]:
            return self.matrix  # SciPy would copy it.
        if isinstance(index, slice) or not (self.row_major and self.matrix.flags.c_contiguous):
            return self.matrix[:, index]
        return self.matrix.take(columns, axis=1)  # several times faster than indexing

    def sample(self, columns: Ints, rows: Ints) -> Array:
        if is_sparse(self.matrix):
            return self.read(columns)[rows].toarray().T
        if len(columns) == 1:
            return self.matrix[:, columns[0]][rows][None]
        if self.row_major:
            return self.matrix[rows[:, None], columns].T
        return self.matrix[rows, columns[:, None]]


@dataclass(frozen=True, eq=False)
class SparseRowSource:
    """A CSR matrix. Turning it to columns costs more than summing it, so that waits for need."""

    matrix: Any
    row_major = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    def read(self, columns: Ints) -> Any:
        return self._by_columns.read(columns)

    @cached_property
    def _by_columns(self) -> MatrixSource:
        return MatrixSource(self.matrix.tocsc())


@dataclass(frozen=True, eq=False)
class ColumnSource:
    """Separate columns: NumPy arrays or Polars series, with the float width that each needs."""

    columns: Sequence[Any]
    single: Array
    shape: tuple[int, int]
    row_major = False

    def read(self, columns: Ints) -> Array:
        dtype = np.float32 if self.single[columns].all() else np.float64
        vectors = np.empty((len(columns), self.shape[0]), dtype)
        for vector, position in zip(vectors, columns.tolist(), strict=True):
            vector[:] = _array(self.columns[position])
        return vectors.T

    def sample(self, columns: Ints, rows: Ints) -> Array:
        vectors = [_array(self.columns[position][rows]) for position in columns.tolist()]
        return np.array(vectors, np.float64).reshape(len(columns), len(rows))


def _array(column: Any) -> Array:
    return column if isinstance(column, np.ndarray) else column.to_numpy()


def is_sparse(data: Any) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data)


def as_matrix(data: Any) -> Any:
    """An array or CSC matrix that kernels can read, copied only if they cannot."""
    if isinstance(data, np.ma.MaskedArray):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    matrix: Any = data if is_sparse(data) else np.asarray(data)
    if not matrix.ndim:
        raise TamisError(f"A {type(data).__name__} is not a table. Give a data frame or an array.")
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
