"""Products of lagged series, for the map of links."""

import numpy as np

from tamis._kernels.compile import kernel, summing_kernel
from tamis.arrays import Floats, Ints

CHUNK = 1024  # steps, so that a stretch of both series stays in the first-level cache


@summing_kernel
def lagged_products(vectors: Floats, vector: Floats, out: Floats) -> None:
    """Set `out[j, lag]` to Σₜ vector[t] × vectors[j, start + t − lag].

    The vector covers the last steps of the vectors, from `start` on, and no lag exceeds `start`.
    """
    start, n_lags = vectors.shape[1] - len(vector), out.shape[1]
    out[:] = 0
    for first in range(0, len(vector), CHUNK):
        part = vector[first : first + CHUNK]
        for j in range(len(vectors)):
            own, at = vectors[j], start + first
            for lag in range(0, n_lags - 3, 4):
                past = own[at - lag - 3 :]
                a = b = c = d = 0.0
                for t in range(len(part)):
                    a += part[t] * past[t + 3]
                    b += part[t] * past[t + 2]
                    c += part[t] * past[t + 1]
                    d += part[t] * past[t]
                out[j, lag] += a
                out[j, lag + 1] += b
                out[j, lag + 2] += c
                out[j, lag + 3] += d
            for lag in range(n_lags // 4 * 4, n_lags):
                past, a = own[at - lag :], 0.0
                for t in range(len(part)):
                    a += part[t] * past[t]
                out[j, lag] += a


@kernel
def difference_squares(vectors: Floats, lags: Ints, spans: Ints, runs: Ints, out: Floats) -> None:
    """Set `out[j, i]` to Σₜ (x[t − lags[i]] − x[t − lags[i] − spans[i]])², with x = vectors[j].

    t goes over the half-open ranges in `runs`. It is quickest if equal spans stand together.
    """
    totals = np.zeros(vectors.shape[1] + 1)
    for j in range(len(vectors)):
        vector = vectors[j]
        for i in range(len(lags)):
            span = spans[i]
            if i == 0 or span != spans[i - 1]:
                total = totals[span] = 0.0
                for t in range(span, len(vector)):
                    total += (vector[t] - vector[t - span]) ** 2
                    totals[t + 1] = total
            total = 0.0
            for run in range(len(runs)):
                total += totals[runs[run, 1] - lags[i]] - totals[runs[run, 0] - lags[i]]
            out[j, i] = total


@kernel
def window_peaks(correlations: Floats, out: Floats) -> None:
    """Set `out[j]` to the largest (Σ r)² / length over aligned runs of 1, 2, 4... lags.

    `correlations` is lags × pairs, and is overwritten.
    """
    n, length = len(correlations), 1
    out[:] = 0
    while True:
        for lag in range(n):
            row = correlations[lag]
            for j in range(len(out)):
                out[j] = max(out[j], row[j] * row[j] / length)
        if n <= 1:
            return
        for lag in range(0, n, 2):
            merged, one, other = (
                correlations[lag // 2],
                correlations[lag],
                correlations[min(lag + 1, n - 1)],
            )
            share = np.float32(lag + 1 < n)
            for j in range(len(out)):
                merged[j] = one[j] + share * other[j]
        n, length = (n + 1) // 2, 2 * length


@summing_kernel
def recursive_filter(vectors: Floats, taps: Floats) -> None:
    """Replace each vector x by y, where yₜ = xₜ + Σ taps[lag] × yₜ₋lag over lags from 1 up.

    A vector that runs away, as an unstable fit does, is cut off before it overflows.
    """
    backwards = taps[:0:-1].copy()
    for vector in vectors:
        for t in range(1, len(vector)):
            n = min(t, len(backwards))
            past, weights, total = vector[t - n : t], backwards[len(backwards) - n :], 0.0
            for i in range(n):
                total += past[i] * weights[i]
            vector[t] = vector[t] + total if abs(total) < 1e6 else 0.0
