"""The dead time and the time constant of a term, and what it costs to have searched for them."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from tamis.methods.series.sample import Sample
from tamis.model.terms import SETTLED, Term

# A choice costs twice the logarithm of its prior odds, in units of z².
USUAL_LAG = 16  # steps. The prior of a dead time is flat up to here, and then falls as 1 / lag.
# Against a pure delay, a cost of 4 stands for odds of 1 to 7, and 8 for 1 to 55.
COSTS = {"delay": 0.0, "first order": 4.0, "mean": 8.0, "sum": 6.0}
CURVES = {"square": 0.0, "hinge": 4.0, "reciprocal": 4.0}
SHORTEST_LAG = 0.3  # steps. With such a time constant, the step before has under 4% of the weight.
NO_LEAK = 16  # record lengths. A sum with so long a time constant loses about 6% over the record.


class Response(NamedTuple):
    """A dead time, and the mean delay after it: a time constant, or half of a mean's window.

    A sum leaks with that time constant, which may be infinite.
    """

    lag: int
    spread: float = 0.0
    shape: Literal["delay", "first order", "mean", "sum"] = "first order"

    @classmethod
    def of(cls, term: Term) -> "Response":
        if term.origin is not None:
            return cls(term.lag, term.time_constant or math.inf, "sum")
        if term.window > 1 and not term.time_constant:
            return cls(term.lag, (term.window - 1) / 2, "mean")
        return cls(term.lag, term.time_constant, "first order" if term.window > 1 else "delay")

    def given_to(self, term: Term, sample: Sample) -> Term:
        """The term with this response, as far as the sample's reach allows."""
        lag, spread = min(max(self.lag, 0), sample.max_lag), float(f"{self.spread:.3g}")
        outlasting = sample.timeline.open_ended and spread > slowest(sample)
        if (self.shape == "sum" or outlasting) and can_sum(term, sample):
            summed = Term(term.column, 0, 1, term.rate)
            at = term.at if term.origin is not None else sample.usual(term).mean
            leak = max(spread, slowest(sample)) if spread < NO_LEAK * span(sample) else 0.0
            origin = float(sample.timeline.times.min())
            return replace(summed, lag=lag, time_constant=leak, at=at, origin=origin)
        spread = min(spread, sample.max_lag) * (spread > SHORTEST_LAG)
        window = round(2 * spread) + 1 if self.shape == "mean" else math.ceil(SETTLED * spread)
        window = int(max(min(window, sample.longest - lag + 1), 1))
        tau = spread * (window > 1 and self.shape != "mean")
        inner = window > 1 and (term.inner or term.basis == "level")
        at = term.at if term.origin is None else 0.0
        return Term(term.column, lag, window, term.rate, tau, term.basis, at, term.times, inner)


def can_sum(term: Term, sample: Sample) -> bool:
    """Whether a term may integrate. In many series, each would need a start of its own."""
    return term.basis == "plain" and not term.times and sample.timeline.series is None


def known_in_time(term: Term, sample: Sample) -> Term:
    """For a forecast, the term with no shorter a lag than the horizon."""
    times = term.times if term.inner or not term.times else known_in_time(term.times, sample)
    return replace(term, lag=max(term.lag, sample.timeline.horizon), times=times)


def cost(term: Term) -> float:
    """What the choice of a term's responses could gain by chance, beside no delay at all."""
    return sum(
        2 * math.log1p(factor.lag / USUAL_LAG)
        + COSTS[Response.of(factor).shape]
        + CURVES.get(factor.basis, 0.0)
        for factor in term.factors
    )


def n_responses(max_lag: int) -> float:
    """How many tests the responses of one signal are worth, once each has paid its `cost`."""
    return 1 + 2 * USUAL_LAG * math.log1p(max_lag / USUAL_LAG)


def leaks(sample: Sample) -> list[float]:
    """The time constants of a sum, up to one that the record cannot tell from no leak."""
    return [*(slowest(sample) * 1.5 ** np.arange(10)).tolist(), math.inf]


def span(sample: Sample) -> int:
    """The steps that the readings cover."""
    return int(sample.slots[-1] - sample.slots[0]) + 1


def slowest(sample: Sample) -> float:
    """The longest time constant of a lag: within reach, and settled in a quarter of the record."""
    reach = sample.max_lag if sample.timeline.open_ended else math.inf
    return float(max(min(span(sample) // (4 * SETTLED), reach), 1))
