"""Kernel matrices that are worked out, or measured, one pair of rows at a time."""

import numpy as np

from tamis.arrays import Floats, Ints


def row_pairs(X: Floats, Z: Floats | None) -> Ints:
    """Pairs × 2 positions in X stacked on Z. Without Z, each pair of different rows once."""
    if Z is None:
        return np.column_stack(np.triu_indices(len(X), 1))
    left, right = np.divmod(np.arange(len(X) * len(Z)), len(Z))
    return np.column_stack([left, len(X) + right])


def as_matrix(values: Floats, X: Floats, Z: Floats | None) -> Floats:
    """The matrix with one value for each of `row_pairs`. A row's fidelity with itself is 1."""
    if Z is not None:
        return values.reshape(len(X), len(Z))
    K, upper = np.eye(len(X)), ~np.tri(len(X), dtype=bool)
    K[upper] = K.T[upper] = values
    return K
