"""Which rows train and which rows test.

Folds nest. The whole run is a fold whose inner folds give the verdict; each of those has inner
folds of its own, which settle its size and model without a look at its test rows.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from tamis.arrays import Ints, spaced
from tamis.errors import TamisError, counted
from tamis.methods.problem import Problem

MOST_ROWS = 60_000  # More rows than this would no longer change a verdict.
ENOUGH_OF_A_CLASS = 300  # rows, which give its recall a standard error under 0.03
FORWARD_FOLDS = 4  # Each tests 15% of a series, after the first 40%, which only trains.
INNER_FOLDS = 3  # within a training set that has no other folds to share fits with


@dataclass(frozen=True, eq=False)
class Training:
    """Rows to choose and fit on, and rows to predict, as positions among the problem's rows."""

    rows: Ints
    asked: Ints


@dataclass(frozen=True, eq=False)
class Fold:
    """A training set, and those of its predictions that count. Folds may share a training set."""

    training: Training
    test: Ints
    inner: tuple["Fold", ...] = ()


def thinned(rows: Ints, most: int = MOST_ROWS) -> Ints:
    """At most this many of the rows, evenly spread."""
    return rows if len(rows) <= most else rows[spaced(len(rows), most)]


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds of a run.

    Attributes:
        whole: The fold that gives the answer. Its test rows are those of a stated period, if any.
        scored: The folds that give the held-out score: `whole.inner`, or with a stated period
            `whole` itself, so that the final model is what is scored.
        words: Those folds, described.
        seen: The whole run, asked for its own training rows.
        scope: What the held-out rows stand for, such as "later rows of known series".
    """

    whole: Fold
    scored: tuple[Fold, ...]
    words: str
    seen: Fold
    scope: str


def plan(problem: Problem, test: Ints | None = None) -> Plan:
    """The folds that suit a problem's rows.

    Args:
        problem: What is to be tested.
        test: The rows of a stated test period. They decide nothing.
    """
    rows = np.arange(len(problem.rows))
    rows = rows if test is None else np.setdiff1d(rows, test)
    if test is not None and (twins := problem.rows.twins) is not None:
        rows = rows[~np.isin(twins[rows], twins[test])]
        if len(rows) < 2:
            raise TamisError("The rows outside --test are copies of those in it. Give more rows.")
    folds, words = _nested(problem, rows)
    seen = _fold(rows, rows, folds)
    if test is None:
        return Plan(seen, folds, words, seen, _scope(problem, folds))
    whole = Fold(Training(rows, test), test, folds)
    return Plan(whole, (whole,), "the test period", seen, _scope(problem, (whole,), stated=True))


def _nested(problem: Problem, rows: Ints) -> tuple[tuple[Fold, ...], str]:
    """Folds within these rows, each with inner folds, and their description."""
    cv = problem.rows.cv
    if isinstance(cv, tuple):
        return (own := _own(problem, rows, cv)), f"your {counted(len(own), 'fold')}"
    if problem.rows.forward:
        folds = _forward(problem, rows, cv or FORWARD_FOLDS)
        if not folds and len(rows) == len(problem.rows):
            raise TamisError(
                "The rows have too few different times to learn from earlier ones and test on "
                "later ones. Give a longer record, or decline the time axis with --no-time."
            )
        earlier = _inner(problem, folds[0].training.rows, 1) if folds else ()
        nested = [
            Fold(fold.training, fold.test, earlier + _within(folds[:place], fold.training))
            for place, fold in enumerate(folds)
        ]
        return tuple(nested), f"{counted(len(folds), 'fold')} forward in time"

    sample = rows if len(rows) < len(problem.rows) else sampled_rows(problem)
    # Many rows need fewer folds. Few are dealt again, since one dealing leaves much to chance.
    n_folds = cv or (3 if len(sample) >= 5000 else 5)
    repeats = 1 if cv else min(1 + 250 // len(sample), 3)
    rounds = [_crossed(problem, sample, n_folds, repeat) for repeat in range(repeats)]
    words = counted(len(rounds[0]), "fold") + " by group" * (problem.rows.groups is not None)
    words += f", dealt {repeats} times" * (repeats > 1)
    words += f" of {len(sample):,} sampled rows" * (len(sample) < len(rows))
    return tuple(fold for folds in rounds for fold in folds), words


def _within(folds: tuple[Fold, ...], training: Training) -> tuple[Fold, ...]:
    """Earlier folds without the test rows that fall in the gap after this training set."""
    cut = (Fold(fold.training, fold.test[np.isin(fold.test, training.rows)]) for fold in folds)
    return tuple(fold for fold in cut if len(fold.test))


def _scope(problem: Problem, folds: tuple[Fold, ...], stated: bool = False) -> str:
    rows, timeline = problem.rows, problem.rows.timeline
    if isinstance(rows.cv, tuple) and not stated:
        return "your folds"
    if timeline is None or not (stated or rows.forward or timeline.series is not None):
        return "new rows" if rows.groups is None else "new groups"
    if timeline.series is None:
        return "later rows"
    series = timeline.series[rows.positions]
    known = np.concatenate([np.isin(series[f.test], series[f.training.rows]) for f in folds])
    return "later rows of known series" if known.mean() > 0.5 else "new series"


def _fold(rows: Ints, test: Ints, inner: tuple[Fold, ...] = ()) -> Fold:
    test = thinned(test, MOST_ROWS // 2)
    return Fold(Training(rows, test), test, inner)


def _forward(problem: Problem, rows: Ints, n_folds: int) -> tuple[Fold, ...]:
    splits = problem.rows.take(rows).splits(n_folds)
    return tuple(_fold(rows[train], rows[test]) for train, test in splits)


def _inner(problem: Problem, rows: Ints, n_forward: int) -> tuple[Fold, ...]:
    """Folds within one training set. Rows that are no series need not spend most on a start."""
    related = problem.rows
    if related.forward and (related.serial or related.twins is not None):
        return _forward(problem, rows, n_forward)
    if len(rows) < 2 * INNER_FOLDS or not np.ptp(related.clusters[rows]):
        return ()
    return tuple(Fold(f.training, f.test) for f in _crossed(problem, rows, INNER_FOLDS))


def _own(problem: Problem, rows: Ints, pairs: tuple[tuple[Ints, Ints], ...]) -> tuple[Fold, ...]:
    """The user's folds on these rows. Inner folds follow the structure of the rows."""
    positions, folds = problem.rows.positions[rows], []
    for pair in pairs:
        train, test = (rows[np.isin(positions, part)] for part in pair)
        if len(train) < 2 or not len(test):
            continue
        folds.append(_fold(train, test, _inner(problem, train, INNER_FOLDS)))
    if not folds:
        raise TamisError("No fold of cv has usable rows both to learn from and to test on.")
    return tuple(folds)


