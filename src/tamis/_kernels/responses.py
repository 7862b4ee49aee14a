"""Responses in time."""

import numpy as np

from tamis._kernels.compile import kernel, summing_kernel
from tamis.arrays import Floats, Ints


@kernel
def first_order(vector: Floats, keep: float) -> None:
    """Replace x by y, where y₀ = x₀ and yₜ = keep × yₜ₋₁ + (1 − keep) × xₜ."""
    state = float(vector[0])
    for t in range(len(vector)):
        state = keep * state + (1 - keep) * vector[t]
        vector[t] = state


@kernel
def hold(vector: Floats, steps: Ints, apart: int) -> None:
    """Fill each gap with the last value, but not from beyond a jump of `apart` steps."""
    for t in range(1, len(vector)):
        if np.isnan(vector[t]) and steps[t] - steps[t - 1] < apart:
            vector[t] = vector[t - 1]


@kernel
def accumulate(vector: Floats, steps: Ints, keep: float, apart: int) -> None:
    """Replace x by y, where yₜ = keep × yₜ₋₁ + xₜ. A gap adds nothing, and a series starts at 0."""
    total = 0.0
    for t in range(len(vector)):
        age = steps[t] - steps[max(t - 1, 0)]
        total = total * (keep if age == 1 else keep ** float(age)) if age < apart else 0.0
        total += 0.0 if np.isnan(vector[t]) else vector[t]
        vector[t] = total


@summing_kernel
def _respond_evenly(vector: Floats, window: int, keep: float, out: Floats) -> None:
    """`respond` with no lag, gap or hole.

    The vector is cut into pieces of one window. A window is then the start of one piece and the end
    of the one before, so no value is ever subtracted.
    """
    n = len(out)
    if window == 1:
        for t in range(n):
            out[t] = vector[t]
        return
    size = min(window, n)
    fades, ends, weight = np.empty(size + 1), np.zeros(size + 1), 0.0
    fades[0] = 1
    for t in range(size):
        fades[t + 1] = fades[t] * keep
    for start in range(0, n, window):
        piece, into, total = vector[start:], out[start : start + window], 0.0
        for t in range(len(into)):
            total = keep * total + piece[t]
            weight += fades[t] * (start == 0)
            into[t] = (total + fades[t + 1] * ends[t + 1]) / weight
        total = 0.0
        for t in range(len(into) - 1, 0, -1):
            total += fades[len(into) - 1 - t] * piece[t]
            ends[t] = total


@kernel
def respond(vector: Floats, steps: Ints, lag: int, window: int, keep: float, out: Floats) -> None:
    """Set `out[t]` to the mean of the known values in the `window` steps that end `lag` ago.

    A value's weight is `keep` to the power of its age. `steps` is each row's time, ascending.
    The running sums start afresh once a window, so that a spike leaves no rounding error behind.
    """
    irregular = 0
    for t in range(len(vector)):
        irregular += np.isnan(vector[t]) | (steps[t] - steps[0] != t)
    if not irregular:
        out[:lag] = np.nan
        _respond_evenly(vector, window, keep, out[lag:])
        return
    first = stop = count = due = 0
    total, weight, oldest = 0.0, 0.0, keep ** (window - 1)
    for t in range(len(vector)):
        newest = steps[t] - lag
        while first <= t and steps[first] <= newest - window:
            if first < stop and not np.isnan(vector[first]):
                age = steps[stop - 1] - steps[first]
                share = oldest if age == window - 1 else keep**age
                total, weight, count = total - share * vector[first], weight - share, count - 1
            first += 1
        if first >= due or first >= stop:
            total, weight, count, stop, due = 0.0, 0.0, 0, first, first + window
        while stop <= t and steps[stop] <= newest:
            if keep != 1 and count:
                age = steps[stop] - steps[stop - 1]
                fade = keep if age == 1 else keep**age
                total, weight = total * fade, weight * fade
            if not np.isnan(vector[stop]):
                total, weight, count = total + vector[stop], weight + 1, count + 1
            stop += 1
        out[t] = total / weight if count else np.nan
