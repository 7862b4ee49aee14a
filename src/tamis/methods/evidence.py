"""How much speaks for each tag, and whether a pick holds in every period."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.methods.copies import changes_alike
from tamis.methods.path import Pick
from tamis.methods.problem import Problem
from tamis.methods.series.bars import searched, strictest
from tamis.methods.series.checks import FALSE_ALARM, chance, discounted, support
from tamis.methods.series.fit import Fit, regressions
from tamis.methods.series.picks import terms_of
from tamis.methods.series.responses import cost
from tamis.methods.series.roles import follows
from tamis.methods.series.sample import Sample
from tamis.methods.series.screen import profiles, screen, shortlist
from tamis.methods.series.signals import level_counts
from tamis.methods.series.tuning import tuned
from tamis.model.terms import Term
from tamis.rows.noise import EXACT
from tamis.scores.least_squares import solve

IN_STEP = 0.8  # Changes correlate less than the levels of the same near-copies, by their noise.
BATCH, BATCH_CELLS = 32, 2**21  # signals that are examined at a time; fewer on a long record
PERIODS = 4  # in which a pick is tested again. Each keeps about half of its overall z.
QUICK_CELLS = 2**19  # cells that are examined unless the examination is to be thorough


@dataclass(frozen=True)
class Evidence:
    """An entry for each column, at its best response.

    Attributes:
        z: The evidence in standard deviations of chance. NaN for a constant or empty column.
        p_alone: The chance of so much from one unrelated tag, allowing for the search over lags.
        rank: 1 for the highest z.
        terms: The form in which the column does best.
        barred: Whether it follows the target, where only upstream columns are wanted.
    """

    z: Floats
    p_alone: Floats
    rank: Ints
    terms: Sequence[Term]
    barred: Bools

    @property
    def p_values(self) -> Floats:
        """The chance of so much from any of so many unrelated tags."""
        return np.minimum(self.p_alone * len(self.z), 1)

    @property
    def order(self) -> Ints:
        """The columns that may be picked, the best first."""
        order = np.argsort(self.rank)
        return order[~(np.isnan(self.z) | self.barred)[order]]

    @property
    def significant(self) -> Bools:
        return (self.p_values <= FALSE_ALARM) & ~self.barred


def evidence(
    problem: Problem,
    picks: Sequence[Pick] = (),
    columns: Collection[int] = (),
    thorough: bool = True,
) -> Evidence:
    """What each column adds to the picks, or says alone if there are none.

    Tags are examined exactly from the top of the screen down, until none is significant, and so
    are the `columns` asked for. The others keep the screen's estimate. Unless `thorough`, that
    goes for all but the first few dozen tags of a long record.
    """
    sample, names = problem.shared(Sample), problem.record.names
    z, terms = np.full(len(names), np.nan), [Term(name, sample.timeline.horizon) for name in names]
    size, owners = int(np.clip(BATCH_CELLS // sample.record.n_rows, 4, BATCH)), sample.owners
    barred = np.zeros(len(names), bool)
    costs, fits = np.zeros(len(names)), fits_of(problem, picks)
    for fit in fits:
        estimates, bar = screen(fit), strictest(fit.regression)
        order = shortlist(sample, estimates, len(owners))
        asked = np.isin(owners[order], list(columns))
        order = np.r_[order[asked], order[~asked]]
        batch: Floats = np.zeros(1)
        done, most = 0, len(order) if thorough else max(QUICK_CELLS // len(sample), size)
        while done < len(order) and (
            done <= asked.sum() or (done + size <= most and batch.max() ** 2 >= bar)
        ):
            found = profiles(fit, sample.signals(order[done : done + size]))
            for profile in found if problem.upstream else ():
                barred[sample.column(profile.term)] |= follows(fit, profile)
            best, batch = _examine(fit, [profile.term for profile in found], thorough)
            for term, value in zip(best, batch, strict=True):
                if not z[column := sample.column(term)] >= value:
                    z[column], costs[column] = value, cost(term)
                    terms[column] = terms_of(sample, [term], [term.column])[0]
            done += size
        rest = order[done:]  # They keep their order, below those examined.
        scale = min(np.median(batch) / estimates[rest].max(initial=1e-300), 1)
        np.fmax.at(z, owners[rest], scale * estimates[rest])
    paid = np.sqrt(np.maximum(z**2 - costs, 0)).tolist()
    tests = searched(fits[0].regression) * np.maximum(level_counts(problem.record), 1)
    p_alone = np.minimum(np.array(list(map(chance, paid))) * tests, 1)
    return Evidence(z, p_alone, np.argsort(problem.record.ranking(z)) + 1, terms, barred)


def fits_of(problem: Problem, picks: Sequence[Pick]) -> list[Fit]:
    """The fit of these picks to each output of the target."""
    sample = problem.shared(Sample)
    terms = sample.expanded(term for pick in picks for term in pick.forms(problem.record))
    return [Fit.of(regression, terms) for regression in regressions(sample)]


def steadiness(problem: Problem, picks: Sequence[Pick]) -> Floats:
    """Picks × periods: the z value of each pick's effect, beside the other picks'.

    The periods split the training rows evenly. A value is positive where the effect has the
    direction that it has overall, and 2 or more where that is clear from the period alone.
    """
    sample = problem.shared(Sample)
    ticks = sample.timeline.ticks
    starts = np.sort(ticks[problem.rows.positions])[
        np.arange(1, PERIODS) * len(problem.rows) // PERIODS
    ]
    decimation = 1 if problem.target.classes else sample.decimation
    period = starts.searchsorted(
        ticks[sample.rows[len(sample) % decimation :: decimation]], "right"
    )
    products, variances = np.zeros((2, len(picks), PERIODS))
    for fit in fits_of(problem, picks):
        left = fit.residual
        noise = np.bincount(period, left**2, PERIODS) + EXACT * fit.whites[-1].var() + 1e-300
        precision = np.bincount(period, minlength=PERIODS) / noise
        for place, pick in enumerate(picks):
            effect = fit.own_weights(fit.involving(problem.record.names[pick.column])) @ fit.whites
            products[place] += precision * np.bincount(period, effect * (left + effect), PERIODS)
            variances[place] += precision * np.bincount(period, effect**2, PERIODS)
    return products / np.sqrt(np.maximum(variances, 1e-300))


def moves_with(problem: Problem, column: int, suspects: Sequence[int]) -> Bools:
    """Which suspects follow a column in the short term too, and not only in their drift."""
    sample = problem.shared(Sample)
    names = problem.record.names[[column, *suspects]]
    vectors = sample.vectors([sample.expanded([Term(name)])[0] for name in names])
    sample.retain()
    return np.abs(changes_alike(vectors)) >= IN_STEP


def _examine(fit: Fit, terms: list[Term], tune: bool) -> tuple[list[Term], Floats]:
    """Each term, perhaps tuned, and its z beside the fit's terms."""
    found = []
    bar, n_terms = strictest(fit.regression), len(fit.terms)
    gains = fit.gains(terms) * (not fit.exact)
    for place in np.flatnonzero(gains >= bar / 2) if tune else ():
        terms[place], gains[place] = tuned(fit, terms[place])
    vectors = fit.regression.vectors(terms)
    whites = fit.whitener(vectors.copy())
    projections = solve(fit.gram[:-1, :-1], fit.whites[:-1] @ whites.T).T
    vectors = vectors - projections @ fit.levels[:-1]
    whites = whites - projections @ fit.whites[:-1]
    for vector, white, z2 in zip(vectors, whites, gains, strict=True):
        if bar / 2 <= z2 < 2 * bar:  # a close call, so the slower test decides
            slope = white @ fit.residual / (white @ white)
            z2 = support(fit.unexplained, vector, slope, n_terms, fit.regression.blanks)
        elif z2 >= bar:
            z2 = discounted(max(np.exp(-z2 / fit.freedom), EXACT), white, fit.residual, n_terms)
        found.append(np.sqrt(abs(z2)))
    fit.sample.retain()
    return terms, np.array(found)
