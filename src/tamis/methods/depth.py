"""Counts whose totals differ by row, as sequencing depth makes them.

Every column then rises and falls with the total, so a target that goes with depth goes with them
all. Counts are compared as Pearson residuals, (x − μ) / √(μ + φμ²), where μ is the column's mean
times the row's size factor. Unlike a logarithm, that has the same mean at any depth.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import fdtrc

from tamis.arrays import Bools, Floats, spaced
from tamis.data.scan import scan
from tamis.data.table import Kind, Table
from tamis.data.table.derived import derived
from tamis.methods.problem import Problem
from tamis.scores.association import Layout, Sums

FEWEST_COLUMNS = 50  # With fewer, a total says as much about single columns as about depth.
MOST_CELLS = 2**22  # of the sample of columns from which size factors are estimated
FIRST_LOOK = 64  # columns that clear most tables of being counts
SHARED = 2.0  # Totals must vary this many times as much as independent columns would make them.
TRIMMED = 0.3  # of the columns, as in the trimmed mean of M-values (Robinson and Oshlack, 2010)
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Depth:
    """Each row's size factor, with a mean of 1, and the columns' typical dispersion φ."""

    sizes: Floats
    dispersion: float

    def removed(self, problem: Problem) -> Problem:
        """The problem on the Pearson residuals of its counts."""
        record = derived(problem.table, partial(_only_counts, self.residuals))
        return replace(problem, record=record, rows=problem.rows.detached())

    def residuals(self, vectors: Floats) -> Floats:
        expected = self.means(vectors) * self.sizes
        spread = np.sqrt(expected + self.dispersion * expected**2)
        return (vectors - expected) / np.where(spread > 0, spread, 1)

    def means(self, vectors: Floats) -> Floats:
        """Each column's mean at a size factor of 1."""
        exposure = (~np.isnan(vectors) @ self.sizes).clip(1e-9)
        return (np.nansum(vectors, axis=1) / exposure)[:, None]

    def fold_changes(self, problem: Problem, design: Layout) -> Floats:
        """log₂ of the second class's mean count over the first's, at equal depth and covariates."""
        relative = derived(problem.table, partial(_only_counts, self._relative))
        slopes, second = Sums(*scan(relative, design)).slope, problem.target.values.mean()
        least = 0.5 / len(self.sizes)  # so that a class without a count gives a finite change
        means = np.maximum(1 + np.outer([-second, 1 - second], slopes), least)
        return np.log2(means[1] / means[0])

    def _relative(self, vectors: Floats) -> Floats:
        scaled, count = vectors / self.sizes, (~np.isnan(vectors)).sum(axis=1, keepdims=True)
        return scaled * count / np.nansum(scaled, axis=1, keepdims=True).clip(1e-9)


def depth(problem: Problem) -> Depth | None:
    """The size factors of a table of counts. None for any other table, or for equal depths."""
    return problem.shared(_estimate)


def depth_differs(problem: Problem) -> bool:
    """Whether the columns are counts whose depth goes with the target."""
    if not (found := depth(problem)):
        return False
    sums = _tested(problem, np.log(found.sizes)[None])
    with np.errstate(divide="ignore"):
        f = sums.explained / sums.tested * sums.free / sums.residual
    return bool(fdtrc(sums.tested, sums.free, f)[0] < LEVEL)


def _estimate(problem: Problem) -> Depth | None:
    table = problem.table
    if table.n_columns < FEWEST_COLUMNS or _counts(table, FIRST_LOOK, rows=FIRST_LOOK) is None:
        return None
    vectors = _counts(table, max(MOST_CELLS // table.n_rows, 2 * FEWEST_COLUMNS), table.n_rows)
    # Pixels, ratings and genotypes are whole numbers too, but many columns share their ceiling.
    if vectors is None or (vectors.max(axis=1) == vectors.max()).sum() > 2:
        return None
    standard = vectors / vectors.std(axis=1, keepdims=True)
    if standard.sum(axis=0).var() < SHARED * len(vectors):
        return None
    found = _fitted(vectors, _fitted(vectors, Depth(np.ones(table.n_rows), 0.0)))
    for _ in range(2):  # Columns that truly differ would pull the size factors along.
        sums = _tested(problem, found.residuals(vectors))
        share = np.nan_to_num(sums.explained / (sums.explained + sums.residual))
        found = _fitted(vectors[share <= np.quantile(share, 1 - TRIMMED)], found)
    return found


def _fitted(vectors: Floats, start: Depth) -> Depth:
    """One round of negative binomial estimates, in which no large column outweighs the rest."""
    means = start.means(vectors)
    precisions = 1 / (1 + start.dispersion * means)
    sizes = (precisions * vectors).sum(axis=0) + 0.5  # A row of zeros still has a size.
    sizes /= sizes.mean()
    expected = means * sizes
    excess = ((vectors - expected) ** 2 - expected).sum(axis=1) / (expected**2).sum(axis=1)
    return Depth(sizes, max(float(np.median(excess)), 0.0))


def _counts(table: Table, most: int, rows: int) -> Floats | None:
    """The counts among an even sample of columns and rows, if nine in ten columns are counts."""
    columns = np.argsort(table.precedence)[spaced(table.n_columns, most)]
    vectors = table.take(spaced(table.n_rows, rows)).gather(columns).T
    counts = _are_counts(vectors) & (table.kinds[columns] == Kind.NUMBER)
    if counts.mean() < 0.9:
        return None
    vectors = vectors[counts]
    means = np.nansum(vectors, axis=1) / np.maximum((~np.isnan(vectors)).sum(axis=1), 1)
    vectors = np.where(np.isnan(vectors), means[:, None], vectors)
    vectors = vectors[np.ptp(vectors, axis=1) > 0]
    return vectors if len(vectors) else None


def _are_counts(vectors: Floats) -> Bools:
    return np.count_nonzero((vectors < 0) | (vectors % 1 > 0), axis=1) == 0


def _only_counts(change: Callable[[Floats], Floats], vectors: Floats) -> Floats:
    counts = _are_counts(vectors)
    vectors[counts] = change(vectors[counts])
    return vectors


def _tested(problem: Problem, vectors: Floats) -> Sums:
    """A rough test of these vectors against the target, which takes rows as independent."""
    n_rows = len(problem.rows)
    nothing, rows = np.empty((n_rows, 0)), np.arange(n_rows)
    return Layout(problem.target.outputs, nothing, np.ones(n_rows), rows, 0 * rows).sums(vectors)
