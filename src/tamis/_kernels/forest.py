"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).

Training row i adds `amounts[i]` to output `slots[i]` and counts for `weights[i]`, which covers
numbers (one slot) and classes (a slot each) alike.

A tree is two arrays over its nodes, in depth-first order with the upper side first. A split has a
column and a cut. A leaf is a run of nodes, one for each output that is not 0: its "column" is
−2 − 2·slot, or −1 − 2·slot for the last of the run, and its "cut" is the output.
"""

import numpy as np

from tamis._kernels.compile import bare_kernel, inner_kernel
from tamis._kernels.singles import WIDTH, fetch, put, spread, where_below
from tamis.arrays import Array, Floats, Ints

SPLIT_ROWS = 256  # A split is scored on at most this many of a node's rows.
DECIMALS = 1e5  # Cuts and outputs are rounded to its reciprocal, which keeps saved files short.


@inner_kernel
def _partition(cells: Floats, column: int, cut: float, rows: Array, start: int, stop: int) -> int:
    """Move the rows at or below the cut to the front, without a branch."""
    middle = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        row = rows[i]
        rows[i] = rows[middle]
        rows[middle] = row
        middle += np.uint64(cells[row, np.uint64(column)] <= cut)
    return np.int64(middle)  # type: ignore[return-value]


@bare_kernel
def apply_trees(
    columns: Ints, cuts: Floats, cells: Floats, rows: Array, waiting: Ints, predictions: Floats
) -> None:
    """Add the outputs of trees that lie one after another, for rows × columns without gaps.

    `rows` numbers the rows, and is reordered. `waiting` has room for a number for each node.
    """
    start, stop, depth = np.int64(0), len(rows), 0
    for node in range(len(columns)):
        column = columns[node]
        if column >= 0:
            waiting[depth] = start
            start, depth = _partition(cells, column, cuts[node], rows, start, stop), depth + 1
            continue
        for i in range(np.uint64(start), np.uint64(stop)):
            predictions[rows[i], np.uint64((-1 - column) >> 1)] += cuts[node]
        if column & 1 and depth:
            start, stop, depth = waiting[depth - 1], start, depth - 1
        elif column & 1:
            start, stop = np.int64(0), len(rows)


@bare_kernel
def grow_trees(
    cells: Floats,
    slots: Array,
    amounts: Floats,
    weights: Floats,
    samples: Array,
    draws: Ints,
    tries: int,
    smallest: int,
    sums: Floats,
    waiting: Ints,
    columns: Ints,
    cuts: Floats,
) -> int:
    """Write trees into `columns` and `cuts`, and return how many nodes they have.

    A node tries a random cut in each of some neighbouring columns, and scores all in one pass.

    Args:
        cells: Training rows × columns in float32, standardised and without gaps. The last `WIDTH`
            columns only continue the others, and no node's neighbours start among them.
        samples: Trees × their rows, shuffled, as uint32. They are reordered.
        draws: Random whole numbers below 2³¹, used round and round.
        tries: Columns to choose from at each node, fewer than `WIDTH`.
        smallest: Nodes with fewer rows are leaves.
        sums: Room for (slots + 2) × `WIDTH` in float32: amounts and weights below, and the cuts.
        waiting: Room for a number for each row of a tree.
        columns: Room for twice as many nodes as there are samples.
    """
    pitch, n_slots, drawn, n_nodes = cells.shape[1], len(sums) - 2, 0, 0
    for tree in range(len(samples)):
        rows = samples[tree]
        start, stop, depth = np.int64(0), len(rows), 0
        while depth >= 0:
            size = stop - start if stop - start < SPLIT_ROWS else SPLIT_ROWS
            n_tries = tries if stop - start >= smallest else 0
            drawn = drawn if drawn + 2 * WIDTH <= len(draws) else drawn % 7
            first = draws[drawn] * (pitch - WIDTH) >> 31
            # Under a cut at infinity lie all the rows, so the last place gets the totals.
            put(sums, (n_slots + 1) * WIDTH, spread(np.inf))
            rounded = 0  # a bit for each cut that has room to be rounded
            for lane in range(n_tries):
                # Cut between the values of two random rows, so skew and outliers do not matter.
                place = draws[drawn + 2 * lane + 1] * size >> 31
                one = other = cells[rows[np.uint64(start + place)], np.uint64(first + lane)]
                place = draws[drawn + 2 * lane + 2] * size >> 31
                for _ in range(size):
                    other = cells[rows[np.uint64(start + place)], np.uint64(first + lane)]
                    if other != one:
                        break
                    place = place + 1 if place + 1 < size else 0
                if abs(one - other) > (100 + abs(one)) / DECIMALS:
                    sums[-1, lane], rounded = (one + other) / 2, rounded | 1 << lane
                elif one != other:
                    sums[-1, lane] = one if one < other else other
            drawn += 2 * n_tries + 1
            trials = fetch(sums, (n_slots + 1) * WIDTH)
            weight = amount = spread(0)
            for slot in range(n_slots):
                put(sums, slot * WIDTH, amount)
            for i in range(np.uint64(start), np.uint64(start + size)):
                row = rows[i]
                values = fetch(cells, row * pitch + first)
                weight += where_below(values, trials, spread(weights[row]))
                below = where_below(values, trials, spread(amounts[row]))
                if n_slots == 1:  # A sum that stays in a register is three times as fast.
                    amount += below
                else:
                    put(sums, slots[row] * WIDTH, fetch(sums, slots[row] * WIDTH) + below)
            put(sums, 0, fetch(sums, 0) + amount)
            put(sums, n_slots * WIDTH, weight)
            total, gains = spread(sums[n_slots, -1]), spread(0)
            for slot in range(n_slots):
                excess = fetch(sums, slot * WIDTH) - spread(sums[slot, -1]) * (weight / total)
                gains += excess * excess
            best, best_gain, whole = -1, 1e-9, sums[n_slots, -1]
            put(sums, n_slots * WIDTH, gains * total / (weight * (total - weight)))
            for lane in range(n_tries):
                if sums[n_slots, lane] > best_gain and sums[-1, lane] < np.inf:
                    best, best_gain = lane, sums[n_slots, lane]
            if best >= 0:
                cut = np.float64(sums[-1, best])
                cut = np.rint(cut * DECIMALS) / DECIMALS if rounded >> best & 1 else cut
                columns[n_nodes], cuts[n_nodes], waiting[depth] = first + best, cut, start
                start = _partition(cells, first + best, cut, rows, start, stop)
                depth, n_nodes = depth + 1, n_nodes + 1
                continue
            for slot in range(n_slots):
                if sums[slot, -1] or n_slots == 1:
                    columns[n_nodes] = -2 - 2 * slot
                    cuts[n_nodes] = np.rint(sums[slot, -1] / whole * DECIMALS) / DECIMALS
                    n_nodes += 1
            columns[n_nodes - 1] += 1
            start, stop, depth = waiting[depth - 1], start, depth - 1
    return n_nodes
