"""How sure the picks are: their substitutes, and how steadily they return."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from tamis.arrays import Floats
from tamis.methods.copies import NearCopies
from tamis.methods.evidence import moves_with
from tamis.methods.linear import linear
from tamis.methods.path import Pick
from tamis.methods.problem import Problem
from tamis.validation.correlations import Correlations, growing, in_one_pass
from tamis.validation.verdict import MOST_USUAL, Verdict, usual_ranking

MOST_SUBSTITUTES = 30  # columns closest to a pick, itself included, that are tested as near-copies
SUSPECT = 0.7  # correlation of values. It is low, since the test of near-copies on ranks follows.


def overlaps(problem: Problem, picks: Sequence[Pick]) -> Floats:
    """Each column's absolute correlation with each pick: columns × picks."""
    if not picks:
        return np.zeros((problem.record.n_columns, 0))
    return np.nan_to_num(np.abs(linear(problem).correlations([pick.column for pick in picks])))


def correlate(verdict: Verdict, picks: Sequence[Pick] = ()) -> Correlations:
    """What plain correlation says in each fold, and of these picks."""
    trials, taught = verdict.trials, verdict.trials.taught
    trainings = [fold.training for fold in verdict.folds]
    if in_one_pass(taught):
        return growing(taught, [len(t.rows) for t in trainings], [pick.column for pick in picks])
    paths = [*(trials.path(usual_ranking, t) for t in trainings), usual_ranking(taught)]
    orders = [np.array([pick.column for pick in path.at(MOST_USUAL)], int) for path in paths]
    return Correlations(linear(taught).moments, orders, overlaps(taught, picks))


def find_substitutes(
    problem: Problem, picks: Sequence[Pick], overlap: Floats
) -> dict[int, list[int]]:
    """For each pick, the near-copies that could take its place, the closest first."""
    chosen = [pick.column for pick in picks[: overlap.shape[1]]]
    found: dict[int, list[int]] = {column: [] for column in chosen}
    close = [problem.table.ranking(vector)[:MOST_SUBSTITUTES] for vector in overlap.T]
    suspects = [some[vector[some] > SUSPECT] for some, vector in zip(close, overlap.T, strict=True)]
    copies = NearCopies(replace(problem, distinct=True))
    copies.load({*chosen, *(int(column) for some in suspects for column in some)})
    for column in chosen:
        copies.add(column)
    for column, some in zip(chosen, suspects, strict=True):
        others = (other for other in some.tolist() if other not in found)
        found[column] = [other for other in others if copies.original(other) == column]
        if problem.rows.timeline is not None and found[column]:  # A shared drift is no likeness.
            together = moves_with(problem, column, found[column])
            found[column] = list(compress(found[column], together))
    return found


def recurrence(verdict: Verdict, substitutes: dict[int, list[int]]) -> tuple[list[float], float]:
    """The share of folds that chose each pick or a substitute, and a stability index for the set.

    The index is that of Nogueira, Sechidis and Brown (2018): 1 when all folds agree, and about 0
    when they agree no more than random sets would.
    """
    leader = {other: column for column, others in substitutes.items() for other in others}
    sets = [{leader.get(p.column, p.column) for p in d.picks} for d in verdict.decisions.values()]
    counts = Counter(column for chosen in sets for column in chosen)
    frequencies = [counts[pick.column] / len(sets) for pick in verdict.picks]
    if len(sets) < 2 or not counts:
        return frequencies, np.nan
    shares = np.array(list(counts.values())) / len(sets)
    by_chance = shares.sum() * (1 - shares.sum() / verdict.trials.problem.record.n_columns)
    variation = (shares * (1 - shares)).sum() * len(sets) / (len(sets) - 1)
    return frequencies, float(1 - variation / by_chance) if variation else 1.0
