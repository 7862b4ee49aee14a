"""Cutting numbers into levels."""

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.kernels.compile import kernel


@kernel
def _rank(line: Floats, start: int, stop: int, value: float, above: bool) -> int:
    """The first place in a sorted stretch that is at, or else above, `value`. NaN counts as such."""
    while start < stop:
        middle = (start + stop) // 2
        if line[middle] < value or (above and line[middle] == value):
            start = middle + 1
        else:
            stop = middle
    return start


@kernel
def find_edges(ordered: Floats, bins: int, few: int, uniform: bool, edges: Floats) -> Ints:
    """Write where each level but the first begins, for sorted lines, and count those edges.

    A line of at most `few` distinct values keeps them. Any other gets up to `bins` bins, of equal
    width if `uniform` and else of equal count. `edges` is lines × max(bins, few).
    """
    n_edges = np.zeros(len(ordered), np.int64)
    zero, below, above = np.int64(0), np.bool_(False), np.bool_(True)  # Literals would recompile.
    for j in range(len(ordered)):
        line, cuts, count = ordered[j], edges[j], 0
        first = _rank(line, zero, len(line), -np.inf, above)
        stop = _rank(line, first, len(line), np.inf, below)
        start = first
        while start < stop and count < few:
            start = _rank(line, start, stop, np.float64(line[start]), above)
            if start < stop:
                cuts[count] = line[start]
                count += 1
        if count == few and uniform:
            low, high = np.float64(line[first]), np.float64(line[stop - 1])
            count = bins - 1
            for cut in range(count):
                cuts[cut] = low + (cut + 1) * (high / bins - low / bins)
        elif count == few:
            start, count = first, 0
            while count < bins - 1:
                share = max((stop - start) // (bins - count), 1)
                ideal = min(start + share, stop - 1)
                # Equal values stay together. A value that fills a bin takes in no rare neighbour.
                before = _rank(line, start, stop, np.float64(line[ideal]), below)
                after = _rank(line, start, stop, np.float64(line[ideal]), above)
                early = after == stop or after - before >= share or ideal - before <= after - ideal
                start = before if early and before > start else after
                if start == stop:
                    break
                cuts[count] = line[start]
                count += 1
        n_edges[j] = count
    return n_edges


@kernel
def assign_levels(lines: Floats, edges: Floats, n_edges: Ints, codes: Array) -> None:
    """Set each byte of `codes` to the number of edges at or below its value; gaps come last."""
    for j in range(len(lines)):
        gap = np.uint8(n_edges[j] + 1)
        for start in range(0, lines.shape[1], 2048):  # a strip stays in cache for all edges
            line, out = lines[j, start : start + 2048], codes[j, start : start + 2048]
            for i in range(len(line)):
                out[i] = 0 if abs(line[i]) < np.inf else gap
            for cut in range(n_edges[j]):
                edge = edges[j, cut]
                for i in range(len(line)):
                    out[i] += (line[i] >= edge) & (out[i] != gap)
