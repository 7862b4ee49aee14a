"""Cause apart from effect: whether a signal moves before the target or after it."""

import numpy as np
from scipy import fft

from tamis.methods.series.bars import strictest
from tamis.methods.series.checks import discounted
from tamis.methods.series.fit import Fit
from tamis.methods.series.screen import Profile, profiles
from tamis.methods.series.shapes import main_responses, signal_of
from tamis.model.terms import Term
from tamis.rows.noise import EXACT, Whitener
from tamis.scores.vectors import correlations

CLEAR = 2.0  # the z by which a signal's future must outdo its past: √2 standard errors or more


def follows(fit: Fit, profile: Profile) -> bool:
    """Whether a signal responds to what a fit leaves, more than it leads it."""
    clear = profile.z_later > max(profile.z + CLEAR, np.sqrt(strictest(fit.regression) / 2))
    return bool(clear) and _innovates_later(fit, profile)


def pick_follows(fit: Fit, signal: Term) -> bool:
    """The same for one of the fit's own signals, against what the other columns leave."""
    if not fit.sample.max_lag:
        return False
    for refit in (False, True):  # Most picks pass without a refit of the noise.
        rest = fit.with_terms(fit.terms_without(signal.column), refit)
        if not follows(rest, profiles(rest, [signal])[0]):
            return False
    return True


def _innovates_later(fit: Fit, profile: Profile) -> bool:
    """Whether the signal's own innovations come after the residual's, by Haugh's method.

    A target that responds to a signal's changes makes that signal look like its sum, and so like a
    follower. But then nothing in the target's past foretells the signal.
    """
    regression = fit.regression
    vector = regression.vectors([signal_of(profile.term)])
    white = Whitener.fit(vector[0], regression.blanks)(vector)[0]
    length = fft.next_fast_len(2 * len(white), real=True)
    products = fft.irfft(fft.rfft(white, length) * fft.rfft(fit.residual, length).conj(), length)
    z2 = products**2 * (len(white) / max(fit.left * (white @ white), 1e-300))
    reach = int(2 * profile.lateness // (fit.sample.spacing * regression.decimation)) + 4
    return bool(z2[1 : reach + 1].sum() - reach > z2[0] / 2)


def answers(fit: Fit, profile: Profile) -> float:
    """The z² with which a signal's later values repeat what a fit leaves."""
    regression, sample = fit.regression, fit.sample
    ahead = np.minimum(sample.slots.searchsorted(sample.slots + profile.lateness), len(sample) - 1)
    vector = regression.pooled(sample.vectors([signal_of(profile.term)])[:, ahead])
    white = fit.whitener(vector.copy())[0]
    share = 1 - correlations(np.array([white, fit.residual]))[0] ** 2
    return discounted(max(share, EXACT), white, fit.residual, len(fit.terms))


def in_feedback(fit: Fit) -> list[str]:
    """The picks that in turn respond to what the fit leaves of the target."""
    if not fit.sample.max_lag or fit.exact:
        return []
    found, bar = profiles(fit, list(map(signal_of, main_responses(fit)))), strictest(fit.regression)
    return [one.term.column for one in found if follows(fit, one) and answers(fit, one) >= bar]
