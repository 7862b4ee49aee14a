"""Steady cycles of the target, such as the day's. Every tag that shares one would seem a driver."""

import numpy as np
from scipy import fft

from tamis.arrays import Floats, Ints
from tamis.methods.series.checks import FEWEST_CYCLES

BAND = 32  # frequencies whose median is the background of a peak
PEAK = 25  # times the background. Noise gets so high at one frequency in 2²⁵.
FINER = 4  # frequencies that are tried for each that the record can tell apart
# Each takes four degrees of freedom from every test, and an overtone counts as one more cycle.
MOST_CYCLES = 6


def cycle_basis(vector: Floats, slots: Ints) -> Floats | None:
    """An orthonormal basis of the cycles of a series with readings at these slots, if any.

    Each cycle may change steadily in size and phase, which also makes up for a rough frequency.
    """
    if len(vector) < 8 * BAND:
        return None
    spacing = max(int(np.median(np.diff(slots))), 1)
    changes = np.diff(np.interp(np.arange(slots[0], slots[-1], spacing), slots, vector))
    length = fft.next_fast_len(FINER * len(changes), real=True)
    power = np.abs(fft.rfft((changes - changes.mean()) * np.hanning(len(changes)), length)) ** 2
    bands = power[: len(power) // (FINER * BAND) * FINER * BAND].reshape(-1, FINER * BAND)
    # The higher of two medians, so that a spectrum that only rises or falls shows no peak.
    sides = np.median(bands.reshape(len(bands), 2, -1), axis=2).max(axis=1, keepdims=True)
    excess = (bands / (sides + 1e-6 * power.max() + 1e-300)).ravel()
    excess[: FINER * FEWEST_CYCLES] = 0
    waves: list[Floats] = []
    time = (slots - slots.mean()) / spacing
    while excess.max(initial=0) > PEAK and len(waves) < 4 * MOST_CYCLES:
        peak = int(np.argmax(np.where(excess > PEAK, bands.ravel(), 0)))
        excess[max(peak - 3 * FINER, 0) : peak + 3 * FINER] = 0
        angles = 2 * np.pi * peak / length * time
        waves += [wave(angles) * size for wave in (np.sin, np.cos) for size in (1, time / time[-1])]
    if not waves:
        return None
    centred = np.array(waves) - np.mean(waves, axis=1, keepdims=True)
    return np.ascontiguousarray(np.linalg.qr(centred.T)[0].T)
