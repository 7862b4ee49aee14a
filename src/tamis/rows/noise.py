"""The part of a target that no tag explains, and the filter that makes it white."""

from dataclasses import dataclass

import numpy as np

from tamis._kernels.series import past_sums, straighten, whiten
from tamis.arrays import Floats, Ints
from tamis.scores.least_squares import solve

LONGEST_MEMORY = 1024  # readings
PERSISTENT = 0.9  # the autocorrelation of its slope from which a vector counts as smooth
EXACT = 1e-11  # A sum of squares this small, beside the one it began as, is rounding error.


@dataclass(frozen=True)
class Whitener:
    """eₜ = rₜ − Σₖ weightₖ × (the sum of the spanₖ readings before t).

    Spans double, so a dozen weights follow anything from white noise to a noisy random walk.
    Once the residual r is filtered to white noise e, every reading is worth one row, and the
    usual tests hold however slowly a candidate moves.

    Attributes:
        blanks: The readings that have no past, which count for nothing. See `without_past`.
    """

    spans: Ints
    weights: Floats
    blanks: Ints
    independent: bool = False

    @classmethod
    def fit(cls, residual: Floats, blanks: Ints) -> "Whitener":
        """The filter with the least one-step error on the residual."""
        spans = memory(len(residual))
        history = histories(residual[None], spans, blanks)
        return cls(spans, -_taps(history @ history.T)[1:], blanks)

    @classmethod
    def none(cls) -> "Whitener":
        """For independent rows, which only lose their mean."""
        return cls(np.arange(0), np.zeros(0), np.arange(0), independent=True)

    def __call__(self, vectors: Floats) -> Floats:
        """Filter C-contiguous float64 vectors and remove their mean and trend, in place."""
        if self.independent:
            return np.subtract(vectors, vectors.mean(axis=1, keepdims=True), out=vectors)
        whiten(vectors, self.spans, self.weights, True)
        straighten(vectors, self.blanks)
        return vectors

    def adjoint(self, white: Floats) -> Floats:
        """The vector v for which `v @ x` equals `white @ self(x)`, if `white` is whitened."""
        backwards = white[None, ::-1].copy()
        whiten(backwards, self.spans, self.weights, False)
        vector = backwards[0, ::-1]
        vector[0] -= vector.sum()
        return vector

    def gain(self, frequencies: Floats) -> Floats:
        """How much power passes at each frequency, in cycles a reading."""
        angles = -2j * np.pi * frequencies[..., None]
        sums = np.expm1(angles * self.spans) / -np.expm1(-angles)
        passed = np.abs(1 - sums @ self.weights) ** 2
        # Faster cycles fold back onto every frequency.
        taps = np.cumsum(self.weights[::-1])[::-1]
        return np.where(frequencies < 0.5, passed, 1 + np.diff(self.spans, prepend=0) @ taps**2)


def memory(n_readings: int) -> Ints:
    """The spans that so many readings can support: 1, 2, 3, 4, 8 and so on."""
    longest = min(max(n_readings // 8, n_readings >= 12), LONGEST_MEMORY)
    spans = 2 ** np.arange(int(longest).bit_length())
    return np.insert(spans, 2, 3) if len(spans) > 2 else spans


def without_past(n_readings: int, breaks: Ints, smooth: bool = False) -> Ints:
    """The first few readings, and the first after each break, over which anything may jump.

    A filter takes a series to have stood still before it began. If it is so `smooth` that its
    slope persists, that error dwarfs the noise until it has left the filter's memory, and any two
    such series share it. Those readings are then left out too, up to a quarter of all.
    """
    blanks = np.union1d(np.arange(min(n_readings // 32, 4)), breaks)
    if not smooth or n_readings < 32:
        return blanks
    length = min(memory(n_readings)[-1], n_readings // (4 * (len(breaks) + 1)))
    settling = np.r_[0, breaks][:, None] + np.arange(length)
    return np.union1d(blanks, settling[settling < n_readings])


def is_smooth(slopes: Floats) -> bool:
    """Whether each of a vector's steps is mostly like the one before, as after a filter."""
    return len(slopes) > 1 and np.mean(np.diff(slopes) ** 2) < 2 * (1 - PERSISTENT) * slopes.var()


def has_memory(vector: Floats, least: float = 0.0) -> bool:
    """Whether a vector's past clearly helps to predict it, and explains `least` of its variance."""
    whitener = Whitener.fit(vector, without_past(len(vector), np.arange(0)))
    left = whitener(vector[None].copy()).var()
    return bool(
        left < vector.var() * min(np.exp(-(2 * len(whitener.spans) + 10) / len(vector)), 1 - least)
    )


def histories(vectors: Floats, spans: Ints, blanks: Ints) -> Floats:
    """Each vector, followed by its sums over each span of the past, less their trends."""
    out = np.empty((len(vectors), len(spans) + 1, vectors.shape[1]))
    for vector, block in zip(vectors, out, strict=True):
        past_sums(vector, spans, block)
        straighten(block, blanks)
    return out.reshape(-1, vectors.shape[1])


def joint_fit(
    residual: Floats, vector: Floats, slope: float, blanks: Ints
) -> tuple[float, Floats, Floats]:
    """Explain a residual by a vector, fitting the slope and the filter together.

    Args:
        residual: What is left of the target without the vector.
        vector: The candidate.
        slope: Where to start.
        blanks: The readings to leave out.

    Returns:
        The share of the white noise that remains, against the best filter without the vector.
        It lies midway between those with that filter kept and refitted, because a refit flatters
        two drifts that happen to run side by side. Then the vector and the residual, both under
        the new filter.
    """
    spans = memory(len(vector))
    history = histories(np.array([residual, vector]), spans, blanks)
    size = len(spans) + 1
    (rr, rx), (xr, xx) = (history @ history.T).reshape(2, size, 2, size).swapaxes(1, 2)
    taps = _taps(rr)
    without = taps @ rr @ taps
    fixed = 1 - (taps @ rx @ taps) ** 2 / max(without * (taps @ xx @ taps), 1e-300)
    for _ in range(6):
        taps, before = _taps(rr - slope * (rx + xr) + slope**2 * xx), slope
        slope = (taps @ rx @ taps) / max(taps @ xx @ taps, 1e-300)
        if abs(slope - before) <= 0.01 * abs(slope):
            break
    target, white = taps @ history.reshape(2, size, -1)
    left = target - slope * white
    free = left @ left / max(without, 1e-300)
    return np.sqrt(max(fixed, EXACT) * max(free, EXACT)), white, target


def _taps(gram: Floats) -> Floats:
    """The weights, of which the first is 1, that minimise the variance of the weighted sum."""
    taps = np.ones(len(gram))
    taps[1:] = -solve(gram[1:, 1:], gram[1:, 0], 1e-10)
    return taps
