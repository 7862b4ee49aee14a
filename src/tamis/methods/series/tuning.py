"""The search for a term's best dead time, time constant and curve."""

import math
from collections.abc import Iterator
from dataclasses import replace

from tamis.methods.series.fit import Fit
from tamis.methods.series.responses import (
    CURVES,
    NO_LEAK,
    USUAL_LAG,
    Response,
    can_sum,
    cost,
    slowest,
    span,
)
from tamis.methods.series.sample import Sample
from tamis.model.terms import Term

COARSEST, FINEST = 0.5, 0.03  # relative changes of a time constant
FLAT = 1.0  # z². A move that gains less is not worth making.
MEDIAN = 0.7  # time constants, about ln 2, by which half of a first-order response has come
MOST_MOVES = 40  # bounds the time of one pattern search, which ends sooner at a flat peak


def tuned(
    fit: Fit, term: Term, size: float = COARSEST, instead_of: Term | None = None
) -> tuple[Term, float]:
    """A term with its best responses near those that it has, and the z² that it then adds.

    Args:
        fit: What the term is to join.
        term: Where to start.
        size: The first relative change of a time constant.
        instead_of: The term of the fit whose place it takes.
    """
    net: dict[Term, float] = {}

    def climb(best: Term, size: float) -> Term:
        """A pattern search, whose moves are halved until the peak is flat."""
        step, longest = 1, fit.sample.longest + best.rate
        for _ in range(MOST_MOVES):
            moved = _neighbours(best, fit.sample, size, step)
            near = [best, *(one for one in moved if one.reach <= longest)]
            if new := [one for one in dict.fromkeys(near) if one not in net]:
                gains = fit.gains(new, instead_of)
                net.update((one, gain - cost(one)) for one, gain in zip(new, gains, strict=True))
            winner = max(near, key=net.__getitem__)
            if net[winner] > net[best] + FLAT * (cost(winner) >= cost(best)):
                # A run of moves that only shift the dead time gathers speed.
                step, best = 2 * step if abs(winner.lag - best.lag) == step else 1, winner
            elif step > 1:
                step = 1
            # A neighbour that loses 4 in z² is two standard errors away, so finer moves can tell.
            elif size > FINEST and min(map(net.__getitem__, near)) < net[best] - 4 * FLAT:
                size /= 2
            else:
                break
        return best

    best = climb(term, size)
    lag, spread, shape = Response.of(best)
    if shape == "mean" and spread > 1:
        # The two shapes want different dead times, so no single move leads from one to the other.
        lagging = Response(round(lag + spread / 2), spread / 2).given_to(best, fit.sample)
        best = max(best, climb(lagging, COARSEST / 4), key=net.__getitem__)
    return best, net[best] + cost(best)


def _neighbours(term: Term, sample: Sample, size: float, step: int) -> Iterator[Term]:
    """The term with one of its responses changed a little."""
    if not sample.max_lag:
        return
    for response in _moves(Response.of(term), sample, size, step):
        if response.shape != "sum" or can_sum(term, sample):
            yield response.given_to(term, sample)
    if term.times:
        for other in _neighbours(term.times, sample, size, step):
            yield replace(term, times=other)
    if size >= COARSEST / 2 and term.basis not in ("plain", "level"):
        yield from _reordered(term, sample)
    if size >= COARSEST / 2 and term.basis in CURVES:
        yield from sample.curves(term)


def _moves(response: Response, sample: Sample, size: float, step: int) -> Iterator[Response]:
    lag, spread, shape = response
    if shape == "sum":
        leak = min(spread, NO_LEAK * span(sample))
        yield from (Response(lag + shift, spread, shape) for shift in (-step, step, -8, 8))
        yield from (Response(lag, leak * (1 + 2 * size) ** sign, shape) for sign in (-1, 1))
        yield Response(lag, span(sample), shape)
        yield Response(lag, min(sample.max_lag, slowest(sample)))
        return
    shift = max(round(size * spread / 2), step)
    yield from (Response(lag + move, spread, shape) for move in (-shift, shift))
    if shape == "delay":
        yield from (Response(lag, 1.0), Response(lag - 1, 2.0), Response(lag - 1, 1.0, "mean"))
        return
    for change in (-max(size * spread, 0.5), max(size * spread, 0.5)):
        yield Response(lag, spread + change, shape)
        yield Response(lag - round(change + math.copysign(0.01, change)), spread + change, shape)
    if size >= COARSEST / 2:
        yield Response(lag + round(MEDIAN * spread))
        yield Response(
            lag,
            MEDIAN * spread if shape == "mean" else spread,
            "first order" if shape == "mean" else "mean",
        )
        if spread >= min(sample.max_lag / 4, USUAL_LAG):
            yield from (Response(lag, leak, "sum") for leak in (slowest(sample), math.inf))


def _reordered(term: Term, sample: Sample) -> Iterator[Term]:
    """The term with its curve or product before the response, if it was after, and the reverse."""
    if not term.times:
        yield replace(term, inner=term.window > 1 and not term.inner)
    elif not term.inner:
        first, second = sorted((replace(term, times=None), term.times), key=lambda one: one.lag)
        slower = max(map(Response.of, (first, second)), key=lambda one: one.spread)
        later = Response(second.lag - first.lag).given_to(second, sample)
        inside = replace(first, times=later, inner=True)
        yield slower._replace(lag=first.lag).given_to(inside, sample)
