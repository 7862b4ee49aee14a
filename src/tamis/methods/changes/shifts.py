"""The test for a shift in one time series, which serves for levels, spreads and relations alike.

An autoregression learns in the good period how the series drifts. A shift then shows in its
one-step errors, as a jump that fades or as a lasting offset, and both are sought at every onset.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from tamis._kernels.series import past_sums
from tamis._kernels.shifts import shift_scores
from tamis.arrays import Bools, Floats, Ints
from tamis.rows.noise import EXACT, memory
from tamis.scores.least_squares import solve

OTHER, GOOD, LEAD_IN, BAD = range(4)  # the period of a reading
FEWEST_GOOD = 20  # readings, below which not even a spread is known within a third
STRETCHES = 16  # of the good period
EXCUSED = 2  # of those stretches may hold an extreme event without raising the threshold
SMOOTHED = 8  # readings: enough to tell a vector's own movement from its sensor's noise
CLIP = 4.0  # standard deviations, so that one jump is not taken for a new spread
WORTH_A_LOOK = 0.05  # A shift with a higher p-value in its own vector is not examined further.
LARGEST_Z = 1000.0  # for a vector that never moved before
FAR = 2.0  # standard deviations of the good period
ONSET_TOLERANCE = 9.0  # z²: the onsets within three standard errors of the best are all plausible


class Shift(NamedTuple):
    """The clearest shift of a vector.

    Attributes:
        z: Its size, in standard errors of ordinary drift.
        chance: Its p-value, allowing for every onset and length that was tried in this vector.
        onset: The likeliest reading at which it began.
        begun: The reading by which it had surely begun.
    """

    z: float = 0.0
    chance: float = 1.0
    onset: int = 0
    begun: int = 0


class Drift:
    """A vector's autoregression on some readings, with the memory that Schwarz's rule allows.

    Attributes:
        errors: The one-step error of every reading, with unit variance where it was fitted.
        shapes: What a lasting offset and a jump do to the errors, as `shift_scores` takes it.
    """

    def __init__(self, vector: Floats, periods: Ints, fitted: Bools) -> None:
        self._periods, self._fitted = periods, fitted
        self._n = n = int(fitted.sum())
        spans = memory(n)
        past = np.empty((len(spans) + 1, len(vector)))
        past_sums(vector, spans, past)
        past -= (past @ fitted / n)[:, None]
        gram = (past * fitted) @ past.T
        floor = EXACT * max(past[0] @ past[0], 1e-290)
        fits = [solve(gram[1:k, 1:k], gram[1:k, 0]) for k in range(1, len(gram) + 1)]
        left = np.array([max(gram[0, 0] - w @ gram[1 : len(w) + 1, 0], floor) for w in fits])
        k = int(np.argmin(n * np.log(left) + np.log(n) * np.arange(len(left))))
        self._past, self._gram = past[1 : k + 1], gram[1 : k + 1, 1 : k + 1]
        self._vector, self._scale = past[0], np.sqrt(left[k] / (n - k - 1))
        self.errors = (past[0] - fits[k] @ self._past) / self._scale
        self.errors[periods == OTHER] = 0
        # Nothing is watched for longer than the good period has several examples of.
        bad = np.flatnonzero(periods == BAD)
        longest = min(2 * len(bad), (periods == GOOD).sum() // 4)
        self._lengths = lengths = 2 ** np.arange(int(longest).bit_length())
        jump = 1 - np.minimum(3 * lengths[:, None] // 4, spans[:k]) @ fits[k]
        self.shapes = [np.ones(len(lengths)), jump][: 1 + bool(k)]
        self._starts = starts = np.flatnonzero(periods >= LEAD_IN)
        waits = bad[bad.searchsorted(starts).clip(max=len(bad) - 1)] - starts
        # What began earlier counts if it lasts into the bad period, or left the values far out.
        lasting = abs(past[0, bad].mean() - past[0, periods == GOOD].mean())
        self._counts = (waits < lengths[:, None]) | (lasting > FAR * past[0, periods == GOOD].std())
        self._tests = 2 * len(lengths) * np.ceil(2 * len(starts) / lengths)

    def chance(self, z: Floats) -> Floats:
        """For a z at each length, the chance of one so high at any onset, length and shape."""
        return np.minimum(self._tests * 2 * stdtr(self._n - len(self._gram) - 1, -z), 1)

    def peaks(self, heights: Floats) -> tuple[Floats, Ints]:
        """For each length, the highest score of a shape that bears on the bad period, and where."""
        starts = self._starts
        stretch = slice(starts[0], starts[-1] + 1)
        scores = _scores(self.errors[stretch] * (self._periods[stretch] >= LEAD_IN), heights)
        scores = scores[:, starts - starts[0]] * self._counts
        return scores.max(axis=1), starts[scores.argmax(axis=1)]

    def discounted(self, heights: Floats, peaks: Floats, onsets: Ints) -> Floats:
        """The z of those peaks, allowing for what the autoregression may have got wrong."""
        return peaks / self._inflation(heights) / self._forecast_error(heights, onsets)

    def stands_out(self, heights: Floats, peaks: Floats, onsets: Ints) -> Bools:
        """Whether each peak moves the vector further than it commonly moves by itself.

        A smooth vector can make a jump that is very sudden, and yet of no consequence.
        """
        lengths, fitted = self._lengths, self._vector[self._fitted]
        means = np.convolve(fitted, np.ones(SMOOTHED) / SMOOTHED, "valid")
        usual = max(np.sqrt(np.mean((means[n:] - means[:-n]) ** 2)) for n in lengths)
        if heights is self.shapes[0]:
            sizes = [
                self._vector[start : start + n].mean()
                for start, n in zip(onsets, lengths, strict=True)
            ]
            return np.abs(sizes) > usual
        return peaks * self._scale > usual * np.sqrt(
            np.cumsum(heights**2 * np.diff(lengths, prepend=0))
        )

    def onset(self, heights: Floats, end: int, discount: float) -> tuple[int, int]:
        """The likeliest start of a shape that lasts until `end`, and the last plausible one."""
        starts = self._starts[self._starts < end]
        errors = self.errors[starts][::-1]
        shape = np.repeat(heights, np.diff(self._lengths, prepend=0))
        shape = np.pad(shape, (0, len(errors)), "edge")[: len(errors)]
        size = 2 * len(errors)
        sums = np.fft.irfft(np.fft.rfft(errors, size) * np.fft.rfft(shape, size))[: len(errors)]
        z2 = (sums**2 / np.cumsum(shape**2))[::-1] * discount**2
        return int(starts[z2.argmax()]), int(starts[z2 >= z2.max() - ONSET_TOLERANCE][-1])

    def _inflation(self, heights: Floats) -> Floats:
        """How much larger the same scores run where it was fitted than in white noise.

        Where its extremes are too large, as with a set point or heavy tails, the next extreme may
        be as much larger again, so that excess counts twice.
        """
        scores = _scores(self.errors[self._fitted], heights)
        peaks = np.maximum.reduceat(scores, np.arange(STRETCHES) * self._n // STRETCHES, axis=1)
        ordinary = np.sort(peaks, axis=1)[:, -1 - EXCUSED]
        expected = np.sqrt(2 * np.log(np.maximum(self._n / self._lengths / (EXCUSED + 1), np.e)))
        typical = np.sqrt(np.mean(np.minimum(scores, ordinary[:, None]) ** 2, axis=1))
        return np.maximum(np.maximum(typical, (ordinary / expected) ** 2), 1)

    def _forecast_error(self, heights: Floats, onsets: Ints) -> Floats:
        """How much the errors of the fit widen each score's spread, as in Chow's forecast test."""
        shape, factors = np.repeat(heights, np.diff(self._lengths, prepend=0)), []
        for length, onset in zip(self._lengths, onsets, strict=True):
            past = self._past[:, onset : onset + length]
            weights = shape[: past.shape[1]] * (self._periods[onset : onset + length] >= LEAD_IN)
            pull = past @ weights
            extra = weights.sum() ** 2 / self._n + pull @ solve(self._gram, pull)
            factors.append(1 + extra / (shape[:length] @ shape[:length]))
        return np.sqrt(factors)


def _scores(errors: Floats, heights: Floats) -> Floats:
    scores = np.empty((len(heights), len(errors)))
    shift_scores(errors, heights, scores)
    return np.abs(scores, out=scores)


def level_and_spread(vector: Floats, periods: Ints) -> tuple[Shift, Shift]:
    """The clearest shift of a vector's level, and that of the size of its one-step errors."""
    if (periods == GOOD).sum() < FEWEST_GOOD or not (periods == BAD).any():
        return Shift(), Shift()
    n_good, span = np.sum(periods == GOOD), np.ptp(np.flatnonzero(periods != OTHER)) + 1
    pull = max(1 - n_good / (span - n_good), 0)
    level, errors = _shift(_despiked(vector, periods == GOOD), periods, pull)
    # A new level offsets the errors, so their recent mean goes. A size's root is nearly normal.
    errors = errors - np.convolve(errors, np.ones(SMOOTHED) / SMOOTHED)[: len(errors)]
    sizes = np.abs(errors).clip(max=CLIP)
    return level, _shift(np.sqrt(sizes), periods, 0.0)[0]


