"""Rounds of screening and stepwise regression, each under a better model of the noise."""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Floats
from tamis.methods.series.checks import FALSE_ALARM, correlations, repeats, support, threshold
from tamis.methods.series.fit import Fit
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import screen
from tamis.methods.series.signals import Input, Signal
from tamis.methods.series.stepwise import Prices, Stepwise

SHORTLIST = 96  # signals that are screened again step by step
SHORTLIST_CELLS = 2**23  # fewer of them if the record is long
FINALISTS = 12  # signals that are fitted exactly
SMALLEST_SHARE = 0.002  # of the whitened squares left, for an input to be worth having
MOST_ROUNDS = 16
MOST_REFUSALS = 3  # in a round
TRIAL = 0.3  # the share of the evidence that gets a tag a trial
FEWEST_FOR_TRIAL = 80  # readings
BEYOND_DOUBT = 10  # times the evidence that is needed
BLURRED = 4  # At a slower pace, delays one step apart look alike.
SETTLED = -1e9  # the price of a column that has to be there


class Search:
    """The search for the drivers of one output, at one pace.

    Args:
        sample: The readings.
        output: Which of its outputs to explain.
        start: Inputs to begin with. Their tags stay.
        frozen: Whether their lags and windows stay too.
    """

    def __init__(self, sample: Sample, output: int, start: Sequence[Input], frozen: bool) -> None:
        self._sample, self._target = sample, sample.outputs[output]
        self._settled = {*sample.problem.keep, *(one.signal.column for one in start)}
        floor = SMALLEST_SHARE * len(sample.slots) / np.sqrt(sample.pace)
        # Little gets a tag a hearing: the test that follows can find much more.
        first = np.full(sample.record.n_columns, max(sample.needed(0) * TRIAL, floor))
        first[list(self._settled)] = SETTLED
        further = max(threshold(FALSE_ALARM / sample.searched(0, 1)), floor)
        self._further = further
        self._heard: dict[Input, Floats] = {}  # the values of this round's inputs
        self._prices = Prices(first, further * TRIAL, start) if frozen else Prices(first, further)
        self._fit = Fit.of(sample, self._target, start)
        self._n_finalists = int(np.clip(2**17 // len(sample.slots), FINALISTS, SHORTLIST // 2))
        self._refusals, self._trials = 0, len(sample) >= FEWEST_FOR_TRIAL

    def run(self, recruit: bool = True) -> Fit:
        """Go on until a round changes no tag and gains little. Only `recruit` tries new tags."""
        sample, screened = self._sample, None
        listed: list[Signal] = []
        for _ in range(MOST_ROUNDS):
            before, self._refusals = self._fit, 0
            self._heard = dict(zip(before.inputs, before.levels, strict=False))
            if before.exact:
                break
            if recruit and self._is_news(before, screened):
                listed, screened = self._shortlist(), before
            inputs = Stepwise(sample, before, self._edges(listed), self._prices).run(self._admit)
            self._fit = before.with_inputs(sample, inputs)
            gain = len(sample) * np.log(before.left / self._fit.left)
            if self._fit.columns == before.columns:
                if gain >= self._further:
                    listed = []  # Only delays are left to settle, unless that brings news.
                elif not self._prune():
                    break
        else:
            self._prune()
        return self._fit

    @staticmethod
    def _is_news(fit: Fit, screened: Fit | None) -> bool:
        """Whether the residual differs enough from the one last screened to rank tags anew."""
        if screened is None or fit.left < 0.95 * screened.left:
            return True
        changed = fit.columns != screened.columns
        return changed and correlations(np.array([fit.unexplained, screened.unexplained]))[0] < 0.95

    def _shortlist(self) -> list[Signal]:
        """The signals that seem to explain most of what is left."""
        columns, forms, lines = self._sample.overview
        peaks = screen(self._sample, lines, self._fit)
        count = np.clip(SHORTLIST_CELLS // (self._sample.slots[-1] + 1), FINALISTS, SHORTLIST)
        if lines.width <= self._sample.pace:  # A look at single steps would tell no more.
            count = min(count, self._n_finalists)
        places = peaks.best(self._sample.record, columns, count)
        return [Signal(int(columns[place]), int(forms[place])) for place in places]

    def _edges(self, listed: Sequence[Signal]) -> dict[Signal, set[int]]:
        """Where windows may start or end: around the chosen ones, and at the residual's peaks."""
        sample = self._sample
        edges = {s: {0, 1} for column in sample.problem.keep for s in sample.signals(column)}
        shifts = (0,) if self._prices.fixed and sample.pace > BLURRED else (-1, 0, 1)
        for signal, lag, window in self._fit.inputs:
            for sibling in sample.signals(signal.column) if signal.form >= 0 else [signal]:
                cuts = edges.setdefault(sibling, {0})
                cuts.update(edge + shift for edge in (lag, lag + window) for shift in shifts)
        pool = list(dict.fromkeys([*edges, *listed]))
        sample.retain(pool)
        if pool:
            peaks = screen(sample, sample.lines(pool), self._fit)
            columns = np.array([-1 if signal in edges else signal.column for signal in pool])
            finalists = peaks.best(sample.record, columns, self._n_finalists)
            for place in [*range(len(edges)), *finalists]:
                for lag, window in peaks.spans(place, pool[place].form >= 0):
                    edges.setdefault(pool[place], set()).update((lag, lag + window))
        return {s: {e for e in cuts if 0 <= e <= sample.max_lag + 1} for s, cuts in edges.items()}

    def _admit(self, new: Input, others: Sequence[Input], shadow: Floats, slopes: Floats) -> bool:
        """Whether a new input has the evidence, and repeats no other. See `Stepwise.run`."""
        sample, column = self._sample, new.signal.column
        further = any(one.signal.column == column for one in others)
        if self._prices.further == self._further if further else column in self._settled:
            return True
        if not further and self._refusals >= MOST_REFUSALS:
            return False
        unheard = [one for one in (*others, new) if one not in self._heard]
        self._heard.update(zip(unheard, sample.values(unheard), strict=True))
        lines = np.array([self._heard[one] for one in (*others, new)])
        line, residual = lines[-1] - shadow @ lines[:-1], self._target - slopes @ lines[:-1]
        white, left = self._fit.whitener(np.array([line, residual]))
        slope = white @ left / max(white @ white, 1e-300)
        # Until an input is in, the whitener takes its slow effect for noise and hides it.
        masked = (residual - slope * line).var() < 0.9 * residual.var()
        if further:
            if len(sample) * slope * (white @ left) >= self._further * (left @ left):
                return True
            needed = self._further / 2  # A needless term costs little, and this one explains much.
            return masked and support(residual, line, slope, len(others), sample.blanks) >= needed
        needed = sample.needed(column, new.window)
        if others and masked:  # Slow drivers mask each other too, so it comes in on trial.
            needed *= TRIAL if self._trials else 1
        if support(residual, line, slope, len(others), sample.blanks, needed) < needed:
            self._refusals += 1
            return False
        return not (
            sample.problem.distinct and repeats(lines, np.r_[slopes - slope * shadow, slope])
        )

    def _prune(self) -> bool:
        """Drop all tags that fall short, and tell if there were any. That ends the trials."""
        before = self._fit
        while self._drop_weakest():
            self._trials = False
        return self._fit is not before

    def _drop_weakest(self) -> bool:
        """Drop the tag that falls furthest short now that all are in, if any does.

        Coincidences can vouch for each other, by fitting a drift between them. So the weakest are
        also taken out one after another, and together must have the evidence for all of them.
        """
        fit, surplus = self._fit, 0.0
        doubted = filter(self._is_in_doubt, sorted(fit.columns - self._settled))
        margins = {column: self._margin(fit, column) for column in doubted}
        for column in sorted(margins, key=margins.__getitem__):
            surplus += margins[column] if fit is self._fit else self._margin(fit, column)
            if surplus < 0:
                self._prices.first[column] = np.inf
                self._fit = self._fit.with_inputs(self._sample, self._fit.inputs_without(column))
                return True
            if surplus > 2 * self._sample.needed(column):
                break
            fit = fit.with_inputs(self._sample, fit.inputs_without(column))
        return False

    def _is_in_doubt(self, column: int) -> bool:
        """Whether a tag could fall short, judged without fitting the noise anew."""
        weights = self._fit.own_weights(column)
        z2 = len(self._sample) * np.log1p(abs(weights @ self._fit.gram @ weights) / self._fit.left)
        return bool(z2 < BEYOND_DOUBT * self._sample.needed(column))

    def _margin(self, fit: Fit, column: int) -> float:
        """The z² that a tag has to spare, beside the others."""
        sample, line = self._sample, fit.own_weights(column) @ fit.levels
        evidence = support(fit.unexplained + line, line, 1.0, len(fit.inputs) - 1, sample.blanks)
        window = min(one.window for one in fit.inputs if one.signal.column == column)
        return evidence - sample.needed(column, window)
