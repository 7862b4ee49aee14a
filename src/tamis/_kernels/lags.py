"""Products of many vectors with shifted copies of one."""

from typing import Any, TypeAlias

import numpy as np

from tamis._kernels.compile import kernel, summing_kernel
from tamis.arrays import Floats, Ints

Four: TypeAlias = tuple[Any, ...]
ZEROS: Four = (np.float32(0),) * 4
STRETCH = 12  # changes over which a gain is taken to be steady
STRIP = 4096  # values that stay in cache while every shift meets them


@summing_kernel
def _add(sums: Four, x: float, v: Four) -> Four:
    return sums[0] + x * v[0], sums[1] + x * v[1], sums[2] + x * v[2], sums[3] + x * v[3]


@summing_kernel
def shifted_products(vectors: Floats, flat: Floats, starts: Ints, n: int, out: Floats) -> None:
    """Add Σₜ vectors[i, t] × flat[starts[j] + t], for t < n, to `out[i, j]`.

    Four vectors meet four shifts at a time, so the sides of `out` and the length of `starts` must
    be rounded up to multiples of 4. Unlike a matrix product, this copies neither side.
    """
    last = len(vectors) - 1
    for i in range(0, len(vectors), 4):
        for first in range(0, n, STRIP):
            a, b = vectors[i, first:], vectors[min(i + 1, last), first:]
            c, d = vectors[min(i + 2, last), first:], vectors[min(i + 3, last), first:]
            for j in range(0, len(starts), 4):
                p, q = flat[starts[j] + first :], flat[starts[j + 1] + first :]
                r, s = flat[starts[j + 2] + first :], flat[starts[j + 3] + first :]
                of_a = of_b = of_c = of_d = ZEROS
                for t in range(min(STRIP, n - first)):
                    v = p[t], q[t], r[t], s[t]
                    of_a, of_b = _add(of_a, a[t], v), _add(of_b, b[t], v)
                    of_c, of_d = _add(of_c, c[t], v), _add(of_d, d[t], v)
                for k in range(4):
                    out[i, j + k] += of_a[k]
                    out[i + 1, j + k] += of_b[k]
                    out[i + 2, j + k] += of_c[k]
                    out[i + 3, j + k] += of_d[k]


@kernel
def best_lags(products: Floats, n_lags: int, keeps: Floats, peaks: Floats, lags: Ints) -> None:
    """For each vector and first-order response, the largest |weighted mean of products|, and where.

    The weights fall by `keep` a place, from a place below `n_lags` to the end of the vector.
    """
    for i in range(len(products)):
        for j in range(len(keeps)):
            keep, total, peak, place = keeps[j], 0.0, 0.0, 0
            for lag in range(products.shape[1] - 1, -1, -1):
                total = keep * total + products[i, lag]
                if lag < n_lags and abs(total) >= peak:
                    peak, place = abs(total), lag
            peaks[i, j], lags[i, j] = peak * (1 - keep), place


@summing_kernel
def local_gains(vectors: Floats, moves: Floats, out: Floats) -> None:
    """Set `out[i, lag]` to the sum over stretches of the squared cosine of two vectors' changes.

    `moves[lag, :, s]` holds the other vector's `STRETCH` changes in stretch s, with length 1.
    """
    n = moves.shape[2]
    changes, inverses = np.empty((STRETCH, n), np.float32), np.empty(n, np.float32)
    for i in range(len(vectors)):
        vector = vectors[i]
        for s in range(n):
            part, squares = vector[s * STRETCH :], np.float32(1e-30)
            for t in range(STRETCH):
                change = part[t + 1] - part[t]
                changes[t, s] = change
                squares += change * change
            inverses[s] = 1 / squares
        for lag in range(len(moves)):
            other, total = moves[lag], np.float32(0)
            for s in range(n):
                product = np.float32(0)
                for t in range(STRETCH):
                    product += changes[t, s] * other[t, s]
                total += product * product * inverses[s]
            out[i, lag] = total
