"""Kernel matrices that are worked out, or measured, one pair of rows at a time."""

from functools import cached_property

import numpy as np

from tamis.arrays import Floats, Ints


class RowPairs:
    """Each row of X with each of Z. Without Z, each pair of different rows of X once.

    Attributes:
        rows: X stacked on Z.
        wanted: Which entries of the matrix the pairs give, in row order.
    """

    def __init__(self, X: Floats, Z: Floats | None) -> None:
        self._symmetric = Z is None
        self.rows = X if Z is None else np.vstack([X, Z])
        self.wanted = ~np.tri(len(X), dtype=bool) if Z is None else np.ones((len(X), len(Z)), bool)

    @cached_property
    def positions(self) -> Ints:
        """Pairs × 2 positions in `rows`."""
        left, right = self.wanted.nonzero()
        return np.column_stack([left, right if self._symmetric else len(self.wanted) + right])

    def matrix(self, values: Floats) -> Floats:
        """The matrix with one value for each pair. A row's fidelity with itself is 1."""
        if not self._symmetric:
            return values.reshape(self.wanted.shape)
        K = np.ones(self.wanted.shape)
        K[self.wanted] = K.T[self.wanted] = values
        return K
