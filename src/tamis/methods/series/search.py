"""Rounds of screening and stepwise regression, each under a better model of the noise."""

from collections.abc import Collection, Sequence

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.methods.copies import SIMILAR
from tamis.methods.series.checks import FALSE_ALARM, likeness, support, threshold
from tamis.methods.series.fit import Fit
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import Peaks, screen
from tamis.methods.series.signals import Input, Signal
from tamis.methods.series.stepwise import Prices, Stepwise

SHORTLIST = 96  # signals that are screened again at every step
FINALISTS = 16  # signals that are fitted exactly
SMALLEST_SHARE = 0.002  # of the whitened squares left, for an input to be worth having
MOST_ROUNDS = 16
KEPT = -1e9  # the price of a kept column
DEBUG = False


class Search:
    """The search for the drivers of one output."""

    def __init__(self, sample: Sample, target: Floats, near: Collection[int] = ()) -> None:
        self.sample, self.target, self.near = sample, target, near
        tests = (sample.max_lag + 1) * len(sample.outputs)
        floor, self.needed = SMALLEST_SHARE * len(sample), sample.needed
        first = np.maximum(self.needed / 2, floor)
        first[list(sample.problem.keep)] = KEPT
        self.prices = Prices(first, max(threshold(FALSE_ALARM / tests), floor))
        self._seen: set[Signal] = set()
        self._banned: set[int] = set()

    def run(self) -> Fit:
        sample = self.sample
        fit = Fit.of(sample, self.target, [])
        tried = {()}
        for _ in range(MOST_ROUNDS):
            if fit.exact:
                break
            edges = self._edges(fit)
            if not edges:
                break
            self._fit, self._refusals = fit, 0
            inputs = Stepwise(sample, fit, edges, self.prices).run(self._admit)
            if tuple(inputs) not in tried:
                tried.add(tuple(inputs))
                fit = Fit.of(sample, self.target, inputs, fit.whitener)
            else:
                pruned = self._pruned(fit)
                if pruned is fit:
                    break
                fit = pruned
            if DEBUG:
                print([(sample.record.names[i.signal.column], i.lag, i.window) for i in fit.inputs])
        return fit

    def _edges(self, fit: Fit) -> dict[Signal, set[int]]:
        sample, white = self.sample, fit.residual
        edges: dict[Signal, set[int]] = {}
        for signal, lag, window in fit.inputs:
            for sibling in sample.signals(signal.column) if signal.form >= 0 else [signal]:
                cuts = edges.setdefault(sibling, {0, 1})
                cuts.update(edge + shift for edge in (lag, lag + window) for shift in (-1, 0, 1))
        kept = [s for column in sample.problem.keep for s in sample.signals(column)]
        edges |= {signal: {0, 1} for signal in kept if signal not in edges}
        pool = list(dict.fromkeys([*edges, *shortlist(sample, fit, SHORTLIST, self._banned)]))
        if not pool:
            return {}
        peaks = screen(sample, sample.lines(pool), fit.whitener, white)
        columns = np.array([signal.column for signal in pool])
        fresh = len(edges) + best(
            sample, Peaks(peaks.z[len(edges) :], *peaks[1:]), columns[len(edges) :], FINALISTS
        )
        for place in [*range(len(edges)), *fresh]:
            cuts = edges.setdefault(pool[place], set())
            for lag, window in peaks.spans(place, pool[place].form >= 0):
                cuts.update((lag, lag + window))
        return {s: {e for e in cuts if 0 <= e <= sample.max_lag + 1} for s, cuts in edges.items()}

    def _admit(self, new: Input, others: Sequence[Input], shadow: Floats, slopes: Floats) -> bool:
        column = new.signal.column
        if column in self.sample.problem.keep:
            return True
        if self._refusals >= 3:
            return False
        lines = self.sample.values([*others, new])
        line, residual = lines[-1] - shadow @ lines[:-1], self.target - slopes @ lines[:-1]
        white, left = self._fit.whitener(np.array([line, residual]))
        slope = white @ left / max(white @ white, 1e-300)
        if others and self.sample.problem.distinct:
            alike = likeness(lines[-1], lines[:-1])
            if ((np.abs(alike) >= SIMILAR) & (alike * slope * (slopes - slope * shadow) > 0)).any():
                self._banned.add(column)
                return False
        z2 = support(residual, line, slope, len(others))
        if DEBUG:
            print(
                "  admit",
                self.sample.record.names[column],
                new[1:],
                round(z2, 1),
                round(self.needed[column], 1),
            )
        passed = z2 >= self.needed[column]
        self._refusals += not passed
        return bool(passed)

    def _pruned(self, fit: Fit) -> Fit:
        strengths = supports(fit)
        margins = {
            c: z2 - self.needed[c]
            for c, z2 in strengths.items()
            if c not in self.sample.problem.keep
        }
        if not margins or min(margins.values()) >= 0:
            return fit
        weakest = min(margins, key=margins.__getitem__)
        self._banned.add(weakest)
        inputs = [one for one in fit.inputs if one.signal.column != weakest]
        return Fit.of(self.sample, self.target, inputs, fit.whitener)


def supports(fit: Fit) -> dict[int, float]:
    """The evidence for each chosen column, as z², given the others."""
    residual, found = np.r_[-fit.slopes, 1] @ fit.levels, {}
    for column in dict.fromkeys(one.signal.column for one in fit.inputs):
        line = fit.own_weights(column) @ fit.levels
        found[column] = support(residual + line, line, 1.0, len(fit.inputs) - 1)
    return found


def shortlist(sample: Sample, fit: Fit, count: int, banned: Collection[int] = ()) -> list[Signal]:
    """The signals that seem to explain most of what a fit leaves."""
    columns, forms, lines = sample.overview
    peaks = screen(sample, lines, fit.whitener, fit.residual)
    peaks.z[(columns < 0) | np.isin(columns, list(banned))] = np.nan
    return [Signal(int(columns[i]), int(forms[i])) for i in best(sample, peaks, columns, count)]


def best(sample: Sample, peaks: Peaks, columns: Ints, count: int) -> Ints:
    """The places of the highest peaks. Rounding leaves equal columns to be ordered by name."""
    z = peaks.z.max(axis=1)
    places = np.flatnonzero(~np.isnan(z))
    if len(places) > count:
        places = places[z[places] >= 0.99 * np.partition(z[places], -count)[-count]]
    rounded = np.round(np.log(z[places] + 1e-9), 3)
    return places[np.lexsort((sample.record.precedence[columns[places]], -rounded))[:count]]
