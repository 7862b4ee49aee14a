"""The one greedy loop."""

from typing import Protocol

import numpy as np

from tamis.arrays import Floats
from tamis.methods.copies import NearCopies
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem

LARGEST_BATCH = 64


class Criterion(Protocol):
    """What makes one greedy method differ from another."""

    def gains(self) -> Floats:
        """Each column's worth beside those added so far; NaN if it is constant or empty."""

    def add(self, column: int) -> None:
        """Take this column into account from now on."""


def greedy(problem: Problem, criterion: Criterion) -> SelectionPath:
    """Start from the kept columns, then add the one of highest gain until there are k.

    A near-copy of an earlier pick waits until no distinct column is left.
    """
    table, copies = problem.table, NearCopies(problem)
    free = np.ones(table.n_columns, bool)
    fresh = free.copy()
    picks: list[Pick] = []

    def best(gains: Floats) -> int | None:
        usable, count = free & ~np.isnan(gains), 1
        while (waiting := usable & fresh).any():
            column = table.best(np.where(waiting, gains, np.nan))
            if copies.original(column) is None:
                return column
            fresh[column] = False
            # Copies come in crowds, so the next best are put to the test in growing batches.
            rest, count = np.flatnonzero(usable & fresh), min(2 * count, LARGEST_BATCH)
            if len(rest) > count:
                batch = rest[np.argpartition(-gains[rest], count)[:count]]
                fresh[batch[copies.repeating(batch)]] = False
        return table.best(np.where(usable, gains, np.nan)) if usable.any() else None

    while len(picks) < problem.k:
        if picks:
            criterion.add(picks[-1].column)
        gains = criterion.gains()
        column = problem.keep[len(picks)] if len(picks) < len(problem.keep) else best(gains)
        if column is None:
            break
        picks.append(Pick(column, float(gains[column])))
        copies.add(column)
        free[column] = False
    return SelectionPath.nested(picks)
