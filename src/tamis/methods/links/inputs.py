"""Every input that may explain one tag, known by its products and built only once it is chosen."""

from functools import cache
from typing import NamedTuple

import numpy as np

from tamis._kernels.crosslags import difference_squares, lagged_products
from tamis.arrays import Bools, Floats, Ints, runs_of


class Shapes(NamedTuple):
    """The linear inputs of one tag: first its sums over windows, then its changes over them.

    Attributes:
        lags: The steps from each window's newest value to now.
        spans: Each window's length.
        weights: Inputs × lags: what each input takes of each past value.
        tests: How many tests each input counts as. The chances 1 / tests add up to 1 over the
            past, and favour short lags, so that a generous `max_lag` costs them little power.
    """

    lags: Ints
    spans: Ints
    weights: Floats
    tests: Floats


@cache
def shapes(max_lag: int) -> Shapes:
    """Every single step, and windows of 4, 16, 64... steps that overlap by three quarters."""
    windows = [(lag, 1) for lag in range(max_lag + 1)]
    for span in (4**power for power in range(1, (max_lag.bit_length() + 1) // 2)):
        windows += [(lag, span) for lag in range(1, max_lag - span + 2, span // 4)]
    lags, spans = np.array(windows).T.copy()
    ages = np.arange(max_lag + 2) - lags[:, None]
    sums = (ages >= 0) & (ages < spans[:, None])
    changes = 1.0 * (ages == 0) - (ages == spans[:, None])
    ends = np.tile(lags + spans - 1, 2).clip(1)
    return Shapes(lags, spans, np.vstack([sums, changes]), ends * (1 / ends).sum())


class Inputs:
    """The lagged inputs of some tags, of which the first is the target, and products of them.

    Attributes:
        first: The tag behind each input.
        second: The other factor's tag, or the same again.
        lags: The steps from each input's newest value to now.
        second_lags: The same for the other factor.
        tests: How many tests each counts as, among those on its tag.
        squares: Each input's product with itself, over the rows that count.
        n_linear: How many inputs come before the products.
    """

    def __init__(self, vectors: Floats, counted: Bools, max_lag: int) -> None:
        """`vectors` is tags × steps. `counted` marks rows among its last steps."""
        self.shapes, self._vectors, self._counted = shapes(max_lag), vectors, counted
        self._start = vectors.shape[1] - len(counted)
        self._totals = np.zeros((len(vectors), vectors.shape[1] + 1))
        np.cumsum(vectors, axis=1, out=self._totals[:, 1:])
        lags, spans, weights, tests = self.shapes
        runs = runs_of(counted)
        sums, changes = np.empty((2, len(vectors), len(lags)))
        difference_squares(self._totals, lags, spans, runs + self._start + 1, sums)
        difference_squares(vectors, lags, spans, runs + self._start, changes)
        self.squares = np.hstack([sums, changes]).ravel()
        self.first = self.second = np.repeat(np.arange(len(vectors)), len(weights))
        self.lags, self.tests = np.tile(lags, 2 * len(vectors)), np.tile(tests, len(vectors))
        self.second_lags = self.lags
        self.n_linear = len(self.first)
        self._factors, self._pairs = np.empty((0, len(counted))), np.triu_indices(0)

    def add_products(self, places: Ints) -> None:
        """Add the product of each pair of these linear inputs, squares included."""
        self._factors = np.array([self.vector(place) for place in places])
        left, right = self._pairs = np.triu_indices(len(places))
        powers = self._factors**2
        self.squares = np.r_[self.squares, (powers @ powers.T)[left, right]]
        self.first = np.r_[self.first, self.first[places[left]]]
        self.second = np.r_[self.second, self.second[places[right]]]
        self.second_lags = np.r_[self.lags, self.lags[places[right]]]
        self.lags = np.r_[self.lags, self.lags[places[left]]]
        # A product of two last values counts once for each factor on offer, and later ones as
        # their lags do. A square never counts for less than its factor, which it may equal.
        lateness = np.maximum(*self.tests[places[[left, right]]])
        lateness /= np.where(left == right, 1, self.tests.min())
        self.tests = np.r_[self.tests, len(places) * lateness]

    def vector(self, place: int) -> Floats:
        """One input on every row, and 0 on those that do not count."""
        if place >= self.n_linear:
            left, right = (side[place - self.n_linear] for side in self._pairs)
            return self._factors[left] * self._factors[right]
        tag, shape = divmod(place, len(self.shapes.weights))
        is_change, window = divmod(shape, len(self.shapes.lags))
        vector = self._vectors[tag] if is_change else self._totals[tag, 1:]
        newest = self._start - self.shapes.lags[window]
        oldest, n = newest - self.shapes.spans[window], len(self._counted)
        return (vector[newest : newest + n] - vector[oldest : oldest + n]) * self._counted

    def linear_products(self, vector: Floats) -> Floats:
        """The product of each linear input with a vector that is 0 on rows that do not count."""
        by_lag = np.empty((len(self._vectors), self.shapes.weights.shape[1]))
        lagged_products(self._vectors, vector, by_lag)
        return (by_lag @ self.shapes.weights.T).ravel()

    def variance_lags(self, vector: Floats) -> tuple[Ints, Floats]:
        """For each tag, the past lag at which its square best follows the vector's, and that r.

        A tag that acts through a square or a product may not correlate with the target at all,
        but the target's errors are large when it is far from its mean.
        """
        vectors, vector = self._vectors**2, vector**2
        vectors -= vectors.mean(axis=1, keepdims=True)
        vector = (vector - vector[self._counted].mean()) * self._counted
        by_lag = np.empty((len(vectors), self.shapes.weights.shape[1] - 1))
        lagged_products(vectors, vector, by_lag)
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) * (vector @ vector)).clip(1e-300)
        return by_lag[:, 1:].argmax(axis=1) + 1, by_lag[:, 1:].max(axis=1) / norms

    def curved_products(self, vector: Floats) -> Floats:
        """The same for the products of inputs."""
        return ((self._factors * vector) @ self._factors.T)[self._pairs]
