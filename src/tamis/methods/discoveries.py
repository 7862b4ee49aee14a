"""Every column that carries signal by itself, at a stated false discovery rate."""

from dataclasses import replace

import numpy as np
from scipy.special import gammaln

from tamis.arrays import Floats, Ints
from tamis.methods.adjusting import residual_target
from tamis.methods.association import associations, effect_of, has_design
from tamis.methods.bins import binned
from tamis.methods.depth import depth
from tamis.methods.kbest import ranked
from tamis.methods.linear import linear
from tamis.methods.path import SelectionPath
from tamis.methods.problem import Problem
from tamis.notes import note
from tamis.scores.counts import independence
from tamis.scores.significance import Scores, f_test

STRAIGHT = 0.75  # the F test's share of the error rate
FEWEST_EXPECTED = 5  # rows in each cell, for χ² to hold (Cochran)


def any_signal(problem: Problem, sample: Problem) -> Scores:
    """Two tests in one: F for a trend, and χ² on a sample's bins for any shape."""
    fit = linear(problem)
    return _either(f_test(fit.moments, fit.freedom), sample, fit.moments.explained)


def discoveries(problem: Problem, fdr: float) -> SelectionPath:
    """The columns that pass Benjamini and Hochberg's rule. A pick's score is −log₁₀ p."""
    found, names = associations(problem), problem.table.names
    scores, plain = found.scores, residual_target(problem)
    if has_design(problem) or depth(problem) or problem.weights is not None:
        scores = scores._replace(values=_minus_log10(scores.pvalues))  # χ² knows of no design.
    else:
        scores = _either(scores, plain, linear(plain).moments.explained, exact=True)
    path = ranked(problem, scores, linear(plain).moments.strength, fdr)
    volcano = replace(found, scores=scores).volcano(names)
    effects = {names[p.column]: effect_of(volcano, p.column) for p in path.at(path.size or 0)}
    details = {"effects": effects, "volcano": volcano}
    notes = [note("lists.fdr", percent=100 * fdr), *found.notes]
    return replace(path, notes=notes, details={**path.details, **details})


def _either(trend: Scores, sample: Problem, explained: Floats, exact: bool = False) -> Scores:
    """A test of trend joined with one of shape, by Bonferroni's rule. For `exact`, see `_least`."""
    shape = independence(binned(sample))
    pvalues = np.minimum(np.fmin(trend.pvalues / STRAIGHT, shape.pvalues / (1 - STRAIGHT)), 1)
    if exact and sample.target.classes:
        pvalues = np.maximum(pvalues, binned(sample).scan_counts(_least))
    pvalues[np.isnan(explained)] = np.nan
    strength = _minus_log10(pvalues)
    return Scores(strength, pvalues, strength + np.nan_to_num(explained) * 1e-3)


def _least(counts: Ints) -> Floats:
    """The least p-value that a sparse column can have: the chance of its own table of counts.

    F and χ² go far below that when a rare value meets a rare class once or twice. Other columns,
    of columns × levels × classes, get 0.
    """
    levels, classes = counts.sum(axis=2), counts[0].sum(axis=0)
    rarest = np.where(levels > 0, levels, np.inf).min(axis=1) * classes.min() / classes.sum()
    sparse = (2 * levels.max(axis=1) > classes.sum()) & (rarest < FEWEST_EXPECTED)
    logs = gammaln(levels[sparse] + 1).sum(axis=1) - gammaln(counts[sparse] + 1).sum(axis=(1, 2))
    least = np.zeros(len(counts))
    least[sparse] = np.exp(logs + gammaln(classes + 1).sum() - gammaln(classes.sum() + 1))
    return least


def _minus_log10(pvalues: Floats) -> Floats:
    return -np.log10(np.maximum(pvalues, 1e-300))
