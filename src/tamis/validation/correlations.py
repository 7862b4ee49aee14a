"""Plain correlations: of each column with the target in each fold, and with each pick."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tamis._kernels.moments import first_known, moments_down
from tamis._kernels.products import products_down
from tamis.arrays import Floats, Ints
from tamis.data.scan import scan
from tamis.data.table import Block
from tamis.methods.problem import Problem
from tamis.scores.linear import Linear
from tamis.scores.moments import Moments
from tamis.scores.products import in_eights
from tamis.scores.significance import f_test


class Correlations(NamedTuple):
    """What plain correlation says of a problem.

    Attributes:
        moments: Of each column with the target, on all the rows.
        orders: For each training set and then for all rows, the columns that vary, best first.
        overlap: Columns × picks: absolute correlations, with a gap counted as the column's mean.
    """

    moments: Moments
    orders: list[Ints]
    overlap: Floats


def usual_order(problem: Problem, moments: Moments, freedom: Ints) -> Ints:
    """The columns that vary, by correlation or by F for classes."""
    merit = f_test(moments, freedom).merit
    return problem.record.ranking(merit)[: np.count_nonzero(~np.isnan(merit))]


def in_one_pass(problem: Problem) -> bool:
    """Whether `growing` serves: each training set extends the last, and plain sums suffice."""
    rows, target = problem.rows, problem.target
    plain = rows.weights is None and target.events is None and len(target.classes) <= 2
    return rows.nested and plain


def growing(problem: Problem, sizes: Sequence[int], picks: Sequence[int]) -> Correlations:
    """The correlations on the first `sizes` rows and on all, from one reading of the table."""
    record, rows, target = problem.record, problem.rows.positions, problem.target
    sizes = [*sizes, len(rows)]
    # A category is encoded by its means of the target, which differ between training sets.
    categories = np.flatnonzero(record.categorical)
    few = np.r_[np.array(picks, np.int64), categories]
    among = Linear.fit(problem.table.keep(few), target) if len(few) else None
    vectors = np.zeros((in_eights(len(picks)), rows[-1] + 1))
    if among and picks:
        centred = np.empty((len(picks), len(rows)))
        among.centre(np.arange(len(picks)), centred)
        vectors[: len(picks), rows] = _scaled(centred, among.norm[: len(picks)])

    y, weights = np.zeros((2, rows[-1] + 1))
    y[rows], weights[rows] = target.values - target.values[0], 1
    bounds = np.r_[0, rows[np.array(sizes) - 1] + 1]
    origin, sums, products = scan(record, partial(_sums, rows, bounds, y, weights, vectors))

    orders, freedom = [], np.ones(record.n_columns, np.int64)
    for size, totals in zip(sizes, sums.cumsum(axis=1).transpose(1, 2, 0), strict=True):
        moments = Moments(*map(np.array, _moments(origin, totals, target.values[0])))
        if len(categories):
            part = problem.take(np.arange(size))
            encoded = Linear.fit(part.table.keep(categories), part.target)
            freedom[categories] = encoded.freedom
            for whole, some in zip(moments, encoded.moments, strict=True):
                whole[categories] = some
        orders.append(usual_order(problem, moments, freedom))
    overlap = _scaled(products[:, : len(picks)], np.sqrt(moments.squares * moments.varies))
    if among and picks and len(categories):
        overlap[categories] = among.correlations(np.arange(len(picks)))[len(picks) :]
    return Correlations(moments, orders, np.nan_to_num(np.abs(overlap)).clip(max=1))


def _scaled(vectors: Floats, norms: Floats) -> Floats:
    return vectors / np.where(norms > 0, norms, np.inf)[:, None]


def _sums(
    rows: Ints, bounds: Ints, y: Floats, weights: Floats, vectors: Floats, block: Block
) -> tuple[Floats, Floats, Floats]:
    """For each column: a value of it, its sums between the bounds, and its products with vectors.

    Rows that do not count have weight 0, which is quicker than copying those that do.
    """
    values = block.vectors()
    (width, step), flat = values.shape, values.reshape(-1)
    origin, sums = np.zeros(width), np.zeros((len(bounds) - 1, 6, width))
    first_known(flat, rows, step, origin)
    moments_down(flat, step, bounds, origin, y, weights, sums)
    count, total = sums[:, :2].sum(axis=0)
    products = np.zeros((len(vectors), width))
    products_down(flat, step, origin + total / np.maximum(count, 1), vectors, products)
    return origin, sums.transpose(2, 0, 1), products.T


def _moments(origin: Floats, sums: Floats, centre: float) -> Moments:
    count, total, squares, cross, target_total, target_squares = sums
    with np.errstate(over="ignore", invalid="ignore"):
        offset, mean = np.array([total, target_total]) / np.maximum(count, 1)
        outputs = cross - total * mean, mean + centre, target_squares - target_total * mean
        squares = np.maximum(squares - total * offset, 0)
    return Moments(count, origin, offset, squares, *(vector[:, None] for vector in outputs))
