"""Numbers for a category: the mean target of each level."""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Bools, Floats, Ints

# Levels with fewer rows than this are pooled: their means would only repeat the target.
RARE = 5


@dataclass(frozen=True)
class LevelMeans:
    """The mean of each output within each level of one category column.

    Gaps are a level of their own, and rare levels share one. Relabelling changes nothing.

    Attributes:
        means: Slots × outputs, centred on the overall mean. Slot 0 is for gaps, slot c + 1 for
            code c, and the last for codes that were not seen.
        n_levels: How many levels remain after pooling.
    """

    means: Floats
    n_levels: int

    @classmethod
    def fit(
        cls,
        codes: Floats,
        outputs: Floats,
        prior: float = 0.0,
        weights: Floats | None = None,
        rare: int = RARE,
    ) -> "LevelMeans":
        """Fit on training rows. `prior` pulls each mean towards zero, as that many rows would.

        A row with one of the `weights` counts as that many rows.
        """
        slots = _slots(codes)
        counts = np.bincount(slots, weights, slots.max() + 2)
        few = counts < min(rare, counts.sum() // 10)
        pooled = np.where(few, len(counts) - 1, np.arange(len(counts)))
        shifted = (outputs - outputs[0]).T * (1 if weights is None else weights)
        totals = [counts, *(np.bincount(slots, vector, len(counts)) for vector in shifted)]
        counts, *pooled_sums = (np.bincount(pooled, total, len(pooled)) for total in totals)
        sums = np.array(pooled_sums).T
        sums -= counts[:, None] * (sums.sum(axis=0) / counts.sum())
        means = sums / np.where(counts > 0, counts + prior, 1)[:, None]
        return cls(means[pooled], int(np.count_nonzero(counts)))

    def __call__(self, codes: Floats) -> Floats:
        """Rows × outputs."""
        return self.means[np.minimum(_slots(codes), len(self.means) - 1)]


def encode_categories(
    vectors: Floats, categorical: Bools, outputs: Floats, weights: Floats | None = None
) -> tuple[Floats, Ints]:
    """Replace each category, in columns × rows, by the level scores that best predict `outputs`.

    Returns:
        The vectors, copied only if there is a category, and the degrees of freedom that each
        spent: 1 for a number, levels − 1 for a category. Scores must allow for those.
    """
    freedom = np.ones(len(vectors), np.int64)
    if not np.count_nonzero(categorical):
        return vectors, freedom
    vectors = vectors.astype(np.float64)
    for j in np.flatnonzero(categorical):
        encoder = LevelMeans.fit(vectors[j], outputs, weights=weights)
        slots, means = _slots(vectors[j]), encoder.means
        counts = np.bincount(slots, weights, len(means))
        vector = (means @ np.linalg.eigh(means.T * counts @ means)[1][:, -1])[slots]
        # With two levels any two numbers serve, even where the means happen to be equal.
        vectors[j] = vector if encoder.n_levels > 2 or vector.any() else slots
        vectors[j] *= encoder.n_levels > 1
        freedom[j] = max(encoder.n_levels - 1, 1)
    return vectors, freedom


def _slots(codes: Floats) -> Ints:
    return np.fmax(codes + 1, 0).astype(np.int64)
