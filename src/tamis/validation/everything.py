"""The baseline that chooses nothing: a model of all the columns."""

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.scan import parallel
from tamis.data.table import Table, Target
from tamis.methods.depth import depth
from tamis.model.inputs import REACH, design
from tamis.model.learners import LINEAR
from tamis.validation.fitting import adjusted
from tamis.validation.plan import Fold, thinned
from tamis.validation.pooled import Pooled
from tamis.validation.verdict import Verdict

# A larger table is sampled by rows, so that this baseline stays a small part of a run.
MOST_CELLS = 2**22
WIDEST = 500  # the most rows or columns, whichever are fewer, since a fit costs their cube
FEWEST_ROWS = 200  # that the sample keeps, even if that takes it past `MOST_CELLS`
IN_CACHE = 2**16  # cells that are standardised at a time


def all_columns(verdict: Verdict) -> Pooled | None:
    """Held-out predictions from every candidate as it is: by the folds' own models if few."""
    problem, n_columns = verdict.trials.problem, verdict.trials.problem.record.n_columns
    most = max(MOST_CELLS // n_columns, FEWEST_ROWS)
    most = most if n_columns <= WIDEST else min(most, WIDEST)
    sample = thinned(np.arange(len(problem.rows)), most)
    table = problem.record.take(problem.rows.latest[sample])
    vectors = table.gather(range(n_columns)).T
    if (names := verdict.trials.fitter.reader.references) and (own := depth(problem.take(sample))):
        totals = 1 + np.nansum(vectors[[table.position(name) for name in names]], axis=0)
        vectors[own.are_counts(vectors) & ~table.categorical] /= totals
    splits, seen = [], np.zeros(len(sample), bool)
    for fold in verdict.folds:
        train = np.flatnonzero(np.isin(sample, verdict.trials.fitter.taught(fold.training)))
        test = np.flatnonzero(np.isin(sample, verdict.scored[fold].test))
        if len(train) >= 2 and not seen[test].all():  # One repeat of the folds is enough.
            seen[test] = True
            splits.append((fold, train, test))

    def predict(split: tuple[Fold, Ints, Ints]) -> Floats:
        fold, train, test = split
        rows, target = np.r_[train, test], problem.target.take(sample[train])
        inputs = _inputs(vectors, rows, table, target)
        if problem.rows.keys is not None:
            offsets = verdict.trials.fitter.series_terms[1][:, sample[rows]]
            inputs = np.vstack([inputs, _standardised(offsets, len(train))])
        if problem.covariates is not None:
            covariates = problem.covariates[sample[rows]].T
            inputs = adjusted(inputs, _standardised(covariates, len(train)), len(train))[0]
        weights = None if problem.rows.weights is None else problem.rows.weights[sample[train]]
        learner = verdict.learner(fold) if n_columns <= WIDEST else LINEAR
        fit = learner.fit(inputs[:, : len(train)], target, weights)
        return fit(inputs[:, len(train) :])

    folds = [Fold(fold.training, sample[test]) for fold, _, test in splits]
    return verdict.trials.pool(folds, np.vstack(parallel(predict, splits))) if folds else None


def _inputs(vectors: Floats, rows: Ints, table: Table, target: Target) -> Floats:
    """Inputs × these rows, of which the first are the target's."""
    n_train, numbers = len(target.values), np.flatnonzero(~table.categorical)
    batches = np.array_split(numbers, len(numbers) * len(rows) // IN_CACHE + 1)
    parts = [_standardised(vectors[some].take(rows, axis=1), n_train) for some in batches]
    if len(categories := vectors[table.categorical][:, rows]):
        flags = np.ones(len(categories), bool)
        train, test = np.hsplit(categories, [n_train])
        parts.append(np.hstack(design(train, test, flags, target)[:2]))
    return np.vstack(parts)


def _standardised(vectors: Floats, n_train: int) -> Floats:
    """As `Input` does it, for many numeric columns at once."""
    low, high = (end.reduce(vectors[:, :n_train], axis=1)[:, None] for end in (np.fmin, np.fmax))
    varies = (low < high)[:, 0]
    vectors = vectors[varies] - low[varies]
    vectors /= (high - low)[varies]
    np.clip(vectors, -REACH, 1 + REACH, out=vectors)
    gaps = np.isnan(vectors)
    vectors[gaps] = 0
    known = vectors[:, :n_train]
    vectors -= (known.sum(axis=1) / (n_train - gaps[:, :n_train].sum(axis=1)))[:, None]
    vectors[gaps] = 0
    vectors /= np.sqrt(np.einsum("ij,ij->i", known, known) / n_train)[:, None]
    return vectors
