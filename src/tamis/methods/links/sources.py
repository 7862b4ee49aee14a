"""The sources of one tag, among its candidates."""

from typing import NamedTuple

import numpy as np

from tamis._kernels.crosslags import recursive_filter
from tamis._kernels.series import past_sums
from tamis.arrays import Bools, Floats, Ints
from tamis.data.table import Block
from tamis.methods.links.grid import Grid
from tamis.methods.links.inputs import Inputs
from tamis.methods.links.regression import Regression
from tamis.rows.noise import is_smooth, memory, without_past
from tamis.scores.least_squares import solve

FEWEST_READINGS = 30  # With fewer, even a perfect source could not pass the jackknife.


class Source(NamedTuple):
    """What a candidate does to the target.

    Attributes:
        place: Its place in the block, in which the target is first.
        weight: −log of the share of the target's squares that it leaves, beside the other sources.
        lag: The steps until the target answers.
        gain: The target's answer to a step of one unit, in its own units.
        curved: Whether it acts through a square or a product.
        beside_present: Its weight once the other tags' values of the same step are known too.
    """

    place: int
    weight: float
    lag: int
    gain: float
    curved: bool = False
    beside_present: float = 0.0


def sources(grid: Grid, needed: float, same_step: bool, block: Block) -> list[Source] | None:
    """The tags whose past explains the first, then (with a lag of 0) those of the same step.

    It is None if the first tag has too few readings. `needed` is the z² for a lag of one step.
    """
    values, scales, _ = vectors = grid.vectors(block)
    counted = vectors.readings(0) & grid.settled
    smooth = is_smooth(np.delete(np.diff(values[0]), grid.starts[1:] - 1))
    counted[without_past(len(counted), grid.starts[1:], smooth)] = False
    counted = counted[grid.max_lag + 1 :]
    if counted.sum() < FEWEST_READINGS:
        return None
    if len(values) == 1:
        return []
    fit = _Fit(values, counted, grid.max_lag, needed)
    fit.settle(same_step=False)
    fit.offer_products()
    past = fit.describe(fit.settle(same_step=False))
    if same_step:
        fit.settle(same_step=True)
    found = [one._replace(beside_present=fit.past_weight(one.place)) for one in past]
    found += fit.same_step()
    return [one._replace(gain=one.gain * scales[0] / scales[one.place]) for one in found]


