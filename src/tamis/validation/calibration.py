"""How far a model may be trusted, from its predictions for held-out rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.model.learners import softmax
from tamis.model.model import LEVELS, RAREST, Model
from tamis.validation.plan import thinned
from tamis.validation.pooled import Pooled

SHARPNESSES = np.geomspace(1 / 16, 4, 13)  # powers that are tried, a factor of √2 apart
PERIODS = 9  # A later period is worse than all of them one time in ten.
BY_CHANCE = 15.5  # χ² with 8 degrees of freedom, which like periods pass one time in twenty
SCALINGS = 6  # Each takes the shares most of the way.
ENOUGH_CELLS = 10_000  # rows × classes, to settle a few numbers


def calibrated(model: Model, held_out: Pooled, ordered: bool) -> Model:
    """The model with its probabilities tempered, or with the sizes of its errors."""
    if held_out.truth.classes:
        return _tempered(model, held_out)
    if held_out.truth.task != "regression":
        return model
    errors = _quantiles(held_out)
    if ordered:
        # Errors may differ from period to period, and few periods were seen. So the surer it is
        # that they do, the more the worst period counts.
        periods = np.array_split(np.argsort(held_out.rows), min(PERIODS, len(held_out.rows)))
        worst = np.max([_quantiles(held_out.take(period)) for period in periods], axis=0)
        sureness = max(_persistence(held_out), _unevenness(held_out, periods))
        errors += sureness * np.maximum(worst - errors, 0)
    return replace(model, errors=tuple(errors.tolist()))


def _quantiles(outcome: Pooled) -> Floats:
    """Conformal quantiles of the absolute error: a new row is one more among these."""
    sizes = np.abs(outcome.truth.values - outcome.predictions[:, 0])
    levels = np.minimum(LEVELS * (1 + 1 / outcome.n_distinct), 1)
    if outcome.weights is None:
        return np.quantile(sizes, levels)
    return np.quantile(sizes, levels, weights=outcome.weights, method="inverted_cdf")


def _unevenness(outcome: Pooled, periods: Sequence[Ints]) -> float:
    """The share of Kruskal and Wallis's statistic, on the errors' sizes, that is beyond chance."""
    sizes = np.abs(outcome.truth.values - outcome.predictions[:, 0])
    ranks = np.sort(sizes).searchsorted(sizes)
    between = sum(len(rows) * (ranks[rows].mean() - ranks.mean()) ** 2 for rows in periods)
    return max(1 - BY_CHANCE * ranks.var() / between, 0) if between else 0.0


def _persistence(outcome: Pooled) -> float:
    """The correlation of each error with the next, about zero. A few spikes must not decide it."""
    errors = (outcome.truth.values - outcome.predictions[:, 0])[np.argsort(outcome.rows)]
    errors = np.sign(errors) * np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.9))
    return float(np.clip(errors[1:] @ errors[:-1] / (errors @ errors or 1), 0, 1))


def _tempered(model: Model, outcome: Pooled) -> Model:
    """The sharpness of least log loss, with one row's worth of pull towards leaving it at 1.

    For each, the priors are scaled until classes get the shares that they have among these rows.
    """
    rows = thinned(np.arange(len(outcome.rows)), max(ENOUGH_CELLS // len(model.shares), 500))
    codes, shares = outcome.truth.codes[rows], np.array(model.shares)
    weights = np.ones(len(rows)) if outcome.weights is None else outcome.weights[rows]
    weights = weights / weights.mean()
    counts = np.bincount(codes, weights, len(shares)) + shares  # with a row of the usual kind
    logs = np.log(outcome.predictions[rows] + RAREST / len(shares))
    trials = []
    for sharpness in SHARPNESSES:
        likelihoods, priors = softmax(sharpness * logs), shares
        for _ in range(SCALINGS):
            expected = (weights / (likelihoods @ priors)) @ likelihoods + 1
            priors = counts / expected
            priors /= priors.sum()
        chances = likelihoods[np.arange(len(rows)), codes] * priors[codes] / (likelihoods @ priors)
        loss = np.log(sharpness) ** 2 - weights @ np.log(chances + 1e-12)
        trials.append((loss, float(sharpness), tuple(priors.tolist())))
    _, sharpness, scaled = min(trials)
    return replace(model, sharpness=sharpness, priors=scaled)
