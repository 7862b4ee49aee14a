"""Loops over time series: holding, averaging, delaying and whitening."""

import numpy as np

from tamis._kernels.compile import kernel, summing_kernel
from tamis.arrays import Floats, Ints

# The forms of a column. A form from 0 up is the indicator of that category code, modulo CODES.
LEVEL, RATE = -1, -2
CODES = 64
LARGEST = 1e15  # Beyond this, squares would overflow a float32.

GLITCH = 8  # standard deviations of a tag's level, in one step
LONGEST_GLITCH = 6  # rows
STRETCH = 128  # rows that are cleared of glitches at once


@kernel
def block_means(
    vectors: Floats, which: Ints, forms: Ints, slots: Ints, grid: Ints, width: int, out: Floats
) -> None:
    """Set `out[i]` to the means of `width` slots of `vectors[which[i]]` in the form `forms[i]`.

    A gap holds the last value, and so does a glitch. Values are measured from the first one, in
    units of the first change, so float32 is enough and no value depends on a later row.
    """
    values = np.empty(min(vectors.shape[1], grid[-1] + 1))
    for i in range(len(which)):
        vector, form = vectors[which[i]], forms[i]
        for t in range(len(values)):
            values[t] = vector[t]
        if form == RATE:
            for t in range(len(values) - 1, 0, -1):
                rise = values[t] - values[t - 1]
                values[t] = rise if rise >= 0 and slots[t] - slots[t - 1] == 1 else np.nan
            values[0] = np.nan
        elif form != LEVEL:
            for t in range(len(values)):
                if np.isfinite(values[t]):
                    values[t] = values[t] % CODES == form
        _hold_and_scale(values)
        if form == LEVEL:
            hold_glitches(values)
        row = out[i]
        for block in range(len(row)):
            total = 0.0
            for slot in range(block * width, block * width + width):
                total += values[np.uint64(grid[np.uint64(slot)])]
            row[block] = total / width


@kernel
def _hold_and_scale(values: Floats) -> None:
    origin, scale = np.nan, 0.0
    for value in values:
        if np.isfinite(value):
            if np.isnan(origin):
                origin = value
            elif value != origin:
                scale = 1 / abs(value - origin)
                break
    held = 0.0
    for start in range(0, len(values), STRETCH):
        part, gaps = values[start : start + STRETCH], 0
        for t in range(len(part)):
            known = abs(part[t]) < np.inf
            gaps += not known
            scaled = min(max((part[t] - origin) * scale, -LARGEST), LARGEST)
            part[t] = scaled if known else np.nan
        if gaps:
            for t in range(len(part)):
                part[t] = held = held if np.isnan(part[t]) else part[t]
        held = part[-1]


@summing_kernel
def hold_glitches(values: Floats) -> None:
    """Where a slow vector leaps by many times its spread so far, hold it for a few rows.

    One such value outweighs all the vector's true changes. A leap that lasts is let through.
    """
    total = squares = steps = 0.0
    waited = 0
    for start in range(1, len(values), STRETCH):
        now, before = values[start : start + STRETCH], values[start - 1 :]
        variance = squares / start - (total / start) ** 2
        limit = GLITCH**2 * variance if variance > 2 * steps / start else np.inf
        leaps = 0
        for t in range(len(now)):
            leaps += (now[t] - before[t]) ** 2 > limit
        if leaps:
            for t in range(len(now)):
                leapt = (now[t] - before[t]) ** 2 > limit
                waited = waited + 1 if leapt and waited < LONGEST_GLITCH else 0
                now[t] = before[t] if waited else now[t]
        else:
            waited = 0
        for t in range(len(now)):
            total += now[t] - values[0]
            squares += (now[t] - values[0]) ** 2
            steps += (now[t] - before[t]) ** 2


