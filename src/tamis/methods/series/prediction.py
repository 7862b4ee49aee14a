"""From the drivers to the terms that predict best.

The search weighs quick movements most, since they prove most. A prediction is scored on levels,
and a real response is seldom exactly of first order. So the last word on terms goes to the error
in periods that are left out in turn.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from tamis.methods.series.bars import needed
from tamis.methods.series.checks import threshold
from tamis.methods.series.fit import MATERIAL, Fit
from tamis.methods.series.periods import PERIODS, USEFUL, Periods
from tamis.methods.series.pipes import with_pipes
from tamis.methods.series.responses import Response, known_in_time, slowest
from tamis.methods.series.sample import Sample
from tamis.methods.series.shapes import main_responses, signal_of
from tamis.methods.series.signals import FINE_LAGS
from tamis.methods.series.vessels import with_vessel
from tamis.model.terms import Term, columns_of

FALSE_WINDOW = 0.1  # the chance that a needless window is offered; the periods test it again
# A sum needs the whole past, which a user who has limited the lags does not expect. So it then
# has to cut the error by this factor.
WORTH_THE_PAST = 2
FOLLOWER = 2 * USEFUL  # It explains nothing, so it has to predict more.
MOST_SIGNALS = 8  # that are offered more lags


def for_prediction(
    fit: Fit, relatives: Sequence[Term] = (), followers: Sequence[Term] = ()
) -> list[Term]:
    """The terms of a model of the fit's columns, and of those other tags that clearly help it."""
    fit, denoised = _without_unproven(fit)
    if (piped := with_pipes(fit)) is not fit:
        fit, denoised = _without_unproven(piped)
    sample, terms, horizon = fit.sample, list(with_vessel(fit).terms), fit.sample.timeline.horizon
    straight = [term for term in main_responses(fit) if term.origin is None]
    signals = [signal_of(term) for term in straight if term.basis == "plain"][:MOST_SIGNALS]
    windows = [one for signal in signals for one in _windows(sample, signal)]
    # Five periods can agree by chance on a slow tag, so it needs some evidence as well.
    likely = denoised.gains(windows) >= threshold(FALSE_WINDOW / max(len(windows), 1))
    offered = [*relatives, *compress(windows, likely)]
    if horizon:
        # With the same terms a horizon earlier, the model can tell what they left of the target.
        offered += [*terms, *signals, *_own_past(sample)]
        offered += [_delayed(term, horizon) for term in offered]
    # A column that has only come as a curve may do as well as a straight line.
    lone = [term for term in straight if term.kind not in {one.kind for one in terms}]
    cut_short = [_cut_short(term, sample) for term in terms]
    terms, cut_short, lone, offered, followers = (
        [known_in_time(term, sample) for term in some]
        for some in (terms, cut_short, lone, offered, followers)
    )
    by_likelihood = sample.problem.target.classes and not horizon  # which scores levels too
    if by_likelihood or len(sample) < 4 * PERIODS or not (terms or offered or followers):
        return terms
    periods = Periods(fit, [*terms, *cut_short, *lone, *offered, *followers])
    if sample.timeline.open_ended:
        spare = all(t.origin is None or 0 < t.time_constant <= slowest(sample) for t in terms)
    else:
        spare = periods.error(cut_short) < WORTH_THE_PAST * periods.error(terms)
    terms = periods.trimmed(cut_short if spare else terms, lone)
    terms = periods.extended(terms, offered, MATERIAL if horizon else USEFUL)
    return periods.extended(terms, followers, FOLLOWER)


def _without_unproven(fit: Fit) -> tuple[Fit, Fit]:
    """The fit, and the same on decimated readings, without further terms that lack evidence."""
    while True:
        coarse = fit.regression.denoised
        denoised, margins = fit if coarse is fit.regression else Fit.of(coarse, fit.terms), {}
        for place, term in enumerate(fit.terms):
            own = np.arange(len(fit.terms)) == place
            if set(columns_of(compress(fit.terms, ~own))) == fit.columns:
                margins[term] = max(
                    one.worth(own) - needed(one, term, ()) for one in (fit, denoised)
                )
        if min(margins.values(), default=0) >= 0:
            return fit, denoised
        weakest = min(margins, key=margins.__getitem__)
        fit = fit.with_terms([term for term in fit.terms if term != weakest])


def _own_past(sample: Sample) -> list[Term]:
    own = sample.problem.target.name
    if own not in sample.record.positions:
        return []
    return (
        sample.expanded([Term(own)]) if own in sample.record.levels else _windows(sample, Term(own))
    )


def _delayed(term: Term, steps: int) -> Term:
    times = term.times if term.inner or not term.times else _delayed(term.times, steps)
    return replace(term, lag=term.lag + steps, times=times)


def _cut_short(term: Term, sample: Sample) -> Term:
    """A sum as a first-order response, as slow as may be."""
    if term.origin is None:
        return term
    return Response(
        term.lag, min(term.time_constant or np.inf, sample.max_lag, slowest(sample))
    ).given_to(term, sample)


def _windows(sample: Sample, signal: Term) -> list[Term]:
    """The latest value, and means over ever longer and earlier stretches of the past."""
    stop = min(sample.max_lag, FINE_LAGS) + 1
    edges = np.unique(np.minimum(2 ** np.arange(stop.bit_length() + 1), stop)).tolist()
    spans = [*zip([0, *edges], edges, strict=False), *((0, edge) for edge in edges[1:])]
    return [replace(signal, lag=start, window=end - start) for start, end in spans]
