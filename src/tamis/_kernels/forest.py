"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006).

Training row i adds `amounts[i]` to output `slots[i]` and counts for `weights[i]`, which covers
numbers (one slot) and classes (a slot each) alike.

A tree is two arrays over its nodes, in depth-first order with the upper side first. A split has a
column and a cut. A leaf is a run of nodes, one for each output that is not 0: its "column" is
−2 − 2·slot, or −1 − 2·slot for the last of the run, and its "cut" is the output.
"""

import numpy as np

from tamis._kernels.compile import kernel
from tamis.arrays import Array, Floats, Ints

SPLIT_ROWS = 256  # A split is scored on at most this many of a node's rows.
DECIMALS = 1e5  # Cuts and outputs are rounded to its reciprocal, which keeps saved files short.


@kernel
def _partition(vector: Floats, threshold: float, rows: Array, start: int, stop: int) -> int:
    """Move the rows at or below the threshold to the front, without a branch."""
    middle = start
    for i in range(start, stop):
        row = rows[i]
        rows[i] = rows[middle]
        rows[middle] = row
        middle += vector[row] <= threshold
    return middle


@kernel
def apply_trees(columns: Ints, cuts: Floats, vectors: Floats, predictions: Floats) -> None:
    """Add the outputs of trees that lie one after another, for columns × rows without gaps."""
    rows = np.empty(vectors.shape[1], np.uint32)
    for i in range(len(rows)):
        rows[i] = i
    waiting = [(0, len(rows))]
    for node, column in enumerate(columns):
        start, stop = waiting.pop() if waiting else (0, len(rows))
        if column >= 0:
            middle = _partition(vectors[column], cuts[node], rows, start, stop)
            waiting.append((start, middle))
            waiting.append((middle, stop))
            continue
        for i in range(start, stop):
            predictions[rows[i], (-1 - column) >> 1] += cuts[node]
        if column % 2 == 0:
            waiting.append((start, stop))


@kernel
def grow_tree(
    vectors: Floats,
    slots: Array,
    amounts: Floats,
    weights: Floats,
    rows: Array,
    draws: Ints,
    tries: int,
    smallest: int,
    n_slots: int,
    columns: Ints,
    cuts: Floats,
) -> int:
    """Write one tree into `columns` and `cuts`, and return how many nodes it has.

    Args:
        vectors: Standardised columns × training rows, without gaps.
        rows: The training rows of this tree, shuffled, as uint32. They are reordered.
        draws: Random whole numbers below 2³¹, used round and round.
        tries: Random splits to choose from at each node.
        smallest: Nodes with fewer rows are leaves.
        columns: Room for twice as many nodes as there are rows.
    """
    total, below = np.empty(n_slots), np.empty(n_slots)
    waiting, drawn, n_nodes = [(0, len(rows))], 0, 0
    while waiting:
        start, stop = waiting.pop()
        sampled = rows[start : min(stop, start + SPLIT_ROWS)]
        weight = 0.0
        for slot in range(n_slots):
            total[slot] = 0.0
        for row in sampled:
            total[slots[row]] += amounts[row]
            weight += weights[row]

        best_gain, best_column, best_threshold = 1e-12, -1, 0.0
        for _ in range(tries if stop - start >= smallest else 0):
            drawn = drawn + 3 if drawn + 6 <= len(draws) else drawn % 7
            column = draws[drawn] * len(vectors) >> 31
            vector = vectors[column]
            # Cut between the values of two random rows, so that skew and outliers do not matter.
            one = other = vector[sampled[draws[drawn + 1] * len(sampled) >> 31]]
            place = draws[drawn + 2] * len(sampled) >> 31
            for _ in range(len(sampled)):
                other = vector[sampled[place]]
                if other != one:
                    break
                place = place + 1 if place + 1 < len(sampled) else 0
            if other == one:
                continue
            threshold = (np.float64(one) + other) / 2
            if abs(one - other) > 100 / DECIMALS:
                threshold = np.rint(threshold * DECIMALS) / DECIMALS
            weight_below = amount_below = 0.0
            if n_slots == 1:  # Sums that stay in registers are three times as fast.
                for row in sampled:
                    side = np.float64(vector[row] <= threshold)
                    weight_below += side * weights[row]
                    amount_below += side * amounts[row]
                below[0] = amount_below
            else:
                for slot in range(n_slots):
                    below[slot] = 0.0
                for row in sampled:
                    side = np.float64(vector[row] <= threshold)
                    weight_below += side * weights[row]
                    below[slots[row]] += side * amounts[row]
            gain = 0.0
            for slot in range(n_slots):
                gain += (below[slot] - total[slot] * (weight_below / weight)) ** 2
            gain *= weight / (weight_below * (weight - weight_below))
            if gain > best_gain:
                best_gain, best_column, best_threshold = gain, column, threshold

        if best_column >= 0:
            middle = _partition(vectors[best_column], best_threshold, rows, start, stop)
            waiting.append((start, middle))
            waiting.append((middle, stop))
            columns[n_nodes], cuts[n_nodes] = best_column, best_threshold
            n_nodes += 1
            continue
        for slot in range(n_slots):
            if total[slot] or n_slots == 1:
                output = np.rint(total[slot] / weight * DECIMALS) / DECIMALS
                columns[n_nodes], cuts[n_nodes] = -2 - 2 * slot, output
                n_nodes += 1
        columns[n_nodes - 1] += 1
    return n_nodes
