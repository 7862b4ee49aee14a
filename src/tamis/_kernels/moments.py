"""Weighted sums of shifted columns against one target vector, for segments of rows.

With d = x − shift, each dense kernel adds Σw, Σwd, Σwd², Σwdy, Σwy and Σwy² over the rows where x
is finite to `out[segment, :, column]`. Segment s holds rows `bounds[s]` to `bounds[s + 1]`.
Tables come as `layout.flatten` gives them.
"""

from typing import TypeAlias

import numpy as np

from tamis._kernels.compile import inner_kernel, inner_summing_kernel, kernel, summing_kernel
from tamis.arrays import Array, Floats, Ints

STRIP = 1024  # rows of y and w that stay in cache while every column meets them

Sparse: TypeAlias = tuple[Floats, Ints, Ints]  # a compressed matrix's data, indices and indptr


@kernel
def first_known(flat: Array, starts: Ints, column_step: int, out: Floats) -> None:
    """Each column's first finite value, among the rows that begin at `starts`."""
    for j in range(len(out)):
        for i in range(len(starts)):
            value = np.float64(flat[starts[i] + j * column_step])
            if np.isfinite(value):
                out[j] = value
                break


@inner_summing_kernel
def _add(sums: tuple[float, ...], d: float, y: float, w: float) -> tuple[float, ...]:
    known = abs(d) < np.inf
    d, w = (d, w) if known else (0.0, 0.0)
    wd, wy = w * d, w * y
    return (
        sums[0] + w,
        sums[1] + wd,
        sums[2] + wd * d,
        sums[3] + wd * y,
        sums[4] + wy,
        sums[5] + wy * y,
    )


@inner_kernel
def _shifted(value: float, shift: float) -> float:
    """Compiled strictly, so that no reordering of the sums can undo the shift."""
    return np.float64(value) - shift


@summing_kernel
def moments_down(
    flat: Array, step: int, bounds: Ints, shift: Floats, y: Floats, w: Floats, out: Floats
) -> None:
    """For contiguous columns, `step` apart."""
    for segment in range(len(bounds) - 1):
        for start in range(bounds[segment], bounds[segment + 1], STRIP):
            stop = min(start + STRIP, bounds[segment + 1])
            for j in range(len(shift)):
                sums: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
                column = np.uint64(j * step)
                for i in range(np.uint64(start), np.uint64(stop)):
                    sums = _add(sums, _shifted(flat[column + i], shift[j]), y[i], w[i])
                for kind in range(6):
                    out[segment, kind, j] += sums[kind]


@summing_kernel
def moments_across(
    flat: Array, starts: Ints, bounds: Ints, shift: Floats, y: Floats, w: Floats, out: Floats
) -> None:
    """For contiguous rows that begin at `starts`. Four at a time share each store."""
    for segment in range(len(bounds) - 1):
        last, totals = bounds[segment + 1] - 1, out[segment]
        for a in range(bounds[segment], last + 1, 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            at = starts[a], starts[b], starts[c], starts[d]
            ys = y[a], y[b], y[c], y[d]
            ws = w[a], w[b] * (b > a), w[c] * (c > b), w[d] * (d > c)
            for j in range(len(shift)):
                sums: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
                for row in range(4):
                    value = _shifted(flat[np.uint64(at[row] + j)], shift[j])
                    sums = _add(sums, value, ys[row], ws[row])
                for kind in range(6):
                    totals[kind, j] += sums[kind]


@kernel
def moments_sparse(
    matrix: Sparse, by_rows: bool, start: int, stop: int, rows: tuple[Array, ...], out: Floats
) -> int:
    """Add Σwx², Σwxy and each class's Σwx to `out[:, column]`, visiting only the stored values.

    The matrix is CSR if `by_rows`, and else CSC. Its rows, or columns, from `start` to `stop` are
    summed. `rows` holds the class, y and w of each row. Returns the number of gaps, or −1 if the
    matrix stores one cell twice.
    """
    (values, indices, starts), (classes, y, w) = matrix, rows
    last, gaps = np.full(out.shape[1] if by_rows else len(y), -1, np.int32), 0
    one_class = len(out) == 3
    for outer in range(start, stop):
        squares = cross = total = 0.0  # A column's sums need not wait for each other's stores.
        for place in range(np.uint64(starts[outer]), np.uint64(starts[outer + 1])):
            inner, x = np.uint64(indices[place]), values[place]
            if last[inner] == outer:
                return -1
            last[inner] = outer
            i, j = (np.uint64(outer), inner) if by_rows else (inner, np.uint64(outer))
            wx = w[i] * x
            if not abs(x) < np.inf:
                gaps += 1
            elif one_class and not by_rows:
                squares, cross, total = squares + wx * x, cross + wx * y[i], total + wx
            else:
                out[0, j] += wx * x
                out[np.uint64(2 + classes[i]), j] += wx
                if one_class:
                    out[1, j] += wx * y[i]
        if one_class and not by_rows:
            out[0, outer], out[1, outer], out[2, outer] = squares, cross, total
    return gaps
