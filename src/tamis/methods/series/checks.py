"""What a tag must pass before it counts as a driver."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.rows.noise import EXACT, joint_fit, memory
from tamis.scores.vectors import correlations

FALSE_ALARM = 0.01  # the chance that a target unrelated to every tag gets a pick
CLIP = 3.0  # standard deviations
HEAVY = 0.95  # Clipping leaves normal noise 99% of its variance, and heavy tails less than this.
EVENT = 9  # neighbouring readings that one event spreads over, once whitened
FEWEST_CYCLES = 6  # Anything slower is drift, which the whitener deals with.
DOMINANT = 0.3  # An event with this share of a vector's power must not be its only support,
CYCLE = 0.03  # and nor must the cycles that have this share each.
FEWEST_FOR_EVENT = 24  # readings. Among 16, one has that share by chance a third of the time.
LINE = 5  # frequencies, over which a cycle leaks unless a whole number of them fits the record
PROMINENT = 4  # times the mean power, which a line of white noise reaches once in 60,000
NARROW = 0.75  # of the power in three times its width. A line has nearly all, a hump a third.
FEWEST_FREQUENCIES = 60  # With fewer, a prominent line would hold over a third of all the power.
_SMOOTH = [n for n in range(1, 64) if 210**5 % n == 0]  # no prime factor above 7


@lru_cache(1024)
def threshold(chance: float) -> float:
    """The z² that noise passes with this chance."""
    return NormalDist().inv_cdf(min(chance, 1) / 2) ** 2


def chance(z: float) -> float:
    """The two-sided tail of the normal distribution."""
    return math.erfc(abs(z) / math.sqrt(2))


def freedom(n_readings: int, n_inputs: int) -> float:
    """What turns the logarithm of a ratio of squares into χ², even with few readings."""
    return max(n_readings - n_inputs - len(memory(n_readings)) - 3.5, 0)


def support(residual: Floats, vector: Floats, slope: float, n_inputs: int, blanks: Ints) -> float:
    """The evidence that a vector explains a residual, as z².

    It is the likelihood ratio, with the noise's memory fitted afresh on either side, so drift
    earns nothing. It is then discounted as far as it rests on one event or on cycles.
    """
    share, white, target = joint_fit(residual, vector, slope, blanks)
    if -freedom(len(vector), n_inputs) * math.log(share) <= 0 or not white.any():
        return 0.0
    return discounted(share, white, target, n_inputs)


def discounted(share: float, white: Floats, target: Floats, n_inputs: int) -> float:
    """The z² of a vector that leaves `share` of the noise, less what coincidence could explain.

    Args:
        share: The whitened squares left with the vector, over those left without it.
        white: The whitened vector.
        target: The whitened residual that it is to explain.
        n_inputs: How many other inputs were fitted.
    """
    information = min(-math.log(share), _information(white, target))
    clipped_white, clipped_target = _clipped(white), _clipped(target)
    if clipped_target.var() < HEAVY * target.var():
        # A few large shocks own the squares, and would drown what all other readings show.
        raw = -math.log(max(1 - correlations(np.array([white, target]))[0] ** 2, EXACT))
        kept = min(-math.log(share) / max(raw, 1e-300), 1)
        information = max(information, kept * _information(clipped_white, clipped_target))
    return freedom(len(white), n_inputs) * information


def _clipped(vector: Floats) -> Floats:
    for _ in range(3):  # Each round lowers the deviation, by ever less.
        limit = CLIP * vector.std()
        vector = np.clip(vector, -limit, limit)
    return vector - vector.mean()


def _information(white: Floats, target: Floats) -> float:
    """−log(1 − r²), discounted for uneven noise, for one event and for cycles."""
    n = len(white)
    slope = white @ target / max(float(white @ white), 1e-300)
    left = target - slope * white
    spectra = np.fft.rfft(np.array([white, target]), _fast_length(n))
    powers = [
        vector.real**2 + vector.imag**2 for vector in (spectra[0], spectra[1] - slope * spectra[0])
    ]
    inflation = _inflation(white**2, left**2) * _inflation(*powers)
    return min(
        -math.log(max(float(left @ left) / max(float(target @ target), 1e-300), EXACT)) / inflation,
        _without(_event(white**2), white, target),
        _without(_cycles(powers[0]), *spectra),
    )


def _inflation(power: Floats, noise: Floats) -> float:
    """How much larger the noise's power is where the vector's is large, by time or frequency.

    These are White's and Bartlett's corrections to a variance, shrunk by their own chance error.
    """
    weights = power / max(power.sum(), 1e-300)
    excess = weights @ noise / max(noise.mean(), 1e-300) - 1
    error = math.sqrt(2 * (weights @ weights))
    return 1 + (excess - error**2 / excess) * (1 + 2 * error) if excess > error else 1.0


def _event(power: Floats) -> slice | None:
    """The few readings that dominate a vector, if there are such."""
    width = min(EVENT, len(power) // 20 + 1)
    sums = np.convolve(power, np.ones(width), "valid")
    start = int(sums.argmax())
    dominant = len(power) >= FEWEST_FOR_EVENT and sums[start] > DOMINANT * power.sum()
    return slice(start, start + 2 * width) if dominant else None


def _cycles(power: Floats) -> Ints | None:
    """The frequencies around each narrow peak of a spectrum: a daily cycle and its overtones."""
    least = CYCLE * power.sum()
    if len(power) < FEWEST_FREQUENCIES or power.max() < least / LINE:
        return None
    bands, around = (np.convolve(power, np.ones(width), "same") for width in (LINE, 3 * LINE))
    high = bands > max(least, PROMINENT * LINE * power.mean())
    peaks = np.flatnonzero(high & (bands > NARROW * around))
    peaks = peaks[peaks >= FEWEST_CYCLES]
    return (peaks[:, None] + np.arange(-3, 4)).clip(max=len(power) - 1) if len(peaks) else None


def _without(stretch: slice | Ints | None, vector: Array, target: Array) -> float:
    """−log(1 − r²) outside a stretch; infinite if there is none."""
    if stretch is None:
        return math.inf
    # Differences, because a large event leaves a faint, smooth echo in every other value.
    a, b = (np.diff(np.delete(values, stretch)) for values in (vector, target))
    r2 = np.vdot(a, b).real ** 2 / (np.vdot(a, a).real * np.vdot(b, b).real + 1e-300)
    return -math.log(max(1 - r2, EXACT))


def _fast_length(n: int) -> int:
    """Nearly n, with factors that the Fourier transform is quick at."""
    spare = max(n.bit_length() - 6, 0)
    return max(q for q in _SMOOTH if q <= n >> spare) << spare
