"""Several series in one table, such as machines or stores that are logged side by side."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.continuity import PROBES, SHORTEST, carries_on
from tamis.data.scan import scan
from tamis.data.table import Block, Kind, Table
from tamis.rows.order import Order
from tamis.rows.steps import moves_within, regular_step

WINDOW_TIMES, WINDOW_ROWS = 12, 600  # the least stretch of the record in which keys are tried
MOST_KEYS, MOST_PAIRED = 64, 8  # columns that are tried alone, and in pairs


def codes_of(table: Table, names: Sequence[str]) -> Ints:
    """A code for each combination of these columns' values. A gap is a value like any other."""
    return _combined(table.gather([table.position(name) for name in names]).T)


def restarts(stamps: Floats) -> Ints:
    """A code for each row that rises whenever time starts again, as it does in stacked files."""
    known = np.flatnonzero(~np.isnan(stamps))
    moves, starts = np.diff(stamps[known]), np.zeros(len(stamps), np.int64)
    starts[known[1:]] = moves * np.sign(np.sign(moves).sum()) < 0
    return np.cumsum(starts)


def likely_keys(table: Table, order: Order, unfit: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Columns, alone or in pairs, within whose values a stretch of the rows has a regular step.

    Chance does not do that: a label dealt at random either shares times or skips them.
    Labels come before numbers, and `unfit` columns are not tried.
    """
    window = _window(order.times)
    part, times = table.take(order.rows[window]), order.times[window]
    fit = [j for j in np.flatnonzero(scan(part, _is_label)) if table.names[j] not in unfit]
    fit = sorted(fit, key=lambda j: (not table.categorical[j], table.precedence[j]))[:MOST_KEYS]
    vectors = dict(zip(table.names[fit], part.gather(fit).T, strict=True))
    for names in *combinations(vectors, 1), *combinations(list(vectors)[:MOST_PAIRED], 2):
        codes = _combined([vectors[name] for name in names])
        rows = np.lexsort((times, codes))
        moves = moves_within(times[rows], codes[rows])
        # Exports that overlap give a row twice.
        if np.mean(moves == 0) <= 0.5 and regular_step(moves[moves > 0], False):
            yield names


def take_turns(table: Table, panel: Order, single: Order) -> bool:
    """Whether the series of a panel are real, although its rows also make one regular series."""
    numeric = np.flatnonzero(table.kinds == Kind.NUMBER)
    probes = numeric[table.precedence[numeric].argsort()][:: len(numeric) // PROBES + 1]
    assert panel.series is not None
    return carries_on(table.gather(probes)[single.rows], panel.series[panel.places[single.rows]])


def _window(times: Floats) -> slice:
    """Some rows from the middle of the ascending times."""
    firsts = np.r_[0, np.flatnonzero(np.diff(times)) + 1, len(times)]
    start = max(len(firsts) // 2 - WINDOW_TIMES // 2, 0)
    first, stop = firsts[start], firsts[min(start + WINDOW_TIMES, len(firsts) - 1)]
    spare = max(WINDOW_ROWS - (stop - first), 0) // 2
    return slice(max(first - spare, 0), stop + spare)


def _is_label(block: Block) -> Bools:
    """The columns of whole numbers or labels that repeat."""
    vectors = block.vectors()
    labels = ((vectors == np.round(vectors)) | np.isnan(vectors)).all(axis=1)
    ordered = np.sort(vectors[labels], axis=1)
    levels = 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(axis=1)
    labels[labels] = (levels > 1) & (SHORTEST * levels <= vectors.shape[1])
    return labels


def _combined(vectors: Sequence[Floats] | Floats) -> Ints:
    codes = np.zeros(len(vectors[0]), np.int64)
    for vector in vectors:
        values, own = np.unique(vector, return_inverse=True)
        codes = codes * len(values) + own
    return codes if len(vectors) == 1 else np.unique(codes, return_inverse=True)[1]
