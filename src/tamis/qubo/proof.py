"""Upper bounds, and branch and bound to close the gap to the best set found."""

import time
from functools import cached_property, partial

import numpy as np

from tamis._kernels.subsets import LOWEST, STALE, Tree, branch_and_bound
from tamis.arrays import Ints
from tamis.data.scan import parallel
from tamis.qubo.grid import Grid, Incumbents

# Work is counted in matrix entries read, not in seconds, so that results repeat on any machine.
SLICE = 2_000_000  # a few milliseconds
# Each rung rules out the sets that beat the best by this share of the first gap, within so many
# slices. One that fails shows early that the proof is not cheap; one that holds lowers the bound.
LADDER = ((0.5, 4), (0.25, 32), (0.125, 160), (0.0, 1600))
LANES = 4  # parts of the tree that run side by side; fixed, so that threads change no result
MOST_ITEMS = 2500  # for a proof that nobody asked for: sorting more is not cheap


class Proof:
    """What is known of the best value.

    Attributes:
        bounds: Each item's linear weight plus half of its k − 1 best pairs. A set is worth no more
            than the bounds of its members.
        promising: The items from the highest bound down.
        bound: No set is worth more.
        done: Whether the incumbents are known to be the best sets.
    """

    def __init__(self, grid: Grid, deadline: float) -> None:
        self._grid, self._deadline = grid, deadline
        self.bounds = grid.linear + _best_pairs(grid.pairs, grid.k - 1) // 2
        self.promising = np.argsort(-self.bounds, kind="stable")
        self.bound = int(self.bounds[self.promising[: grid.k]].sum())
        self.done = False

    def glance(self, incumbents: Incumbents) -> Incumbents:
        """Finish the proof if that takes next to no time. The incumbents may improve."""
        self._incumbents = incumbents
        if len(self.bounds) <= MOST_ITEMS or self.bound <= incumbents.values[-1]:
            self._rule_out(LOWEST, slices=1, lanes=1)
        return self._incumbents

    def pursue(self, incumbents: Incumbents, insist: bool) -> Incumbents:
        """Climb the ladder: to the end or the deadline if `insist`, else while that is cheap."""
        self._incumbents, best = incumbents, int(incumbents.values[0])
        gap = self.bound - best
        for share, slices in LADDER if insist or len(self.bounds) <= MOST_ITEMS else ():
            floor = best + int(share * gap) if share else LOWEST
            if self.done or not self._rule_out(floor, np.inf if insist else slices, LANES):
                break
        return self._incumbents

    def _rule_out(self, floor: int, slices: float, lanes: int) -> bool:
        """Search every set worth more than `floor`. Returns whether there was time for all."""
        grid = self._grid
        floor = max(floor, int(self._incumbents.values[-1]))
        depths = dict.fromkeys(range(lanes), 0) if self.bound > floor + grid.slack else {}
        trees = [self._root() for _ in depths]

        def advance(lane: int, sorted_pairs: tuple[Ints, Ints]) -> Incumbents:
            found = self._incumbents.joined()
            state = trees[lane], depths[lane], lane, lanes, floor, grid.slack, SLICE
            depths[lane] = branch_and_bound(
                grid.pairs, *sorted_pairs, *state, found.sets, found.values
            )
            return found

        while busy := [lane for lane, depth in depths.items() if depth >= 0]:
            if slices <= 0 or time.monotonic() > self._deadline:
                return False
            work = partial(advance, sorted_pairs=self._sorted_pairs)
            self._incumbents = self._incumbents.joined(*parallel(work, busy))
            slices -= len(busy)
        self.bound = min(self.bound, max(floor, int(self._incumbents.values[0])))
        self.done = bool(floor <= self._incumbents.values[-1])
        return True

    def _root(self) -> Tree:
        k, n_items = self._grid.k, len(self.bounds)
        tree = Tree(*np.zeros((4, k, n_items), np.int64), *np.zeros((4, k), np.int64))
        tree.items[0], tree.gains[0], tree.bounds[0] = (
            range(n_items),
            self._grid.linear,
            self.bounds,
        )
        tree.counts[0], tree.dropped[0] = n_items, STALE
        return tree

    @cached_property
    def _sorted_pairs(self) -> tuple[Ints, Ints]:
        """Each item's partners from the best down, and half of its pair with each."""
        falling = -self._grid.pairs
        np.fill_diagonal(falling, -LOWEST)
        partners = np.argsort(falling, axis=1, kind="stable").astype(np.uint32)
        return partners, np.take_along_axis(self._grid.pairs, partners, axis=1) // 2


def _best_pairs(pairs: Ints, count: int) -> Ints:
    """The sum of the `count` largest entries of each row, off the diagonal."""
    if not count:
        return np.zeros(len(pairs), np.int64)
    others = pairs.copy()
    np.fill_diagonal(others, LOWEST)
    others.partition(-count, axis=1)
    return others[:, -count:].sum(axis=1)
