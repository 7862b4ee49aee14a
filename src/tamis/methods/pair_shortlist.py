"""The columns that MIQUBO searches, chosen from every pair of the table."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from tamis.arrays import Floats, Ints, merged
from tamis.data.table.table import TIE
from tamis.methods.bins import binned
from tamis.methods.copies import BATCH, NearCopies
from tamis.methods.problem import Problem


class Shortlist:
    """A growing list of distinct columns, and what is known of those outside it.

    Attributes:
        copies: Columns turned away as near-copies of one on the list.
        outside: Flags for the usable columns that have not been looked at.
    """

    def __init__(self, problem: Problem, bins: int | None) -> None:
        self._problem, self._bins, self._levels = problem, bins, binned(problem, bins)
        self._relevance = np.nan_to_num(self._levels.relevance)
        self._ranking = problem.table.ranking(self._levels.relevance)
        self._rank = np.argsort(self._ranking)
        self._joint = cache(self._levels.joint)
        self._near = NearCopies(problem)
        self._admitted: list[int] = []
        self.copies: list[int] = []
        self.outside = ~np.isnan(self._levels.relevance)
        for column in problem.keep:
            self._near.add(column)
            self.outside[column] = False

    def __len__(self) -> int:
        """How many distinct columns there are, the kept ones included."""
        return len(self._problem.keep) + len(self._admitted)

    def columns(self) -> Ints:
        """The kept columns, the others by falling relevance, then near-copies to make up k.

        This order does not depend on the table's, so neither does a seeded search.
        """
        spare = self._by_relevance(self.copies)[: max(self._problem.k - len(self), 0)]
        return np.array(
            [*self._problem.keep, *self._by_relevance(self._admitted), *spare], np.int64
        )

    def fill(self, size: int) -> None:
        """Admit the most promising columns until there are `size`.

        Four rankings take turns, so that a column which matters only beside one other stands as
        high as the one that matters most alone.
        """
        ranking = self._ranking
        if size - len(self) < self.outside.sum():
            joint, conditional = self._problem.shared(_best_partners, self._bins)
            scores = conditional - self._relevance, joint, conditional
            turns = np.column_stack([ranking, *map(self._problem.table.ranking, scores)]).ravel()
            ranking = merged(turns)
        self.admit(ranking[self.outside[ranking]], size)

    def admit(self, waiting: Ints, size: int) -> None:
        """Take in these outsiders in turn, until there are `size` distinct columns."""
        while len(waiting) and (room := size - len(self)) > 0:
            self._near.load(waiting[: max(room, BATCH)].tolist())
            batch, waiting = waiting[:room], waiting[room:]
            self.outside[batch] = False
            # By relevance, so that the best of some near-copies stays.
            for column, original in self._near.sift(self._by_relevance(batch)):
                (self._admitted if original is None else self.copies).append(column)

    def challengers(self, chosen: Ints, depth: int = 0) -> Ints:
        """The outsiders that would improve a set by replacing a member, best first.

        With `depth`, also those that come closer to it than the `depth`th best on the list: two
        near misses may gain together. The kept columns come first in `chosen`, and must stay.
        """
        n_kept = len(self._problem.keep)
        if len(chosen) <= n_kept or not self.outside.any():
            return chosen[:0]
        pairs = 2 * np.array([self._joint(column) for column in chosen.tolist()])
        pairs -= self._relevance + self._relevance[chosen, None]
        pairs[np.arange(len(chosen)), chosen] = 0
        gains = self._relevance + pairs.sum(axis=0)
        swaps = gains - (pairs + gains[chosen, None])[n_kept:].min(axis=0)
        reserves = np.sort(swaps[np.setdiff1d(self._admitted, chosen).astype(np.int64)])
        bar = min(reserves[-depth:][0], 0) if depth and len(reserves) else 0
        bar += TIE * np.abs(gains[chosen]).max()
        outsiders = self._ranking[(self.outside & (swaps > bar))[self._ranking]]
        return outsiders[np.argsort(-swaps[outsiders], kind="stable")]

    def ceilings(self, k: int) -> Floats:
        """For each outsider, a bound on the value of any set of k that has it; else −∞.

        A set is worth the sum of its rows of Q, and the row of a member at most its diagonal
        entry plus k − 1 times its largest other one. The same goes for columns of Q.
        """
        keep = list(self._problem.keep)
        if k <= len(keep) or not self.outside.any():
            return np.full(len(self.outside), -np.inf)
        joint, conditional = self._problem.shared(_best_partners, self._bins)
        shares = self._relevance + (k - 1) * np.array([joint - self._relevance, conditional])
        eligible = np.r_[self._admitted, np.flatnonzero(self.outside)].astype(np.int64)
        best_others = -np.sort(-shares[:, eligible])[:, : k - 1 - len(keep)]
        rest = shares[:, keep].sum(axis=1) + best_others.sum(axis=1)
        return np.where(self.outside, (shares + rest[:, None]).min(axis=0), -np.inf)

    def _by_relevance(self, columns: Sequence[int] | Ints) -> list[int]:
        return sorted(map(int, columns), key=self._rank.__getitem__)


def _best_partners(problem: Problem, bins: int | None) -> Floats:
    """For each column X, the largest I(X,Z;Y) and the largest I(X;Y|Z) over all other Z."""
    levels = binned(problem, bins)
    best = np.full((2, problem.table.n_columns), -np.inf)
    for sides in levels.pairs(partial(_tile_maxima, np.nan_to_num(levels.relevance))):
        for span, maxima in sides:
            np.maximum(best[:, span], maxima, out=best[:, span])
    return best


def _tile_maxima(
    relevance: Floats, left: int, right: int, joint: Floats
) -> list[tuple[slice, Floats]]:
    if left == right:
        np.fill_diagonal(joint, -np.inf)
    rows, others = slice(left, left + len(joint)), slice(right, right + joint.shape[1])
    return [
        (rows, np.array([joint.max(axis=1), (joint - relevance[others]).max(axis=1)])),
        (others, np.array([joint.max(axis=0), (joint - relevance[rows, None]).max(axis=0)])),
    ]
