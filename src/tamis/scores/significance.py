"""From statistics to p-values, and from p-values to discoveries."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import parallel
from tamis.scores.moments import Moments

TINY = 1e-280  # Below this a p-value is about to underflow, and its logarithm comes from a series.
CLOSE = 1e-5  # Below this, rounding shows in 1 − R². It is damped there, so that ties stay ties.
KNOTS, TABULATED = 2048, 1e-8  # p-values above the second are interpolated between so many knots
BATCH = 4096  # p-values that are worth a thread


class Scores(NamedTuple):
    """A score for each column. NaN marks one that is constant or empty.

    Attributes:
        values: In the score's own units.
        pvalues: NaN if the score has no test.
        merit: What to rank by. It differs from `values` only where those cannot be compared,
            because columns differ in their degrees of freedom.
    """

    values: Floats
    pvalues: Floats
    merit: Floats

    @classmethod
    def untested(cls, values: Floats) -> "Scores":
        return cls(values, np.full(len(values), np.nan), values)


def f_test(moments: Moments, freedom: Ints | int = 1, strength: Floats | None = None) -> Scores:
    """F = (R² / d₁) / ((1 − R²) / d₂), on the rows where each column is known.

    d₁ is `freedom` × (classes − 1), and d₂ is rows − 1 − d₁. A category against three or more
    classes takes Rao's form of the test, on one target encoding only, which errs on the safe side.

    Args:
        moments: Of each column with the target.
        freedom: The degrees of freedom that each column spent.
        strength: That of the moments, if it is at hand.
    """
    from scipy.special import betainc, betaln

    left = 1 - (moments.explained if strength is None else strength**2)
    varies, classes = ~np.isnan(left), moments.n_outputs
    # Without gaps or categories all columns have the same test, and these are single numbers.
    p, q, count = (_common(x, varies) for x in (freedom, np.maximum(classes - 1, 1), moments.count))
    d1 = 1.0 * p * q
    root = np.sqrt(np.maximum(d1**2 - 4, 1) / np.maximum(p**2 + q**2 - 5, 1))
    d2 = root * (count - (p + q + 3) / 2) - d1 / 2 + 1
    # What a perfect fit leaves is a few units of rounding, and counts as 0.
    left = np.where(d2 > 0, left * (left > 1e-15), 1 + 0 * left) ** (1 / root)
    a, b = np.where(d2 > 0, d2, 1) / 2, d1 / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = (1 - left) / left * (a / b)
        x = np.maximum(left, (left + CLOSE) / 2)
        if not d2.ndim:
            return Scores(statistic, _beta_tails(float(a), b, left), (1 - x) / x)
        pvalues = _on_threads(betainc, *np.broadcast_arrays(a, b, left))
        tail = a * np.log(x) + b * np.log1p(-x) - np.log(a) - betaln(a, b)
        tail -= np.log1p(-x * (a + b) / (a + 1))
        return Scores(statistic, pvalues, _minus_log_p(pvalues * (left >= CLOSE), tail))


def chi_squared_test(statistic: Floats, freedom: Floats | Ints) -> Scores:
    """The upper tail of χ² with these degrees of freedom."""
    from scipy.special import erfc, gammaincc, gammaln

    a, x, several = freedom / 2, statistic / 2, freedom > 1
    pvalues = erfc(np.sqrt(x))  # One degree of freedom is the usual case, and the slowest below.
    pvalues[several] = _on_threads(gammaincc, a[several], x[several])
    with np.errstate(divide="ignore", invalid="ignore"):
        tail = a * np.log(x) - x - gammaln(a) - np.log(x - a + 1)
        return Scores(statistic, pvalues, _minus_log_p(pvalues, tail))


def adjust(pvalues: Floats) -> Floats:
    """Benjamini-Hochberg: the least false discovery rate at which each column is kept.

    NaN stays NaN, and does not count as a test.

    Example:
        >>> adjust(np.array([0.02, 0.9]))
        array([0.04, 0.9 ])
    """
    tested = np.flatnonzero(~np.isnan(pvalues))
    falling, n_tests = tested[np.argsort(-pvalues[tested])], len(tested)
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[falling] = np.minimum.accumulate(
        pvalues[falling] * n_tests / np.arange(n_tests, 0, -1)
    )
    return adjusted


def _common(values: Any, among: Bools) -> Any:
    """The one value that all these columns have, or else the values as they are."""
    if np.size(values) == 1:
        return np.ravel(values)[0]
    one = values[among.argmax()]
    return values if (among & (values != one)).any() else one


def _beta_tails(a: float, b: float, x: Floats) -> Floats:
    """The regularised incomplete beta function for many x, to eight digits or more.

    It would cost more than the pass over a wide table. But its logarithm is smooth in √(−ln x),
    so it is interpolated by cubics wherever it lies above `TABULATED`.
    """
    from scipy.special import betainc, betaincinv

    if len(x) < 4 * KNOTS or b > 50:  # With more classes than that the curve bends too sharply.
        return betainc(a, b, x)
    step = np.sqrt(-np.log(betaincinv(a, b, TABULATED))) / (KNOTS - 3)
    knots = np.exp(-((step * np.arange(KNOTS)) ** 2))
    logs = np.log(betainc(a, b, knots))
    first, second, third = (np.diff(logs, order) for order in (1, 2, 3))
    # Newton's forward differences as the coefficients of a cubic in u
    cubics = logs, first[:-2] - second[:-1] / 2 + third / 3, (second[:-1] - third) / 2, third / 6

    def interpolated(x: Floats) -> Floats:
        position = np.sqrt(np.abs(np.log(x))) * (1 / step)
        outside = np.flatnonzero(position >= KNOTS - 3)
        knot = np.fmin(position, KNOTS - 4).astype(np.int64)
        u, total = np.minimum(position - knot, 1), cubics[3].take(knot)
        for coefficients in cubics[2::-1]:
            total *= u
            total += coefficients.take(knot)
        tails = np.exp(np.minimum(total, 0))
        tails[outside] = betainc(a, b, x[outside])
        return tails

    return _on_threads(interpolated, x, batch=8 * BATCH)


def _on_threads(function: Callable[..., Floats], *arrays: Floats, batch: int = BATCH) -> Floats:
    if (length := len(arrays[0])) <= batch:
        return function(*arrays)
    batches = [[array[i : i + batch] for array in arrays] for i in range(0, length, batch)]
    return np.concatenate(parallel(lambda some: function(*some), batches))


def _minus_log_p(pvalues: Floats, tail: Floats) -> Floats:
    """−ln p, taken from the `tail` series where p is too small to hold."""
    return -np.where(pvalues < TINY, tail, np.log(pvalues))
