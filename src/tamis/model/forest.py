"""A small forest, as plain data."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tamis._kernels.forest import apply_trees, grow_tree
from tamis.arrays import Array, Floats, Ints
from tamis.data.table import Target

N_TREES = 32
ROWS_A_TREE = 4096
MOST_TRIES = 8  # random splits to choose from at a node
ROWS_AT_ONCE = 2**13  # that are predicted together, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Forest:
    """Extremely randomised trees. Their prediction is `centre` + `scale` × the sum of the leaves.

    Attributes:
        columns: The nodes of all trees. `tamis._kernels.forest` has their layout.
        cuts: Each node's cut or output.
    """

    columns: Ints
    cuts: Floats
    n_outputs: int
    centre: float
    scale: float

    @classmethod
    def grow(cls, inputs: Floats, target: Target, weights: Floats) -> "Forest":
        """Fit `target.outputs` on inputs × rows."""
        n_inputs, n_rows = inputs.shape
        vectors = np.ascontiguousarray(inputs, np.float32)
        many = len(target.classes) > 2
        centre, scale = (0.0, 1.0) if many else (target.values.mean(), target.values.std() or 1.0)
        slots = (target.codes if many else np.zeros(n_rows)).astype(np.uint32)
        amounts = weights if many else weights * (target.values - centre) / scale
        n_outputs = len(target.classes) if many else 1
        tries = min(2 + n_inputs // 2, MOST_TRIES)
        size = min(n_rows, ROWS_A_TREE)
        smallest = max(4, round(size**0.5 / (1.5 if len(target.classes) == 2 else 3)))

        draws, shuffled, firsts = _random_draws(n_rows)
        columns, cuts = np.empty(2 * size * N_TREES, np.int64), np.empty(2 * size * N_TREES)
        end = 0
        for tree, first in enumerate(firsts):
            rows, own_draws = shuffled[first : first + size].copy(), draws[4 * MOST_TRIES * tree :]
            data = vectors, slots, amounts, weights, rows, own_draws
            end += grow_tree(*data, tries, smallest, n_outputs, columns[end:], cuts[end:])
        return cls(
            columns[:end].copy(),
            cuts[:end].copy(),
            n_outputs,
            float(centre),
            float(scale / N_TREES),
        )

    def __call__(self, inputs: Floats) -> Floats:
        """Rows × outputs, from inputs × rows."""
        sums = np.zeros((inputs.shape[1], self.n_outputs))
        for start in range(0, len(sums), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            vectors = np.ascontiguousarray(inputs[:, rows], np.float32)
            apply_trees(self.columns, self.cuts, vectors, sums[rows])
        return self.centre + self.scale * sums

    def suits(self, n_inputs: int) -> bool:
        """Whether every node is within bounds, which the compiled code takes on trust."""
        inside = (-2 * self.n_outputs <= self.columns) & (self.columns < n_inputs)
        return self.columns.shape == self.cuts.shape == (inside.size,) and bool(inside.all())


@lru_cache(8)  # The folds of a run have few different sizes.
def _random_draws(n_rows: int) -> tuple[Ints, Array, list[int]]:
    """Random numbers for the splits, the rows shuffled twice over, and each tree's first row."""
    rng = np.random.default_rng(0)
    draws = rng.integers(2**31, size=4096 + 4 * MOST_TRIES * N_TREES + min(n_rows, ROWS_A_TREE))
    shuffled = np.tile(rng.permutation(n_rows).astype(np.uint32), 2)
    return draws, shuffled, rng.integers(n_rows, size=N_TREES).tolist()
