"""Whether a target of a few whole numbers holds amounts, such as counts, or codes of classes."""

from dataclasses import replace

import numpy as np

from tamis.arrays import Ints
from tamis.data.table import Table, Target
from tamis.scores.custom import class_numbers
from tamis.scores.linear import Linear
from tamis.scores.significance import f_test

FEWEST_VALUES = 4  # Three classes lie in order along a column too often by chance.
LEVEL = 0.05  # the chance that any column of noise is taken as evidence
IN_ORDER = 0.8  # share of the variance between values. Shuffled codes give 1 / (values − 1).
MOST_ROWS = 5000  # that are sampled, which give a correlation a standard error under 0.015


def as_amounts(table: Table, target: Target) -> Target | None:
    """The target as numbers, if its classes are numbers on which the columns act in order.

    That is so if a straight trend explains most of the differences between the values' means, in
    the columns where those are significant. Without such columns the frequencies decide: those of
    counts rise to one peak and fall away.
    """
    numbers = class_numbers(target.classes) if len(target.classes) >= FEWEST_VALUES else None
    if numbers is None:
        return None
    rows = np.flatnonzero(target.known)
    values = target.values.copy()
    values[rows] = np.asarray(numbers)[values[rows].astype(np.int64)]
    amounts = replace(target, values=values, classes=())
    frequencies = target.take(rows).counts
    if len(rows) > MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))
    sample, classes = table.take(rows), target.take(rows)
    apart = Linear.fit(sample, classes)
    telling = f_test(apart.moments, apart.freedom).pvalues < LEVEL / max(table.n_columns, 1)
    if not telling.any():
        return amounts if _tails_off(frequencies) else None
    columns = np.flatnonzero(telling)
    trend = Linear.fit(sample.keep(columns), amounts.take(rows)).moments.explained
    between, count = apart.moments.explained[columns], apart.count[columns]
    chance = (np.count_nonzero(classes.counts) - 2) * apart.freedom[columns] / count * (1 - between)
    return amounts if trend.sum() >= IN_ORDER * (between - chance).sum() else None


def _tails_off(frequencies: Ints) -> bool:
    """Whether they fall on both sides of one peak, within Poisson noise, to a quarter of it."""
    roots, peak = np.sqrt(frequencies), frequencies.argmax()  # A root's standard error is 1/2.
    steps = np.diff(roots) * np.where(np.arange(len(roots) - 1) < peak, 1, -1)
    return bool(steps.min() > -2 and 4 * frequencies[-1] < frequencies[peak])
