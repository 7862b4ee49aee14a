"""The spectral relaxation."""

import numpy as np
from numpy.typing import ArrayLike

from tamis.arrays import Floats, Ints
from tamis.qubo.objective import as_matrix

DENSE = 300  # items; beyond this, iteration finds one eigenvector faster than LAPACK finds all


def spectral_weights(Q: ArrayLike) -> Floats:
    """The leading eigenvector of (Q + Qᵀ)/2, of length 1 and with a sum of at least 0.

    It maximises xᵀQx over real vectors of length 1. No weight is negative if no entry of Q is.

    Examples:
        >>> spectral_weights([[9, 12], [12, 16]]).round(6).tolist()
        [0.6, 0.8]
    """
    matrix = as_matrix(Q)
    symmetric = matrix + matrix.T
    if len(matrix) <= DENSE or not symmetric.any():
        weights = np.linalg.eigh(symmetric)[1][:, -1]
    else:
        from scipy.sparse.linalg import eigsh

        start = np.random.default_rng(0).uniform(1, 2, len(matrix))
        weights = eigsh(symmetric, k=1, which="LA", v0=start)[1][:, 0]
    return weights if weights.sum() >= 0 else -weights


def spectral_ranking(Q: ArrayLike) -> Ints:
    """All items from the highest of the `spectral_weights` down; the earlier wins a tie.

    On a matrix of conditional mutual information this is SPEC_CMI.

    Examples:
        >>> spectral_ranking([[1, 0, 0], [0, 2, 2], [0, 2, 3]]).tolist()
        [2, 1, 0]
    """
    return np.argsort(-spectral_weights(Q).round(12), kind="stable")
