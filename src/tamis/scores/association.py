"""A linear model for each column, in which the target is tested beside covariates and groups.

A test's unit is what was sampled independently. Where the target is fixed within groups, their
means are compared. Where it varies within them, each group gets an intercept of its own.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import digamma, fdtr, polygamma

from tamis.arrays import Floats, Ints
from tamis.data.table import Block
from tamis.data.table.encoding import RARE

DEPENDENT = 1e-7  # A direction with less than this share of a column's length is rounding error.
FEWEST_VARIANCES = 50  # Fewer columns say too little of how their variances are spread.
UNLIKE = 0.1  # the chance that any column is wrongly found to have a scale of its own


class Sums(NamedTuple):
    """The analysis of variance of each column. All are NaN if it cannot be tested.

    Attributes:
        explained: The sum of squares that the target explains, on `tested` degrees of freedom.
        residual: What is left, on `free` degrees of freedom.
        slope: Of the column on the target, if that has one output.
    """

    explained: Floats
    residual: Floats
    tested: Floats
    free: Floats
    slope: Floats


@dataclass(frozen=True, eq=False)
class Layout:
    """How rows become the units of a test. Call it on a block for that block's `Sums`.

    Attributes:
        outputs: Rows × outputs of the target.
        covariates: Rows × covariates.
        weights: How many independent rows each row stands for.
        units: A code for each row. Rows that share one are averaged, and count once.
        strata: A code for each row. Only units that share one are compared.
    """

    outputs: Floats
    covariates: Floats
    weights: Floats
    units: Ints
    strata: Ints

    def __call__(self, block: Block) -> Sums:
        vectors = block.vectors().astype(np.float64)
        known = np.isfinite(vectors)
        whole = known.all(axis=1) & ~block.categorical
        sums = np.full((len(Sums._fields), len(vectors)), np.nan)
        sums[:, whole] = self._numbers(vectors[whole].T)
        for j in np.flatnonzero(~whole):
            if block.categorical[j]:
                sums[:, j] = self._category(np.where(known[j], vectors[j], -1))
            elif known[j].any():
                part = Layout(*(getattr(self, one.name)[known[j]] for one in fields(self)))
                sums[:, [j]] = part._numbers(vectors[j, known[j], None])
        return Sums(*sums)

    def sums(self, vectors: Floats) -> Sums:
        """The same for columns × rows of numbers without gaps."""
        return Sums(*self._numbers(vectors.T))

    def _numbers(self, values: Floats) -> Floats:
        """The fields of `Sums` × columns, for rows × columns without gaps."""
        target, left = self._target, self._adjusted(values)
        products = target.T @ left
        total, explained = np.vecdot(left.T, left.T), np.vecdot(products.T, products.T)
        tested, slope = target.shape[1], np.full(len(total), np.nan)
        if tested == 1:
            slope = products[0] / (target[:, 0] @ self._adjusted(self.outputs)[:, -1])
        freedom = np.broadcast_to([[tested], [self._spare - tested]], (2, len(total)))
        sums = np.vstack([explained, np.maximum(total - explained, 0), freedom, slope])
        return np.where((total > 0) & (freedom >= 1).all(axis=0), sums, np.nan)

    def _category(self, codes: Floats) -> Floats:
        """Pillai's trace of a category's indicators, as sums that have the same F test."""
        _, levels, counts = np.unique(codes, return_inverse=True, return_counts=True)
        common = np.flatnonzero(counts >= min(RARE, len(codes) // 10))
        basis = orthonormal(self._adjusted((levels[:, None] == common) * 1.0))
        fewer, more = sorted([basis.shape[1], self._target.shape[1]])
        if not fewer or self._spare - more < 1:
            return np.full(len(Sums._fields), np.nan)
        trace = ((basis.T @ self._target) ** 2).sum()
        free = fewer * (self._spare - more)
        return np.array([trace, max(fewer - trace, 0), fewer * more, free, np.nan])

    @cached_property
    def _to_units(self) -> sparse.csr_array:
        return _averaging(self.units, self.weights)

    @cached_property
    def _unit_weights(self) -> Floats:
        if self._to_units.shape[0] == len(self.weights):
            return self._to_units @ self.weights
        means = self._to_units @ self.weights  # A group is one unit however many rows it has.
        return means * (means.sum() / (means @ means))

    @cached_property
    def _unit_strata(self) -> Ints:
        first_rows = np.unique(self.units, return_index=True)[1]
        return np.unique(self.strata[first_rows], return_inverse=True)[1]

    @cached_property
    def _to_strata(self) -> sparse.csr_array:
        return _averaging(self._unit_strata, self._unit_weights)

    @cached_property
    def _nuisance(self) -> Floats:
        return orthonormal(self._centred(self.covariates))

    @cached_property
    def _target(self) -> Floats:
        return orthonormal(self._adjusted(self.outputs))

    @property
    def _spare(self) -> float:
        """The degrees of freedom that intercepts and covariates leave."""
        return self._unit_weights.sum() - self._to_strata.shape[0] - self._nuisance.shape[1]

    def _centred(self, values: Floats) -> Floats:
        """Units × columns: less the mean of their stratum, and scaled for least squares."""
        roots = np.sqrt(self._unit_weights)[:, None]
        means = self._to_units @ (values - values[0])
        left = means - (self._to_strata @ means)[self._unit_strata]
        return _unless_rounding(left, values - values[0]) * roots

    def _adjusted(self, values: Floats) -> Floats:
        centred = self._centred(values)
        return _unless_rounding(centred - self._nuisance @ (self._nuisance.T @ centred), centred)


def orthonormal(columns: Floats) -> Floats:
    """Orthonormal columns with the same span, whatever the units of these."""
    lengths = np.linalg.norm(columns, axis=0)
    basis, sizes, _ = np.linalg.svd(columns[:, lengths > 0] / lengths[lengths > 0], False)
    return basis[:, sizes > DEPENDENT]


def moderated(variances: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Variances shrunk toward their common value, and their new degrees of freedom (Smyth, 2004).

    The prior is a scaled inverse χ², fitted to the moments of the variances' logarithms. So columns
    in unrelated units are hardly shrunk. One too far out to be a draw from it is left alone.
    """
    usable = variances > 0
    if usable.sum() < FEWEST_VARIANCES:
        return variances, freedom
    halves = freedom[usable] / 2
    logs = np.log(variances[usable]) - digamma(halves) + np.log(halves)
    excess = logs.var(ddof=1) - polygamma(1, halves).mean()
    # The prior cannot be worth more than all the residuals that it was fitted to.
    half = halves.sum()
    if excess > polygamma(1, half):
        half = 0.5 + 1 / excess
        for _ in range(12):  # Newton's steps on the reciprocal, which is nearly straight
            half += polygamma(1, half) * (1 - polygamma(1, half) / excess) / polygamma(2, half)
    common = np.exp(logs.mean() + digamma(half) - np.log(half))
    place = fdtr(freedom, 2 * half, variances / common)
    prior = 2 * half * (np.minimum(place, 1 - place) > UNLIKE / 2 / usable.sum())
    return (prior * common + freedom * variances) / (prior + freedom), prior + freedom


def _averaging(codes: Ints, weights: Floats) -> sparse.csr_array:
    """The matrix that takes rows to the weighted mean of each code, in the order of the codes."""
    codes = np.unique(codes, return_inverse=True)[1]
    shares = weights / np.bincount(codes, weights)[codes]
    return sparse.csr_array((shares, (codes, np.arange(len(codes)))))


def _unless_rounding(left: Floats, whole: Floats) -> Floats:
    return left * (np.vecdot(left.T, left.T) > DEPENDENT**2 * np.vecdot(whole.T, whole.T))
