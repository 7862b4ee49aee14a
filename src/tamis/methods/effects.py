"""What straight lines miss: curves, and pairs of columns that matter only together.

Information measures find suspects quickly. Each is then tested on what is still unexplained, by
the means of its bins, at a level that allows for the whole search.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from tamis.arrays import Floats, Ints
from tamis.data.table import Target
from tamis.data.table.encoding import RARE, LevelMeans, encode_categories
from tamis.info.binned import Binned
from tamis.info.levels import Binning
from tamis.methods.bins import binned, screening_sample
from tamis.methods.copies import NearCopies
from tamis.methods.linear import dimensions, relevance
from tamis.methods.problem import Problem
from tamis.network.best import BestPairs, PairScores
from tamis.scores.least_squares import solve
from tamis.scores.vectors import unit_vector

LEVEL = 0.05  # the chance of a false curve, and that of a false pair
SLIGHT = 0.002  # A smaller share of the variance is not worth a column.
SUSPECTS = 12  # curves, and pairs, in each round
ROUNDS = 3  # of both searches, since taking out one effect can uncover a weaker one
AGAIN = 0.9  # A search is repeated once the residual has fallen to this share.
FEWEST_ROWS = 40  # five for each of the 8 bins of the finest test of a curve
MOST_ROWS = 20_000  # that are tested. An effect of size `SLIGHT` then adds about 40 to χ².
MOST_OUTPUTS = 32  # A test's time grows with their number, and its power only with the root.
PAIR_BUDGET = 4e9  # pairs × words of 64 rows × cells: about half a second


class Effect(NamedTuple):
    """One column or two, and the share of the target's variance that their bins explain."""

    columns: tuple[int, ...]
    gain: float


def further_effects(problem: Problem, straight: Sequence[int]) -> list[Effect]:
    """Significant effects that bring in a column beyond the `straight` ones."""
    if len(problem.rows) < FEWEST_ROWS or len(straight) >= problem.table.n_columns:
        return []
    tested = problem.sampled(MOST_ROWS)
    residual, effects = _Residual(tested, straight), list[Effect]()
    known, copies = set(straight), NearCopies(tested)
    left_when_run = {_curves: np.inf, _pairs: np.inf}
    # Classes are screened as they are, so a second round would find the same suspects.
    for search in [*left_when_run] * (1 if problem.target.classes else ROUNDS):
        if not SLIGHT < residual.left < AGAIN * left_when_run[search]:
            continue
        left_when_run[search] = residual.left
        screened = problem if problem.target.classes else replace(tested, target=residual.target)
        suspects = residual.significant([s for s in search(screened) if not known.issuperset(s)])
        if suspects and not effects:  # Else a look-alike gets the credit for a known one's curve.
            for own in [*combinations(straight, 1), *combinations(straight[:6], 2)]:
                residual.explain(own, searched=1)
            for column in straight:
                copies.add(column)
        for suspect in suspects:
            new = [column for column in suspect if column not in known]
            distinct = all(copies.original(column) is None for column in new)
            if distinct and (gain := residual.explain(suspect)) and new:
                effects.append(Effect(suspect, gain))
                known.update(new)
                for column in new:
                    copies.add(column)
    return effects


