"""Leave-one-out errors of a nearest-neighbour smoother, for many candidate columns at once.

Each row is predicted from a short list of its neighbours in the columns chosen so far. A candidate
only reweights that list, so the work runs across candidates in vector instructions.
"""

import numpy as np

from tamis._kernels.compile import bare_kernel
from tamis._kernels.simd import lowest_bit, popcount
from tamis._kernels.singles import WIDTH, bits_below, fetch, put, spread, where_below
from tamis.arrays import Array, Floats, Ints

NEWTON_STEPS = 4  # on the bandwidth. Further ones change which candidate wins only in near-ties.
TINY = 1e-12


@bare_kernel
def nearest_rows(
    vectors: Floats, groups: Floats, first: int, squares: Floats, rows: Array, distances: Floats
) -> None:
    """List about the nearest rows of other groups, for each of the rows from `first` on.

    The radius comes from an eighth of the rows, so a list fills about two thirds of its room.

    Args:
        vectors: Columns × rows, in random order of rows, padded with infinity to whole `WIDTH`s.
        groups: A code for each of those rows, in float32.
        first: The row that the first list is for.
        squares: Room for a number for each row.
        rows: Lists × room. It is filled with the neighbours, and then with −1.
        distances: The same shape, for their squared distances.
    """
    n_rows, room, zero = vectors.shape[1], rows.shape[1], spread(0)
    n_sampled = n_rows // 8 if n_rows > 32 * room else 4 * room if n_rows > 4 * room else n_rows
    wanted = 2 * room * n_sampled // (3 * n_rows)
    for i in range(len(rows)):
        for j in range(0, n_rows, WIDTH):
            apart = fetch(groups, j) - spread(groups[first + i])
            total = where_below(apart * apart, zero, spread(np.inf))
            for column in range(len(vectors)):
                step = fetch(vectors, column * n_rows + j) - spread(vectors[column, first + i])
                total += step * step
            put(squares, j, total)
        radius, factor = 2.0**-44, 2.0**32  # a bisection of the logarithm
        while factor > 1.005:
            inside = 0
            for j in range(0, n_sampled, WIDTH):
                inside += popcount(bits_below(fetch(squares, j), spread(radius * factor)))
            radius, factor = radius * factor if inside < wanted else radius, factor**0.5
        count = 0
        for j in range(0, n_rows, WIDTH):
            near = bits_below(fetch(squares, j), spread(radius * 1.01))
            while near and count < room:
                row = j + lowest_bit(near)
                rows[i, count], distances[i, count] = row, squares[row]
                near, count = near & (near - 1), count + 1
        for place in range(count, room):
            rows[i, place] = -1


@bare_kernel
def add_errors(
    candidates: Floats,
    slots: Ints,
    amounts: Floats,
    weights: Floats,
    first: int,
    rows: Array,
    distances: Floats,
    mass: float,
    squares: Floats,
    sums: Floats,
    errors: Floats,
) -> None:
    """Add each candidate's weighted squared error on the listed rows.

    A neighbour at squared distance d, the candidate's included, counts max(1 − d / h, 0). The
    bandwidth h is such that these add up to `mass`. Row r has the value `amounts[r]` in output
    `slots[r]` and 0 in the others, which covers numbers and classes alike. All is in float32.

    Args:
        candidates: Rows × candidates, which come in whole `WIDTH`s.
        first: With `rows` and `distances`, as from `nearest_rows`.
        squares: Room for a list × `WIDTH`.
        sums: Room for slots × `WIDTH`.
    """
    width, zero, one = candidates.shape[1], spread(0), spread(1)
    for i in range(len(rows)):
        own, n_near = first + i, 0
        while n_near < rows.shape[1] and rows[i, n_near] >= 0:
            n_near += 1
        wanted = spread(mass if 2 * mass < n_near else n_near / 2)
        for j in range(0, width if n_near else 0, WIDTH):
            centre, count, total = fetch(candidates, own * width + j), spread(n_near), spread(TINY)
            for place in range(n_near):
                step = fetch(candidates, rows[i, place] * width + j) - centre
                square = spread(distances[i, place]) + step * step
                put(squares, place * WIDTH, square)
                total += square
            for _ in range(NEWTON_STEPS - 1):  # The mass is convex in 1 / h, so none overshoots.
                bandwidth, count, total = total / (count - wanted), zero, spread(TINY)
                for place in range(n_near):
                    square = fetch(squares, place * WIDTH)
                    count += where_below(square, bandwidth, one)
                    total += where_below(square, bandwidth, square)
            inverse, total, amount = (count - wanted) / total, spread(TINY), zero
            for slot in range(len(sums)):
                put(sums, slot * WIDTH, zero)
            for place in range(n_near):
                other = np.uint32(rows[i, place])
                share = one - fetch(squares, place * WIDTH) * inverse
                share = where_below(zero, share, share * spread(weights[other]))
                total += share
                share = share * spread(amounts[other])
                if len(sums) == 1:
                    amount += share
                else:
                    put(sums, slots[other] * WIDTH, fetch(sums, slots[other] * WIDTH) + share)
            error = zero
            for slot in range(len(sums)):
                truth = spread(amounts[own] if slot == slots[own] else 0)
                miss = (fetch(sums, slot * WIDTH) + amount) / total - truth
                error += miss * miss
            put(errors, j, fetch(errors, j) + error * spread(weights[own]))