def _shift(vector: Floats, periods: Ints, pull: float) -> tuple[Shift, Floats]:
    """The clearest shift that reaches into the bad period, and the vector's one-step errors.

    A short good period cannot show how far a vector wanders over a long bad one. So the evidence is
    drawn, with the weight `pull`, towards that against the drift of both periods together.
    """
    drift, best, pooled = Drift(vector, periods, periods == GOOD), Shift(), None
    for heights in drift.shapes:
        peaks, onsets = drift.peaks(heights)
        if drift.chance(peaks).min() > WORTH_A_LOOK:
            continue
        large = drift.stands_out(heights, peaks, onsets)
        z = alone = drift.discounted(heights, peaks, onsets) * large
        if pull:
            pooled = pooled or Drift(vector, periods, periods != OTHER)
            both = max(pooled.discounted(h, *pooled.peaks(h)).max() for h in pooled.shapes)
            z = alone * both / ((1 - pull) * both + pull * alone + 1e-300)
        chances = drift.chance(z)
        k = int(np.lexsort((-z, chances))[0])
        if (chances[k], -z[k]) < (best.chance, -best.z):
            onset = drift.onset(heights, onsets[k] + 2**k, alone[k] / peaks[k])
            best = Shift(min(float(z[k]), LARGEST_Z), float(chances[k]), *onset)
    return best, drift.errors


def _despiked(vector: Floats, good: Bools) -> Floats:
    """With each lone reading brought within four usual steps of its nearer neighbour."""
    limit = 4 * np.abs(np.diff(vector[good])).mean()
    low, high = np.minimum(vector[:-2], vector[2:]), np.maximum(vector[:-2], vector[2:])
    return np.r_[vector[0], vector[1:-1].clip(low - limit, high + limit), vector[-1]]
