"""Least squares on a few vectors, for every fit in Tamis."""

import numpy as np

from tamis._kernels.regression import solve_gram
from tamis.arrays import Floats


def solve(gram: Floats, products: Floats, ridge: float = 1e-12) -> Floats:
    """Least-squares weights from a Gram matrix, which may be singular."""
    weights = np.array(products, float, order="C")
    solve_gram(
        np.array(gram, float, order="C"),
        ridge,
        weights if weights.ndim > 1 else weights.reshape(-1, 1),
    )
    return weights
