"""From a study's design to a plain problem, which any method can solve.

Survival becomes regression on martingale residuals. Covariates are regressed out of the target and
of every column, so that correlations become partial ones (Frisch, Waugh and Lovell). Methods that
count rows get them in proportion to their weights.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import chdtrc

from tamis.arrays import Floats, Ints
from tamis.data.table import Kind, Table, Target
from tamis.data.table.derived import derived
from tamis.data.table.encoding import LevelMeans, encode_categories
from tamis.data.table.joined import JoinedSource
from tamis.data.table.sources import MatrixSource
from tamis.errors import TamisError, listing
from tamis.methods.association import associations
from tamis.methods.problem import Problem
from tamis.model.features import Features
from tamis.model.terms import Term
from tamis.scores.association import orthonormal
from tamis.scores.ranks import centred_ranks

MOST_REPEATS = 20  # of a row, on average: blocks grow by as much
CONTROLS = 4  # for each case, which keeps four fifths of the information in its risk set
# Whole numbers count as levels if that costs a tenth of the rows, or a third for a few levels.
ROWS_A_LEVEL, FEW_LEVELS, MOST_LEVELS = 10, 12, 128
LEVEL = 0.01  # of the tests that decide how a category is adjusted
MOST_DEGREE = 8  # of a polynomial that is to follow the steps of a covariate cut into bands
EXPLAINED = 1e-9  # A smaller share of a sum of squares is rounding error.


def with_covariates(problem: Problem, record: Table) -> Problem:
    """The problem adjusted for these columns. A gap in one takes the mean of its other rows."""
    if not record.n_columns:
        return problem
    rows = problem.rows.positions
    terms = _terms(record.take(rows))
    if len(terms) > len(rows) - 4:
        raise TamisError(
            f"Adjusting for {listing(record.names)} takes {len(terms):,} coefficients, which "
            f"{len(rows):,} rows cannot spare. Leave some out, or name an identifier as the groups."
        )
    features = Features.read(record, None, terms)
    masked = np.ma.masked_invalid(np.column_stack([features(term)[rows] for term in terms]))
    values = np.where(masked.mask, masked.mean(axis=0).filled(0), masked.data)
    problem = replace(problem, covariates=values, covariate_terms=terms)
    outputs = problem.target.outputs if problem.target.classes else problem.target.values[:, None]
    left = _residuals(_basis(problem), _roots(problem), outputs.T)
    if not left.any():
        raise TamisError(
            f"The target {problem.target.name!r} follows exactly from {listing(record.names)}, so "
            "adjusting leaves nothing to explain. Leave out the covariate that repeats the target."
        )
    return problem


def residual_target(problem: Problem) -> Problem:
    """The problem with a target of numbers or classes, less what the covariates explain.

    Three or more classes stay as they are, since adjusting the columns is enough to rank them.
    """
    target = problem.target
    if len(target.classes) > 2 or (target.events is None and problem.covariates is None):
        return problem
    values = target.outputs.T
    if problem.covariates is not None:
        values = _residuals(_basis(problem), _roots(problem), values)
    return replace(problem, target=Target(target.name, values[0]))


def adjusted(problem: Problem) -> Problem:
    """The problem with survival and covariates resolved, in the target and in the columns."""
    plain = residual_target(problem)
    if problem.covariates is None:
        return plain
    record = derived(problem.table, partial(_residuals, _basis(problem), _roots(problem)))
    if len(problem.target.classes) > 2 and len(places := _confounded(problem)):
        record = _with_numbers(record, places, _scored(problem.narrowed(places)))
    return replace(plain, record=record, rows=problem.rows.detached(), covariates=None)


def _confounded(problem: Problem) -> Ints:
    """The categories whose levels differ in the covariates, by a χ² test of their means."""
    assert problem.covariates is not None
    basis, found = orthonormal(problem.covariates - problem.covariates.mean(axis=0)), []
    for place in np.flatnonzero(problem.table.categorical):
        codes = problem.table.gather([place])[:, 0]
        means = LevelMeans.fit(codes, basis)
        between = len(codes) * np.sum(means(codes) ** 2)
        if chdtrc((means.n_levels - 1) * basis.shape[1], between) < LEVEL:
            found.append(place)
    return np.array(found, np.int64)


def _scored(problem: Problem) -> Floats:
    """Categories as adjusted numbers: level means of what the covariates leave of the classes.

    Levels can follow a covariate in any shape, so here that acts as a polynomial of its ranks. The
    spread of what is left still betrays it, so a category that fails the test becomes mere noise.
    """
    assert problem.covariates is not None
    ranks = centred_ranks(problem.covariates.T).T / len(problem.rows)
    degree = min(len(ranks) // (ROWS_A_LEVEL * ranks.shape[1]), MOST_DEGREE)
    curves = [ranks**power for power in range(1, degree + 1)]
    problem = replace(problem, covariates=np.hstack([problem.covariates, *curves]))
    residuals = partial(_residuals, _basis(problem), _roots(problem))
    vectors = problem.table.gather(range(problem.table.n_columns)).T
    passed = associations(problem).scores.pvalues < LEVEL / len(vectors)
    left = residuals(problem.target.outputs.T).T
    vectors = encode_categories(vectors, passed, left, problem.weights)[0]
    vectors[~passed] = np.random.default_rng(problem.random_state).normal(size=len(left))
    return residuals(vectors)


def _with_numbers(table: Table, places: Ints, vectors: Floats) -> Table:
    """The table, which has all its source's rows, with these numbers in place of categories."""
    columns, kinds = table.columns.copy(), table.kinds.copy()
    columns[places], kinds[places] = table.source.shape[1] + np.arange(len(places)), Kind.NUMBER
    source = JoinedSource([table.source, MatrixSource(vectors.T)])
    levels = {name: table.levels[name] for name in table.names[kinds == Kind.CATEGORY]}
    return replace(table, source=source, columns=columns, kinds=kinds, levels=levels)


