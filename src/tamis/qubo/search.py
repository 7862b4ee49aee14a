"""Tabu search on swaps, which never leaves the constraint."""

import time

import numpy as np

from tamis._kernels.subsets import tabu_search
from tamis.arrays import Bools, Ints
from tamis.data.scan import parallel
from tamis.qubo.grid import Grid, Incumbents

RUNS = 16  # at an effort of 1
STEPS_AN_ITEM = 16  # in a long run, so that its length grows with the problem
MOST_STEPS = 8000  # in one run: a fresh start then does better than going on
BRIEF_STEPS = 300  # in a short run. It ignores the deadline, so this alone bounds its time.


class Search:
    """Seeded runs of tabu search. Their result does not depend on the number of threads."""

    def __init__(self, grid: Grid, seed: int, deadline: float) -> None:
        self._grid, self._seed, self._deadline = grid, seed, deadline
        self._least = grid.pairs.min(axis=1)
        self._spread = int(grid.pairs.max() - self._least.min())

    def brief(self, n_sets: int, promising: Ints, start: Ints | None) -> Incumbents:
        """Short runs, from the most promising item and from `start`. They ignore the deadline."""
        incumbents = Incumbents.empty(n_sets, len(promising))
        rng = np.random.default_rng(self._seed)
        for members in [promising[:1]] if start is None else [promising[:1], start]:
            self._run(members, BRIEF_STEPS, rng, incumbents)
        return incumbents

    def thorough(self, incumbents: Incumbents, promising: Ints, effort: float) -> Incumbents:
        """Long runs: by turns from a random set and from one of the promising items."""
        n_items = len(promising)
        steps = min(STEPS_AN_ITEM * n_items, MOST_STEPS)

        def run(number: int) -> Incumbents:
            found = Incumbents.empty(*incumbents.sets.shape)
            if time.monotonic() < self._deadline:
                rng = np.random.default_rng([self._seed, number])
                members = (
                    rng.permutation(n_items) if number % 2 else promising[[number // 2 % n_items]]
                )
                self._run(members, steps, rng, found)
            return found

        runs = round(RUNS * effort)
        for first in range(0, runs, 4 * RUNS):  # in waves, so that any effort fits in memory
            if time.monotonic() > self._deadline:
                break
            incumbents = incumbents.joined(
                *parallel(run, range(first, min(first + 4 * RUNS, runs)))
            )
        return incumbents

    def _run(
        self, start: Ints, steps: int, rng: np.random.Generator, incumbents: Incumbents
    ) -> None:
        grid = self._grid
        members = np.full(grid.k, -1, np.int64)
        members[: len(start)] = start[: grid.k]
        dice = rng.integers(2**32, size=steps)
        weights = grid.linear, grid.pairs, self._least, self._spread
        tabu_search(*weights, members, dice, incumbents.sets, incumbents.values)


def polished(grid: Grid, flags: Bools) -> Bools:
    """The set after the best swap, again and again, until none gains.

    A swap of equal value is made if it brings in an earlier item, which settles ties.
    """
    flags = flags.copy()
    while True:
        members, others = np.flatnonzero(flags), np.flatnonzero(~flags)
        rows = grid.pairs[members]
        gains = grid.linear + rows.sum(axis=0)
        swaps = gains[others] - gains[members, None] - rows[:, others]
        earlier = (members[:, None] > others) != grid.inverted
        worth = swaps + earlier  # Gains are even, so this orders only equal ones.
        old, new = np.unravel_index(worth.argmax(), worth.shape)
        if worth[old, new] <= 0:
            return flags
        flags[members[old]], flags[others[new]] = False, True
