"""The state of a sensor on each row, from that row and earlier ones."""

import numpy as np

from tamis._kernels.compile import bare_kernel
from tamis.arrays import Array, Floats, Ints

OK, BEYOND, MISSING, STUCK, SHIFTED = range(5)  # From MISSING on, a value is of no use.
MEMORY = 32  # moves, in the mean size of a move


@bare_kernel
def follow(vector: Floats, starts: Ints, limits: Floats, states: Array) -> None:
    """Set the state of each value, for series that begin at `starts` and end at the next.

    `limits` are those of `Profile.limits`. A gap that is not yet too long keeps the last state.
    """
    low, high, margin, jump, longest_gap, longest_rest, least, usual, most = limits
    for series in range(len(starts) - 1):
        last, state, gap, rest, size, displaced = np.nan, OK, 0, 0, usual, False
        for t in range(starts[series], starts[series + 1]):
            x = vector[t]
            if np.isnan(x):
                gap += 1
                states[t] = MISSING if gap > longest_gap else state
                continue
            move = abs(x - last)  # NaN at the first value
            gap, rest, last = 0, rest + 1 if move == 0 else 1, x
            if move > 0:  # Capped, so that one spike does not pass for a change of scale.
                size = size * (1 - 1 / MEMORY) + min(move, 2 * most) * (1 / MEMORY)
            if low <= x <= high and rest <= longest_rest and least <= size <= most:
                states[t], state, displaced = OK, OK, False
                continue
            far = x < low - margin or x > high + margin
            displaced = (x < low or x > high) and (displaced or (far and not move <= jump))
            if rest > longest_rest:
                state = STUCK
            elif displaced or size < least or size > most:
                state = SHIFTED
            else:
                state = BEYOND if far else OK
            states[t] = state
