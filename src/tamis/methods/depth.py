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
from tamis.methods.linear import dimensions
from tamis.methods.problem import Problem
from tamis.scores.association import Layout, Sums, orthonormal
from tamis.scores.vectors import unit_vector

FEWEST_COLUMNS = 50  # With fewer, a total says as much about single columns as about depth.
MOST_CELLS = 2**22  # of the sample of columns from which size factors are estimated
FIRST_LOOK = 64  # columns, which show that most tables hold no counts
SHARED = 2.0  # Totals must vary this many times as much as independent columns would make them.
TRIMMED = 0.3  # of the columns, as in the trimmed mean of M-values (Robinson and Oshlack, 2010)
LEVEL = 0.05  # of the F test of whether the logarithm of depth goes with the target
MOSTLY = 0.9  # the share of columns that must be counts, which leaves room for a few covariates
MOST_TESTED, FEWEST_TESTED = 2**27, 500  # cells and rows. A larger table is sparse, and is sampled.
REFERENCES = 32  # Their sum has a third or less of one count's noise, and a formula can list them.
CLEAR = 4.0  # the t value that one count in 30,000 reaches by chance
LARGEST = 1e12  # No count is larger, and its square fits single precision.


@dataclass(frozen=True, eq=False)
class Depth:
    """Each row's size factor, with a mean of 1, and the columns' typical dispersion φ.

    Attributes:
        axes: Rows × orthonormal vectors: those of the target and, last, what it leaves of depth.
    """

    sizes: Floats
    dispersion: float
    axes: Floats | None = None

    def removed(self, problem: Problem) -> Problem:
        """The problem on the Pearson residuals of its counts."""
        record = derived(problem.table, partial(self._only_counts, self.residuals))
        return replace(problem, record=record, rows=problem.rows.detached())

    def residuals(self, vectors: Floats) -> Floats:
        expected = self.means(vectors) * self.sizes.astype(vectors.dtype)
        spread = np.sqrt(expected * (1 + self.dispersion * expected))
        return (vectors - expected) / np.maximum(spread, 1e-30)

    def means(self, vectors: Floats) -> Floats:
        """Each column's mean at a size factor of 1."""
        if not np.isnan(totals := vectors.sum(axis=1, keepdims=True)).any():
            return totals / float(self.sizes.sum())
        exposure = (~np.isnan(vectors) @ self.sizes).clip(1e-9)
        return (np.nansum(vectors, axis=1) / exposure)[:, None]

    def fold_changes(self, problem: Problem, design: Layout) -> Floats:
        """log₂ of the second class's mean count over the first's, at equal depth and covariates."""
        relative = derived(problem.table, partial(self._only_counts, self._relative))
        slopes, second = Sums(*scan(relative, design)).slope, problem.target.values.mean()
        least = 0.5 / len(self.sizes)  # so that a class without a count gives a finite change
        means = np.maximum(1 + np.outer([-second, 1 - second], slopes), least)
        return np.log2(means[1] / means[0])

    def are_counts(self, vectors: Floats) -> Bools:
        """Which vectors are counts. Whole numbers that ignore depth, as ages do, are not."""
        counts = _are_counts(vectors)
        if self.axes is not None:
            own = vectors[counts]
            as_given, relative = self._trends(own), self._trends(own / self.sizes)
            counts[counts] = relative > -np.maximum(np.abs(as_given), CLEAR)
        return counts

    def _trends(self, vectors: Floats) -> Floats:
        """The t value of depth in each vector, beside the target."""
        assert self.axes is not None
        products = unit_vector(vectors) @ self.axes
        left = np.maximum(1 - (products**2).sum(axis=1), 1e-12)
        return products[:, -1] * np.sqrt(max(len(self.axes) - self.axes.shape[1] - 1, 0) / left)

    def _only_counts(self, change: Callable[[Floats], Floats], vectors: Floats) -> Floats:
        counts = self.are_counts(vectors)
        vectors[counts] = change(vectors[counts])
        return vectors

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
    share, tested = _explained(problem, np.log(found.sizes)[None])[0], dimensions(problem)
    free = len(problem.rows) - 1 - tested
    return bool(fdtrc(tested, free, share / tested * free / max(1 - share, 1e-12)) < LEVEL)


