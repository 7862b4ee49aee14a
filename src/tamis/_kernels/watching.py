"""The state of a sensor on each row, from that row and earlier ones."""

import numpy as np

from tamis._kernels.compile import bare_kernel
from tamis.arrays import Array, Floats, Ints

OK, BEYOND, MISSING, STUCK, SHIFTED = range(5)  # From MISSING on, a value is of no use.
MEMORY = 32  # moves, in the mean size of a move


def blank_memories(n_series: int, usual_move: float) -> Floats:
    """The last value, the size of moves, whether displaced, the state, and rows of gap and rest."""
    return np.tile([np.nan, usual_move, False, OK, 0, 0], (n_series, 1))


@bare_kernel
def follow(vector: Floats, spans: Ints, limits: Floats, memories: Floats, states: Array) -> None:
    """Set the state of each value, for series whose `spans` are their first rows and their ends.

    `limits` are those of `Profile.limits`. A gap that is not yet too long keeps the last state.
    Each series starts from its row of `memories`, which is left as it stands at the end.
    """
    low, high, margin, jump, longest_gap, longest_rest, least, most = limits
    for series in range(len(memories)):
        own = memories[series]
        last, size, displaced = own[0], own[1], own[2] > 0
        state, gap, rest = int(own[3]), int(own[4]), int(own[5])
        for t in range(spans[0, series], spans[1, series]):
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
        own[0], own[1], own[2], own[3], own[4], own[5] = last, size, displaced, state, gap, rest