class _Fit:
    """A target's regression, with the prices and tests that decide which tags stay in it."""

    def __init__(self, vectors: Floats, counted: Bools, max_lag: int, needed: float) -> None:
        self._needed, n = needed, int(counted.sum())
        self._spans = memory(n)
        history = np.empty((len(self._spans) + 1, vectors.shape[1]))
        past_sums(vectors[0], self._spans, history)
        history = history[:, -len(counted) :] * counted
        trend = np.linspace(-1, 1, len(counted)) * counted
        self._own = np.vstack([history[1:], counted, trend])
        self._target, self._horizon = history[0], max(2 * max_lag, len(counted) // 8)
        self.inputs = Inputs(vectors, counted, max_lag)
        self.regression = Regression(self.inputs, history[0], self._own, n)
        self._price = np.log(n)  # Schwarz's, for each input
        self._entry = np.r_[0, np.full(len(vectors) - 1, max(needed - self._price, 0))]

    def settle(self, same_step: bool) -> dict[int, float]:
        """Choose inputs, bar the tag that falls furthest short, and repeat. Gives the weights."""
        inputs, regression = self.inputs, self.regression
        penalties = 2 * np.log(inputs.tests)
        barred = (inputs.lags == 0) & ((inputs.first == 0) | (not same_step))
        while True:
            regression.descend(np.where(barred, np.inf, self._price + penalties), self._entry)
            chosen, weights, margins = np.array(regression.chosen, int), {}, {}
            for tag in regression.tags:
                own = regression.of_tag(tag)
                weights[tag], z2 = regression.evidence(own)
                margins[tag] = z2 - self._needed - penalties[chosen[own]].sum()
                margins[tag] -= self._price * (own.sum() - 1)
            if not margins or margins[weakest := min(margins, key=margins.__getitem__)] >= 0:
                return weights
            barred |= (inputs.first == weakest) | (inputs.second == weakest)
            regression.choose(chosen[~regression.of_tag(weakest)].tolist())

    def offer_products(self) -> None:
        """Of every tag's last value, and of its values at the lags where it may act."""
        size, regression = len(self.inputs.shapes.weights), self.regression
        places = {tag * size + 1 for tag in range(len(self._entry))}
        places |= {tag * size + self._strongest_lag(tag) for tag in regression.tags}
        lags, r = self.inputs.variance_lags(regression.fitted.residual)
        for tag in np.flatnonzero(r[1:] * np.sqrt(regression.n_rows) > np.sqrt(self._needed)) + 1:
            # The target's own past spreads a source's effect over the next step.
            places |= {int(tag * size + lag) for lag in (lags[tag], max(lags[tag] - 1, 1))}
        regression.add_products(np.array(sorted(places)))

    def past_weight(self, tag: int) -> float:
        own = self.regression.of_tag(tag)
        return self.regression.evidence(own)[0] if self._lags[own].any() else 0.0

    def same_step(self) -> list[Source]:
        regression, found = self.regression, []
        for tag in regression.tags:
            if (own := regression.of_tag(tag) & (self._lags == 0)).any():
                slope = float(regression.fitted.slopes[own].sum())
                found.append(Source(tag, regression.evidence(own)[0], 0, slope))
        return found

    def describe(self, weights: dict[int, float]) -> list[Source]:
        """The sources. One that only enters by its changes gets its level too, for this purpose.

        Otherwise its effect would be assumed to pass, where drift only hides that it stays.
        """
        regression, shapes = self.regression, self.inputs.shapes.weights
        chosen = regression.chosen
        levels = [
            tag * len(shapes) + self._strongest_lag(tag)
            for tag in weights
            if (pulses := self._linear(tag)[1]).size and not pulses.sum(axis=1).any()
        ]
        regression.choose(chosen + levels)
        feedback = self._feedback() if weights else np.zeros(0)
        found = [self._source(tag, weight, feedback) for tag, weight in weights.items()]
        regression.choose(chosen)
        return found

    def _source(self, tag: int, weight: float, feedback: Floats) -> Source:
        """A source, with the lag and gain of the fitted response to a step in it.

        The gain is the response at the last time when it is at least half as certain as at its
        best. That is the steady state, unless drift hides it or the effect passes.
        """
        slopes, inverse = self.regression.fitted[:2]
        curved = self.regression.of_tag(tag) & (self._chosen >= self.inputs.n_linear)
        own, pulses = self._linear(tag)
        if not own.any():
            return Source(tag, weight, self._strongest_lag(tag), 0.0, True)
        responses = np.zeros((len(pulses), self._horizon))
        responses[:, : pulses.shape[1]] = pulses
        recursive_filter(responses, feedback)
        pulse = np.abs(slopes[own] @ responses[:, : pulses.shape[1]])
        steps = responses.cumsum(axis=1)
        response = slopes[own] @ steps
        variance = np.einsum("it,ij,jt->t", steps, inverse[np.ix_(own, own)], steps)
        certainty = np.abs(response) / np.sqrt(variance.clip(1e-300))
        gain = response[np.flatnonzero(certainty >= certainty.max() / 2)[-1]]
        lag = self._strongest_lag(tag) if curved.any() else int(np.argmax(pulse >= pulse.max() / 2))
        return Source(tag, weight, lag, float(gain), bool(curved.any()))

    @property
    def _chosen(self) -> Ints:
        return np.array(self.regression.chosen, int)

    @property
    def _lags(self) -> Ints:
        return self.inputs.lags[self._chosen]

    def _strongest_lag(self, tag: int) -> int:
        slopes, inverse = self.regression.fitted[:2]
        z2 = slopes**2 / inverse.diagonal().clip(1e-300)
        place = self._chosen[np.argmax(np.where(self.regression.of_tag(tag), z2, -1))]
        inputs = self.inputs
        return int((inputs.lags if inputs.first[place] == tag else inputs.second_lags)[place])

    def _linear(self, tag: int) -> tuple[Bools, Floats]:
        """Which chosen inputs are linear in this tag, and what they take of each past value."""
        chosen, weights = self._chosen, self.inputs.shapes.weights
        own = (self.inputs.first[chosen] == tag) & (chosen < self.inputs.n_linear)
        return own, weights[chosen[own] % len(weights)]

    def _feedback(self) -> Floats:
        """What the fitted target takes of its own value at each lag."""
        slopes = self.regression.fitted.slopes
        rest = self._target - slopes @ [self.inputs.vector(place) for place in self._chosen]
        sums = solve(self._own @ self._own.T, self._own @ rest)[: len(self._spans)]
        own, pulses = self._linear(0)
        taps = np.zeros(max(self._spans.max(initial=0) + 1, pulses.shape[1]))
        taps[: pulses.shape[1]] = slopes[own] @ pulses
        for span, weight in zip(self._spans, sums, strict=True):
            taps[1 : span + 1] += weight
        return taps
