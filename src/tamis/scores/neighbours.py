"""Mutual information from nearest neighbours, in nats.

Kraskov's first estimator serves two continuous variables, Ross's a continuous and a discrete
one, and plain counting two discrete ones.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tamis._kernels.neighbours import count_within, radii_in_groups, radii_in_plane
from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.scan import block_width, scan
from tamis.data.table import Block, Table, Target
from tamis.errors import whole_number
from tamis.info.measures import ROUNDING
from tamis.info.terms import entropy_bits
from tamis.scores.passes import Route, sparse_columns

JITTER = 1e-10  # standard deviations of noise that part equal values
CELLS = 2**16  # A value costs far more here than in other passes, so blocks are smaller.


def neighbour_information(
    table: Table, target: Target, discrete: Bools, n_neighbors: int = 3, seed: int = 0
) -> Floats:
    """Each column's mutual information with a target that has no gaps.

    A gap is a level of a `discrete` column. Any other column is measured on the rows where it is
    known, and the result is scaled by their share.
    """
    n_neighbors = whole_number("n_neighbors", n_neighbors)
    # Every column gets the same noise, so its score does not depend on its place in the table.
    noise = JITTER * np.random.default_rng(seed).standard_normal((2, table.n_rows))
    y = _Levels.of(target.values) if target.classes else _Axis.of(target.values, noise[1])
    harmonic = np.r_[0, 0, np.cumsum(1 / np.arange(1, table.n_rows))]
    estimator = _Estimator(y, discrete, n_neighbors, noise[0], harmonic)
    counted = target.classes and discrete.all() and table.block(slice(0, 1)).sparse
    return scan(
        table, estimator, Route.through(table).width if counted else block_width(table, CELLS)
    )


@dataclass(frozen=True)
class _Levels:
    """A discrete variable: a code for each row, and how many rows have each code."""

    codes: Ints
    sizes: Ints

    @classmethod
    def of(cls, values: Floats) -> "_Levels":
        values = np.where(np.isfinite(values), values, np.inf)
        distinct, sizes = np.unique(values, return_counts=True)
        codes = np.searchsorted(distinct, values)
        return cls(codes.astype(np.min_scalar_type(len(sizes))), sizes)  # narrow, for radix sorts

    @cached_property
    def entropy(self) -> float:
        return _entropy(self.sizes)

    def take(self, rows: Bools) -> "_Levels":
        return _Levels(self.codes[rows], np.bincount(self.codes[rows]))


@dataclass(frozen=True)
class _Axis:
    """A continuous variable, standardised and sorted, with equal values parted.

    Attributes:
        entropy: That of its distinct values if any repeat, which no information can exceed.
    """

    rising: Floats
    order: Ints
    entropy: float

    @classmethod
    def of(cls, values: Floats, noise: Floats) -> "_Axis":
        order = np.argsort(values)
        rising = values[order].astype(np.float64)
        rising -= rising[len(rising) // 2]
        rising /= max(rising[-1], -rising[0]) or 1  # Squares of huge values would overflow.
        rising /= rising.std() or 1
        steps = rising[1:] != rising[:-1]
        if steps.all():
            return cls(rising, order, np.inf)
        rising += noise[order]
        again = np.argsort(rising)
        sizes = np.diff(np.flatnonzero(np.r_[True, steps, True]))
        return cls(rising[again], order[again], _entropy(sizes))

    def take(self, rows: Bools) -> "_Axis":
        kept = rows[self.order]
        rising = self.rising[kept]
        places = np.cumsum(rows) - 1
        return _Axis(rising / (rising.std() or 1), places[self.order[kept]], self.entropy)


@dataclass(frozen=True)
class _Estimator:
    """The work of one pass.

    Attributes:
        digamma: ψ(m) for each count m, plus Euler's constant, which cancels in every formula.
    """

    y: _Axis | _Levels
    discrete: Bools
    k: int
    noise: Floats
    digamma: Floats

    def __call__(self, block: Block) -> Floats:
        if block.sparse and isinstance(self.y, _Levels) and self.discrete[block.columns].all():
            return _counted(sparse_columns(block), self.y)
        pairs = zip(block.vectors(), self.discrete[block.columns], strict=True)
        return np.array([self._column(vector, discrete) for vector, discrete in pairs])

    def _column(self, vector: Floats, discrete: bool) -> float:
        if discrete:
            return self._between(_Levels.of(vector), self.y)
        known = np.isfinite(vector)
        if known.all():
            return self._between(_Axis.of(vector, self.noise), self.y)
        if np.count_nonzero(known) < 2:
            return 0.0
        x = _Axis.of(vector[known], self.noise[known])
        return self._between(x, self.y.take(known)) * known.mean()

    def _between(self, x: _Axis | _Levels, y: _Axis | _Levels) -> float:
        ceiling = min(x.entropy, y.entropy)
        if ceiling == 0:
            return 0.0
        if isinstance(x, _Levels):
            if isinstance(y, _Axis):
                return self._between(y, x)
            joint = x.codes.astype(np.int64) * len(y.sizes) + y.codes
            estimate = x.entropy + y.entropy - _entropy(np.unique(joint, return_counts=True)[1])
        else:
            estimate = self._kraskov(x, y) if isinstance(y, _Axis) else self._ross(x, y)
            if isinstance(y, _Levels) and x.entropy == np.inf:
                ceiling = np.inf  # Without ties the estimator stands as published.
        return max(min(estimate, ceiling), 0.0)

    def _kraskov(self, x: _Axis, y: _Axis) -> float:
        """ψ(n) + ψ(k) − mean ψ(count in x) − mean ψ(count in y)."""
        n = len(x.order)
        if np.ptp(x.rising[[n // 4, -1 - n // 4]]) > np.ptp(y.rising[[n // 4, -1 - n // 4]]):
            x, y = y, x  # Searches are shortest when strips cut the more crowded variable.
        k = min(self.k, n - 1)
        x_rank = _placed(np.arange(n), x.order)[y.order]
        radius = np.empty(n)
        radii_in_plane(x.rising, y.rising, x_rank, k, radius)
        marginals = self._mean_digamma(x.rising, _placed(radius, x_rank)) + self._mean_digamma(
            y.rising, radius
        )
        return self.digamma[n] + self.digamma[k] - marginals

    def _ross(self, axis: _Axis, levels: _Levels) -> float:
        """ψ(n) + mean ψ(k) − mean ψ(size of the level) − mean ψ(count), without lone rows."""
        rising, codes = axis.rising, levels.codes[axis.order]
        if (levels.sizes == 1).any():
            accompanied = levels.sizes[codes] > 1
            rising, codes = rising[accompanied], codes[accompanied]
        if not (n := len(rising)):
            return 0.0
        sizes, grouped = levels.sizes[levels.sizes > 1], np.argsort(codes, kind="stable")
        radius = np.empty(n)
        radii_in_groups(rising[grouped], sizes, self.k, radius)
        within = (sizes * (self.digamma[np.minimum(self.k, sizes - 1)] - self.digamma[sizes])).sum()
        return self.digamma[n] + within / n - self._mean_digamma(rising, _placed(radius, grouped))

    def _mean_digamma(self, rising: Floats, radius: Floats) -> float:
        counts = np.empty(len(rising), np.int64)
        count_within(rising, radius, counts)
        return self.digamma[counts].sum() / len(counts)


def _counted(matrix: Any, y: _Levels) -> Floats:
    """H(X) + H(Y) − H(X,Y) for each column of a CSC matrix, from its stored values alone."""
    matrix.eliminate_zeros()
    (n_rows, width), n_classes = matrix.shape, len(y.sizes)
    columns = np.repeat(np.arange(width), np.diff(matrix.indptr))
    x, classes = _Levels.of(matrix.data), y.codes[matrix.indices]
    stored = np.bincount(columns * n_classes + classes, minlength=width * n_classes)
    zeros = y.sizes - stored.reshape(width, n_classes)

    def terms(counts: Ints) -> Floats:
        return -counts / n_rows * np.log(np.maximum(counts, 1) / n_rows)

    def entropies(codes: Ints, height: int) -> Array:
        cells, counts = np.unique(columns * height + codes, return_counts=True)
        return np.bincount(cells // max(height, 1), terms(counts), width)

    apart = entropies(x.codes, len(x.sizes)) + terms(zeros.sum(axis=1)) + y.entropy
    joint = entropies(x.codes.astype(np.int64) * n_classes + classes, len(x.sizes) * n_classes)
    nats = apart - joint - terms(zeros).sum(axis=1)
    return np.where(nats > ROUNDING, nats, 0)


def _placed(values: Array, places: Ints) -> Array:
    out = np.empty_like(values)
    out[places] = values
    return out


def _entropy(sizes: Ints) -> float:
    return entropy_bits(sizes) * math.log(2)
