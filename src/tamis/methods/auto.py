"""The default method: take what the data prove, then make the best guess for the rest."""

from dataclasses import replace

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.methods.adjusting import adjusted, unweighted
from tamis.methods.association import beyond_depth
from tamis.methods.bands import spectrum
from tamis.methods.bins import screening_sample
from tamis.methods.blend import PLAUSIBLE, blend
from tamis.methods.depth import depth, testable
from tamis.methods.discoveries import any_signal, discoveries
from tamis.methods.effects import Effect, further_effects
from tamis.methods.greedy import greedy
from tamis.methods.length import with_length
from tamis.methods.linear import dimensions
from tamis.methods.nearest import by_neighbours, suits_neighbours
from tamis.methods.path import Pick, SelectionPath
from tamis.methods.preconditioning import FullRidge, affordable, along_spectrum
from tamis.methods.problem import Problem
from tamis.methods.residuals import Residuals
from tamis.methods.separation import Separation
from tamis.notes import Note, note
from tamis.rows.outliers import outliers
from tamis.scores.significance import adjust

LEVEL = 0.01  # the chance that a step takes noise for a straight-line effect
FEW = 50  # rows a class. With fewer, the F test is rough and a bare pass is often chance.
STRICT = 1e-6  # the level that then takes its place
POOL = 64  # columns that nearest neighbours choose among. Their time is in proportion.
CENSORED = 4  # An event tells about as much of a hazard as a quarter of a row does of a number.
RIDGE = 100  # rows. With about as few, each guess is shrunk by half, so it cannot chase noise.


def auto(problem: Problem, *, fdr: float | None = None) -> SelectionPath:
    """Significant linear effects, curves and pairs by size of effect, then columns that may help.

    Args:
        problem: What to choose from.
        fdr: Instead, list every column that carries signal, at this false discovery rate.
    """
    if (outlying := outliers(problem.target)).any():
        problem = problem.take(np.flatnonzero(~outlying))
    if fdr is not None:
        return discoveries(problem, fdr)
    if (columns := beyond_depth(problem)) is None:
        return _best_list(problem)
    path, sample = SelectionPath([], size=0), testable(problem)
    if len(columns) and (counts := depth(sample)):
        path = _best_list(counts.removed(sample.narrowed(columns)))
    return replace(path.widened(columns), notes=[note("lists.beyond_depth"), *path.notes])


def _best_list(problem: Problem) -> SelectionPath:
    events, problem = problem.target.events, adjusted(problem)
    if spectrum(problem) is not None and (picks := along_spectrum(unweighted(problem))):
        return SelectionPath.nested(picks, notes=[note("lists.spectrum")])

    problem = with_length(problem)
    straight = _straight(problem)
    effects = further_effects(unweighted(problem), [pick.column for pick in straight])
    proved = _merged(problem, straight, effects)
    scores = {pick.column: pick.score for pick in proved}
    columns = list(scores)
    ordering = len(columns) > len(problem.keep) and events is None and not problem.sizing
    if ordering and suits_neighbours(problem):
        first = by_neighbours(problem, *_pool(problem, columns, effects))
        columns = list(dict.fromkeys([*first, *columns]))
    columns = columns[: problem.k]
    columns += _guesses(problem.keeping(columns), events)
    picks = [Pick(column, scores.get(column, 0.0)) for column in columns]
    return SelectionPath.nested(picks, notes=[_account(problem, straight, effects)])


def _pool(
    problem: Problem, proved: list[int], effects: list[Effect]
) -> tuple[list[int], dict[int, float]]:
    """The proved columns and others with a signal alone; and the worth of those without one."""
    signal = any_signal(problem, screening_sample(unweighted(problem)))
    alone = adjust(signal.pvalues) <= PLAUSIBLE
    ranking = problem.table.ranking(np.where(alone, signal.merit, np.nan))[: alone.sum()]
    pool = list(dict.fromkeys([*proved, *ranking[:POOL].tolist()]))[: max(POOL, len(problem.keep))]
    credit = {c: gain / len(columns) for columns, gain in effects for c in columns if not alone[c]}
    return pool, credit


def _guesses(problem: Problem, events: Bools | None) -> list[int]:
    """The columns that are likeliest to help beside the kept ones, up to k in all."""
    if len(problem.keep) == problem.k:
        return []
    if problem.target.classes:
        return blend(unweighted(problem))[len(problem.keep) :]
    ridge, cross = RIDGE / problem.effective_rows, None
    if events is not None:
        ridge *= CENSORED / events.mean()
        if len(problem.rows) <= min(affordable(problem), problem.table.n_columns):
            cross = FullRidge.fit(unweighted(problem)).cross
    picks = greedy(problem, Residuals(problem, ridge, cross)).at(problem.k)
    return [pick.column for pick in picks[len(problem.keep) :]]


class _Significant:
    """Forward selection that ends when no gain is significant among so many columns.

    With three or more classes, the significant column that best separates them goes first.

    Attributes:
        shares: The share of the variance that each pick gained.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, self._residuals = problem, Residuals(problem, ridge=0.0)
        self._order = Separation(problem) if dimensions(problem) > 1 else self._residuals
        few = problem.target.classes and problem.effective_rows < FEW * (dimensions(problem) + 1)
        self._level = STRICT if few else LEVEL
        self.shares: list[float] = []

    def gains(self) -> Floats:
        passed = self._residuals.significant(self._level / self._problem.table.n_columns)
        return np.where(np.isnan(passed), np.nan, self._order.gains())

    def add(self, column: int) -> None:
        self.shares.append(self.share(column))
        for criterion in {self._residuals, self._order}:
            criterion.add(column)

    def share(self, column: int) -> float:
        return float(np.nan_to_num(self._residuals.gains()[column]))


def _straight(problem: Problem) -> tuple[Pick, ...]:
    """The kept columns and the significant ones, each with its share of the variance."""
    criterion = _Significant(problem)
    columns = [pick.column for pick in greedy(problem, criterion).at(problem.k)]
    shares = [*criterion.shares, *map(criterion.share, columns[len(criterion.shares) :])]
    return tuple(map(Pick, columns, shares))


def _merged(problem: Problem, straight: tuple[Pick, ...], effects: list[Effect]) -> list[Pick]:
    """The kept columns, then the others by explained variance, of which a pair's get half each."""
    n_kept = len(problem.keep)
    found = straight[n_kept:]
    # A pick is worth as much as any later one, which may only work beside it.
    worths = np.maximum.accumulate([pick.score for pick in reversed(found)])[::-1]
    worth = {pick.column: value for pick, value in zip(found, worths, strict=True)}
    score = {pick.column: pick.score for pick in found}
    for columns, gain in effects:
        for column in set(columns).difference(problem.keep):
            for tally in (worth, score):
                tally[column] = tally.get(column, 0.0) + gain / len(columns)
    precedence = problem.table.precedence
    place = {pick.column: i for i, pick in enumerate(found)}
    order = sorted(
        worth, key=lambda c: (-round(worth[c], 10), place.get(c, len(place)), precedence[c])
    )
    return [*straight[:n_kept], *(Pick(column, score[column]) for column in order)]


def _account(problem: Problem, straight: tuple[Pick, ...], effects: list[Effect]) -> Note:
    names = problem.table.names
    return note(
        "lists.significant",
        lines=len(straight) - len(problem.keep),
        curves=[names[columns[0]] for columns, _ in effects if len(columns) == 1],
        pairs=[" × ".join(names[list(columns)]) for columns, _ in effects if len(columns) == 2],
        classes=bool(problem.target.classes),
    )
