"""Names for the kinds of array that pass between modules, and ways to pick places in them."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def spaced(length: int, most: int) -> Ints:
    """At most this many evenly spaced places among `length`, from the first to the last.

    >>> spaced(10, 4).tolist(), spaced(3, 4).tolist()
    ([0, 3, 6, 9], [0, 1, 2])
    """
    return np.arange(length) if length <= most else np.linspace(0, length - 1, most).astype(int)


def runs_of(marked: Bools) -> Ints:
    """Runs × 2: the start and the stop of each run of marked places."""
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)


def commonest(counts: Ints, most: int) -> Ints:
    """The places of at most this many highest counts, ascending. The first wins a tie."""
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def merged(*rankings: Any) -> Ints:
    """One ranking after the other, with each column only where it first appears."""
    columns = np.concatenate(rankings).astype(np.int64)
    return columns[np.sort(np.unique(columns, return_index=True)[1])]


def concatenated(parts: Iterable[Array]) -> Array:
    """One after another. A single part is not copied."""
    first, *others = parts
    return np.concatenate([first, *others]) if others else first