class _Residual:
    """What is left of the target, as shares of its length, and tests of what may explain it."""

    def __init__(self, problem: Problem, straight: Sequence[int]) -> None:
        self._problem, self._vectors = problem, dict[int, Floats]()
        self._binned = dict[tuple[int, int], Ints]()
        outputs, self._dims = _outputs(problem), min(dimensions(problem), MOST_OUTPUTS)
        self.values = outputs - outputs.mean(axis=0)
        self.values /= np.abs(self.values).max()
        self.values /= np.linalg.norm(self.values)
        self._freedom = len(outputs) - 1 - len(straight)
        if straight:
            self.load(straight)
            vectors = np.array([self._vectors[column] for column in straight])
            vectors, _ = encode_categories(vectors, problem.table.categorical[straight], outputs)
            units = unit_vector(vectors)
            slopes = solve(units @ units.T, units @ self.values, 1e-10)
            self.values -= units.T @ slopes

    @property
    def left(self) -> float:
        return float((self.values**2).sum())

    @property
    def target(self) -> Target:
        return Target("", self.values[:, 0])

    def load(self, columns: Sequence[int]) -> None:
        if new := list(set(columns).difference(self._vectors)):
            self._vectors.update(zip(new, self._problem.table.gather(new).T, strict=True))

    def significant(self, suspects: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
        """Those that pass, the largest first."""
        self.load([column for suspect in suspects for column in suspect])
        gains = {suspect: self._test(suspect)[0] for suspect in suspects}
        return sorted(filter(gains.get, gains), key=lambda s: -round(gains[s], 10))

    def explain(self, columns: tuple[int, ...], searched: int | None = None) -> float:
        """Take off what these columns explain, if it is significant, and return its share."""
        gain, fitted = self._test(columns, searched)
        self.values -= fitted
        return gain

    def _test(self, columns: tuple[int, ...], searched: int | None = None) -> tuple[float, Floats]:
        left, dims = self.left, self._dims
        level = LEVEL / (searched or self._problem.table.n_columns ** len(columns))
        best: tuple[float, Floats] = 0.0, np.zeros(1)
        for count in (4, 8) if len(columns) == 1 else (2, 4):
            cells = self._bins(columns[0], count).astype(np.float64)
            for other in columns[1:]:
                cells = cells + (cells.max() + 1) * self._bins(other, count)
            means = LevelMeans.fit(cells, self.values)
            fitted, spent = means(cells), means.n_levels - 1
            explained, free = (fitted**2).sum(), self._freedom - spent
            if spent < 1 or free < 1 or explained < SLIGHT:
                continue
            noise = max(left - explained, 1e-12) / free
            gain = explained - spent * noise
            pvalue = fdtrc(spent * dims, free * dims, explained / spent / noise)
            if gain > best[0] and pvalue < level:
                best = gain, fitted
        return best

    def _bins(self, column: int, count: int) -> Ints:
        if (column, count) not in self._binned:
            categorical = self._problem.table.categorical[[column]]
            binning = Binning(count, few=count + 1, rare=RARE)
            vectors = np.array([self._vectors[column]])
            self._binned[column, count] = binning.levels(vectors, categorical)[0]
        return self._binned[column, count]


def _outputs(problem: Problem) -> Floats:
    """The target's outputs. Very many classes get a few random contrasts in place of indicators."""
    target = problem.target
    if dimensions(problem) <= MOST_OUTPUTS:
        return target.outputs
    rng = np.random.default_rng(problem.random_state)
    return np.linalg.qr(rng.normal(size=(len(target.classes), MOST_OUTPUTS)))[0][target.codes]


def _curves(problem: Problem) -> list[tuple[int, ...]]:
    """The columns that tell most beyond their straight line."""
    problem = screening_sample(problem)
    straight_bits: Floats | float = 0.0  # A residual has no straight part left to speak of.
    if problem.target.classes:
        straight_bits = -np.log2(np.maximum(1 - (relevance(problem) ** 2).sum(axis=1), 1e-9)) / 2
    curved = binned(problem).relevance - straight_bits
    ranking = problem.table.ranking(curved)[:SUSPECTS]
    return [(column,) for column in ranking[~np.isnan(curved[ranking])].tolist()]


def _pairs(problem: Problem) -> list[tuple[int, ...]]:
    """The pairs that tell most beyond what each tells alone, within a budget of work."""
    n_rows, n_columns = len(problem.rows), problem.table.n_columns
    n_classes = np.count_nonzero(problem.target.counts) if problem.target.classes else 3
    if n_columns < 2 or n_rows < 20 * n_classes:
        return []

    def affordable_rows(bins: int) -> float:
        return 64 * (PAIR_BUDGET / (n_columns**2 / 2 * bins**2) - 2 * n_classes)

    bins = 4 if 200 * n_classes <= n_rows <= affordable_rows(4) else 2
    if affordable_rows(bins) < min(n_rows, 100 * n_classes):
        return []
    problem = problem.sampled(int(affordable_rows(bins)))
    levels = Binned.fit(problem.table, problem.target, bins)
    best = BestPairs(SUSPECTS, problem.table.precedence, levels.n_levels > 1)
    found = best.collect(levels.pairs(partial(_synergy, best, np.nan_to_num(levels.relevance))))
    return list(zip(found.first.tolist(), found.second.tolist(), strict=True))


def _synergy(best: BestPairs, alone: Floats, top: int, left: int, joint: Floats) -> PairScores:
    joint -= alone[top : top + len(joint), None]
    joint -= alone[left : left + joint.shape[1]]
    return best.sift(joint, top, left)
