"""Products of centred columns with a few vectors. A gap counts as the column's mean.

Each kernel adds Σ (x[i, j] − mean[j]) · vectors[l, i] to `out[l, j]`. They come in eights, so that
several share each load of x. Tables come as `layout.flatten` gives them.
"""

from typing import TypeAlias

import numpy as np

from tamis._kernels.compile import inner_kernel, inner_summing_kernel, kernel, summing_kernel
from tamis.arrays import Array, Floats, Ints

STRIP = 512  # rows of the vectors that stay in cache while every column meets them
# Room for one vector's sums. Only with a constant can the compiler see that vectors do not overlap.
PITCH = 2056

Eight: TypeAlias = tuple[float, ...]
ZEROS: Eight = (0.0,) * 8


@inner_kernel
def _centred(value: float, mean: float) -> float:
    """Compiled strictly, so that no reordering of the sums can undo the centring."""
    centred = np.float64(value) - mean
    return centred if abs(centred) < np.inf else 0.0


@inner_kernel
def _eight(vectors: Floats, first: int, i: int) -> Eight:
    """Item i of eight vectors."""
    return (
        vectors[first, i],
        vectors[first + 1, i],
        vectors[first + 2, i],
        vectors[first + 3, i],
        vectors[first + 4, i],
        vectors[first + 5, i],
        vectors[first + 6, i],
        vectors[first + 7, i],
    )


@inner_summing_kernel
def _add(sums: Eight, x: float, weights: Eight) -> Eight:
    return (
        sums[0] + x * weights[0],
        sums[1] + x * weights[1],
        sums[2] + x * weights[2],
        sums[3] + x * weights[3],
        sums[4] + x * weights[4],
        sums[5] + x * weights[5],
        sums[6] + x * weights[6],
        sums[7] + x * weights[7],
    )


@summing_kernel
def products_down(flat: Array, step: int, mean: Floats, vectors: Floats, out: Floats) -> None:
    """For contiguous columns, `step` apart. Two at a time share each load of the vectors."""
    for start in range(0, vectors.shape[1], STRIP):
        stop = min(start + STRIP, vectors.shape[1])
        for vector in range(0, len(vectors), 8):
            for a in range(0, len(mean), 2):
                b = min(a + 1, len(mean) - 1)
                left, right = np.uint64(a * step), np.uint64(b * step)
                first = second = ZEROS
                for i in range(np.uint64(start), np.uint64(stop)):
                    weights = _eight(vectors, vector, i)
                    first = _add(first, _centred(flat[left + i], mean[a]), weights)
                    second = _add(second, _centred(flat[right + i], mean[b]), weights)
                for place in range(8):
                    out[vector + place, a] += first[place]
                    out[vector + place, b] += second[place] * (b > a)


@kernel
def products_within(flat: Array, starts: Ints, column_step: int, mean: Floats, out: Floats) -> None:
    """With the centred columns themselves as the vectors, on the rows that begin at `starts`."""
    tile, centred = np.zeros((len(out), STRIP // 2)), np.zeros(len(mean))
    length = tile.shape[1]
    for first in range(0, len(starts), length):
        some = starts[first : first + length]
        for j in range(len(mean)):
            for i in range(len(some)):
                tile[j, i] = _centred(flat[np.uint64(some[i] + j * column_step)], mean[j])
            for i in range(len(some), length):
                tile[j, i] = 0.0
        products_down(tile.reshape(-1), length, centred, tile, out)


@summing_kernel
def product_across(flat: Array, starts: Ints, mean: Floats, vector: Floats, out: Floats) -> None:
    """For contiguous rows that begin at `starts`, and one vector. Four rows share each store."""
    last = len(starts) - 1
    for a in range(0, len(starts), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        at = starts[a], starts[b], starts[c], starts[d]
        weights = vector[a], vector[b] * (b > a), vector[c] * (c > b), vector[d] * (d > c)
        for j in range(len(mean)):
            total = out[j]
            for row in range(4):
                total += _centred(flat[np.uint64(at[row] + j)], mean[j]) * weights[row]
            out[j] = total


@kernel
def products_across(flat: Array, starts: Ints, mean: Floats, vectors: Floats, out: Floats) -> None:
    """For contiguous rows that begin at `starts`."""
    for first in range(0, len(mean), PITCH):
        _across(flat[first:], starts, mean[first : first + PITCH], vectors, out, first)


@summing_kernel
def _across(flat: Array, starts: Ints, mean: Floats, vectors: Floats, out: Floats, to: int) -> None:
    """At most `PITCH` columns, into `out` from column `to` on. Four rows share each store."""
    totals, last = np.zeros(len(vectors) * PITCH), len(starts) - 1
    for a in range(0, len(starts), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        at = starts[a], starts[b], starts[c], starts[d]
        for vector in range(0, len(vectors), 8):
            first = _eight(vectors, vector, a)
            second = _eight(vectors, vector, b) if b > a else ZEROS
            third = _eight(vectors, vector, c) if c > b else ZEROS
            fourth = _eight(vectors, vector, d) if d > c else ZEROS
            some = totals[vector * PITCH :]
            for j in range(len(mean)):
                sums = _add(ZEROS, _centred(flat[np.uint64(at[0] + j)], mean[j]), first)
                sums = _add(sums, _centred(flat[np.uint64(at[1] + j)], mean[j]), second)
                sums = _add(sums, _centred(flat[np.uint64(at[2] + j)], mean[j]), third)
                sums = _add(sums, _centred(flat[np.uint64(at[3] + j)], mean[j]), fourth)
                for place in range(8):
                    some[np.uint64(place * PITCH + j)] += sums[place]
    for vector in range(len(vectors)):
        for j in range(len(mean)):
            out[vector, to + j] += totals[vector * PITCH + j]
