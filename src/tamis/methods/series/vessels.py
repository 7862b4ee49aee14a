"""Slow responses that prove to be flows into one vessel, whose level is their sum.

In quick movements a sum looks like any long first-order lag, so the search may settle for either,
tag by tag. Only all the flows together, with their common leak, account for the level.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress

import numpy as np

from tamis.arrays import Floats
from tamis.methods.series.bars import needed
from tamis.methods.series.checks import FALSE_ALARM, threshold
from tamis.methods.series.fit import Fit
from tamis.methods.series.responses import Response, can_sum, cost, leaks, slowest, span
from tamis.methods.series.screen import screen, shortlist
from tamis.methods.series.shapes import signal_of
from tamis.model.terms import Term, columns_of
from tamis.scores.vectors import unit_vector

SLOW = 1 / 8  # of the longest time constant that the record can show. Such a lag may be a sum.
# The whitener remembers an eighth of the record, and so takes about this many of its slowest
# movements for noise. They count again through the error in levels.
SLOWEST_MOVEMENTS = 8
DRIFT_LEFT = 0.1  # of the target's variance. A vessel that explains less could not be proven.
SUSPECTS = 48  # signals from the usual screen, of which one must be in a pair
SHIFTS = np.array([0, 1, 2, 3, 5, 8, 16, 32, 64]) * [[1], [-1]]  # of a dead time, in one move
MOST_SWEEPS = 4  # over the flows. Their dead times are coupled, so one is not enough.
BLOCKS = 64  # the fewest means on which pairs are screened
KEPT = 0.8  # of the block before, which is taken off each block in that screen


def with_vessel(fit: Fit) -> Fit:
    """The fit with its sums, and any slow lags that do better as sums, given one leak."""
    slow = _slow(fit)
    summed = {signal_of(term) for term in fit.terms if term.origin is not None}
    if not (summed or (slow and _may_integrate(fit))):
        return fit
    coarse, signals = Fit.of(fit.regression.denoised, fit.terms), list(map(signal_of, slow))
    signals = sorted(dict.fromkeys(signals), key=lambda signal: signal not in summed)
    trials = [] if summed else [(_misfit(coarse), list(fit.terms))]
    for count in range(max(len(summed), 1), len(signals) + 1):
        own = [t for t in fit.terms if can_sum(t, fit.sample) and signal_of(t) in signals[:count]]
        own.sort(key=lambda term: term.lag)
        # A tag's quicker terms may be real, or may only have made up for a wrong slow one.
        for flows in dict.fromkeys([tuple(term for term in own if term in slow), tuple(own)]):
            filled = _settled(fit, coarse, [t for t in fit.terms if t not in flows], flows)
            trials.append((_misfit(filled), _balanced(filled)))
    return fit.with_terms(min(trials, key=lambda trial: trial[0])[1])


def with_flows(fit: Fit, passed: Collection[str]) -> Fit:
    """Where much drift is left, the fit with a proven pair of flows in place of its slow terms.

    An inflow and an outflow hide each other: beside either, the other's sum still passes for drift.
    """
    sample, slow = fit.sample, _slow(fit)
    if not (_may_integrate(fit) and fit.regression.decimations):
        return fit
    coarse = Fit.of(fit.regression.denoised, fit.terms)
    if coarse.in_levels[1] < DRIFT_LEFT:
        return fit
    rest = [term for term in fit.terms if term not in slow]
    bare = coarse.with_terms(rest)
    pairs = _pairs(bare, [*passed, *bare.columns])
    if not pairs:
        return fit
    flows, _ = min(pairs, key=lambda pair: _misfit(_filled(coarse, rest, *pair)))
    filled = _settled(fit, coarse, rest, flows)
    trial = coarse.with_terms(_balanced(filled))
    new = np.array([term.column not in fit.columns for term in trial.terms])
    tests = sample.n_signals ** int(new.sum()) * len(leaks(sample))
    bar = threshold(FALSE_ALARM / tests) + sum(map(cost, compress(trial.terms, new)))
    if not new.any() or _misfit(filled) > _misfit(coarse) - bar or trial.evidence(new) < bar:
        return fit
    for place, term in list(enumerate(trial.terms))[len(rest) :]:
        if trial.evidence(np.arange(len(trial.terms)) == place) < needed(trial, term, ()):
            return fit
    return fit.with_terms(trial.terms)


def _may_integrate(fit: Fit) -> bool:
    timeline = fit.sample.timeline
    return timeline.open_ended and timeline.series is None and not fit.sample.problem.target.classes


def _slow(fit: Fit) -> list[Term]:
    """The terms that are sums or might be, the slowest first."""
    least = SLOW * slowest(fit.sample)
    slow = [t for t in fit.terms if can_sum(t, fit.sample) and Response.of(t).spread >= least]
    return sorted(slow, key=lambda term: -Response.of(term).spread)


def _pairs(fit: Fit, passed: Collection[str]) -> list[tuple[list[Term], float]]:
    """For a few leaks, the two signals whose sums best explain what a fit leaves, on block means.

    One is among the best of the usual screen, and the other is any.
    """
    sample = fit.sample
    scale = next((one for one in sample.scales[::-1] if span(sample) >= BLOCKS * one.width), None)
    order = shortlist(sample, screen(fit), len(sample.owners), passed)
    if scale is None or len(order) < 2:
        return []
    blocks = sample.slots // scale.width
    counts = np.bincount(blocks)[: scale.means.shape[1]]
    seen = np.flatnonzero(counts)
    known = np.vstack([sample.vectors(fit.terms), np.ones(len(sample)), fit.regression.output])
    known = np.array([np.bincount(blocks, vector)[seen] / counts[seen] for vector in known])
    flows = np.vstack([scale.means[order, : len(counts)], np.ones(len(counts), np.float32)])
    flows[:-1] -= flows[:-1].mean(axis=1, keepdims=True)
    ages, found = seen - np.arange(len(counts))[:, None], []
    for leak in leaks(sample)[::3]:
        weights = np.exp(-ages.clip(0) * scale.width / leak) * (ages + 0.5).clip(0, 1)
        sums = flows @ _loosened(weights).astype(np.float32)
        given = np.linalg.qr(np.vstack([_loosened(known[:-1]), sums[-1]]).T)[0]
        target, sums = (
            unit_vector(x - x @ given @ given.T) for x in (_loosened(known[-1]), sums[:-1])
        )
        alone, alike = sums @ target, sums[:SUSPECTS] @ sums.T
        beside = (alone - alike * alone[:SUSPECTS, None]) ** 2 / np.maximum(1 - alike**2, 1e-4)
        best = np.unravel_index((alone[:SUSPECTS, None] ** 2 + beside).argmax(), beside.shape)
        signals = sample.signals(order[list(best)])
        if all(can_sum(signal, sample) for signal in signals) and len(columns_of(signals)) == 2:
            found.append((signals, leak))
    return found


def _loosened(vectors: Floats) -> Floats:
    """Halfway to their changes, so that neither drift nor noise decides a comparison."""
    return vectors[..., 1:] - KEPT * vectors[..., :-1]


def _settled(fine: Fit, coarse: Fit, rest: Sequence[Term], flows: Sequence[Term]) -> Fit:
    """`_filled` at its best leak and dead times. Those are tuned on the finer readings."""
    filled = _best_leak(coarse, rest, flows)
    terms, longest = _balanced(filled), fine.sample.max_lag
    start, fit = list(terms), Fit.of(fine.regression, terms)
    for _ in range(MOST_SWEEPS):
        for place in range(len(rest), len(terms)):
            lags = np.unique(np.clip(terms[place].lag + SHIFTS, 0, longest)).tolist()
            others = [replace(terms[place], lag=lag) for lag in lags]
            net = fit.gains(others, terms[place]) - np.array(list(map(cost, others)))
            terms[place] = others[int(np.round(net, 3).argmax())]
        if tuple(terms) == fit.terms:
            break
        fit = fit.with_terms(terms)
    return filled if terms == start else _best_leak(coarse, rest, terms[len(rest) :])


def _best_leak(fit: Fit, rest: Sequence[Term], flows: Sequence[Term]) -> Fit:
    """Every other leak is tried, and then the steps around the best are halved."""
    filled = cache(lambda leak: _filled(fit, rest, flows, leak))
    misfit = cache(lambda leak: _misfit(filled(leak)))
    best = min([slowest(fit.sample) / 2, *leaks(fit.sample)[::2]], key=misfit)
    for factor in 1.5, 1.5**0.5, 1.5**0.25:
        best = min(best, best * factor, best / factor, key=misfit)
    return filled(best)


def _filled(fit: Fit, rest: Sequence[Term], flows: Sequence[Term], leak: float) -> Fit:
    """The fit of the rest, the flows as sums and, last, the first flow about another balance."""
    sums: dict[Term, Term] = {}
    for term in flows:
        summed = Response(term.lag, leak, "sum").given_to(term, fit.sample)
        quickest = min(float(f"{leak:.3g}"), summed.time_constant)  # It may become a lag again.
        sums.setdefault(signal_of(term), replace(summed, time_constant=quickest))
    first, *others = sums.values()
    step = float(np.ptp(fit.sample.usual(first).knots)) or 1.0
    return Fit.of(
        fit.regression, [*rest, *others, first, replace(first, at=float(first.at) + step)]
    )


def _balanced(filled: Fit) -> list[Term]:
    """Its terms, with the last two as one at the point of balance that fits the levels.

    That point only adds a trend, or the dying away of the level at the start, which quick movements
    cannot tell from drift.
    """
    *rest, first, shifted = filled.terms
    own, other = filled.in_levels[0][-2:]
    shift = (float(shifted.at) - float(first.at)) * other / (own + other or np.inf)
    return [*rest, replace(first, at=float(first.at) + float(shift))]


def _misfit(fit: Fit) -> float:
    """−2 log likelihood, with Akaike's price for each term."""
    levels = SLOWEST_MOVEMENTS * np.log(fit.in_levels[1])
    return len(fit.regression) * np.log(fit.left) + levels + 2 * len(fit.terms)
