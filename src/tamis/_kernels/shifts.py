"""Matched filters for a shift that begins anywhere in a vector."""

import numpy as np

from tamis._kernels.compile import kernel
from tamis.arrays import Floats


@kernel
def shift_scores(noise: Floats, heights: Floats, out: Floats) -> None:
    """Set `out[k, t]` to the z of a shape that starts at t and is watched for 2ᵏ readings.

    The shape is `heights[0]` at t, and `heights[k]` from 2ᵏ⁻¹ to 2ᵏ readings later. `noise` has
    unit variance, and counts as 0 beyond its end.
    """
    n, longest = len(noise), 1 << (len(heights) - 1)
    totals = np.zeros(n + longest + 1)
    for t in range(n + longest):
        totals[t + 1] = totals[t] + (noise[t] if t < n else 0.0)
    sums, power = np.zeros(n), 0.0
    for k in range(len(heights)):
        start, stop = (1 << k) // 2, 1 << k
        power += heights[k] ** 2 * (stop - start)
        early, late, row, scale = totals[start:], totals[stop:], out[k], 1 / np.sqrt(power)
        for t in range(n):
            sums[t] += heights[k] * (late[t] - early[t])
            row[t] = sums[t] * scale
