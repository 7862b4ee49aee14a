"""Each threshold of the search for drivers is halved and doubled in turn; for a share near 1, its
distance from 1 is. The search alone then runs on the first 70% of one `make_plant` of 6,000 rows
and 100 tags for each of nine behaviours, on seeds from 200, and on six unrelated slow targets. R²
is the median over those plants, of least squares on the terms, in the last 30%. Counts that only
bound the work, and bars that follow from a stated chance of error, are not varied.
"""

import sys
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks.plants import aliases, score, split, unrelated, varied_plant
from tamis.api.study import Study
from tamis.methods.drivers import drivers
from tamis.model.features import Features
from tamis.options.bundle import Options

TITLE = "Thresholds of the search for drivers"
BEHAVIOURS = ["linear", "product", "optimum", "saturation", "modes", "slow", "followers"]
BEHAVIOURS += ["integrating", "throughput"]
THRESHOLDS = {
    "bars": ["FALSE_EXTRA", "FALSE_RELATIVE", "SMALLEST_SHARE", "CONCLUSIVE"],
    "checks": ["CLIP", "HEAVY", "DOMINANT", "CYCLE", "PROMINENT", "NARROW"],
    "fit": ["MATERIAL"],
    "periods": ["USEFUL"],
    "pipes": ["WANDERS", "LIKELY"],
    "responses": ["USUAL_LAG"],
    "review": ["KINSHIP", "TINY", "SMALL", "FADED", "LASTING"],
    "roles": ["CLEAR"],
    "sample": ["TIED"],
    "search": ["TRIAL", "MASKED", "REVEALING", "RETRY", "QUIETER"],
    "tuning": ["FLAT"],
    "vessels": ["SLOW", "SLOWEST_MOVEMENTS", "DRIFT_LEFT", "KEPT"],
}
NEAR_ONE = {"HEAVY", "MASKED", "QUIETER", "RETRY", "KEPT", "NARROW"}


def scaled(module, name, factor):
    """A context in which a threshold is changed, wherever it has been imported."""
    value, stack = getattr(sys.modules[f"tamis.methods.series.{module}"], name), ExitStack()
    changed = 1 + (value - 1) * factor if name in NEAR_ONE else value * factor
    for key, user in list(sys.modules.items()):
        if key.startswith("tamis.methods.series") and getattr(user, name, None) is value:
            stack.enter_context(patch.object(user, name, changed))
    return stack


def search(problem):
    path = drivers(problem.take(np.arange(split(problem.rows))))
    return path.at(path.size)


def outcome(plant, problem):
    """Drivers, those found, false picks, and R²."""
    picks, cut = search(problem), split(problem.rows)
    names = [problem.record.names[pick.column] for pick in picks]
    found = len({aliases(plant).get(name) for name in names} - {None})
    terms = [term for pick in picks for term in pick.terms]
    features = Features.read(problem.record, problem.rows.timeline, terms)
    X = [np.ones(len(problem.rows))]
    for term in terms:
        line = features(term)
        X += [line == code for code in (1, 2)] if features.is_category(term) else [line]
    X, y = np.array(X, float).T, problem.target.values
    known = ~np.isnan(X[:cut]).any(axis=1)
    r2 = score(y[cut:], X[cut:] @ np.linalg.lstsq(X[:cut][known], y[:cut][known])[0])
    return len(plant.drivers), found, len(set(names) - set(plant.followers)) - found, r2


def run():
    def posed(frame, target):
        return Study(frame, Options.of()).case(target).problem

    plants = [varied_plant(6000, 100, *one) for one in enumerate(BEHAVIOURS, 200)]
    cases = [(plant, posed(plant.frame, plant.target)) for plant in plants]
    tags = plants[0].frame[:3000].drop(plants[0].target)
    nulls = [posed(tags.with_columns(y=unrelated(3000, seed)), "y") for seed in range(200, 206)]

    def figures():
        count, found, false, r2 = np.array([outcome(*case) for case in cases]).T
        picked = sum(bool(search(problem)) for problem in nulls)
        shares = f"{found.sum() / count.sum():.0%}", f"{false.mean():.2f}"
        return *shares, f"{np.median(r2):.3f}", str(picked)

    labels = "Drivers found", "False picks a run", "R²", "Unrelated targets with a pick"
    yield {
        "Threshold, halved / doubled": "None changed",
        **dict(zip(labels, figures(), strict=True)),
    }
    for module, names in THRESHOLDS.items():
        for name in names:
            both = []
            for factor in (0.5, 2):
                with scaled(module, name, factor):
                    both.append(figures())
            pairs = map(" / ".join, zip(*both, strict=True))
            yield {
                "Threshold, halved / doubled": f"`{module}.{name}`",
                **dict(zip(labels, pairs, strict=True)),
            }
