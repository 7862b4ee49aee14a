"""The one greedy loop."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.methods.copies import NearCopies
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem

LARGEST_BATCH = 64  # columns that are tested at once for being near-copies
FREE_CELLS = 2048  # So many values are read and ranked in the time that the calls alone take.


class Criterion(Protocol):
    """What makes one greedy method differ from another."""

    def gains(self) -> Floats:
        """Each column's worth beside those added so far; NaN if it is constant or empty."""

    def add(self, column: int) -> None:
        """Take this column into account from now on."""


def greedy(
    problem: Problem, criterion: Criterion, settle: Callable[[Bools], Floats] | None = None
) -> SelectionPath:
    """Start from the kept columns, then add the one of highest gain until there are k.

    A near-copy of an earlier pick waits until no distinct column is left.

    Args:
        problem: What to choose from.
        criterion: What to choose by.
        settle: For a criterion whose gains are only upper bounds. It takes a mask of columns, and
            returns gains that are exact for the best of them.
    """
    table, copies = problem.table, NearCopies(problem)
    free = np.ones(table.n_columns, bool)
    distinct = free.copy()  # not known to be a near-copy of a pick
    picks: list[Pick] = []
    ahead = min(FREE_CELLS // table.n_rows, 2 * problem.k)

    def best(gains: Floats, among: Bools) -> Pick:
        gains = settle(among) if settle else gains
        column = table.best(np.where(among, gains, np.nan))
        return Pick(column, float(gains[column]))

    def next_pick(gains: Floats) -> Pick | None:
        if len(picks) < len(problem.keep):
            column = problem.keep[len(picks)]
            gains = settle(np.arange(len(free)) == column) if settle else gains
            return Pick(column, float(gains[column]))
        usable, batch = free & ~np.isnan(gains), 1
        while problem.distinct and np.count_nonzero(waiting := usable & distinct):
            pick = best(gains, waiting)
            if ahead > 1 and pick.column not in copies.loaded:  # The runners-up may well follow.
                copies.load([pick.column, *_leaders(gains, waiting, ahead).tolist()])
            if copies.original(pick.column) is None:
                return pick
            distinct[pick.column] = False
            # Near-copies come in groups, so the next best are tested in growing batches.
            batch = min(2 * batch, LARGEST_BATCH)
            if len(others := _leaders(gains, usable & distinct, batch)) == batch:
                distinct[others[copies.repeating(others)]] = False
        return best(gains, usable) if np.count_nonzero(usable) else None

    while len(picks) < problem.k:
        if picks:
            criterion.add(picks[-1].column)
            copies.add(picks[-1].column)
        if (pick := next_pick(criterion.gains())) is None:
            break
        picks.append(pick)
        free[pick.column] = False
    return SelectionPath.nested(picks)


def _leaders(gains: Floats, among: Bools, count: int) -> Ints:
    """At most `count` of these columns, those of highest gain, in any order."""
    columns = among.nonzero()[0]
    return (
        columns if len(columns) <= count else columns[(-gains[columns]).argpartition(count)[:count]]
    )
