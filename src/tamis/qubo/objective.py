"""xᵀQx with exactly k ones, checked and put in the form that every solver uses."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tamis.arrays import Floats, Ints
from tamis.errors import TamisError, counted, whole_number


@dataclass(frozen=True, eq=False)
class Objective:
    """What is left to decide once the forced items are in.

    A choice among the free items adds Σ linear[i] + Σ pairs[i, j], over i < j, to their value.

    Attributes:
        matrix: Q, over all items.
        forced: The items in every set.
        free: The others. `linear`, `pairs` and a *choice* number them by their place here.
        places: How many of them to choose.
        linear: Q[i, i], plus both terms with each forced item.
        pairs: Q[i, j] + Q[j, i], with a zero diagonal.
    """

    matrix: Floats
    forced: Ints
    free: Ints
    places: int
    linear: Floats
    pairs: Floats

    @classmethod
    def of(cls, Q: ArrayLike, k: int, forced: ArrayLike = ()) -> "Objective":
        """The objective of a user's input, or a clear error."""
        matrix = as_matrix(Q)
        if whole_number("k", k, 0) > len(matrix):
            raise TamisError(f"k is {k}, but Q has {counted(len(matrix), 'item')}. Lower k.")
        fixed = as_items(forced, len(matrix), "forced")
        if len(fixed) > k:
            raise TamisError(f"k is {k}, but {counted(len(fixed), 'item')} must be in. Raise k.")
        free = np.delete(np.arange(len(matrix)), fixed)
        pairs = matrix + matrix.T
        linear = (matrix.diagonal() + pairs[fixed].sum(axis=0))[free]
        pairs = pairs[np.ix_(free, free)] if len(fixed) else pairs
        np.fill_diagonal(pairs, 0)
        return cls(matrix, fixed, free, int(k) - len(fixed), linear, np.ascontiguousarray(pairs))

    def items(self, choice: ArrayLike) -> Ints:
        """The whole set, ascending, for a choice given as places or as flags."""
        return np.sort(np.concatenate([self.forced, self.free[np.asarray(choice)]]))

    def value(self, items: Ints) -> float:
        """xᵀQx for a whole set."""
        return float(self.matrix[np.ix_(items, items)].sum())


def as_matrix(Q: Any) -> Floats:
    """Q as a square array of finite float64, which may be the caller's own."""
    try:
        matrix = np.asarray(Q.toarray() if hasattr(Q, "toarray") else Q)
        matrix = matrix.astype(
            np.float64, "K", "unsafe" if matrix.dtype == object else "same_kind", copy=False
        )
    except (TypeError, ValueError) as error:
        raise TamisError(f"Q must be a square matrix of real numbers: {error}") from error
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise TamisError(f"Q has shape {matrix.shape}. Give a square matrix with at least one row.")
    limit = np.finfo(np.float64).max / (8 * matrix.size)
    if not -limit < matrix.min() <= matrix.max() < limit:
        row, column = np.argwhere(~(np.abs(matrix) < limit))[0]
        raise TamisError(
            f"Q[{row}, {column}] is {matrix[row, column]}. Give finite numbers whose sum is finite."
        )
    return matrix


def as_items(items: Any, n_items: int, name: str) -> Ints:
    """Positions in Q, ascending and without repeats."""
    positions = list(items) if np.iterable(items) else [items]
    for position in positions:
        if whole_number(f"An item of {name}", position, 0) >= n_items:
            raise TamisError(f"{name} has item {position}. Give positions from 0 to {n_items - 1}.")
    return np.array(sorted(set(positions)), np.int64)


def positive_number(name: str, value: Any) -> float:
    """The value, if it is finite and above zero."""
    if not isinstance(value, numbers.Real) or not 0 < float(value) < np.inf:
        raise TamisError(f"{name} is {value!r}. Give a finite number above 0.")
    return float(value)
