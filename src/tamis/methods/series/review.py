"""A second look at the picks: is a twin better or nearer, and does each work in the long run?"""

from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np

from tamis.arrays import Floats
from tamis.methods.copies import SIMILAR, changes_alike, copies_in_time
from tamis.methods.series.bars import CONCLUSIVE, strictest
from tamis.methods.series.fit import Fit, inverse_diagonal
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import profiles
from tamis.methods.series.shapes import Likeness, main_responses, signal_of, with_signal
from tamis.methods.series.tuning import tuned
from tamis.model.terms import Term, columns_of
from tamis.rows.noise import EXACT
from tamis.scores.least_squares import solve
from tamis.scores.vectors import correlations

RIVALS = 4  # for each pick, and as many again from the target's unit
KINSHIP = 0.5  # the correlation of changes that makes two tags relatives
TINY, SMALL = 0.002, 0.01  # of the variance that all picks explain; the second for a near-copy
FADED = 0.5  # of an effect. With less left, it is nearer to none than to what it was.
LASTING = 6  # standard errors. A faded effect that is still so clear is a small true one.
TIE = 0.01  # in z. Exact copies differ by rounding, and the first of them wins.
CLEAR = 2.5  # the z by which a far tag must beat one of the target's own unit


def best_twins(fit: Fit, settled: Collection[str]) -> Fit:
    """Replace each pick by a similar tag that fits better, or by a near one that fits as well.

    The comparison weighs the fit's own readings and their decimated sums alike.
    """
    sample, near = fit.sample, fit.sample.problem.near
    picks = _numeric_signals(fit)
    fits: list[Fit] = []
    for pick in (pick for pick in picks if pick.column not in settled):
        rivals = [one for one in _relatives(sample, pick) if one.column not in fit.columns]
        if not rivals:
            continue
        fits = fits or [fit, Fit.of(fit.regression.denoised, fit.terms)]
        signals, own = [pick, *rivals], fit.involving(pick.column)
        vectors = sample.vectors(signals)
        shifts, scales = _conversions(vectors)
        # A relative may run ahead of the pick or behind it.
        rest = fit.with_terms(fit.terms_without(pick.column), refit=False)
        delays = np.array([profile.term.typical_lag for profile in profiles(rest, signals)])
        maps = zip(shifts.tolist(), scales.tolist(), (delays - delays[0]).tolist(), strict=True)
        trials = [
            [with_signal(term, pick, signal, like, sample) for term in fit.terms]
            for signal, like in zip(signals, map(Likeness._make, maps), strict=True)
        ]
        denoised = _advantage(fits[-1], own, trials)
        if denoised[place := 1 + denoised[1:].argmax()] > 0:
            for at in np.flatnonzero(own):
                trials[place][at] = tuned(fit, trials[place][at], instead_of=fit.terms[at])[0]
        z = (denoised + _advantage(fit, own, trials)) / np.sqrt(2)
        z += CLEAR * np.array([signal.column in near for signal in signals])
        # Between sensors that fit alike, the one with less noise makes the better input.
        powers = sample.on_grid(signals).powers + 1e-300
        roughness = np.log(powers[:, 0] / powers.sum(axis=1))
        # Its logarithm counts for at most one standard error, so that it only settles close calls.
        z += np.clip((roughness[0] - roughness) / 2, -1, 1)
        if winner := int(np.argmax(z >= z.max() - TIE)):
            fit, fits = fit.with_terms(trials[winner]), []
    return fit


def one_of_each(fit: Fit, settled: Collection[str]) -> Fit:
    """Where two picks measure one quantity, let one take the other's terms, if that costs little.

    Each may have come in for a different curve or product, which hides them from `proxy`.
    """
    sample = fit.sample
    picks = _numeric_signals(fit)
    if len(picks) < 2 or not sample.problem.distinct or sample.problem.target.classes:
        return fit
    vectors = sample.vectors(picks)
    for pair in map(list, combinations(range(len(picks)), 2)):
        first, second = (picks[place] for place in pair)
        if (
            first.column == second.column
            or not {first.column, second.column} <= fit.columns
            or not copies_in_time(vectors[pair])[0]
        ):
            continue
        effects = np.array([fit.involving(one.column) * fit.slopes for one in (first, second)])
        if correlations(effects @ fit.levels[:-1])[0] < -KINSHIP:  # Their difference matters.
            continue
        trials = []
        for old, new in pair, pair[::-1]:
            shift, scale = (float(x[1]) for x in _conversions(vectors[[old, new]]))
            like = Likeness(shift, scale, 0)
            terms = (with_signal(t, picks[old], picks[new], like, sample) for t in fit.terms)
            if picks[old].column not in settled:
                trials.append(fit.with_terms(list(dict.fromkeys(terms))))
        best = min(trials, key=lambda trial: trial.in_levels[1], default=fit)
        if best.in_levels[1] < fit.in_levels[1] + SMALL * (1 - fit.in_levels[1]):
            fit = best
    return fit


