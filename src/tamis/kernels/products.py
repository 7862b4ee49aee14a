"""Products of centred columns with a few lines. A gap counts as the column's mean.

Each kernel adds Σ (x[i, j] − mean[j]) · lines[l, i] to `out[l, j]`. Lines come in fours, which
share each load of x. Tables come as `layout.flatten` gives them.
"""

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.kernels.compile import kernel, summing_kernel

STRIP = 512  # rows of the lines that stay in cache while every column meets them


@kernel
def _centred(value: float, mean: float) -> float:
    """Compiled strictly, so that no reordering of the sums can undo the centring."""
    centred = np.float64(value) - mean
    return centred if abs(centred) < np.inf else 0.0


@summing_kernel
def products_down(flat: Array, step: int, mean: Floats, lines: Floats, out: Floats) -> None:
    """For contiguous columns, `step` apart."""
    for start in range(0, lines.shape[1], STRIP):
        stop = min(start + STRIP, lines.shape[1])
        for j in range(len(mean)):
            column = np.uint64(j * step)
            for line in range(0, len(lines), 4):
                a = b = c = d = 0.0
                for i in range(np.uint64(start), np.uint64(stop)):
                    x = _centred(flat[column + i], mean[j])
                    a += x * lines[line, i]
                    b += x * lines[line + 1, i]
                    c += x * lines[line + 2, i]
                    d += x * lines[line + 3, i]
                out[line, j] += a
                out[line + 1, j] += b
                out[line + 2, j] += c
                out[line + 3, j] += d


@kernel
def products_within(flat: Array, starts: Ints, column_step: int, mean: Floats, out: Floats) -> None:
    """With the centred columns themselves as the lines, on the rows that begin at `starts`."""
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


@kernel
def _four(lines: Floats, line: int, i: int) -> tuple[float, float, float, float]:
    """Four values of a line from place i on, with zeros past its end."""
    left = lines.shape[1] - i
    return (
        lines[line, i],
        lines[line, i + 1] if left > 1 else 0.0,
        lines[line, i + 2] if left > 2 else 0.0,
        lines[line, i + 3] if left > 3 else 0.0,
    )


@summing_kernel
def products_across(flat: Array, starts: Ints, mean: Floats, lines: Floats, out: Floats) -> None:
    """For contiguous rows that begin at `starts`. Four at a time share each store."""
    last = len(starts) - 1
    for i in range(0, len(starts), 4):
        at = starts[i], starts[min(i + 1, last)], starts[min(i + 2, last)], starts[min(i + 3, last)]
        for line in range(0, len(lines), 4):
            first, second = _four(lines, line, i), _four(lines, line + 1, i)
            third, fourth = _four(lines, line + 2, i), _four(lines, line + 3, i)
            totals = out[line : line + 4]
            for j in range(len(mean)):
                a, b, c, d = totals[0, j], totals[1, j], totals[2, j], totals[3, j]
                for row in range(4):
                    x = _centred(flat[np.uint64(at[row] + j)], mean[j])
                    a += x * first[row]
                    b += x * second[row]
                    c += x * third[row]
                    d += x * fourth[row]
                totals[0, j], totals[1, j], totals[2, j], totals[3, j] = a, b, c, d