def unweighted(problem: Problem) -> Problem:
    """The problem with rows repeated or left out in proportion to their weights.

    Small whole numbers are met exactly. Others get a systematic sample of the effective size.
    """
    if problem.rows.weights is None:
        return problem
    return problem.shared(_resampled).changed(keep=problem.keep, k=problem.k)


def countable(problem: Problem) -> Problem:
    """The plain problem for a method that counts rows or compares whole distributions."""
    problem = unweighted(problem)
    return adjusted(problem if problem.target.events is None else _case_control(problem))


def _case_control(problem: Problem) -> Problem:
    """Each event as a case, beside controls drawn from the other rows that were still at risk.

    A column that only drives censoring changes the shape of the martingale residuals, but not the
    odds of being the case in a risk set.
    """
    target = problem.target
    assert target.events is not None
    order = np.lexsort((~target.events, target.values))
    places = np.flatnonzero(target.events[order][:-1])
    if not len(places):
        return problem
    rng = np.random.default_rng(problem.random_state)
    controls = rng.integers(places + 1, len(order), (CONTROLS, len(places))).ravel()
    rows = order[np.r_[places, controls]]
    ascending = np.argsort(rows, kind="stable")
    cases = Target(target.name, 1.0 * (ascending < len(places)), ("at risk", "event"))
    sample = _copied(problem, rows[ascending])
    groups = rows[ascending] if sample.rows.groups is None else sample.rows.groups
    return replace(sample, target=cases, rows=replace(sample.rows, groups=groups))


def _copied(problem: Problem, places: Ints) -> Problem:
    """The problem on these of its rows, which may repeat, as a table of their own."""
    sample = problem.take(places)
    rows = replace(sample.rows.detached(), weights=None)
    return replace(sample, record=problem.record.take(sample.rows.positions), rows=rows)


def _resampled(problem: Problem) -> Problem:
    weights = problem.weights
    assert weights is not None
    if weights.mean() > MOST_REPEATS:
        weights = weights * (weights.sum() / (weights @ weights))
    repeats = np.diff(np.floor(np.r_[0, np.cumsum(weights)] + 0.5)).astype(np.int64)
    places = np.repeat(np.arange(len(weights)), repeats)
    varies = len(np.unique(problem.target.values[places])) > 1
    return _copied(problem, places if varies else np.arange(len(weights)))


def _terms(record: Table) -> tuple[Term, ...]:
    """A category as an indicator for each level but the first, and a number as it is.

    A few whole numbers may only name batches, so each but the ends gets an indicator as well.
    """
    terms: list[Term] = []
    most = min(max(record.n_rows // ROWS_A_LEVEL, min(record.n_rows // 3, FEW_LEVELS)), MOST_LEVELS)
    for place, (name, kind) in enumerate(zip(record.names, record.kinds, strict=True)):
        if kind == Kind.CATEGORY:
            levels = record.levels[name]
            terms += [Term(name, basis="level", at=label) for label in levels[1:] or levels]
        else:
            terms.append(Term(name))
            values = np.unique(record.gather([place]))
            if len(values := values[~np.isnan(values)]) <= most and not (values % 1).any():
                terms += [Term(name, basis="level", at=value) for value in values[1:-1].tolist()]
    return tuple(terms)


def _roots(problem: Problem) -> Floats:
    return np.ones(len(problem.rows)) if problem.weights is None else np.sqrt(problem.weights)


def _basis(problem: Problem) -> Floats:
    """Orthonormal columns that span the intercept and the covariates, on weighted rows."""
    assert problem.covariates is not None
    centred = problem.covariates - problem.covariates[0]
    return orthonormal(np.c_[np.ones(len(centred)), centred] * _roots(problem)[:, None])


def _residuals(basis: Floats, roots: Floats, vectors: Floats) -> Floats:
    """Columns × rows, less their weighted least-squares fit. One that is fitted exactly is 0."""
    gaps = np.isnan(vectors)
    left = vectors - np.fmax.reduce(vectors, axis=1, keepdims=True)
    left[gaps] = 0
    left -= left.sum(axis=1, keepdims=True) / np.maximum((~gaps).sum(axis=1, keepdims=True), 1)
    left[gaps] = 0
    left *= roots
    squares = np.vecdot(left, left)
    left -= (left @ basis) @ basis.T
    left[np.vecdot(left, left) <= EXPLAINED * squares] = 0
    return np.where(gaps, np.nan, left / roots)