@summing_kernel
def octave_powers(vectors: Floats, starts: Ints, stops: Ints, out: Floats) -> None:
    """Split each vector's variance by time scale, with Haar's wavelet.

    `out[i, k]` is the mean square of half the difference between neighbouring means of 2ᵏ
    values. Only the stretches from `starts` to `stops` count, joined end to end. An odd
    one loses its last value.
    """
    fine, coarse = np.empty(vectors.shape[1], np.float32), np.empty(vectors.shape[1], np.float32)
    for i in range(len(vectors)):
        count, total = 0, 0.0
        for stretch in range(len(starts)):
            part = vectors[i, starts[stretch] : stops[stretch]]
            total += _halve(part, fine[count:], len(part) // 2)
            count += len(part) // 2
        for octave in range(out.shape[1]):
            out[i, octave] = total / (4 * max(count, 1))
            count //= 2
            total = _halve(fine, coarse, count)
            fine, coarse = coarse, fine


@summing_kernel
def _halve(vector: Floats, out: Floats, count: int) -> float:
    """Average so many pairs of neighbours into `out`, and sum their squared differences."""
    total, one, half = np.float32(0), np.uint64(1), np.float32(0.5)
    for t in range(np.uint64(count)):
        first, second = vector[t + t], vector[t + t + one]
        out[t] = (first + second) * half
        total += (first - second) * (first - second)
    return float(total)


@kernel
def coarsen(vectors: Floats, size: int, out: Floats) -> None:
    """Set `out` to the means of `size` neighbours along each vector."""
    for i in range(len(out)):
        vector, row = vectors[i], out[i]
        for block in range(len(row)):
            total = np.float32(0)
            for t in range(block * size, block * size + size):
                total += vector[np.uint64(t)]
            row[block] = total / size


@kernel
def at_readings(vector: Floats, rows: Ints, out: Floats) -> None:
    """Set `out` to `vector[rows]`, with the next known value for a gap, or else the last, or 0."""
    gaps = 0
    for t in range(len(rows)):
        value = vector[np.uint64(rows[t])]
        out[t] = value
        gaps += np.isnan(value)
    if gaps:
        known = 0.0
        for value in out:
            known = known if np.isnan(value) else value
        for t in range(len(out) - 1, -1, -1):
            out[t] = known = known if np.isnan(out[t]) else out[t]


@summing_kernel
def whiten(vectors: Floats, spans: Ints, weights: Floats, anchored: bool) -> None:
    """From each value, take `weights[k]` times the sum of the `spans[k]` values before it.

    If `anchored`, a vector is taken to have stood at its first value before it began, and otherwise
    at 0. Spans ascend.
    """
    n, reach = vectors.shape[1], spans[-1] if len(spans) else 0
    sums = np.zeros(reach + n + 1)
    running, overall = sums[reach:], 0.0
    for weight in weights:
        overall += weight
    for i in range(len(vectors)):
        vector = vectors[i]
        origin, total = vector[0] if anchored else 0.0, 0.0
        for t in range(n):
            total += vector[t] - origin
            running[t + 1] = total
        for t in range(n):
            vector[t] -= origin + overall * running[t]
        for start in range(0, n, 1024):  # a stretch that stays in the nearest cache
            part = vector[start : start + 1024]
            for k in range(len(spans)):
                earlier, weight = sums[reach - spans[k] + start :], weights[k]
                for t in range(len(part)):
                    part[t] += weight * earlier[t]


@summing_kernel
def past_sums(vector: Floats, spans: Ints, out: Floats) -> None:
    """Set `out[0]` to the vector and `out[k + 1]` to the sums that `whiten` weighs."""
    n, reach = len(vector), spans[-1] if len(spans) else 0
    sums, total = np.zeros(reach + n + 1), 0.0
    running = sums[reach:]
    for t in range(n):
        out[0, t] = vector[t] - vector[0]
        total += vector[t] - vector[0]
        running[t + 1] = total
    for k in range(len(spans)):
        earlier, row = sums[reach - spans[k] :], out[k + 1]
        for t in range(n):
            row[t] = running[t] - earlier[t]


@summing_kernel
def straighten(vectors: Floats, blanks: Ints) -> None:
    """Set each vector to 0 at the distinct `blanks`, and take mean and trend from the rest."""
    n = vectors.shape[1]
    count, middle = n - len(blanks), n * (n - 1) / 2
    for t in blanks:
        middle -= t
    middle /= count
    spread = (float(n) ** 3 - n) / 12 + n * (middle - (n - 1) / 2) ** 2
    for t in blanks:
        spread -= (t - middle) ** 2
    for i in range(len(vectors)):
        vector, total, moment = vectors[i], 0.0, 0.0
        for t in blanks:
            vector[t] = 0
        for t in range(n):
            total += vector[t]
            moment += vector[t] * (t - middle)
        mean, slope = total / count, moment / spread if count > 2 else 0.0
        for t in range(n):
            vector[t] -= mean + slope * (t - middle)
        for t in blanks:
            vector[t] = 0