def testable(problem: Problem) -> Problem:
    """The problem on as many of its rows as can be tested densely in each fold."""
    most = max(MOST_TESTED // problem.record.n_columns, FEWEST_TESTED)
    return problem if len(problem.rows) <= most else problem.shared(Problem.sampled, most)


def references(problem: Problem) -> tuple[str, ...]:
    """Where depth goes with the target: a few counts whose sum gives it for any new row too.

    They are those that vary least beside it, as housekeeping genes do. A gap counts as 0.
    """
    if not (depth_differs(problem) and (found := depth(problem))):
        return ()
    table = problem.table
    most = max(MOST_CELLS // table.n_rows, 2 * FEWEST_COLUMNS)
    columns = np.argsort(table.precedence)[spaced(table.n_columns, most)]
    vectors = table.gather(columns).T
    usable = found.are_counts(vectors) & ~table.categorical[columns] & (vectors > 0).any(axis=1)
    relative = np.nan_to_num(vectors[usable]) / found.sizes
    order = np.argsort(relative.std(axis=1) / relative.mean(axis=1), kind="stable")
    return tuple(table.names[columns[usable][order[:REFERENCES]]])


def _estimate(problem: Problem) -> Depth | None:
    table = problem.table
    if table.n_columns < FEWEST_COLUMNS or _counts(table, FIRST_LOOK, rows=FIRST_LOOK) is None:
        return None
    cells = MOST_CELLS // 8 if problem.sizing else MOST_CELLS
    vectors = _counts(table, max(cells // table.n_rows, 2 * FEWEST_COLUMNS), table.n_rows)
    # Pixels, ratings and genotypes are whole numbers too, but many columns share their ceiling.
    if vectors is None or (vectors.max(axis=1) == vectors.max()).sum() > 2:
        return None
    standard = vectors / vectors.std(axis=1, keepdims=True)
    if standard.sum(axis=0).var() < SHARED * len(vectors):
        return None
    found = _fitted(vectors, _fitted(vectors, Depth(np.ones(table.n_rows), 0.0)))
    for _ in range(2):  # Columns that truly differ would pull the size factors along.
        share = _explained(problem, found.residuals(vectors))
        found = _fitted(vectors[share <= np.quantile(share, 1 - TRIMMED)], found)
    basis, logs = _target_axes(problem), unit_vector(np.log(found.sizes)[None])[0]
    return replace(found, axes=np.c_[basis, unit_vector((logs - basis @ (logs @ basis))[None])[0]])


def _fitted(vectors: Floats, start: Depth) -> Depth:
    """One round of negative binomial estimates, in which no large column outweighs the rest."""
    means = start.means(vectors)
    precisions = 1 / (1 + start.dispersion * means)
    sizes = np.einsum("i,ij->j", precisions[:, 0], vectors) + 0.5  # A row of zeros has a size too.
    sizes /= sizes.mean()
    errors, means = vectors - means * sizes, means[:, 0]
    excess = (np.vecdot(errors, errors) - means * len(sizes)) / (means**2 * (sizes @ sizes))
    return Depth(sizes.astype(float), max(float(np.median(excess)), 0.0))


def _counts(table: Table, most: int, rows: int) -> Floats | None:
    """The counts among an even sample of columns and rows, if most columns are counts."""
    columns = np.argsort(table.precedence)[spaced(table.n_columns, most)]
    vectors = table.take(spaced(table.n_rows, rows)).gather(columns).T
    counts = _are_counts(vectors) & (table.kinds[columns] == Kind.NUMBER)
    if counts.mean() < MOSTLY:
        return None
    vectors = vectors[counts].astype(np.float32)
    if (gaps := np.isnan(vectors)).any():
        means = np.nansum(vectors, axis=1) / np.maximum((~gaps).sum(axis=1), 1)
        vectors = np.where(gaps, np.float32(means[:, None]), vectors)
    vectors = vectors[np.ptp(vectors, axis=1) > 0]
    return vectors if len(vectors) else None


def _are_counts(vectors: Floats) -> Bools:
    odd = (vectors < 0) | (vectors > np.floor(vectors)) | (vectors > LARGEST)
    return np.count_nonzero(odd, axis=1) == 0


def _explained(problem: Problem, vectors: Floats) -> Floats:
    """The share of each vector's variance that the target explains."""
    return ((unit_vector(vectors) @ _target_axes(problem).astype(vectors.dtype)) ** 2).sum(axis=1)


def _target_axes(problem: Problem) -> Floats:
    return orthonormal(unit_vector(problem.target.outputs.T).T)
