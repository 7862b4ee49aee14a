"""Forward selection by the errors of two models: nearest neighbours and least squares.

Least squares cannot tell which columns a flexible model would need, and a smoother alone is noisy.
The criterion is the fall in the product of their errors.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tamis._kernels.singles import WIDTH
from tamis._kernels.smoothing import add_errors, nearest_rows
from tamis.arrays import Array, Floats, Ints
from tamis.data.scan import parallel
from tamis.data.table.encoding import encode_categories
from tamis.methods.greedy import greedy
from tamis.methods.linear import dimensions, linear
from tamis.methods.problem import Problem
from tamis.methods.residuals import Residuals
from tamis.scores.ranks import column_ranks
from tamis.scores.vectors import safe_unit_vector, unit_vector

FEWEST_ROWS = 200  # With fewer, a neighbourhood is a large part of the table.
MOST_ROWS = 4000  # to find neighbours among
MOST_SCORED = 1500  # rows whose errors are added up
MOST_STEPS = 12  # In more dimensions than this, few rows are near each other.
ROOM = 128  # the most neighbours that are listed for each row
MASS = 6.0  # of the kernel's weights, which 15 to 25 neighbours share
SCALES = (1.0, 0.5, 0.25)  # A column that matters little is given less of the distance.
CLIP = 4.0  # standard deviations
CHUNK = 250  # rows that are worth a thread


def suits_neighbours(problem: Problem) -> bool:
    """Whether there are rows enough for neighbourhoods, and for several in each class."""
    return len(problem.rows) >= max(FEWEST_ROWS, 4 * MASS * (dimensions(problem) + 1))


def by_neighbours(problem: Problem, pool: Sequence[int], credit: Mapping[int, float]) -> list[int]:
    """The kept columns and then others of the pool, for as long as the smoother gains by them.

    Args:
        problem: What to choose from.
        pool: A few dozen columns, the kept ones among them.
        credit: The share of the variance that a column is known to explain beside another.
    """
    columns = np.array(pool)
    narrow = problem.narrowed(columns)
    narrow = replace(narrow, record=narrow.table.holding(narrow.table.gather(range(len(pool))).T))
    narrow = replace(narrow, rows=narrow.rows.detached(), k=min(narrow.k, MOST_STEPS))
    criterion = _Errors(narrow, np.array([credit.get(column, 0.0) for column in pool]))
    return [pool[pick.column] for pick in greedy(narrow, criterion).at(narrow.k)]


class _Errors:
    """The fall in the logarithms of both errors. It is NaN once the smoother's cannot fall."""

    def __init__(self, problem: Problem, credit: Floats) -> None:
        self._residuals, self._smoother = Residuals(problem, ridge=0.0), Smoother(problem)
        # A category's levels were fitted to these very rows, and gain this much by chance.
        self._chance = 2 * (linear(problem).freedom - 1) / problem.effective_rows
        self._credit, self._n_kept = credit, len(problem.keep)
        self._free = linear(problem).usable.copy()

    def gains(self) -> Floats:
        left = max(self._residuals.unexplained, 1e-9)
        smooth = self._smoother.gains() - self._chance
        smooth = np.where(self._credit > 0, np.maximum(smooth, 2 * self._credit / left), smooth)
        straight = -np.log1p(-np.minimum(self._residuals.gains() / left, 1 - 1e-9))
        helps = self._n_kept > 0 or (smooth[self._free] > 0).any()
        return np.where(helps, smooth + straight, np.nan)

    def add(self, column: int) -> None:
        self._n_kept -= 1
        self._free[column] = False
        self._residuals.add(column)
        self._smoother.add(column)


class Smoother:
    """The fall in the logarithm of the leave-one-out error of nearest neighbours.

    A row's neighbours come from other groups. Each class weighs the same.
    """

    def __init__(self, problem: Problem) -> None:
        rng = np.random.default_rng(problem.random_state)
        sample = problem.sampled(MOST_ROWS)
        order = rng.permutation(len(sample.rows))
        target, groups = sample.target.take(order), sample.rows.groups
        codes = order if groups is None else np.unique(groups[order], return_inverse=True)[1]
        self._groups = _padded(codes)
        weights = np.ones(len(order)) if sample.weights is None else sample.weights[order]
        if target.classes:
            self._slots: Ints = np.unique(target.codes, return_inverse=True)[1]
            amounts: Floats = np.ones(len(order))
            weights = weights / np.bincount(self._slots, weights)[self._slots]
        else:
            self._slots, amounts = np.zeros(len(order), np.int64), unit_vector(target.values)
        self._amounts = np.float32(amounts / np.abs(amounts).max())
        self._weights = np.float32(weights / weights.mean())

        vectors = _coordinates(sample)[:, order]
        self._shape = len(SCALES), len(vectors)
        scaled = np.vstack([scale * vectors for scale in SCALES])
        padded = np.pad(scaled, [(0, -len(scaled) % WIDTH), (0, 0)])
        self._candidates = np.ascontiguousarray(padded.T, np.float32)
        # Noise of little weight settles ties, and gives the first step random neighbours.
        self._chosen: list[Floats] = [rng.random(len(order)) / 100]
        self._errors: Floats | None = None
        self._error = np.inf

    def gains(self) -> Floats:
        if self._errors is None:
            vectors, n_scored = _padded(np.array(self._chosen)), min(len(self._slots), MOST_SCORED)
            chunks = [range(n_scored)[i : i + CHUNK] for i in range(0, n_scored, CHUNK)]
            errors = np.array(parallel(partial(self._measure, vectors), chunks), float).sum(axis=0)
            self._errors = errors[: np.prod(self._shape)].reshape(self._shape) + 1e-9
        best = self._errors.min(axis=0)
        return np.log((best.max() if np.isinf(self._error) else self._error) / best)

    def add(self, column: int) -> None:
        self.gains()
        assert self._errors is not None
        scale = self._errors[:, column].argmin()
        self._chosen.append(self._candidates[:, scale * self._shape[1] + column])
        self._error, self._errors = self._errors[scale, column], None

    def _measure(self, vectors: Floats, scored: range) -> Floats:
        rows = np.empty((len(scored), ROOM), np.int32)
        distances, errors = np.empty(rows.shape, "f4"), np.zeros_like(self._candidates[0])
        nearest_rows(vectors, self._groups, scored.start, vectors[0].copy(), rows, distances)
        target = self._slots, self._amounts, self._weights
        room = np.empty((ROOM, WIDTH), "f4"), np.empty((self._slots.max() + 1, WIDTH), "f4")
        add_errors(self._candidates, *target, scored.start, rows, distances, MASS, *room, errors)
        return errors


def _padded(vectors: Array) -> Floats:
    """In float32, with rows at infinity up to a whole `WIDTH`."""
    padding = np.full((*vectors.shape[:-1], -vectors.shape[-1] % WIDTH), np.inf)
    return np.hstack([vectors, padding], dtype=np.float32)


def _coordinates(problem: Problem) -> Floats:
    """Columns × rows of variance 1: the mean of ranks and of values, with gaps in the middle.

    Ranks resolve the crowded part of a skewed column, and values keep its clusters apart.
    """
    table = problem.table
    vectors = table.gather(range(table.n_columns)).T
    if table.categorical.any():
        vectors, _ = encode_categories(vectors, table.categorical, problem.target.outputs)
    root = np.sqrt(table.n_rows)
    values = safe_unit_vector(vectors).clip(-CLIP / root, CLIP / root)
    return root * unit_vector(unit_vector(column_ranks(vectors)) + values)
