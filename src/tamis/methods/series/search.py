"""Rounds of screening and stepwise regression, each under a better model of the noise."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tamis.methods.copies import copies_in_time
from tamis.methods.series.bars import CONCLUSIVE, needed, strictest
from tamis.methods.series.fit import MATERIAL, Fit
from tamis.methods.series.responses import Response
from tamis.methods.series.roles import follows, pick_follows
from tamis.methods.series.screen import profiles, screen, shortlist, varying_gains
from tamis.methods.series.shapes import curves, main_responses, products, shapes, signal_of
from tamis.methods.series.tuning import COARSEST, tuned
from tamis.model.terms import Term, columns_of
from tamis.scores.vectors import correlations

SHORTLIST = 32  # signals that are screened again step by step
FINALISTS = 12  # of those, the ones that are fitted exactly
SUSPECTS = 3  # signals whose gain may vary, and the partners of each
MASKED = 0.9  # A term that cuts the unwhitened residual's variance to this share may be masked.
REVEALING = 0.05  # of the whitened squares. Such a term is kept, as it sharpens later tests.
QUIETER = 0.9  # the share of its noise that a fit keeps, for its terms to be tuned again
RETRY = 1.5  # times the gain with which a proposal failed, for it to be tried again
TRIAL = 0.4  # of the z² that a tag needs. With so much it may enter on trial, to be retested.
FEWEST_FOR_TRIAL = 80  # readings
# Bounds a search that keeps changing. It ends sooner once a round changes nothing.
MOST_ROUNDS = 24
UNCHANGED = 0.95  # Residuals that correlate so well share 90% of their variance, and one screen.
MOST_REFUSALS = 3  # in a round


class Search:
    """The search for the drivers of one output, at one decimation.

    Args:
        start: The fit to begin with.
        settled: The columns that stay, whatever their evidence.
        frozen: The terms that stay as they are, since they were tuned on finer readings.

    Attributes:
        followers: The signals that were passed over for moving after the target, by column.
        tested: The evidence for each term of a new column that came near to the bar.
    """

    def __init__(
        self, start: Fit, settled: Iterable[str] = (), frozen: Iterable[Term] = ()
    ) -> None:
        self.fit, self._sample = start, start.sample
        self._settled, self._frozen = set(settled), set(frozen)
        self.followers: dict[str, Term] = {}
        self.tested: dict[Term, float] = {}
        self._refused: set[str | Term] = set()
        self._tuned_at: dict[Term, float] = {}
        self._failed: dict[Hashable, float] = {}
        self._trials = len(start.regression) >= FEWEST_FOR_TRIAL

    def run(self, recruit: bool = True, pool: Sequence[Term] = ()) -> Fit:
        """Go on until a round changes nothing. Only `recruit` screens the table for new tags."""
        screened = varied = None
        fastest = self.fit.regression.decimation <= self._sample.decimation
        for _ in range(MOST_ROUNDS):
            if self.fit.exact:
                break
            if recruit and _has_changed(self.fit, screened):
                pool, screened = self._shortlist(), self.fit
            if self._grow(self._proposals(pool)) or self._grow(self._further()):
                self._retune()
                continue
            if recruit and fastest and _has_changed(self.fit, varied):
                varied = self.fit
                if self._grow(self._varying()):
                    continue
            if not (self._prune() or self._unmask()):
                return self.fit
        self._prune()
        return self.fit

    def shape(self) -> Fit:
        """Only add curves and products of the chosen columns."""
        for _ in range(MOST_ROUNDS):
            if self.fit.exact or not self._grow(shapes(self.fit)):
                break
            self._retune()
        return self.fit

    def settle(self) -> Fit:
        """Tune the terms, and try further ones, of the chosen columns only."""
        self._retune()
        return self.run(recruit=False)

    def _shortlist(self) -> list[Term]:
        """The signals that seem to explain most of what is left."""
        sample, passed = self._sample, {*self.followers, *self.fit.columns}
        pool = sample.signals(shortlist(sample, screen(self.fit), SHORTLIST, passed))
        sample.retain(columns_of([*pool, *self.fit.terms]))
        return pool

    def _proposals(self, pool: Sequence[Term]) -> list[Term]:
        """The best response of the likeliest new signals, but for those that follow the target."""
        known = self.fit.columns | self._refused | self.followers.keys()
        found = profiles(self.fit, [signal for signal in pool if signal.column not in known])
        found.sort(key=lambda profile: -round(profile.z, 3))
        proposals: list[Term] = []
        for profile in found:
            if follows(self.fit, profile):
                self.followers[profile.term.column] = signal_of(profile.term)
            elif len(proposals) < FINALISTS:
                proposals.append(profile.term)
        return proposals

    def _further(self) -> list[Term]:
        """Curves, products and second responses of the chosen columns."""
        signals = [signal_of(term) for term in main_responses(self.fit)]
        return [*shapes(self.fit), *(profile.term for profile in profiles(self.fit, signals))]

    def _varying(self) -> list[Term]:
        """Curves of the signals whose gain varies, and products with what it varies with."""
        fit, sample = self.fit, self._sample
        z, lags, widths = varying_gains(fit)
        places = shortlist(sample, z, SUSPECTS, self.followers)
        places = places[z[places] ** 2 >= strictest(fit.regression)]
        suspects = [
            Response(int(lags[place]), widths[place] / 8).given_to(signal, sample)
            for place, signal in zip(places, sample.signals(places), strict=True)
        ]
        found = curves(sample, suspects)
        for suspect, width in zip(suspects, widths[places].tolist(), strict=True):
            decimation = max(width // max(int(sample.spacing), 1) // fit.regression.decimation, 1)
            partners = [*_partners(fit, suspect, decimation), *suspects, *main_responses(fit)]
            found += products(sample, ((suspect, one) for one in partners if one.origin is None))
        return found

    def _grow(self, proposals: Sequence[Term]) -> bool:
        """Add the best proposal that passes, and then those that it takes little from."""
        proposals = [
            term
            for term in dict.fromkeys(proposals)
            if term not in self.fit.terms and self._refused.isdisjoint([term, *columns_of([term])])
        ]
        start, refusals = self.fit, 0
        gains = start.gains(proposals)
        bars = np.array([self._bar(term) for term in proposals])
        for place in np.argsort(-np.round(gains - bars, 3), kind="stable"):
            term, gain, bar = proposals[place], gains[place], bars[place]
            if gain < TRIAL * bar or refusals >= MOST_REFUSALS:
                break
            if self.fit is not start and (
                not self._new(term) or self.fit.gains([term])[0] < max(gain / 2, bar)
            ):
                continue
            if gain < self._failed.get(term.kind, 0) * RETRY:
                continue
            if admitted := self._admitted(term, gain):
                self.fit = self.fit.with_terms([*self.fit.terms, admitted])
                self._tuned_at[admitted] = self.fit.regression.loss(self.fit.left)
            else:
                self._failed[term.kind], refusals = gain, refusals + 1
        return self.fit is not start

    def _new(self, term: Term) -> set[str]:
        return set(columns_of([term])) - self.fit.columns

    def _bar(self, term: Term) -> float:
        return needed(self.fit, term, self._new(term) - self._settled)

    def _admitted(self, term: Term, gain: float) -> Term | None:
        """The term, once tuned, if it has the evidence and repeats no other."""
        fit, bar, new = self.fit, self._bar(term), self._new(term)
        # Until a term is in, the whitener takes its slow effect for noise and hides it.
        trial = fit.with_terms([*fit.terms, term], refit=False)
        masked = trial.unexplained.var() < MASKED * fit.unexplained.var()
        if gain < bar * (1 + TRIAL) / 2 and not masked:
            return None
        if not new and gain < REVEALING * fit.freedom and trial.shares()[-1] < MATERIAL:
            return None
        term, gain = tuned(fit, term)
        if term in fit.terms:
            return None
        trial, bar = fit.with_terms([*fit.terms, term], refit=False), self._bar(term)
        if masked and self._trials and (fit.terms or gain >= bar):
            # Slow drivers mask each other too, so it comes in on trial, unless most of its gain
            # is put down to an event or a cycle.
            bar = min(bar, TRIAL * max(bar, gain))
        elif gain < bar and not new:
            return None
        evidence = trial.evidence(np.arange(len(trial.terms)) == len(fit.terms))
        if new:
            self.tested[term] = evidence
        distinct = self._sample.problem.distinct and new and not term.times
        copy = distinct and copies_in_time(trial.levels[-2::-1], trial.slopes[::-1]).any()
        return term if evidence >= bar and not copy else None

    def _retune(self) -> None:
        """Tune each term beside the others, and drop those that the others have made spare."""
        fit = self.fit
        noise = fit.regression.loss(fit.left)
        for place, term in enumerate(fit.terms):
            # The best response moves little unless the noise has fallen since it was tuned.
            if term not in self._frozen and noise < QUIETER * self._tuned_at.get(term, np.inf):
                better = tuned(fit, term, COARSEST / 2, term)[0]
                self._tuned_at[better] = noise
                fit = fit.with_terms([*fit.terms[:place], better, *fit.terms[place + 1 :]], False)
        self.fit = self.fit.with_terms(list(dict.fromkeys(fit.terms)))
        while (spare := self._spare()) is not None:
            self._refused.add(spare)
            self.fit = self.fit.with_terms([term for term in self.fit.terms if term != spare])

    def _spare(self) -> Term | None:
        """The term that adds least, if that is too little even for a trial."""
        fit, margins = self.fit, {}
        for place, term in enumerate(fit.terms):
            lost = fit.columns - set(columns_of(fit.terms[:place] + fit.terms[place + 1 :]))
            if term not in self._frozen and not lost & self._settled:
                worth = fit.worth(np.arange(len(fit.terms)) == place)
                margins[term] = worth - TRIAL * needed(fit, term, ())
        weakest = min(margins, key=margins.__getitem__, default=None)
        return weakest if weakest and margins[weakest] < 0 else None

    def _prune(self) -> bool:
        """Drop all tags that fall short, and tell if there were any. That ends the trials."""
        before = self.fit
        while (column := self._weakest()) is not None:
            self._trials = False
            self._refused.add(column)
            self.fit = self.fit.with_terms(self.fit.terms_without(column))
        return self.fit is not before

    def _unmask(self) -> bool:
        """Drop a pick that shows itself as a follower now that the others are in."""
        for signal in map(signal_of, main_responses(self.fit)):
            if signal.column not in self._settled and pick_follows(self.fit, signal):
                self.followers[signal.column] = signal
                self.fit = self.fit.with_terms(self.fit.terms_without(signal.column))
                return True
        return False

    def _weakest(self) -> str | None:
        """The tag that falls furthest short now that all are in, if any does.

        Spurious tags can each look significant, by fitting a drift together. So the weakest are
        also taken out one after another, and together must have the evidence for all of them.
        """
        fit, surplus = self.fit, 0.0
        usual = strictest(fit.regression)
        proven = {term.column for term, z2 in self.tested.items() if z2 >= CONCLUSIVE * usual}
        unproven = [
            column
            for column in sorted(fit.columns - self._settled)
            if column not in proven or fit.worth(fit.involving(column)) < CONCLUSIVE * usual
        ]
        margins = dict(zip(unproven, map(partial(_margin, fit), unproven), strict=True))
        for column in sorted(margins, key=margins.__getitem__):
            if column in fit.columns:
                surplus += margins[column] if fit is self.fit else _margin(fit, column)
            if surplus < 0:
                return column
            if surplus > 2 * usual:
                break
            fit = fit.with_terms(fit.terms_without(column))
        return None


def _has_changed(fit: Fit, screened: Fit | None) -> bool:
    """Whether the residual differs enough from the one last screened to rank tags anew."""
    if screened is None:
        return True
    if fit.terms == screened.terms:
        return False
    likeness = (
        correlations(np.array([fit.residual, screened.residual]))[0],
        correlations(np.array([fit.unexplained, screened.unexplained]))[0],
    )
    return min(likeness) < UNCHANGED


def _margin(fit: Fit, column: str) -> float:
    """The z² that a tag has to spare. Each further term of it has to pay for its freedom."""
    some = fit.involving(column)
    own = [term for term, mine in zip(fit.terms, some, strict=True) if mine]
    bar = min(needed(fit, term, [column]) for term in own)
    return fit.evidence(some) - bar - np.log(len(fit.regression)) * (len(own) - 1)


def _partners(fit: Fit, suspect: Term, decimation: int) -> list[Term]:
    """The signals that best explain the gain of a suspect, as it varies from reading to reading."""
    slow = Fit.of(fit.regression.decimated(decimation), fit.terms) if decimation > 1 else fit
    gain = slow.residual * slow.whitener(slow.regression.vectors([suspect]))[0]
    plain = replace(slow.regression.decimated(1), weights=None)
    explained = Fit.of_vectors(plain, gain[None] / (gain.std() or 1))
    sample = fit.sample
    signals = sample.signals(shortlist(sample, screen(explained), SUSPECTS, [suspect.column]))
    return [profile.term for profile in profiles(explained, signals)]
