"""Exhibits of particular kinds of study: survival curves, mean spectra and the volcano."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tamis.arrays import Bools, Floats, Ints, commonest
from tamis.methods.problem import Problem
from tamis.results.exhibits import Curve, RiskGroup, Spectra, Volcano
from tamis.results.traces import rounded
from tamis.validation.plan import thinned
from tamis.validation.pooled import Pooled

THIRDS = ("Low", "Middle", "High")
MOST_STEPS = 300  # of a survival curve
SPECTRA_CELLS = 2**21  # from which the mean spectra are taken
MOST_SPECTRA = 4
NAMED_TESTS = 2000  # The rest of a volcano is a solid mass, for which as many again stand.


def kaplan_meier(durations: Floats, events: Bools) -> Curve:
    """The share that has had no event yet, from time 0 on.

    >>> kaplan_meier(np.array([1.0, 2, 3, 4]), np.array([True, False, True, False]))
    {'x': [0.0, 1.0, 2.0, 3.0, 4.0], 'y': [1.0, 0.75, 0.75, 0.375, 0.375]}
    """
    times, which, leaving = np.unique(durations, return_inverse=True, return_counts=True)
    at_risk = leaving[::-1].cumsum()[::-1]
    surviving = np.cumprod(1 - np.bincount(which, events) / at_risk)
    shown = thinned(np.arange(len(times)), MOST_STEPS)
    return {"x": rounded(np.r_[0, times[shown]]), "y": rounded(np.r_[1, surviving[shown]])}


def risk_groups(outcome: Pooled) -> list[RiskGroup]:
    """Survival in each third of the held-out risk. Each fold's model ranks only its own rows."""
    truth, thirds = outcome.truth, np.zeros(len(outcome.rows), np.int64)
    assert truth.events is not None
    for fold in np.unique(outcome.folds):
        risks = outcome.predictions[outcome.folds == fold, 0]
        thirds[outcome.folds == fold] = np.quantile(risks, [1 / 3, 2 / 3]).searchsorted(risks)
    first = np.unique(outcome.rows, return_index=True)[1]
    return [
        {
            "name": f"{name} risk",
            "rows": len(rows),
            "events": int(truth.events[rows].sum()),
            "survival": kaplan_meier(truth.values[rows], truth.events[rows]),
        }
        for third, name in enumerate(THIRDS)
        if len(rows := first[thirds[first] == third])
    ]


def spectra(problem: Problem, columns: Ints) -> Spectra:
    """The mean of these columns in the commonest classes, or in the target's thirds."""
    table = problem.table
    rows = thinned(np.arange(len(problem.rows)), max(SPECTRA_CELLS // len(columns), 30))
    values, target = table.take(rows).gather(columns), problem.target.take(rows)
    names: Sequence[str] = target.classes or [f"{third} {target.name}" for third in THIRDS]
    ranks = target.values.argsort(kind="stable").argsort()
    groups = target.codes if target.classes else ranks * len(THIRDS) // len(rows)
    counts = np.bincount(groups)
    means = {
        names[group]: rounded(np.ma.masked_invalid(values[groups == group]).mean(0).filled(np.nan))
        for group in commonest(counts, MOST_SPECTRA)
        if counts[group]
    }
    return {"names": table.names[columns].tolist(), "means": means}


def volcano(tests: Mapping[str, Any]) -> Volcano:
    """The tests of `fdr`: all of the best, and an even sample of the rest."""
    p_values, effects = tests["p_value"], tests["effect"]
    tested = np.flatnonzero(np.isfinite(p_values) & np.isfinite(effects))
    order = tested[np.argsort(p_values[tested], kind="stable")]
    rest = order[NAMED_TESTS:]
    shown = np.r_[order[:NAMED_TESTS], thinned(rest[effects[rest].argsort()], NAMED_TESTS)]
    return {
        "measure": tests["measure"],
        "tested": len(tested),
        "names": [tests["names"][column] for column in shown],
        "effect": rounded(effects[shown]),
        "p_value": p_values[shown].tolist(),
        "q_value": tests["q_value"][shown].tolist(),
    }
