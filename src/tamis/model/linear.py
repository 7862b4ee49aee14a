"""Penalised linear fits on standardised inputs × rows: for numbers, classes and survival.

Each takes row weights with mean 1, and returns an intercept for each output and inputs × outputs
of slopes.
"""

import numpy as np

from tamis.arrays import Floats
from tamis.data.table import Target
from tamis.rows.noise import Whitener, has_memory, without_past

PENALTIES = np.logspace(-8, 2, 21)  # for each row
SLACK = 2**0.5  # A mean of n squared normal errors has a relative standard error of √2 / √n.
MOST_SUMMED = 16  # rows, which leaves a quarter of a sensor's noise
MOST_DRIFT = 1.5  # A plain fit seldom takes more than a third of a drift for an effect.
FEWEST_SUMS = 250  # that must remain, to fit the whitener's dozen weights and the slopes
NEWTON_STEPS = 25  # A penalised Cox fit converges in about five.


def centred(inputs: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted means, and the departures from them times the root of the weights."""
    means = inputs @ weights / weights.sum()
    return means, (inputs - means[:, None]) * np.sqrt(weights)


def ridge_slopes(inputs: Floats, values: Floats) -> tuple[Floats, float]:
    """Ridge regression on centred vectors, with the penalty of least generalised CV error."""
    wide = len(inputs) > len(values)
    # With more inputs than rows, the slopes are a sum of the rows, along the rows' own axes.
    spectrum, basis = _principal_axes(inputs.T if wide else inputs)
    products = basis.T @ (values if wide else inputs @ values)
    squares = products**2 * (spectrum if wide else 1)
    errors = _errors(spectrum, squares, float(values @ values), len(values))
    penalty = len(values) * PENALTIES[np.argmin(errors)]
    slopes = basis @ (products / (spectrum + penalty))
    return inputs @ slopes if wide else slopes, float(penalty)


def ridge(inputs: Floats, target: Target, weights: Floats) -> tuple[Floats, Floats]:
    means, vectors = centred(inputs, weights)
    mean, values = centred(target.values[None], weights)
    slopes = ridge_slopes(vectors, values[0])[0][:, None]
    return mean - means @ slopes, slopes


def whitened_ridge(inputs: Floats, target: Target, weights: Floats) -> tuple[Floats, Floats]:
    """Generalised least squares, for rows in time order whose errors drift.

    Drift biases ordinary slopes, and sensor noise biases those of quick movements. So the fit is
    to the whitened sums of a few rows.
    """
    intercept, slopes = ridge(inputs, target, weights)
    if not has_memory(target.values - slopes[:, 0] @ inputs):
        return intercept, slopes
    means, vectors = centred(np.vstack([inputs, target.values]), weights)
    size = int(np.clip(len(weights) // FEWEST_SUMS, 1, MOST_SUMMED))
    sums = vectors[:, len(weights) % size :].reshape(len(vectors), -1, size).mean(axis=2)
    blanks = without_past(sums.shape[1], np.arange(0))
    plain = slopes
    for _ in range(2):
        white = Whitener.fit(sums[-1] - slopes[:, 0] @ sums[:-1], blanks)(sums.copy())
        slopes = ridge_slopes(white[:-1], white[-1])[0][:, None]
    before, after = (np.var(vectors[-1] - one[:, 0] @ vectors[:-1]) for one in (plain, slopes))
    if after > MOST_DRIFT * before:  # Quick movements do not tell how the levels are related.
        return intercept, plain
    return means[-1] - means[:-1] @ slopes, slopes


def discriminant(inputs: Floats, target: Target, weights: Floats) -> tuple[Floats, Floats]:
    """The log-likelihood of each class, with a ridge on the covariance within classes.

    Ridge regression on the classes' indicators spans the same directions, so its generalised CV
    error settles the penalty. Chosen columns flatter that error, and so the penalty is the largest
    that comes within noise of the least. A class without rows gets a very low intercept.
    """
    n_rows = len(weights)
    centre, vectors = centred(inputs, weights)
    totals = np.bincount(target.codes, weights, len(target.classes))
    spectrum, basis = _principal_axes(vectors)
    sums = basis.T @ _class_sums(vectors * np.sqrt(weights), target)
    total = float(totals @ (1 - totals / n_rows))
    errors = _errors(spectrum, (sums**2).sum(axis=1), total, n_rows)
    penalty = PENALTIES[errors <= errors.min() * (1 + SLACK / n_rows**0.5)][-1]
    means = sums / np.where(totals > 0, totals, 1)
    within = (np.diag(spectrum) - sums @ means.T) / n_rows + penalty * np.eye(len(spectrum))
    along = np.linalg.solve(within / (1 + penalty), means)
    slopes = basis @ along
    return np.where(totals > 0, -(means * along).sum(axis=0) / 2 - centre @ slopes, -1e300), slopes


def _class_sums(vectors: Floats, target: Target) -> Floats:
    """Inputs × classes."""
    n_classes = len(target.classes)
    if n_classes < len(vectors):
        return vectors @ (target.codes[:, None] == np.arange(n_classes))
    return np.array([np.bincount(target.codes, vector, n_classes) for vector in vectors])


def _principal_axes(vectors: Floats) -> tuple[Floats, Floats]:
    """The sum of squares along each axis that has any, and the axes as inputs × axes."""
    wide = len(vectors) > vectors.shape[1]
    spectrum, basis = np.linalg.eigh(vectors.T @ vectors if wide else vectors @ vectors.T)
    real = spectrum > 1e-13 * spectrum[-1]
    spectrum, basis = spectrum[real], basis[:, real]
    return spectrum, vectors @ (basis / np.sqrt(spectrum)) if wide else basis


def _errors(spectrum: Floats, squares: Floats, total: float, n_rows: int) -> Floats:
    """The generalised CV error at each penalty, from the squared products with each axis."""
    inverses = 1 / (spectrum + n_rows * PENALTIES[:, None])
    fitted = spectrum * inverses  # the share of each axis that each penalty lets through
    left = np.maximum(total - (inverses * (2 - fitted)) @ squares, 1e-14 * total)
    # The plain criterion has a false minimum where the fit uses up all the rows.
    freedom = n_rows - 1 - fitted.sum(axis=1) * (1 + 1 / n_rows**0.5)
    return np.where(freedom > 0, left / np.maximum(freedom, 1e-9) ** 2, np.inf)


def cox(inputs: Floats, target: Target, weights: Floats) -> tuple[Floats, Floats]:
    """Cox's proportional hazards, with Breslow's rule for ties. The output is the log hazard ratio.

    The penalty is a prior under which all inputs together move it by about 1.
    """
    assert target.events is not None
    penalty, basis = len(inputs), None
    if len(inputs) > inputs.shape[1]:  # The slopes lie in the span of the rows.
        basis, inputs = np.linalg.qr(inputs)
    order = np.argsort(-target.values)
    ends = np.searchsorted(-target.values[order], -target.values, "right")[target.events] - 1
    slopes, prior = np.zeros(len(inputs)), penalty * np.eye(len(inputs))
    for _ in range(NEWTON_STEPS):
        risks = slopes @ inputs
        hazards = (weights * np.exp(risks - risks.max()))[order]
        at_risk = (inputs[:, order] * hazards).cumsum(axis=1)[:, ends] / hazards.cumsum()[ends]
        expected = weights * expected_events(target, risks, weights)
        curvature = (inputs * expected) @ inputs.T - (at_risk * weights[target.events]) @ at_risk.T
        gradient = inputs @ (weights * target.events - expected) - prior @ slopes
        step = np.linalg.solve(curvature + prior, gradient)
        slopes += step / max(np.linalg.norm(step), 1)  # A long step may overshoot.
        if np.abs(step).max() < 1e-6:
            break
    return np.zeros(1), (slopes if basis is None else basis @ slopes)[:, None]


def expected_events(target: Target, risks: Floats, weights: Floats) -> Floats:
    """Each row's cumulative hazard at the end of its time, given its log hazard ratio."""
    assert target.events is not None
    moments, hazards = np.unique(target.values, return_inverse=True)[1], np.exp(risks - risks.max())
    at_risk = np.bincount(moments, weights * hazards)[::-1].cumsum()[::-1]
    return hazards * (np.bincount(moments, weights * target.events) / at_risk).cumsum()[moments]
