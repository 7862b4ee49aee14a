"""Columns that give the target away, in all rows or only in some."""

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.data.table import Target
from tamis.data.table.encoding import encode_categories
from tamis.methods.depth import depth
from tamis.methods.path import Pick
from tamis.model.terms import Term
from tamis.scores.vectors import unit_vector
from tamis.validation.verdict import Verdict

# The held-out score at which one column, or two or three together, nearly are the target.
NEARLY_ALL = {
    "r2": (0.98, 0.999, 0.999),
    "balanced_accuracy": (0.95, 0.999, 0.999),
    "concordance": (0.98, 0.999, 0.999),
}
# Exceptions that independence would lead one to expect. Chance gives none once in 3 million.
ENOUGH_ROWS = 15
PURITY = 20  # times fewer exceptions than the target's own shares would give


def leaks(verdict: Verdict) -> list[int]:
    """The leaks among the picks of the answer and of every fold.

    A column that acts only after a delay is known in time, so it is never a leak.
    """
    problem = verdict.trials.taught
    chosen = [pick for one in (verdict.decision, *verdict.decisions.values()) for pick in one.picks]
    columns = list(dict.fromkeys(pick.column for pick in chosen if _is_prompt(verdict, pick)))
    found = [pick.column for pick in _nearly_all(verdict) if pick.column in columns]
    plain = [Pick(column, np.nan) for column in columns]
    verdict.trials.fitter.load(plain)
    rows = verdict.trials.fitter.taught(verdict.trials.whole.training)
    target = verdict.trials.problem.target.take(rows)
    for pick in plain:
        vector = verdict.trials.fitter.vectors(pick)[0, rows]
        categorical = bool(problem.record.categorical[pick.column])
        # Among counts of words or genes most are 0, and one that marks a class is a finding.
        if in_some_rows(vector, categorical, target) and (
            categorical or np.isnan(vector).any() or not target.classes or not depth(problem)
        ):
            found.append(pick.column)
    return list(dict.fromkeys(found))


def _is_prompt(verdict: Verdict, pick: Pick) -> bool:
    terms: tuple[Term, ...] = pick.forms(verdict.trials.problem.record)
    return any(term.typical_lag == 0 and term.origin is None for term in terms)


def _nearly_all(verdict: Verdict) -> tuple[Pick, ...]:
    """The first pick, or the first two or three, if they nearly give the target away."""
    name = next(name for name in NEARLY_ALL if name in verdict.held_out.scores)
    for size, enough in enumerate(NEARLY_ALL[name][: len(verdict.picks)], 1):
        picks = verdict.path.at(size)
        if verdict.first(size).scores[name] >= enough:
            return picks if all(_is_prompt(verdict, pick) for pick in picks) else ()
    return ()


def in_some_rows(vector: Floats, categorical: bool, target: Target) -> bool:
    """Whether a column settles the target where it is filled in, or where it is blank.

    A blank is a gap, or the one value that an amount has when it does not apply.
    """
    if not target.classes and not categorical and _often_equal(vector, target.values):
        return True
    blank = np.isnan(vector)
    if not blank.any() and not categorical:
        values, counts = np.unique(vector, return_counts=True)
        usual = counts.argmax()
        if len(values) > ENOUGH_ROWS and counts[usual] > len(vector) / 3:
            blank = vector == values[usual]
    if min(blank.sum(), (~blank).sum()) < ENOUGH_ROWS:
        return False
    outcome = target.values if target.events is None else target.events * 1.0
    return (
        _one_outcome(outcome, blank)
        or _one_outcome(outcome, ~blank)
        or _explains(vector[~blank], categorical, target.take(np.flatnonzero(~blank)))
    )


def _one_outcome(values: Floats, rows: Bools) -> bool:
    distinct, counts = np.unique(values[rows], return_counts=True)
    others = values != distinct[counts.argmax()]
    expected = others.mean() * rows.sum()
    return bool(expected >= ENOUGH_ROWS and others[rows].sum() <= expected / PURITY)


def _explains(vector: Floats, categorical: bool, target: Target) -> bool:
    if len(vector) < 2 * ENOUGH_ROWS or not np.ptp(target.values):
        return False
    vectors, freedom = encode_categories(vector[None], np.array([categorical]), target.outputs)
    explained = np.max((unit_vector(target.outputs.T) @ unit_vector(vectors[0])) ** 2)
    return bool(explained >= NEARLY_ALL["r2"][0] and freedom[0] <= len(vector) / ENOUGH_ROWS)


def _often_equal(vector: Floats, values: Floats) -> bool:
    """Whether the column holds the target itself in many rows, too many to be a coincidence."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    rare = counts[codes] <= max(len(values) / 100, 1)  # A guess at such a value seldom hits.
    return bool(np.sum(rare & (vector == values)) >= max(ENOUGH_ROWS, len(values) / 10))
