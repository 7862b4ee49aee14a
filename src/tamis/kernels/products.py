"""Products of centred columns with a few lines. A gap counts as the column's mean.

Each kernel adds Σ (x[i, j] − mean[j]) · lines[l, i] to `out[l, j]`. Lines come in eights, so that
several share each load of x. Tables come as `layout.flatten` gives them.
"""

from typing import TypeAlias

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.kernels.compile import kernel, summing_kernel

STRIP = 512  # rows of the lines that stay in cache while every column meets them

Sums: TypeAlias = tuple[float, ...]
ZEROS: Sums = (0.0,) * 8


@kernel
def _centred(value: float, mean: float) -> float:
    """Compiled strictly, so that no reordering of the sums can undo the centring."""
    centred = np.float64(value) - mean
    return centred if abs(centred) < np.inf else 0.0


@summing_kernel
def _add_eight(sums: Sums, x: float, lines: Floats, line: int, i: int) -> Sums:
    return (
        sums[0] + x * lines[line, i],
        sums[1] + x * lines[line + 1, i],
        sums[2] + x * lines[line + 2, i],
        sums[3] + x * lines[line + 3, i],
        sums[4] + x * lines[line + 4, i],
        sums[5] + x * lines[line + 5, i],
        sums[6] + x * lines[line + 6, i],
        sums[7] + x * lines[line + 7, i],
    )


@summing_kernel
def products_down(flat: Array, step: int, mean: Floats, lines: Floats, out: Floats) -> None:
    """For contiguous columns, `step` apart. Two at a time share each load of the lines."""
    for start in range(0, lines.shape[1], STRIP):
        stop = min(start + STRIP, lines.shape[1])
        for line in range(0, len(lines), 8):
            for a in range(0, len(mean), 2):
                b = min(a + 1, len(mean) - 1)
                left, right = np.uint64(a * step), np.uint64(b * step)
                first = second = ZEROS
                for i in range(np.uint64(start), np.uint64(stop)):
                    x, z = _centred(flat[left + i], mean[a]), _centred(flat[right + i], mean[b])
                    first = _add_eight(first, x, lines, line, i)
                    second = _add_eight(second, z, lines, line, i)
                for place in range(8):
                    out[line + place, a] += first[place]
                    out[line + place, b] += second[place] * (b > a)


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
