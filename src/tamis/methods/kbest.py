"""Rank the columns by a score of each one alone."""

import numbers
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.table import Table
from tamis.data.table.table import lowest_tie
from tamis.data.table.target import Task, as_target
from tamis.errors import TamisError, unknown
from tamis.methods.adjusting import adjusted, countable
from tamis.methods.association import associations, has_design
from tamis.methods.bins import binned
from tamis.methods.length import SHORTEST, with_length
from tamis.methods.linear import linear
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.problem import Problem
from tamis.scores.counts import divergences, independence
from tamis.scores.custom import (
    ScoreFunction,
    custom_scores,
    meant_task,
    plain_target,
    takes_weights,
)
from tamis.scores.moments import Moments
from tamis.scores.neighbours import neighbour_information
from tamis.scores.power import normalised
from tamis.scores.ranks import rank_moments
from tamis.scores.significance import Scores, adjust, f_test

FROM_MOMENTS = ("f", "pearson")


def kbest(
    problem: Problem,
    *,
    score: str | ScoreFunction = "f",
    fdr: float | None = None,
    power: bool = False,
) -> SelectionPath:
    """The columns from the best score down, near-copies and all.

    Args:
        problem: What to rank.
        score: "f", "pearson", "spearman", "chi2", "mi", "knn", "kl", or a function of X and y
            that returns scores, or scores and p-values.
        fdr: Stop at this false discovery rate.
        power: Whether to score skewed columns after a power transform.
    """
    if task := meant_task(score):
        problem, score = with_task(problem, task), "f"
    if not callable(score) and score not in (*FROM_MOMENTS, *_ON_ROWS):
        raise unknown("score", str(score), [*FROM_MOMENTS, *_ON_ROWS])
    designed, by_moments = problem, score in FROM_MOMENTS or takes_weights(score)
    problem = adjusted(problem) if by_moments else countable(problem)
    if fdr is None:
        problem = with_length(problem)
    details = {}
    if power:
        table, details["powers"] = normalised(problem.table)
        problem = replace(problem, record=table, rows=problem.rows.detached())
    fit = linear(problem)
    strength = fit.moments.strength
    if callable(score):
        scores = _among(fit.usable, custom_scores(score, fit, problem.target, problem.weights))
    elif score in FROM_MOMENTS:
        scores = moment_scores(score, fit.moments, fit.freedom, strength)
    else:
        scores = _among(fit.usable, _ON_ROWS[score](problem))
    if fdr is not None and has_design(designed) and not np.isnan(scores.pvalues).all():
        tested = associations(designed).scores
        scores = tested if score == "f" else scores._replace(pvalues=tested.pvalues)
    path = ranked(problem, scores, strength, fdr)
    return replace(path, details={**path.details, **details})


def with_task(problem: Problem, task: Task) -> Problem:
    """The problem with its target as classes, or as the numbers that its classes were."""
    if problem.target.task in (task, "survival"):
        return problem
    target = as_target(plain_target(problem.target), task)
    return replace(problem, target=replace(target, name=problem.target.name))


def moment_scores(
    score: str, moments: Moments, freedom: Ints, strength: Floats | None = None
) -> Scores:
    """F, or the size of the correlation. Both have the same test and the same order."""
    scores = f_test(moments, freedom, strength)
    if score == "f":
        return scores
    return scores._replace(values=np.abs(moments.strength if strength is None else strength))


def ranked(
    problem: Problem, scores: Scores, correlations: Floats, fdr: float | None = None
) -> SelectionPath:
    """The path of these scores: the kept columns, then the others by merit.

    With `fdr`, the path's size is the number kept at that false discovery rate, and the
    discoveries come first.
    """
    if fdr is not None and not (isinstance(fdr, numbers.Real) and 0 < fdr <= 1):
        raise TamisError(f"fdr is {fdr!r}. Give a rate above 0 and up to 1, such as 0.05.")
    usable = ~np.isnan(scores.merit)
    waiting = usable.copy()
    waiting[list(problem.keep)] = False
    size, columns = None, list(problem.keep)
    if fdr is not None:
        qvalues = adjust(scores.pvalues)
        if usable.any() and np.isnan(qvalues).all():
            raise TamisError("fdr needs p-values, and this score has none. Give k, or use 'mi'.")
        columns += _best(problem.table, scores.merit, waiting & (qvalues <= fdr), len(waiting))
        size, waiting[columns] = len(columns), False
    length = problem.k if fdr is None or problem.fill else min(problem.k, SHORTEST)
    columns += _best(problem.table, scores.merit, waiting, length - len(columns))
    values = np.where(usable, scores.values, 0)
    details = {"scores": values, "pvalues": scores.pvalues, "correlations": correlations}
    picks = [Pick(column, float(values[column])) for column in columns]
    return SelectionPath.nested(picks, size=size, details=details)


def _among(usable: Bools, scores: Scores) -> Scores:
    return Scores(*(np.where(usable, field, np.nan) for field in scores))


def _best(table: Table, merit: Floats, among: Bools, count: int) -> list[int]:
    """The first `count` of `table.ranking` among these columns, without sorting them all."""
    columns = np.flatnonzero(among)
    if 0 < count < len(columns):
        last = np.partition(merit[columns], -count)[-count]
        columns = columns[merit[columns] >= lowest_tie(last)]
    return columns[table.keep(columns).ranking(merit[columns])][: max(count, 0)].tolist()


def _spearman(problem: Problem) -> Scores:
    return moment_scores("pearson", *rank_moments(problem.table, problem.target))


def _chi2(problem: Problem) -> Scores:
    return independence(binned(problem))


def _mi(problem: Problem) -> Scores:
    bits = binned(problem).relevance
    return Scores(np.maximum(bits, 0), _chi2(problem).pvalues, bits)


def _kl(problem: Problem) -> Scores:
    levels = binned(problem)
    bits = np.where(levels.n_levels > 1, divergences(levels).mean(axis=1) / np.log(2), np.nan)
    return Scores(np.maximum(bits, 0), _chi2(problem).pvalues, bits)


def _knn(problem: Problem) -> Scores:
    table, bits = problem.table, np.empty(problem.table.n_columns)
    plain, categories = np.flatnonzero(~table.categorical), np.flatnonzero(table.categorical)
    nats = neighbour_information(
        table.keep(plain), problem.target, np.zeros(len(plain), bool), seed=problem.random_state
    )
    bits[plain] = nats / np.log(2)
    if len(categories):  # They have no neighbours, and need the correction for many levels.
        bits[categories] = _mi(problem.narrowed(categories)).values
    return Scores.untested(bits)


_ON_ROWS: dict[str, Callable[[Problem], Scores]] = {
    "spearman": _spearman,
    "chi2": _chi2,
    "mi": _mi,
    "knn": _knn,
    "kl": _kl,
}
