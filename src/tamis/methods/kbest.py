"""Rank the columns by a score of each one alone."""

import numbers
from typing import Any

import numpy as np

from tamis.arrays import Floats
from tamis.errors import TamisError
from tamis.methods.lines import linear
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.scores.significance import Scores, adjust, f_test


def kbest(
    problem: Problem, *, score: Any = "f", fdr: float | None = None, power: bool = False
) -> SelectionPath:
    """The columns from the best score down, near-copies and all."""
    fit = linear(problem)
    scores = f_test(fit.moments, fit.freedom)
    return ranked(problem, scores, fit.moments.correlation[:, 0], fdr)


def ranked(
    problem: Problem, scores: Scores, correlations: Floats, fdr: float | None = None
) -> SelectionPath:
    """The path of these scores: the kept columns, then the others by merit.

    With `fdr`, the path's size is the number kept at that false discovery rate, and the
    discoveries come first.
    """
    if fdr is not None and not (isinstance(fdr, numbers.Real) and 0 < fdr <= 1):
        raise TamisError(f"fdr is {fdr!r}. Give a rate above 0 and up to 1, such as 0.05.")
    usable, adjusted = ~np.isnan(scores.merit), adjust(scores.pvalues)
    waiting = usable.copy()
    waiting[list(problem.keep)] = False
    order = problem.table.ranking(scores.merit)
    order, size = order[waiting[order]], None
    if fdr is not None:
        found = adjusted[order] <= fdr
        order, size = np.r_[order[found], order[~found]], len(problem.keep) + int(found.sum())
    length = max(problem.k, size or 0)
    values = np.where(usable, scores.values, 0)
    columns = [*problem.keep, *order[:length].tolist()][:length]
    details = {
        "scores": values,
        "pvalues": scores.pvalues,
        "adjusted_pvalues": adjusted,
        "correlations": correlations,
    }
    picks = [Pick(column, float(values[column])) for column in columns]
    return SelectionPath.nested(picks, size=size, details=details)
