"""Leave-one-out errors of a nearest-neighbour smoother, for many candidate columns at once.

Each row is predicted from a short list of its neighbours in the columns chosen so far. A candidate
only reweights that list, so the work runs across candidates in vector instructions.
"""

import numpy as np

from tamis._kernels.compile import summing_kernel
from tamis.arrays import Array, Floats, Ints

NEWTON_STEPS = 4  # on the bandwidth. Further ones change which candidate wins only in near-ties.
TINY = np.float32(1e-12)
ZERO, ONE = np.float32(0), np.float32(1)


@summing_kernel
def nearest_rows(vectors: Floats, groups: Ints, first: int, rows: Array, distances: Floats) -> None:
    """List about the nearest rows of other groups, for each of the rows from `first` on.

    The radius comes from every eighth row, so a list fills about two thirds of its room.

    Args:
        vectors: Columns × rows, in random order of rows.
        groups: A code for each row.
        first: The row that the first list is for.
        rows: Lists × room. It is filled with the neighbours, and then with −1.
        distances: The same shape, for their squared distances.
    """
    n_rows, room = vectors.shape[1], rows.shape[1]
    squares, found = np.empty(n_rows, np.float32), np.empty(n_rows + 8, np.int32)
    words = np.zeros(n_rows // 8 + 1, np.int64)
    near = words.view(np.uint8)
    n_sampled = n_rows if n_rows <= 4 * room else max(n_rows // 8, 4 * room)
    wanted = max(2 * room * n_sampled // (3 * n_rows), 1)
    for i in range(len(rows)):
        own, group = first + i, groups[first + i]
        for j in range(n_rows):
            squares[j] = np.float32(np.inf) if groups[j] == group else ZERO
        for column in range(len(vectors)):
            centre = vectors[column, own]
            for j in range(n_rows):
                step = vectors[column, j] - centre
                squares[j] += step * step
        # Positive floats are ordered as their bits are, so bisection takes few steps at any scale.
        bits, radius = squares.view(np.int32), np.int32(0)
        for power in range(30, 15, -1):
            trial, inside = np.int32(radius | (1 << power)), np.int32(0)
            for j in range(n_sampled):
                inside = np.int32(inside + (bits[j] < trial))
            radius = trial if inside < wanted else radius
        limit, count = np.int32(min(int(radius) + (1 << 16), 0x7F800000)), 0  # short of infinity
        for j in range(n_rows):
            near[j] = bits[j] < limit
        for word in range(len(words)):  # Few rows are near, so most eights are skipped at once.
            if words[word]:
                for j in range(8):
                    found[count] = 8 * word + j
                    count += (words[word] >> (8 * j)) & 1
        for place in range(room):
            rows[i, place] = found[place] if place < count else -1
            distances[i, place] = squares[found[place]] if place < count else ZERO


@summing_kernel
def add_errors(
    candidates: Floats,
    slots: Ints,
    amounts: Floats,
    weights: Floats,
    first: int,
    rows: Array,
    distances: Floats,
    mass: float,
    errors: Floats,
) -> None:
    """Add each candidate's weighted squared error on the listed rows.

    A neighbour at squared distance d, the candidate's included, counts max(1 − d / h, 0). The
    bandwidth h is such that these add up to `mass`. Row r has the value `amounts[r]` in output
    `slots[r]` and 0 in the others, which covers numbers and classes alike.

    Args:
        candidates: Rows × candidates.
        first: With `rows` and `distances`, as from `nearest_rows`.
    """
    width, n_slots = candidates.shape[1], slots.max() + 1
    squares = np.empty((rows.shape[1], width), np.float32)
    sums = np.empty((n_slots, width), np.float32)
    inverse = np.empty(width, np.float32)
    count, total = np.empty(width, np.float32), np.empty(width, np.float32)
    for i in range(len(rows)):
        own, n_near = first + i, 0
        while n_near < rows.shape[1] and rows[i, n_near] >= 0:
            other, apart = rows[i, n_near], distances[i, n_near]
            for j in range(width):
                step = candidates[own, j] - candidates[other, j]
                squares[n_near, j] = apart + step * step
            n_near += 1
        if not n_near:
            continue
        wanted = np.float32(min(mass, n_near / 2))
        for j in range(width):
            inverse[j] = 0
        for _ in range(NEWTON_STEPS):  # The mass is convex in 1 / h, so no step overshoots.
            for j in range(width):
                count[j] = total[j] = 0
            for place in range(n_near):
                for j in range(width):
                    inside = ONE if squares[place, j] * inverse[j] < ONE else ZERO
                    count[j] += inside
                    total[j] += inside * squares[place, j]
            for j in range(width):
                inverse[j] = (count[j] - wanted) / (total[j] + TINY)
        for j in range(width):
            total[j] = TINY
        for slot in range(n_slots):
            for j in range(width):
                sums[slot, j] = 0
        for place in range(n_near):
            other = rows[i, place]
            slot, amount, weight = slots[other], amounts[other], weights[other]
            for j in range(width):
                share = ONE - squares[place, j] * inverse[j]
                share = weight * share if share > ZERO else ZERO
                total[j] += share
                sums[slot, j] += share * amount
        for slot in range(n_slots):
            truth = amounts[own] if slot == slots[own] else ZERO
            for j in range(width):
                miss = sums[slot, j] / total[j] - truth
                errors[j] += weights[own] * miss * miss
