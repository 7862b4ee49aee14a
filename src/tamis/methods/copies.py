"""Near-copies: columns that say the same thing, of which a short list needs only one."""

from collections.abc import Iterable

import numpy as np

from tamis.arrays import Floats
from tamis.methods.problem import Problem
from tamis.table.encoding import encode_categories, mid_ranks, unit_line

SIMILAR = 0.9  # rank correlation
CONTRAST = 4.0  # t value
SAMPLE = 1024  # rows: enough to know a correlation near 0.9 within 0.01


class NearCopies:
    """Tells whether a column repeats one of those chosen so far.

    Two columns are near-copies if their ranks correlate by 0.9 or more, unless their
    *difference* predicts the target, as that of an inlet and an outlet temperature may.
    """

    def __init__(self, problem: Problem) -> None:
        n_rows = problem.table.n_rows
        rows = np.linspace(0, n_rows - 1, min(n_rows, SAMPLE)).astype(np.int64)
        self._table = problem.table.take(rows)
        self._outputs = problem.target.take(rows).outputs
        self._enabled = problem.distinct
        self._profiles: dict[int, tuple[Floats, Floats]] = {}
        self._chosen: list[int] = []
        self._chosen_ranks = np.empty((16, len(rows)))

    def add(self, column: int) -> None:
        """Count this column as chosen."""
        if self._enabled:
            self.load([column])
            if len(self._chosen) == len(self._chosen_ranks):
                self._chosen_ranks = np.vstack([self._chosen_ranks] * 2)
            self._chosen_ranks[len(self._chosen)] = self._profiles[column][0]
            self._chosen.append(column)

    def original(self, column: int) -> int | None:
        """The chosen column that this one repeats, if any. Always None without `distinct`."""
        if not self._chosen:
            return None
        self.load([column])
        ranks, line = self._profiles[column]
        likeness = np.abs(self._chosen_ranks[: len(self._chosen)] @ ranks)
        for place in sorted(np.flatnonzero(likeness >= SIMILAR), key=lambda i: -likeness[i]):
            if not self._contrast(line, self._profiles[self._chosen[place]][1]):
                return self._chosen[place]
        return None

    def load(self, columns: Iterable[int]) -> None:
        """Read these columns now. One read of many is cheaper than many reads of one."""
        new = [column for column in columns if column not in self._profiles]
        if new:
            lines, categorical = self._table.gather(new).T, self._table.categorical[new]
            lines, _ = encode_categories(lines, categorical, self._outputs)
            for column, line in zip(new, lines, strict=True):
                self._profiles[column] = unit_line(mid_ranks(line)), unit_line(line)

    def _contrast(self, first: Floats, second: Floats) -> bool:
        """Whether a regression on both unit lines gives them clearly opposite weights."""
        r = first @ second
        if 1 - r * r < 1e-10:
            return False
        centred = self._outputs - self._outputs.mean(axis=0)
        a, b = first @ centred, second @ centred
        weight_a, weight_b = (a - r * b) / (1 - r * r), (b - r * a) / (1 - r * r)
        residual = (centred**2).sum(axis=0) - weight_a * a - weight_b * b
        variance = np.maximum(residual, 1e-12 * (centred**2).sum(axis=0)) / max(len(first) - 3, 1)
        clear = np.minimum(weight_a**2, weight_b**2) * (1 - r * r) > CONTRAST**2 * variance
        return bool((clear & (weight_a * weight_b * r < 0)).any())


def without_copies(problem: Problem, ranking: Iterable[int], count: int) -> list[int]:
    """The kept columns, then the best of `ranking` that repeat no earlier one: `count` in all.

    If too few are distinct, the best of the near-copies make up the number.
    """
    chosen = list(problem.keep)
    waiting = [int(column) for column in ranking if column not in problem.keep]
    if not problem.distinct:
        return [*chosen, *waiting][:count]
    copies, passed = NearCopies(problem), []
    for column in chosen:
        copies.add(column)
    for place, column in enumerate(waiting):
        if len(chosen) >= count:
            break
        if place % 32 == 0:
            copies.load(waiting[place : place + 32])
        if copies.original(column) is None:
            copies.add(column)
            chosen.append(column)
        else:
            passed.append(column)
    return [*chosen, *passed][:count]
