"""Moving a block into the layout that kernels want: one contiguous vector for each column."""

import math
import threading

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from tamis._kernels.compile import kernel
from tamis._kernels.simd import prefetch
from tamis.arrays import Array, Ints

_THREAD = threading.local()


def flatten(values: Array) -> tuple[Array, int, int]:
    """A 2-D view as `(flat, row_step, column_step)`, without a copy.

    `values[i, j]` is `flat[i * row_step + j * column_step]`. Slices of `flat` are known to be
    contiguous, so loops over them vectorise, and one signature serves every memory order.
    Strides must not be negative.
    """
    row_step, column_step = (stride // values.itemsize for stride in values.strides)
    if values.flags.forc:
        flat = values.ravel("K").view()
        flat.flags.writeable = False
        return flat, row_step, column_step
    span = (values.shape[0] - 1) * row_step + (values.shape[1] - 1) * column_step + 1
    flat = as_strided(values, (span if values.size else 0,), (values.itemsize,), writeable=False)
    return flat, row_step, column_step


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line, because a vector across two of them costs two loads."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][:size].view(dtype).reshape(shape)


def reused_zeros(use: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """The same in the memory that this thread last had for this `use`, which is thus overwritten.

    Dask's workers hand each freed array back to the system, and new pages cost more than a kernel.
    """
    size, held = math.prod(shape) * np.dtype(dtype).itemsize, vars(_THREAD)
    if len(held.get(use, ())) < size:
        held[use] = aligned_zeros((size,), np.uint8)
    (memory := held[use][:size]).fill(0)
    return memory.view(dtype).reshape(shape)


@kernel
def copy_columns(flat: Array, row_step: int, column_step: int, rows: Ints, out: Array) -> None:
    """Set `out[j, i]` to row `rows[i]` of column j, a cache-sized strip of rows at a time."""
    # The processor does not foresee short runs in many rows, so the next strip is asked for
    # meanwhile: over eight columns, a cache line from each of its 64 rows.
    n_rows, by_rows = len(rows), row_step > column_step
    ahead = 8 if by_rows and len(out) >= 16 and n_rows > 256 else 0
    start, strip = 0, 64 if ahead else 256 if by_rows else n_rows
    while start < n_rows:
        stop = start + strip if start + strip < n_rows else n_rows
        for j in range(len(out)):
            for k in range(ahead if stop + 64 <= n_rows else 0):
                row = rows[np.uint64(stop + 8 * (j & 7) + k)]
                prefetch(flat, row * row_step + (j & ~7) * column_step)
                prefetch(out, j * n_rows + stop + 8 * k)
            # Unsigned indices skip the check for negative ones.
            for i in range(np.uint64(start), np.uint64(stop)):
                out[j, i] = flat[np.uint64(rows[i] * row_step + j * column_step)]
        start = stop
