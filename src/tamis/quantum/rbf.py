"""The classical kernel with a scale for each column, in the form that the quantum ones have."""

import numpy as np

from tamis.arrays import Floats
from tamis.quantum.circuit import Linearised


def rbf_kernel(X: Floats, theta: Floats) -> Linearised:
    """exp(−Σ θ_j² (x_j − z_j)²) of standardised rows with themselves."""
    scaled = X * theta
    squares, ones = np.vecdot(scaled, scaled), np.ones(len(X))
    K = np.column_stack([2 * scaled, -squares, ones]) @ np.column_stack([scaled, ones, -squares]).T
    np.exp(K, out=K)

    def pullback(weights: Floats) -> Floats:
        weights *= K
        sums = weights @ np.column_stack([X, ones])
        return 4 * theta * (X * (sums[:, :-1] - sums[:, -1:] * X)).sum(axis=0)

    return K, pullback
