"""The rows and columns that kernel alignment sees: a kernel cannot hold a whole large table."""

from dataclasses import replace

import numpy as np

from tamis.arrays import Floats, Ints, merged
from tamis.data.table import Target
from tamis.data.table.encoding import LevelMeans, encode_categories
from tamis.methods.bins import binned
from tamis.methods.copies import NearCopies
from tamis.methods.linear import dimensions, linear, relevance
from tamis.methods.problem import Problem
from tamis.scores.ranks import centred_ranks, column_ranks
from tamis.scores.vectors import z_scores

SCREENED_CELLS = 2**24  # values that are binned for the shortlist
PATIENCE = 10  # candidates examined for each place on the shortlist, once 2k are found
# Degrees of freedom from which a category's level means are taken from other rows, since the share
# of the target that they fit by chance grows with their number.
FEW_LEVELS = 5


def draw_rows(target: Target, size: int, count: int, rng: np.random.Generator) -> Ints:
    """Samples × rows, with classes as even as their sizes allow. One sample if it holds all."""
    everyone = np.arange(len(target.values))
    if size >= len(everyone):
        return everyone[None]
    strata = [everyone]
    if target.classes:
        strata = sorted((everyone[target.codes == c] for c in range(len(target.classes))), key=len)
    parts = []
    for place, members in enumerate(strata):
        quota = min(len(members), size // (len(strata) - place))
        parts.append([rng.choice(members, quota, replace=False) for _ in range(count)])
        size -= quota
    return np.sort(np.hstack(parts), axis=1)


def screen(problem: Problem, rng: np.random.Generator) -> Ints:
    """The usable columns, taken in turn from the best by R² and by mutual information."""
    table, fitted = problem.table, linear(problem)
    chance = fitted.freedom * dimensions(problem) / table.n_rows
    size = max(SCREENED_CELLS // table.n_columns, 1000)
    some = (
        problem
        if size >= table.n_rows
        else problem.take(draw_rows(problem.target, size, 1, rng)[0])
    )
    scores = (relevance(problem) ** 2).sum(axis=1) - chance, binned(some).relevance
    ranking = merged(np.column_stack([table.ranking(score) for score in scores]).ravel())
    return ranking[fitted.usable[ranking]]


def distinct_columns(problem: Problem, ranking: Ints, count: int) -> Ints:
    """The kept columns, then the best that repeat no better one. Copies would share a scale."""
    chosen, candidates = [], merged(problem.keep, ranking).tolist()
    for place, (column, original) in enumerate(NearCopies(problem).sift(candidates)):
        if original is None:
            chosen.append(column)
        if len(chosen) == count or (place > PATIENCE * count and len(chosen) >= 2 * problem.k):
            break
    return np.array(chosen, np.int64)


def standard_vectors(problem: Problem, columns: Ints, rng: np.random.Generator) -> Floats:
    """Columns × rows of standardised ranks, so that neither units nor outliers count."""
    vectors, outputs = problem.table.gather(columns).T, ranked_target(problem.target).outputs
    categorical = problem.table.categorical[columns]
    encoded, freedom = encode_categories(vectors, categorical, outputs)
    folds = rng.permutation(len(outputs)) % 5
    for j, vector in enumerate(encoded):
        many = freedom[j] >= FEW_LEVELS
        values = _held_out_means(vectors[j], outputs, folds) if many else vector
        vectors[j] = z_scores(centred_ranks(values))
    return vectors.clip(-3, 3)


def _held_out_means(codes: Floats, outputs: Floats, folds: Ints) -> Floats:
    """A category as level means from other rows: its own would hand the kernel the answer."""
    means = np.empty(outputs.shape)
    for own in folds == np.unique(folds)[:, None]:
        means[own] = LevelMeans.fit(codes[~own], outputs[~own], prior=5)(codes[own])
    return means @ np.linalg.eigh(means.T @ means)[1][:, -1]


def ranked_target(target: Target) -> Target:
    return target if target.classes else replace(target, values=column_ranks(target.values))
