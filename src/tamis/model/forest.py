"""A small forest, as plain data."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tamis._kernels.forest import apply_trees, grow_trees
from tamis._kernels.singles import WIDTH
from tamis.arrays import Array, Floats, Ints
from tamis.data.table import Target

N_TREES = 32  # Their mean keeps 1/32 of the variance that one tree's random choices add.
ROWS_A_TREE = 4096  # bounds the time to grow a tree, and its size in a saved model
MOST_TRIES = WIDTH - 1  # random splits to choose from at a node, which cost no more than one
FEWEST_PLACES = 64  # A few inputs are repeated in other orders, so that all come to be neighbours.
ROWS_AT_ONCE = 2**12  # that are predicted together, so that they stay in the cache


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
        many = len(target.classes) > 2
        centre, scale = (0.0, 1.0) if many else (target.values.mean(), target.values.std() or 1.0)
        slots = (target.codes if many else np.zeros(n_rows)).astype(np.uint32)
        amounts = weights if many else weights * (target.values - centre) / scale
        n_outputs = len(target.classes) if many else 1
        tries = min(2 + n_inputs // 2, MOST_TRIES)
        size = min(n_rows, ROWS_A_TREE)
        smallest = max(4, round(size**0.5 / (1.5 if len(target.classes) == 2 else 3)))

        order, (draws, samples) = _order(n_inputs), _random_draws(n_rows)
        cells = np.ascontiguousarray(inputs.T, np.float32).take(order, axis=1)
        columns, cuts = np.empty(2 * size * N_TREES, np.int64), np.empty(2 * size * N_TREES)
        data = cells, slots, np.float32(amounts), np.float32(weights), samples.copy(), draws
        room = np.empty((n_outputs + 2, WIDTH), np.float32), np.empty(size, np.int64)
        end = grow_trees(*data, tries, smallest, *room, columns, cuts)
        columns = np.where(columns[:end] < 0, columns[:end], order.take(columns[:end], mode="clip"))
        return cls(columns, cuts[:end].copy(), n_outputs, float(centre), float(scale / N_TREES))

    def __call__(self, inputs: Floats) -> Floats:
        """Rows × outputs, from inputs × rows."""
        sums, waiting = np.zeros((inputs.shape[1], self.n_outputs)), np.empty_like(self.columns)
        for start in range(0, len(sums), ROWS_AT_ONCE):
            some = slice(start, start + ROWS_AT_ONCE)
            cells = np.ascontiguousarray(inputs[:, some].T, np.float32)
            rows = np.arange(len(cells), dtype=np.uint32)
            apply_trees(self.columns, self.cuts, cells, rows, waiting, sums[some])
        return self.centre + self.scale * sums

    def suits(self, n_inputs: int) -> bool:
        """Whether every node is within bounds, which the compiled code takes on trust."""
        inside = (-2 * self.n_outputs <= self.columns) & (self.columns < n_inputs)
        return self.columns.shape == self.cuts.shape == (inside.size,) and bool(inside.all())


@lru_cache(64)
def _order(n_inputs: int) -> Ints:
    """The inputs shuffled into a ring, followed by its start again."""
    rng = np.random.default_rng(0)
    ring = np.concatenate([rng.permutation(n_inputs) for _ in range(-(-FEWEST_PLACES // n_inputs))])
    return np.r_[ring, ring[:WIDTH]]


@lru_cache(16)  # The folds of a run have few different sizes.
def _random_draws(n_rows: int) -> tuple[Ints, Array]:
    """Random numbers for the splits, and trees × their rows."""
    rng, size = np.random.default_rng(0), min(n_rows, ROWS_A_TREE)
    shuffled = rng.permutation(n_rows).astype(np.uint32)
    places = rng.integers(n_rows, size=(N_TREES, 1)) + np.arange(size)
    return rng.integers(2**31, size=8191), shuffled.take(places, mode="wrap")
