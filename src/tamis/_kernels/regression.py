"""Small regressions, of which a search solves thousands."""

import numpy as np

from tamis._kernels.compile import bare_summing_kernel, kernel
from tamis.arrays import Floats, Ints

DEPENDENT = 1e-8  # An input with less than this share of its own is a sum of the chosen ones.


@bare_summing_kernel
def solve_gram(gram: Floats, ridge: float, sides: Floats) -> None:
    """Replace `sides` by (gram + ridge × its diagonal)⁻¹ sides, by Cholesky's method.

    A vector that the earlier ones explain entirely gets the weight 0. `gram` is overwritten
    by its factor, with the reciprocals on the diagonal.
    """
    n, width = sides.shape
    for i in range(n):
        for j in range(i + 1):
            rest = gram[i, j] * (1 + ridge * (i == j))
            for k in range(j):
                rest -= gram[i, k] * gram[j, k]
            gram[i, j] = rest * gram[j, j] if j < i else 1 / np.sqrt(rest) if rest > 0 else 0.0
    for i in range(n):
        for j in range(i):
            for k in range(width):
                sides[i, k] -= gram[i, j] * sides[j, k]
        for k in range(width):
            sides[i, k] *= gram[i, i]
    for i in range(n - 1, -1, -1):
        for j in range(i + 1, n):
            for k in range(width):
                sides[i, k] -= gram[j, i] * sides[j, k]
        for k in range(width):
            sides[i, k] *= gram[i, i]


@kernel
def squares_left(
    cross: Floats, chosen: Ints, squares: Floats, products: Floats, total: float, out: Floats
) -> None:
    """Set `out[i, j]` to the squares left once the i-th chosen input gives way to input j.

    The last row drops nothing and the last column adds nothing. An input that the remaining ones
    explain leaves infinity.

    Args:
        cross: Chosen × all inputs: their products.
        chosen: Where the chosen inputs stand among all.
        squares: Each input's product with itself.
        products: Each input's product with the target.
        total: The target's product with itself.
        out: (chosen + 1) × (inputs + 1).
    """
    k, n = cross.shape
    gram, sides = np.empty((k, k)), np.zeros((k, n + k + 1))
    for i in range(k):
        for j in range(k):
            gram[i, j] = cross[i, chosen[j]]
        for j in range(n):
            sides[i, j] = cross[i, j]
        sides[i, n + i], sides[i, -1] = 1, products[chosen[i]]
    solve_gram(gram, 1e-12, sides)  # now each input's weights, the inverse, and the slopes
    own_squares, own_products, left = squares.copy(), products.copy(), total
    for i in range(k):
        left -= sides[i, -1] * products[chosen[i]]
        for j in range(n):
            own_squares[j] -= sides[i, j] * cross[i, j]
            own_products[j] -= sides[i, -1] * cross[i, j]
    for i in range(k + 1):
        freed = 1 / sides[i, n + i] if i < k and sides[i, n + i] > 0 else 0.0
        slope = sides[i, -1] if i < k else 0.0
        out[i, n] = left + slope**2 * freed
        for j in range(n):
            weight = sides[i, j] if i < k else 0.0
            square = own_squares[j] + weight**2 * freed
            gain = (own_products[j] + weight * slope * freed) ** 2 / square
            out[i, j] = out[i, n] - gain if square > DEPENDENT * squares[j] else np.inf
