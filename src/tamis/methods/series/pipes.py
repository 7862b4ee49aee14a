"""Dead times that move with throughput: the time in which a flow fills a pipe.

If a dead time is longer than usual by δ, the residual holds −δ times the driver's slope. So a
regression within each short window gives δ. If that persists from one window to the next it really
moves, and the flow is among the tags that move with it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress, product
from typing import TypeAlias

import numpy as np

from tamis._kernels.series import LEVEL
from tamis.arrays import Floats
from tamis.methods.series.bars import CONCLUSIVE, strictest
from tamis.methods.series.fit import Fit
from tamis.methods.series.periods import USEFUL
from tamis.methods.series.regression import FEWEST_READINGS
from tamis.methods.series.responses import Response
from tamis.methods.series.screen import moving_mean, shortlist
from tamis.methods.series.shapes import main_responses, signal_of
from tamis.model.terms import SLOWEST_FLOW, Term, columns_of
from tamis.scores.least_squares import solve
from tamis.scores.vectors import correlations, unit_vector

SHORTEST = 4  # steps. A shorter dead time moves by less than a step.
MOST_CARRIED, MOST_FLOWS = 6, 2  # drivers, and tags that are tried as their flow
# A flow's spread beside its mean. It is fitted, since a meter need not read 0 at no flow, and a
# tag may fall as the flow rises.
SWINGS = [sign * size for size in (0.1, 0.18, 0.3, 0.45) for sign in (1, -1)]
FACTORS = 0.8, 0.9, 1.0, 1.1, 1.25  # of the delay that the search found
MOVES = 0.12, 0.12, 0.06, 0.06, 0.03, 0.03, 0.015  # shares of a dead time
WINDOW = 32  # readings
# Both are low, since the exact test follows: the z value of the autocorrelation of δ, and the
# correlation of a flow with it.
WANDERS, LIKELY = 2.0, 0.25

# For each driver, its usual dead time and its time constant; None if the flow does not carry it.
Delays: TypeAlias = list[tuple[float, float] | None]


def with_pipes(fit: Fit) -> Fit:
    """The fit with drivers carried by a flow, if that is conclusively and usefully better."""
    sample = fit.sample
    drivers = [
        term
        for term in main_responses(fit)
        if term in fit.terms
        and (term.basis, term.origin) == ("plain", None)
        and SHORTEST <= term.typical_lag <= sample.longest / SLOWEST_FLOW
    ][:MOST_CARRIED]
    dense = sample.spacing == sample.decimation == 1 and len(sample) >= FEWEST_READINGS * WINDOW / 2
    if not (drivers and dense) or sample.problem.target.classes or sample.timeline.horizon:
        return fit
    trials = [fit.with_terms(_Pipes(fit, drivers, flow).best()) for flow in _flows(fit, drivers)]
    reaches = ([term.reach for term in trial.terms if term.basis == "carried"] for trial in trials)
    trials = list(compress(trials, [own and max(own) <= sample.longest for own in reaches]))
    best = min(trials, key=lambda trial: trial.left, default=fit)
    proven = fit.freedom * np.log(fit.left / best.left) > CONCLUSIVE * strictest(fit.regression)
    return best if proven and best.in_levels[1] < fit.in_levels[1] - USEFUL / 2 else fit


def _flows(fit: Fit, drivers: Sequence[Term]) -> list[Term]:
    """The signals that go best with the movement of the dead times, if those wander."""
    sample, lateness = fit.sample, _lateness(fit, drivers)
    if correlations(np.array([lateness[1:], lateness[:-1]]))[0] * len(lateness) ** 0.5 < WANDERS:
        return []
    scale = [one for one in sample.scales if one.width <= max(WINDOW, sample.scales[0].width)][-1]
    middles = sample.slots[len(sample) % WINDOW + WINDOW // 2 :: WINDOW]
    blocks = np.minimum(middles // scale.width, (sample.slots[-1] + 1) // scale.width - 1)
    likeness = np.abs(unit_vector(scale.means[:, blocks]) @ np.float32(unit_vector(lateness)))
    likeness[(likeness < LIKELY) | (sample.forms != LEVEL)] = np.nan
    return sample.signals(shortlist(sample, likeness, MOST_FLOWS))


def _lateness(fit: Fit, drivers: Sequence[Term]) -> Floats:
    """For each window, the share by which the dead times seem shorter, shrunk where all is calm."""
    slopes, slope = fit.in_levels[0], np.zeros(len(fit.sample))
    for term in drivers:
        place, usual = fit.terms.index(term), term.typical_lag
        slope += slopes[place] * usual * np.gradient(_smoothed(fit.levels[place], usual // 2))
    left = _undrifted(fit.levels[-1] - slopes @ fit.levels[:-1])
    windows = np.array([slope * left, slope**2])[:, len(left) % WINDOW :].reshape(2, -1, WINDOW)
    products, squares = windows.sum(axis=2)
    return products / (squares + squares.mean() / 2 + 1e-300)


class _Pipes:
    """The search for a flow's swing, and for the response of each driver that it carries.

    The whitened squares have too narrow a valley to find, so it goes by levels less their drift.
    """

    def __init__(self, fit: Fit, drivers: Sequence[Term], flow: Term) -> None:
        self._sample, self._flow = fit.sample, flow
        self._drivers = [term for term in drivers if term.column != flow.column]
        self._rest = _beside(fit, self._drivers, flow.column)
        values, self._target = fit.sample.vectors([flow])[0], _undrifted(fit.levels[-1])
        self._mean, self._spread = float(values.mean()), float(values.std())
        self._vector = cache(lambda term: _undrifted(fit.regression.vectors([term])[0]))

    def best(self) -> list[Term]:
        """A grid over the swing and the usual delay, then ever smaller moves of each in turn."""
        swing = SWINGS[0]
        own: Delays = [None] * len(self._drivers)
        for place, term in enumerate(self._drivers):
            starts: Delays = [(term.typical_lag * factor, 0.0) for factor in FACTORS]
            starts += [(max(term.lag, 1), Response.of(term).spread), None]
            swings = [swing] if any(own) else SWINGS
            swing, own = self._least(product(swings, _with_each(own, place, starts)))
        for size in MOVES if any(own) else ():
            swing, own = self._least((swing * f, own) for f in (1, 1 + 2 * size, 1 - 2 * size))
            for place, now in enumerate(own):
                if now:
                    swing, own = self._least(
                        product([swing], _with_each(own, place, _near(*now, size)))
                    )
        return self._terms(swing, own)

    def _least(self, settings: Iterable[tuple[float, Delays]]) -> tuple[float, Delays]:
        def left(setting: tuple[float, Delays]) -> float:
            vectors = np.array(list(map(self._vector, self._terms(*setting))))
            products = vectors @ self._target
            return -float(products @ solve(vectors @ vectors.T, products))

        return min(settings, key=left)

    def _terms(self, swing: float, delays: Delays) -> list[Term]:
        usual = self._spread / swing  # the flow at its mean, from its true zero
        rate, terms = replace(self._flow, basis="centred", at=self._mean - usual), []
        for term, delay in zip(self._drivers, delays, strict=True):
            if delay:
                lag = max(round(delay[0]), 1)
                term = Response(lag, delay[1]).given_to(signal_of(term), self._sample)
                term = replace(term, basis="carried", at=usual * delay[0], times=rate)
            terms.append(term)
        return [*self._rest, *terms]


def _with_each(delays: Delays, place: int, options: Delays) -> list[Delays]:
    return [[*delays[:place], option, *delays[place + 1 :]] for option in options]


def _near(dead_time: float, spread: float, size: float) -> Delays:
    """Another dead time, or another share of the whole delay as a time constant."""
    step = size * dead_time
    moves = (0, 0), (step / 2, 0), (-step / 2, 0), (-step, step), (min(step, spread), -step)
    return [(dead_time + longer, max(spread + slower, 0)) for longer, slower in moves]


def _beside(fit: Fit, drivers: Sequence[Term], flow: str) -> list[Term]:
    """The fit's terms, but for the drivers' responses and their products with the flow."""
    names = set(columns_of(drivers))
    return [
        term
        for term in fit.terms
        if names.isdisjoint(own := columns_of([term]))
        or (flow not in own if term.times else term.basis != "plain")
    ]


def _undrifted(vector: Floats) -> Floats:
    return vector - _smoothed(vector, 4 * WINDOW)


def _smoothed(vector: Floats, width: int) -> Floats:
    return vector[0] + moving_mean(vector - vector[0], width | 1)
