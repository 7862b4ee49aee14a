"""The bins that all information methods on one problem share."""

from tamis.info.binned import Binned
from tamis.methods.problem import Problem


def binned(problem: Problem, bins: int | None = None) -> Binned:
    """The problem's columns and target as levels, fitted once on its training rows."""
    return problem.shared(_fit, bins)


def _fit(problem: Problem, bins: int | None) -> Binned:
    return Binned.fit(problem.table, problem.target, bins, problem.correction)
