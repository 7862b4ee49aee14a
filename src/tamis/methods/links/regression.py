"""Stepwise regression of one tag on the past of others, beyond its own past."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tamis._kernels.regression import DEPENDENT, squares_left
from tamis.arrays import Bools, Floats, Ints
from tamis.methods.links.inputs import Inputs
from tamis.rows.noise import EXACT
from tamis.scores.least_squares import solve

MOST_MOVES = 60  # Only a tag without noise, which every further input improves, needs so many.
BLOCKS = 64  # the stretches of rows that are left out in turn, to test for autocorrelated errors


class Fitted(NamedTuple):
    """Least squares on the chosen inputs, with the inverse of their Gram matrix."""

    slopes: Floats
    inverse: Floats
    vectors: Floats
    residual: Floats


class Regression:
    """Minimises rows × log(squares left) + a price for each input + a price for each tag.

    Some regressors are always in. They are projected out of everything once, and the Gram matrix
    is then computed a row at a time, as inputs are chosen.

    Attributes:
        chosen: The places of the inputs that are in.
    """

    def __init__(self, inputs: Inputs, target: Floats, fixed: Floats, n_rows: int) -> None:
        """`target` and `fixed` are 0 on the rows that do not count."""
        fixed = _orthonormal(fixed)
        self.inputs, self.n_rows, self._fixed = inputs, n_rows - len(fixed), fixed
        self.target = target - fixed @ target @ fixed
        self._floor = EXACT * (target @ target)
        self._projections = np.array([inputs.linear_products(vector) for vector in fixed])
        self._products = inputs.linear_products(self.target)
        self._vectors: dict[int, Floats] = {}
        self._cross: dict[int, Floats] = {}
        self.chosen: list[int] = []

    def add_products(self, places: Ints) -> None:
        """Offer the product of each pair of these linear inputs too."""
        self.inputs.add_products(places)
        curved = self.inputs.curved_products
        self._projections = np.hstack(
            [self._projections, [curved(vector) for vector in self._fixed]]
        )
        self._products = np.r_[self._products, curved(self.target)]
        self._cross = {i: np.r_[self._cross[i], curved(self._vectors[i])] for i in self.chosen}

    @property
    def tags(self) -> list[int]:
        """The other tags that the chosen inputs read."""
        return sorted({*self.inputs.first[self.chosen], *self.inputs.second[self.chosen]} - {0})

    def of_tag(self, tag: int) -> Bools:
        """Which of the chosen inputs read this tag."""
        return (self.inputs.first[self.chosen] == tag) | (self.inputs.second[self.chosen] == tag)

    def descend(self, prices: Floats, entry: Floats) -> None:
        """Add, drop or swap an input until nothing pays. An infinite price bars an input."""
        inputs, total = self.inputs, self.target @ self.target
        squares = inputs.squares - np.einsum("ij,ij->j", self._projections, self._projections)
        usable = (squares > DEPENDENT * inputs.squares) & np.isfinite(prices)
        usable[self.chosen] = True
        if not len(places := np.flatnonzero(usable)):
            return
        squares, products, prices = squares[places], self._products[places], prices[places]
        first, second = inputs.first[places], inputs.second[places]
        second = np.where(second == first, 0, second)  # The target's own entry is free.
        for _ in range(MOST_MOVES):
            chosen = places.searchsorted(self.chosen)
            cross = np.array([self._row(i)[places] for i in self.chosen]).reshape(-1, len(places))
            left = np.empty((len(chosen) + 1, len(places) + 1))
            squares_left(cross, chosen, squares, products, total, left)
            # Row i drops the i-th chosen input, and the last row none. So do columns for adding.
            cost = self.n_rows * np.log(np.maximum(left, self._floor))
            reads = np.zeros((len(chosen) + 1, len(entry)), int)
            reads[np.arange(len(chosen)), first[chosen]] = 1
            reads[np.arange(len(chosen)), second[chosen]] = 1
            unpaid = entry * (reads.sum(axis=0) == reads)
            cost[:, :-1] += prices + unpaid[:, first] + unpaid[:, second]
            cost -= (unpaid.sum(axis=1) + np.append(prices[chosen], 0))[:, None]
            out, into = divmod(int(cost.argmin()), cost.shape[1])
            if not cost[out, into] < cost[-1, -1] - 0.5:
                break
            self.choose(self.chosen[:out] + self.chosen[out + 1 :] + places[into:][:1].tolist())

    def choose(self, places: list[int]) -> None:
        """Put these inputs in, and no others."""
        self.chosen = places
        vars(self).pop("fitted", None)

    @cached_property
    def fitted(self) -> Fitted:
        vectors = np.array([self._vector(i) for i in self.chosen]).reshape(-1, len(self.target))
        inverse = solve(vectors @ vectors.T, np.eye(len(vectors)))
        slopes = inverse @ (vectors @ self.target)
        return Fitted(slopes, inverse, vectors, self.target - slopes @ vectors)

    def evidence(self, own: Bools) -> tuple[float, float]:
        """For some chosen inputs: −log of the share of squares that they leave, and their z²."""
        slopes, inverse, vectors, residual = self.fitted
        part = inverse[:, own] @ solve(inverse[np.ix_(own, own)], slopes[own]) @ vectors
        weight = float(np.log1p(part @ part / max(residual @ residual, self._floor)))
        return weight, min(weight * (self.n_rows - len(slopes)), jackknifed(part, residual))

    def _vector(self, place: int) -> Floats:
        if place not in self._vectors:
            self._vectors[place] = (
                self.inputs.vector(place) - self._projections[:, place] @ self._fixed
            )
        return self._vectors[place]

    def _row(self, place: int) -> Floats:
        if place not in self._cross:
            inputs, vector = self.inputs, self._vector(place)
            self._cross[place] = np.concatenate(
                [inputs.linear_products(vector), inputs.curved_products(vector)]
            )
        return self._cross[place]


def jackknifed(part: Floats, residual: Floats) -> float:
    """The z² of a fitted part, with the variance from leaving out each row or each stretch.

    The larger variance counts. So a link gains nothing from a single event, from noise that is
    large when the source moves, or from errors that the target's past did not make independent.
    """
    scores, powers = part * residual, part * part
    starts = np.arange(0, len(part), -(-len(part) // BLOCKS))
    total, variance = powers.sum(), 1e-300
    for score, power in ((scores, powers), np.add.reduceat([scores, powers], starts, axis=1)):
        shifts = score / np.maximum(total - power, EXACT * total + 1e-300)
        variance = max(variance, shifts @ shifts)
    return 1 / variance


def _orthonormal(vectors: Floats) -> Floats:
    """A basis of the same span. The second round mends the rounding of the first."""
    for _ in range(2):
        gram = vectors @ vectors.T
        scales = np.sqrt(gram.diagonal().clip(1e-300))
        sizes, axes = np.linalg.eigh(gram / scales / scales[:, None])
        kept = sizes > EXACT
        vectors = (axes[:, kept] / np.sqrt(sizes[kept])).T / scales @ vectors
    return vectors
