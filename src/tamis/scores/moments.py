"""First and second moments of each column with the target, over the rows where it is known."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tamis._kernels.layout import flatten
from tamis._kernels.moments import first_known, moments_across, moments_down, moments_sparse
from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.scan import parallel
from tamis.data.table import Block, Target
from tamis.info.parts import stable_order
from tamis.scores.passes import row_starts, sum_over_runs

# Sparse sums are taken about zero. If centring leaves less than this share of a column's squares,
# too many digits have cancelled. Such a column has hardly a zero, and is summed again as dense.
CANCELLED = 1e-3
SPARSE_RUN = 2**18  # stored values that are worth a thread


class Moments(NamedTuple):
    """One entry for each column; the last three are columns × outputs.

    A field that is the same for all columns may be a broadcast view, which cannot be written to.

    Attributes:
        count: The weight of the rows where the column is known.
        origin: One of its values. Sums are taken from there, so a large offset loses no digits
            and a constant column has no spread at all.
        offset: Its mean, less `origin`.
        squares: Σ (x − mean x)².
        cross: Σ (x − mean x)(y − mean y).
        target_mean: The mean of y on the same rows.
        target_squares: Σ (y − mean y)² on the same rows.
    """

    count: Floats  # type: ignore[assignment]
    origin: Floats
    offset: Floats
    squares: Floats
    cross: Floats
    target_mean: Floats
    target_squares: Floats

    @property
    def varies(self) -> Bools:
        return (self.squares > 0) & np.isfinite(self.squares)

    @property
    def correlation(self) -> Floats:
        """Columns × outputs: NaN where the column is constant, else 0 where the output is."""
        norm = np.sqrt(np.where(self.varies, self.squares, np.nan))[:, None]
        target_norm = np.sqrt(np.where(self.target_squares > 0, self.target_squares, np.inf))
        return (self.cross / norm / target_norm).clip(-1, 1)

    @property
    def explained(self) -> Floats:
        """r², or with classes the share of the column's variance that lies between them."""
        if self.cross.shape[1] == 1:
            return self.correlation[:, 0] ** 2
        sizes = _once(self.target_mean) * _once(self.count)[:, None]
        # A class without rows in a column has a size of 0, but for rounding.
        weights = np.broadcast_to(1 / np.where(sizes > 1e-12, sizes, np.inf), self.cross.shape)
        between = np.einsum("ij,ij,ij->i", self.cross, weights, self.cross)
        return np.minimum(between / np.where(self.varies, self.squares, np.nan), 1)

    @property
    def n_outputs(self) -> Ints:
        """How many outputs vary on the rows where each column is known, or once for all."""
        return (_once(self.target_squares) > 0).sum(axis=1)

    @property
    def strength(self) -> Floats:
        """r, or with three or more classes the correlation ratio, which has no sign."""
        return self.correlation[:, 0] if self.cross.shape[1] == 1 else np.sqrt(self.explained)

    def with_outputs(self, change: Callable[[Floats], Floats]) -> "Moments":
        """The same moments with `change` applied to each array of columns × outputs."""
        return Moments(*self[:4], *map(change, self[4:]))

    def by_class(self) -> "Moments":
        """Moments against classes with an output for each, even where there are only two."""
        if self.cross.shape[1] > 1:
            return self
        cross, mean, squares = (outputs[:, 0] for outputs in self[4:])
        pairs = (-cross, cross), (1 - mean, mean), (squares, squares)
        return Moments(*self[:4], *(np.array(pair).T for pair in pairs))

    def merged(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together (Chan, Golub and LeVeque)."""
        count = self.count + other.count
        origin = np.where(self.count > 0, self.origin, other.origin)
        share = other.count / np.where(count > 0, count, 1)
        step = other.origin - origin + other.offset - self.offset
        target_step = other.target_mean - self.target_mean
        both = self.count * share
        return Moments(
            count,
            origin,
            self.offset + share * step,
            self.squares + other.squares + both * step**2,
            self.cross + other.cross + (both * step)[:, None] * target_step,
            self.target_mean + share[:, None] * target_step,
            self.target_squares + other.target_squares + both[:, None] * target_step**2,
        )


@dataclass(frozen=True)
class Summation:
    """The work of one pass: call it on a block for that block's `Moments`.

    Three or more classes are summed as one segment of rows each, so their number costs nothing.
    Any other target has a single segment.

    Attributes:
        segments: The segment of each row.
        order: The rows by segment, or None if there is only one.
        bounds: Where each segment starts in that order, and where the last one ends.
        centre: The target's mean.
        y: The target less its mean; 0 if there are several segments.
        weights: Each row's weight.
    """

    segments: Ints
    order: Ints | None
    bounds: Ints
    centre: float
    y: Floats
    weights: Floats

    @classmethod
    def against(cls, target: Target, weights: Floats | None = None) -> "Summation":
        n_rows, y = len(target.values), target.values
        weights = np.ones(n_rows) if weights is None else weights
        if len(target.classes) <= 2:
            centre, segments = float(y.sum()) / n_rows, np.zeros(n_rows, np.int64)
            return cls(segments, None, np.array([0, n_rows]), centre, y - centre, weights)
        order, bounds = stable_order(target.codes), np.concatenate([[0], target.counts.cumsum()])
        return cls(target.codes, order, bounds, 0.0, np.zeros(n_rows), weights)

    def __call__(self, block: Block) -> Moments:
        with np.errstate(over="ignore", invalid="ignore"):
            return self._sparse(block) if block.sparse else self._dense(block)

    def _centred(self, origin: Floats, sizes: Floats, totals: Floats, rest: Any) -> Moments:
        """From Σw and Σwd, as segments × columns, and Σwd², Σwdy, Σwy and Σwy²; d = x − origin.

        Σw may be given once for all columns. `totals` is overwritten.
        """
        squares, cross, target_total, target_squares = rest
        count, total = sizes.sum(axis=0), totals.sum(axis=0)
        divisor = np.where(count > 0, count, 1)
        offset = total / divisor
        squares = np.maximum(squares - total * offset, 0)
        if self.order is not None:
            for total, size in zip(totals, sizes, strict=True):
                total -= size * offset
            shares = sizes / divisor
            outputs = [totals.T, shares.T, (sizes * (1 - shares)).T]
        else:
            mean = target_total / divisor
            spread = target_squares - target_total * mean
            spread *= spread > 1e-13 * target_squares  # The rest is rounding.
            outputs = [one[:, None] for one in (cross - total * mean, mean + self.centre, spread)]
        if len(count) < len(offset):
            count, *outputs = (
                np.broadcast_to(one, (len(offset), *one.shape[1:])) for one in (count, *outputs)
            )
        return Moments(count, origin, offset, squares, *outputs)

    def _dense(self, block: Block) -> Moments:
        block = block if self.order is None else block.take(self.order)
        weights = self.weights if self.order is None else self._ordered_weights
        width = len(block.categorical)
        origin, shape = np.zeros(width), (len(self.bounds) - 1, 6, width)
        if by_rows := row_starts(block):
            add, (flat, where) = moments_across, by_rows
            first_known(flat, where, 1, origin)
        else:
            flat, _, step = flatten(block.vectors().T)
            add, where = moments_down, step  # type: ignore[assignment]
            first_known(flat, self._places, step, origin)

        def run(start: int, stop: int) -> Floats:
            sums, bounds = np.zeros(shape), np.minimum(np.maximum(self.bounds, start), stop)
            add(flat, where, bounds, origin, self.y, weights, sums)
            return sums

        sums = sum_over_runs(run, len(self.y), width)
        return self._centred(origin, sums[:, 0], sums[:, 1], sums[:, 2:].sum(axis=0))

    def _sparse(self, block: Block) -> Moments:
        matrix, y, weights = block.compacted().stored, self.y, self.weights
        sums, gaps = self._stored_sums(matrix, y)
        if gaps < 0:
            matrix = matrix.astype(np.float64)
            matrix.sum_duplicates()
            sums, gaps = self._stored_sums(matrix, y)
        sizes: Array = np.bincount(self.segments, weights, len(self.bounds) - 1)[:, None]
        target_sums = [np.einsum("i,i", weights, y**power) for power in (1, 2)]
        if gaps:  # Take their rows off, by the same sums over a matrix with a 1 in each gap.
            marks = type(matrix)((~np.isfinite(matrix.data), *_arrays(matrix)[1:]), matrix.shape)
            missing = [self._stored_sums(marks, y**power)[0] for power in (1, 2)]
            sizes = sizes - missing[0][2:]
            target_sums = [
                total - lost[1] for total, lost in zip(target_sums, missing, strict=True)
            ]
        moments = self._centred(np.zeros(sums.shape[1]), sizes, sums[2:], [*sums[:2], *target_sums])
        inexact = np.flatnonzero((moments.squares < CANCELLED * sums[0]) | np.isinf(sums[0]))
        if len(inexact):
            moments = Moments(*map(np.array, moments))
            for whole, part in zip(moments, self._dense(block.keep(inexact)), strict=True):
                whole[inexact] = part
        return moments

    def _stored_sums(self, matrix: Any, y: Floats) -> tuple[Floats, int]:
        """What `moments_sparse` gives for the whole matrix."""
        (values, indices, starts), by_rows = _arrays(matrix), matrix.format == "csr"
        shape, n_outer = (len(self.bounds) + 1, matrix.shape[1]), len(starts) - 1
        # Each run needs sums of its own, which pays only if it has far more values than those.
        n_runs = min(len(values) // max(SPARSE_RUN, 2 * shape[0] * shape[1]), 4)
        length = -(-n_outer // max(n_runs, 1))

        def run(start: int) -> tuple[Floats, int]:
            sums, stop = np.zeros(shape), min(start + length, n_outer)
            rows = self.segments, y, self.weights
            return sums, moments_sparse((values, indices, starts), by_rows, start, stop, rows, sums)

        sums, gaps = zip(*parallel(run, range(0, n_outer, length)), strict=True)
        return sum(sums[1:], sums[0]), -1 if min(gaps) < 0 else sum(gaps)

    @cached_property
    def _places(self) -> Ints:
        return np.arange(len(self.y))

    @cached_property
    def _ordered_weights(self) -> Floats:
        return self.weights[self.order]


def _once(field: Floats) -> Floats:
    """A broadcast field as the one entry that it repeats; any other as it is."""
    return field if field.strides[0] else field[:1]


def _arrays(matrix: Any) -> tuple[Floats, Ints, Ints]:
    return matrix.data.astype(np.float64, copy=False), matrix.indices, matrix.indptr
