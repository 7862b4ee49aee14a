"""The one greedy loop."""

from typing import Protocol

import numpy as np

from tamis.arrays import Floats
from tamis.methods.copies import NearCopies
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem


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
        usable = free & ~np.isnan(gains)
        while (usable & fresh).any():
            column = table.best(np.where(usable & fresh, gains, np.nan))
            if copies.original(column) is None:
                return column
            fresh[column] = False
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
