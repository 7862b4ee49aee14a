"""Greedy selection by mutual information: JMI, CMIM and mRMR. Gains are in bits."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.errors import unknown
from tamis.info.binned import Binned
from tamis.info.conditionals import Conditionals
from tamis.methods.bins import binned
from tamis.methods.copies import NearCopies
from tamis.methods.greedy import greedy
from tamis.methods.path import SelectionPath
from tamis.methods.problem import Problem

Dependence: TypeAlias = Literal["information", "correlation"]

LAZY_CELLS = 2**25  # rows × columns × k: less work is not worth compiling the lazy kernels for


def jmi(problem: Problem, *, bins: int | None = None) -> SelectionPath:
    """Joint mutual information: add the column X of highest Σ I(X,Xs;Y) over the chosen Xs."""
    return greedy(problem, Joint(binned(problem, bins)))


def cmim(problem: Problem, *, bins: int | None = None) -> SelectionPath:
    """Conditional mutual information maximisation: add the X of highest min I(X;Y|Xs)."""
    levels = binned(problem, bins)
    # A near-copy has next to no information given its original, so it is seldom picked. To test
    # all picks at once afterwards is quicker than to test each, and gives the same path.
    path = _cmim(replace(problem, distinct=False), levels)
    picked = [pick.column for pick in path.at(len(path.sets))]
    repeated = (original is not None for _, original in NearCopies(problem).sift(picked))
    return _cmim(problem, levels) if any(repeated) else path


def _cmim(problem: Problem, levels: Binned) -> SelectionPath:
    if (
        levels.class_rows.sum() * problem.table.n_columns * problem.k < LAZY_CELLS
        or not levels.suits_single_pairs
    ):
        return greedy(problem, Conditional(levels))
    criterion = _LazyConditional(levels)
    return greedy(problem, criterion, criterion.settle)


def mrmr(
    problem: Problem, *, measure: Dependence = "information", bins: int | None = None
) -> SelectionPath:
    """Minimum redundancy, maximum relevance: add the X of highest I(X;Y) − mean I(X;Xs).

    With `measure="correlation"`, the X of highest F / mean |r|.
    """
    if measure not in get_args(Dependence):
        raise unknown("measure", str(measure), get_args(Dependence))
    if measure == "correlation":
        from tamis.methods.linear_mrmr import linear_mrmr

        return linear_mrmr(problem)
    return greedy(problem, Redundancy(binned(problem, bins)))


class _Information(ABC):
    """A criterion that starts from I(X;Y) and then looks at each chosen column once."""

    def __init__(self, levels: Binned) -> None:
        self.levels = levels
        self.n_chosen = 0
        self.scores = levels.relevance

    def gains(self) -> Floats:
        return np.where(self.levels.n_levels > 1, self.scores, np.nan)

    def add(self, column: int) -> None:
        self.scores = self.updated(column)
        self.n_chosen += 1

    @abstractmethod
    def updated(self, column: int) -> Floats:
        """The scores once this column is chosen too."""


class Joint(_Information):
    def updated(self, column: int) -> Floats:
        return self.levels.joint(column) + (self.scores if self.n_chosen else 0)


class Conditional(_Information):
    def updated(self, column: int) -> Floats:
        joint = self.levels.joint(column)
        conditional = joint - joint[column]
        return np.minimum(self.scores, conditional) if self.n_chosen else conditional


class _LazyConditional(_Information):
    """`Conditional`, whose gains are only upper bounds until they are settled."""

    def updated(self, column: int) -> Floats:
        if self.n_chosen:
            self._least.add(column)
        else:
            self._least: Conditionals = Conditionals(self.levels, column)
        return self._least.bounds

    def settle(self, among: Bools) -> Floats:
        if self.n_chosen:
            self._least.settle(among)
        return self.gains()


class Redundancy(_Information):
    def updated(self, column: int) -> Floats:
        beside = self.levels.relevance - self.levels.redundancy(column)
        return (self.n_chosen * self.scores + beside) / (self.n_chosen + 1)
