"""An objective in whole numbers, as the kernels need it, and the best sets found on it."""

from dataclasses import dataclass

import numpy as np

from tamis._kernels.subsets import LOWEST
from tamis.arrays import Bools, Floats, Ints
from tamis.qubo.objective import Objective


@dataclass(frozen=True, eq=False)
class Grid:
    """Weights rounded to even multiples of 2^`exponent`: as fine as sums in 64 bits allow.

    Attributes:
        k: How many items to choose; never more than half of them.
        inverted: Whether those are the items to leave *out*, because they are fewer.
    """

    linear: Ints
    pairs: Ints
    k: int
    exponent: int
    inverted: bool

    @classmethod
    def of(cls, objective: Objective) -> "Grid":
        linear, pairs, k = objective.linear, objective.pairs, objective.places
        if k == 1:
            pairs = np.zeros_like(pairs)  # They play no part, so should not set the scale.
        largest = max(np.abs(linear).max(), pairs.max(), -pairs.min())
        exponent = int(np.frexp(largest)[1]) - min(58 - 2 * (k + 1).bit_length(), 52)

        def rounded(weights: Floats) -> Ints:
            whole = np.empty(weights.shape, np.int64)
            np.rint(np.ldexp(weights, -exponent - 1), out=whole, casting="unsafe")
            return np.left_shift(whole, 1, out=whole)

        alone, together = rounded(linear), rounded(pairs)
        if 2 * k <= len(linear):
            return cls(alone, together, k, exponent, inverted=False)
        losses = alone + together.sum(axis=1)  # A pair of two absent items is lost only once.
        return cls(-losses, together, len(linear) - k, exponent, inverted=True)

    @property
    def slack(self) -> int:
        """The most by which rounding can move the difference between two sets."""
        return (len(self.linear) - self.k + 1) ** 2 if self.inverted else (self.k + 1) ** 2


@dataclass(frozen=True, eq=False)
class Incumbents:
    """The best distinct sets so far: a row of flags for each, and their values, falling."""

    sets: Bools
    values: Ints

    @classmethod
    def empty(cls, n_sets: int, n_items: int) -> "Incumbents":
        return cls(np.zeros((n_sets, n_items), bool), np.full(n_sets, LOWEST, np.int64))

    def joined(self, *others: "Incumbents") -> "Incumbents":
        """The best of all the lists, as long as this one. The earlier list wins a tie."""
        sets = np.concatenate([one.sets for one in (self, *others)])
        values = np.concatenate([one.values for one in (self, *others)])
        distinct = {sets[row].tobytes(): row for row in np.argsort(-values, kind="stable")}
        rows = list(distinct.values())[: len(self.values)]
        joined = Incumbents.empty(*self.sets.shape)
        joined.sets[: len(rows)], joined.values[: len(rows)] = sets[rows], values[rows]
        return joined
