"""What a tag must pass before it counts as a driver."""

import math
from statistics import NormalDist

import numpy as np

from tamis.arrays import Floats
from tamis.methods.copies import SIMILAR
from tamis.methods.series.noise import joint_fit, memory

FALSE_ALARM = 0.02  # the chance that a target unrelated to every tag gets a pick
BLOCKS = 100  # stretches of time that the jackknife leaves out in turn
CYCLE = 5  # neighbouring frequencies that one cycle spreads over


def threshold(chance: float) -> float:
    """The z² that noise passes with this chance."""
    return NormalDist().inv_cdf(min(chance, 1) / 2) ** 2


def chance(z: float) -> float:
    """The two-sided tail of the normal distribution."""
    return math.erfc(abs(z) / math.sqrt(2))


def freedom(n_readings: int, n_inputs: int) -> float:
    """What turns the logarithm of a ratio of squares into χ², even with few readings."""
    return max(n_readings - n_inputs - len(memory(n_readings)) - 2.5, 0)


def support(residual: Floats, line: Floats, slope: float, n_inputs: int) -> float:
    """The evidence that a line explains a residual, as z².

    It is the likelihood ratio, with the noise's memory fitted afresh on either side, so drift
    earns nothing. It is then discounted as far as it rests on one event or on one cycle.
    """
    share, white, left = joint_fit(residual, line, slope)
    if share >= 1 or not white.any():
        return 0.0
    return -freedom(len(line), n_inputs) * math.log(share) / unevenness(white, left)


def unevenness(white: Floats, left: Floats) -> float:
    """The slope's variance by a jackknife over stretches of time, over its textbook variance."""
    starts = np.arange(0, len(white), max(len(white) // BLOCKS, min(len(white) // 20, 3), 1))
    squares, products = np.add.reduceat(white**2, starts), np.add.reduceat(white * left, starts)
    shifts = products / np.maximum(squares.sum() - squares, 1e-9 * squares.sum())
    return max(shifts @ shifts * squares.sum() / max(np.mean(left**2), 1e-300), 1)


def likeness(line: Floats, others: Floats) -> Floats:
    """How closely each of `others` moves with `line`: a correlation, with its sign.

    Levels must agree, and so must changes at some time scale. Unrelated drifts have only the
    first, and a noisy twin has the second once its noise is averaged away.
    """
    lines = np.vstack([line, others])
    levels = _correlations(lines)
    changes = np.zeros(len(others))
    if (np.abs(levels) >= SIMILAR).any():
        while True:
            changes = np.maximum(changes, np.sign(levels) * _correlations(np.diff(lines)))
            if lines.shape[1] < 64 or lines.shape[1] * 64 <= len(line):
                break
            lines = np.add.reduceat(lines, np.arange(0, lines.shape[1], 4), axis=1)[:, :-1]
    return np.sign(levels) * np.minimum(np.abs(levels), changes)


def _correlations(lines: Floats) -> Floats:
    """Of the first line with each of the others."""
    centred = lines - lines.mean(axis=1, keepdims=True)
    norms = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return centred[1:] @ centred[0] / np.maximum(norms[1:] * norms[0], 1e-300)
