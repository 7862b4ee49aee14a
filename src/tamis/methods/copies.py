"""Near-copies: columns that say the same thing, of which a short list needs only one."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tamis.arrays import Bools, Floats, Ints, spaced
from tamis.data.table.encoding import encode_categories
from tamis.methods.problem import Problem
from tamis.scores.ranks import column_ranks
from tamis.scores.vectors import correlations, unit_vector

SIMILAR = 0.9  # correlation
CONTRAST = 4.0  # t value
SAMPLE = 1024  # rows: enough to know a correlation near 0.9 within 0.01
BATCH = 32  # columns that are read at once
SUMMED, SCALES = 4, 4  # Changes are compared on sums of 1, 4, 16 and 64 readings,
FEWEST_SUMS = 32  # if there are so many: unrelated ones then reach 0.9 with a chance of 10⁻¹¹.


class NearCopies:
    """Tells whether a column repeats one of those chosen so far.

    Two columns are near-copies if their ranks correlate by 0.9 or more, unless their
    *difference* predicts the target, as that of an inlet and an outlet temperature may.
    """

    def __init__(self, problem: Problem) -> None:
        n_rows = problem.table.n_rows
        self._table, target = problem.table, problem.target
        if n_rows > SAMPLE:
            rows = spaced(n_rows, SAMPLE)
            self._table, target = self._table.take(rows), target.take(rows)
        self._outputs = target.outputs
        self._enabled, self._keep = problem.distinct, problem.keep
        self.loaded: dict[int, Floats] = {}
        self._chosen: list[int] = []
        self._chosen_profiles = np.empty((2, 16, self._table.n_rows))

    def add(self, column: int) -> None:
        """Count this column as chosen."""
        if self._enabled:
            self.load([column])
            if len(self._chosen) == self._chosen_profiles.shape[1]:
                self._chosen_profiles = np.hstack([self._chosen_profiles] * 2)
            self._chosen_profiles[:, len(self._chosen)] = self.loaded[column]
            self._chosen.append(column)

    def original(self, column: int) -> int | None:
        """The chosen column that this one repeats, if any. Always None without `distinct`."""
        if not self._chosen:
            return None
        self.load([column])
        likeness = self._likeness(self.loaded[column][:, None])[0]
        return self._chosen[likeness.argmax()] if np.count_nonzero(likeness) else None

    def repeating(self, columns: Ints) -> Bools:
        """Which of many columns repeat a chosen one. Nothing of them is held afterwards."""
        return self._likeness(self._read(columns.tolist())).max(axis=1) > 0

    def sift(self, columns: Sequence[int]) -> Iterator[tuple[int, int | None]]:
        """Each column with its `original`. One that has none, or is to be kept, is added."""
        for place, column in enumerate(columns):
            if place % BATCH == 0:
                self.load(columns[place : place + BATCH])
            original = None if column in self._keep else self.original(column)
            if original is None:
                self.add(column)
            yield column, original

    def load(self, columns: Iterable[int]) -> None:
        """Read these columns now. One read of many is cheaper than many reads of one."""
        new = [column for column in dict.fromkeys(columns) if column not in self.loaded]
        if new and self._enabled:
            self.loaded.update(zip(new, self._read(new).swapaxes(0, 1), strict=True))

    def _read(self, columns: list[int]) -> Floats:
        """Profiles, as 2 × columns × rows: the ranks, centred and of length 1, and the values."""
        vectors, categorical = self._table.gather(columns).T, self._table.categorical[columns]
        vectors, _ = encode_categories(vectors, categorical, self._outputs)
        return np.array([unit_vector(column_ranks(vectors)), vectors])

    def _likeness(self, profiles: Floats) -> Floats:
        """Columns × chosen ones: the rank correlation of near-copies, and 0 for other pairs."""
        ranks, vectors = profiles
        chosen_ranks, chosen_vectors = self._chosen_profiles[:, : len(self._chosen)]
        # A matrix product would wake BLAS's threads, which then spin and slow the next pass.
        likeness = np.abs(np.vecdot(ranks[:, None], chosen_ranks))
        likeness[likeness < SIMILAR] = 0
        if np.count_nonzero(likeness):
            new, old = np.nonzero(likeness)
            likeness[new, old] *= ~self._contrast(
                unit_vector(vectors[new]), unit_vector(chosen_vectors[old])
            )
        return likeness

    def _contrast(self, first: Floats, second: Floats) -> Bools:
        """For pairs of unit vectors, whether a regression gives them clearly opposite weights."""
        r = np.einsum("ij,ij->i", first, second)[:, None]
        apart = np.maximum(1 - r * r, 1e-10)
        centred = self._outputs - self._outputs.mean(axis=0)
        a, b, squares = first @ centred, second @ centred, (centred**2).sum(axis=0)
        weight_a, weight_b = (a - r * b) / apart, (b - r * a) / apart
        residual = np.maximum(squares - weight_a * a - weight_b * b, 1e-12 * squares)
        variance = residual / max(len(centred) - 3, 1)
        clear = np.minimum(weight_a**2, weight_b**2) * apart > CONTRAST**2 * variance
        return (clear & (weight_a * weight_b * r < 0) & (apart > 1e-10)).any(axis=1)


def changes_alike(vectors: Floats) -> Floats:
    """The correlation of the first vector's changes with each other's, at the scale where it peaks.

    Unrelated drifts have none, and a noisy twin has it once its noise is averaged away.
    """
    found = [correlations(np.diff(vectors))]
    while (n_sums := vectors.shape[1] // SUMMED) >= FEWEST_SUMS and len(found) < SCALES:
        vectors = vectors[:, : n_sums * SUMMED].reshape(len(vectors), -1, SUMMED) @ np.ones(SUMMED)
        found.append(correlations(np.diff(vectors)))
    return np.take_along_axis(np.array(found), np.abs(found).argmax(axis=0)[None], 0)[0]


def copies_in_time(vectors: Floats, slopes: Floats | None = None) -> Bools:
    """Which of the other series are near-copies of the first, in levels and in changes.

    If the `slopes` of two in a regression oppose each other, their difference matters, and they
    are not.
    """
    levels = correlations(vectors)
    alike = np.abs(levels) >= SIMILAR
    if slopes is not None:
        alike &= levels * slopes[1:] * slopes[0] > 0
    if len(close := np.flatnonzero(alike)):
        alike[close] = np.abs(changes_alike(vectors[[0, *close + 1]])) >= SIMILAR
    return alike


def without_copies(problem: Problem, ranking: Iterable[int], count: int) -> list[int]:
    """The kept columns, then the best of `ranking` that repeat no earlier one: `count` in all.

    If too few are distinct, the best of the near-copies make up the number.
    """
    chosen, passed = list[int](), list[int]()
    waiting = list(dict.fromkeys([*problem.keep, *map(int, ranking)]))
    for column, original in NearCopies(problem).sift(waiting):
        (chosen if original is None else passed).append(column)
        if len(chosen) >= count:
            break
    return [*chosen, *passed][:count]