def proxy(fit: Fit, settled: Collection[str]) -> str | None:
    """The pick, if any, that only cancels the sensor noise of another.

    Such a tag moves with a true driver, and once that noise is averaged away it has no effect to
    speak of: either its effect is tiny, or it has clearly faded. A near-copy counts as well.
    """
    groups = sorted({tuple(sorted(columns_of([term]))) for term in fit.terms})
    if len(groups) < 2:
        return None
    owned = np.array([[tuple(sorted(columns_of([t]))) == g for t in fit.terms] for g in groups])
    slow = fit.regression.denoised
    vectors = slow.vectors(fit.terms)
    denoised = Fit.of_vectors(slow, np.vstack([(owned * fit.slopes) @ vectors, slow.target]))
    errors = np.sqrt(inverse_diagonal(denoised.gram[:-1, :-1]) * denoised.left / len(slow))
    effects = denoised.levels[:-1] - denoised.levels[:-1].mean(axis=1, keepdims=True)
    gram, slopes = effects @ effects.T, denoised.slopes
    shares = slopes**2 / inverse_diagonal(gram) / max(slopes @ gram @ slopes, 1e-300)
    # Each slope would be 1 if the effect were the same without the noise. Less than a share is
    # left, by a margin that grows with the error, and what is left is not beyond doubt.
    faded = (slopes + errors**2 < FADED) & (slopes < LASTING * errors)
    firsts = owned.argmax(axis=1)
    vectors = vectors[firsts]
    signals = slow.vectors([signal_of(fit.terms[place]) for place in firsts])
    for place in np.argsort(shares, kind="stable"):
        column, *partners = groups[place]
        if partners or column in settled or sum(column in group for group in groups) > 1:
            continue
        order = np.roll(np.arange(len(groups)), -place)  # with this pick first
        # Of two similar tags whose difference matters, neither has much effect of its own.
        opposed = correlations((effects * slopes[:, None])[order]).min() <= -SIMILAR
        likeness = (
            max(np.abs(changes_alike(x[order])).max() for x in (vectors, signals))
            if shares[place] < SMALL or faded[place]
            else 0
        )
        tiny = shares[place] < (SMALL if likeness >= SIMILAR else TINY) and not opposed
        if fit.sample.problem.distinct and copies_in_time(effects[order], slopes[order]).any():
            return column
        marginal = fit.worth(fit.involving(column)) < CONCLUSIVE * strictest(fit.regression)
        if sum([likeness >= KINSHIP, tiny, faded[place]]) >= 2 or (tiny and marginal):
            return column
    return None


def _numeric_signals(fit: Fit) -> list[Term]:
    return [signal_of(term) for term in main_responses(fit) if term.basis == "plain"]


def _conversions(vectors: Floats) -> tuple[Floats, Floats]:
    """The shift and scale that give the first vector the mean, spread and sign of each."""
    scales = vectors.std(axis=1) / vectors[0].std() * np.sign(np.r_[1, correlations(vectors)])
    return vectors.mean(axis=1) - scales * vectors[0].mean(), scales


def _relatives(sample: Sample, pick: Term) -> list[Term]:
    """The signals whose changes are most like a pick's, in order of precedence."""
    columns, changes, precedence = sample.owners, sample.changes, sample.record.precedence
    own = np.flatnonzero(columns == sample.column(pick))
    likeness = np.round(np.abs(changes @ changes[own[sample.signals(own).index(pick)]]), 4)
    others = (columns >= 0) & (columns != sample.column(pick)) & (sample.forms < 0)
    kin = np.flatnonzero((likeness >= KINSHIP) & others)
    kin = kin[np.lexsort((precedence[columns[kin]], -likeness[kin]))]
    close = np.array(
        [name in sample.problem.near for name in sample.record.names[columns[kin]]], bool
    )
    kin = np.union1d(kin[:RIVALS], kin[close][:RIVALS])
    return sample.signals(kin[np.argsort(precedence[columns[kin]], kind="stable")])


def _advantage(fit: Fit, own: np.ndarray, trials: Sequence[Sequence[Term]]) -> Floats:
    """Vuong's z for each set of terms against the first: positive if it leaves less.

    The sets differ from the fit's only in the `own` places.
    """
    rest = np.append(~own, False)
    differing = [terms[place] for terms in trials for place in np.flatnonzero(own).tolist()]
    vectors = np.vstack([fit.whitener(fit.regression.vectors(differing)), fit.whites[-1]])
    given = fit.whites[rest]
    vectors -= solve(fit.gram[np.ix_(rest, rest)], given @ vectors.T).T @ given
    target, losses = vectors[-1], []
    for group in np.split(vectors[:-1], len(trials)):
        losses.append((target - solve(group @ group.T, group @ target) @ group) ** 2)
    gains = losses[0] - np.array(losses)
    rounding = EXACT * (target @ target) + 1e-300
    return gains.sum(axis=1) / (np.sqrt(np.einsum("ij,ij->i", gains, gains)) + rounding)
