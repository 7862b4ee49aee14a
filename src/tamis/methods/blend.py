"""Three views of a class target in one greedy choice."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.methods.bins import binned, screening_sample
from tamis.methods.copies import SIMILAR
from tamis.methods.discoveries import any_signal
from tamis.methods.greedy import Criterion, greedy
from tamis.methods.information import Conditional, Redundancy
from tamis.methods.linear import linear
from tamis.methods.problem import Problem
from tamis.methods.separation import Separation
from tamis.scores.ranks import column_ranks
from tamis.scores.significance import adjust

SHORTLIST = 2000  # columns
MOST_ROWS = 30_000  # that are sampled, which give a correlation a standard error under 0.006
MOST_CELLS = 2**22  # of the shortlist, which is ranked in memory: 32 MB
PLAUSIBLE = 0.1  # false discovery rate


def blend(problem: Problem) -> list[int]:
    """Choose k columns greedily, by the sum of class separation, CMIM and mRMR.

    With few rows each criterion is noisy in a way of its own, and their sum is steadier than a
    contest between them. With `fill`, near-copies are taken before columns with no sign of signal.
    """
    columns = _shortlist(problem)
    narrow = _as_ranks(problem.narrowed(columns).sampled(MOST_ROWS))
    levels = binned(narrow)
    views: list[Criterion] = [Separation(narrow), Conditional(levels), Redundancy(levels)]
    found = [int(columns[pick.column]) for pick in greedy(narrow, _Sum(views)).at(problem.k)]
    usable = columns[linear(problem).usable[columns]]  # Some may not vary within the sample.
    return list(dict.fromkeys([*found, *usable.tolist()]))[: problem.k]


class _Sum:
    """The sum of several criteria, each in units of its spread over the columns."""

    def __init__(self, criteria: Sequence[Criterion]) -> None:
        self._criteria, self._chosen = criteria, list[int]()

    def gains(self) -> Floats:
        gains = np.array([criterion.gains() for criterion in self._criteria])
        usable = ~np.isnan(gains).all(axis=0)
        gains, free = np.nan_to_num(gains), usable.copy()
        free[self._chosen] = False
        spreads = gains[:, free].std(axis=1) if free.any() else np.zeros(len(gains))
        return np.where(usable, (1 / np.maximum(spreads, 1e-9)) @ gains, np.nan)

    def add(self, column: int) -> None:
        self._chosen.append(column)
        for criterion in self._criteria:
            criterion.add(column)


def _shortlist(problem: Problem) -> Ints:
    """The kept columns, and those with the clearest signal of their own."""
    signal, keep = any_signal(problem, screening_sample(problem)), list(problem.keep)
    merit = signal.merit.copy()
    size = max(min(SHORTLIST, MOST_CELLS // min(len(problem.rows), MOST_ROWS)), 2 * problem.k)
    if problem.fill:
        plausible = adjust(signal.pvalues) <= PLAUSIBLE
        if plausible.sum() < 4 * problem.k:
            for column in keep:
                plausible |= np.abs(linear(problem).against(column, merit)) >= SIMILAR
            plausible[keep] = True
            merit += 1000 * plausible  # They come first, since −log₁₀ p is capped at 300.
            size = max(int(plausible.sum()), problem.k)
    merit[keep] = np.inf
    return problem.table.ranking(merit)[:size]


def _as_ranks(problem: Problem) -> Problem:
    """The problem on the ranks of its numbers, which no outlier or skew can sway."""
    table = problem.table
    vectors = table.gather(range(table.n_columns)).T
    vectors[~table.categorical] = column_ranks(vectors[~table.categorical])
    return replace(problem, record=table.holding(vectors), rows=problem.rows.detached())
