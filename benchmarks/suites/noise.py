"""Simulations with a known truth. Pure noise is independent normal columns, with a numeric target
for even seeds and two classes for odd ones. For the false discovery rate, 1,000 columns lie in
blocks of 10 that correlate by 0.6; the first column of five blocks drives the target, two of them
through a curve, so the 50 columns of those blocks carry signal and the rest none.
"""

import numpy as np
from joblib import Parallel, delayed

import tamis
from benchmarks.timing import goal

TITLE = "Noise and false discoveries"


def noise(shape, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    return X, (y > 0 if seed % 2 else y)


def chooses_nothing(shape, seed):
    return not len(tamis.Auto().fit(*noise(shape, seed)).selected_)


def forced_score(shape, seed):
    scores = tamis.select(*noise(shape, seed), k=10).verdict["held_out"]
    return scores["auc" if seed % 2 else "r2"]


def discoveries(seed):
    rng = np.random.default_rng(seed)
    X = 0.6**0.5 * np.repeat(rng.normal(size=(500, 100)), 10, axis=1)
    X += 0.4**0.5 * rng.normal(size=X.shape)
    y = X[:, 0] + X[:, 10] + X[:, 20] + X[:, 30] ** 2 + X[:, 40] ** 2 + rng.normal(size=500)
    found = tamis.Auto(fdr=0.1).fit(X, y > 2 if seed % 2 else y).selected_
    return np.sum(found >= 50) / max(len(found), 1), np.sum(found < 50) / 50


def over_seeds(count, trial, *arguments):
    return np.array(Parallel(-1)(delayed(trial)(*arguments, seed) for seed in range(count)))


def run():
    for shape in [(100, 5000), (5000, 100)]:
        size = "{:,} × {:,}".format(*shape)
        share = over_seeds(200, chooses_nothing, shape).mean()
        yield goal(
            f"Nothing chosen in noise, {size}, 200 seeds", f"{share:.1%}", "95%", share >= 0.95
        )
        r2, auc = over_seeds(20, forced_score, shape).reshape(-1, 2).mean(axis=0)
        measured, at_chance = f"AUC {auc:.3f}, R² {r2:.3f}", abs(auc - 0.5) < 0.05 and r2 < 0.01
        yield goal(f"Verdict at k = 10, {size}, 20 seeds", measured, "AUC 0.5, R² ≤ 0", at_chance)
    rate, power = over_seeds(200, discoveries).mean(axis=0)
    measured = f"{rate:.3f}, finding {power:.0%} of the 50"
    yield goal("False discovery rate of `fdr=0.1`, 200 seeds", measured, "0.1", rate <= 0.1)