def sampled_rows(problem: Problem) -> Ints:
    """All rows, or for a tall table a random sample in which no class is too rare to score."""
    n_rows, counts = len(problem.rows), problem.target.counts if problem.target.classes else None
    wanted = 0 if counts is None else n_rows * ENOUGH_OF_A_CLASS // counts[counts > 0].min()
    size = int(np.clip(wanted, MOST_ROWS, 10 * MOST_ROWS))
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(problem.random_state).choice(n_rows, size, replace=False))


def _crossed(problem: Problem, rows: Ints, n_folds: int, repeat: int = 0) -> list[Fold]:
    """Cross-validation in which fold i's inner fold j and fold j's inner fold i share a fit."""
    seed = problem.random_state + 7919 * repeat
    dealt = problem.rows.take(rows).dealt(problem.target.take(rows), n_folds, seed)
    parts = np.unique(dealt).tolist()

    @cache
    def without(left_out: frozenset[int]) -> Training:
        outside = np.isin(dealt, list(left_out))
        return Training(rows[~outside], rows[outside])

    def fold(part: int, outer: int, inner: tuple[Fold, ...] = ()) -> Fold:
        return Fold(without(frozenset([part, outer])), rows[dealt == part], inner)

    inner = parts if len(parts) > 2 else []
    return [fold(i, i, tuple(fold(j, i) for j in inner if j != i)) for i in parts]
