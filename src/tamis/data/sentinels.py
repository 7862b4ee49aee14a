"""Sentinels: numbers such as −9999 that a source wrote where it had no value."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.errors import TamisError
from tamis.options.reading import as_words

CODES = {
    *(-99, -99.9, -99.99, -200, -999, -999.25, -999.9, -999.99, -9999, -9999.9, -99999, -999999),
    *(999, 999.9, 9999, 9999.9, 99999, 999999, -32768, -32767, 32767, 65535, -(2**31), 2**31 - 1),
}
HUGE = 1e20  # A sentinel this large covers all beyond it: sums and averages of 1e30 are no better.
FEW_VALUES = 10  # Fewer distinct values say little about what range to expect,
FAR = 10  # so a sentinel must lie this many ranges away, as must one that is no usual code.
FEWEST_REPEATS = 3  # of a value that is no usual code, or a short one
LONG = 1000  # A usual code that is larger in size is believed even if it occurs only once.

_CODES = np.array(sorted(CODES), np.float64)
_EITHER_WIDTH = np.r_[_CODES, _CODES.astype(np.float32)]


@dataclass(frozen=True)
class Found:
    """A column's sentinels, the cells that hold them, and the range of its other values."""

    values: tuple[float, ...] = ()
    count: int = 0
    low: float = np.nan
    high: float = np.nan
    varied: bool = False

    @property
    def usual(self) -> list[float]:
        """Those of the sentinels that are usual codes."""
        return [value for value in self.values if is_code(np.array(value))]


def is_among(sentinels: Sequence[float], values: Floats) -> Bools:
    """Where the values are sentinels. A `HUGE` one stands for all that lies beyond it too."""
    found = np.zeros(values.shape, bool)
    if not values.size:
        return found
    low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
    for sentinel in sentinels:
        slack = abs(sentinel) / 1e4  # for one that was rounded to five digits
        if abs(sentinel) >= HUGE:
            if max(np.sign(sentinel) * low, np.sign(sentinel) * high) >= abs(sentinel) - slack:
                found |= np.sign(sentinel) * values >= abs(sentinel) - slack
        elif low - slack <= sentinel <= high + slack:  # Most lie outside, and need no pass.
            # −999.9 is another number in single precision.
            found |= (values == sentinel) | (values == float(np.float32(sentinel)))
    return found


def is_code(values: Floats) -> Bools:
    """Whether each is a number that sources commonly write for a gap."""
    return np.isin(values, _EITHER_WIDTH) | (np.abs(values) >= HUGE)


def suspects(lows: Floats, highs: Floats, sample: Floats) -> Bools:
    """The columns that may hold a sentinel, given their extremes and columns × a few rows."""
    found = np.zeros(len(lows), bool)
    inner = np.where((sample > lows[:, None]) & (sample < highs[:, None]), sample, np.nan)
    low, high = np.fmin.reduce(inner, axis=1), np.fmax.reduce(inner, axis=1)
    for extreme in lows, highs:
        found |= is_code(extreme) | ((low < high) & _is_far(extreme, low, high))
    return found


def find(vector: Floats, real: Collection[float] = ()) -> Found:
    """A column's sentinels, but for the numbers that are said to be `real`.

    A usual code is one if it lies clear of the rest. Any other number but 0 is one if it is
    repeated exactly, in a minority of the rows, and is of another order of magnitude.
    """
    values, counts = np.unique(vector[np.isfinite(vector)].astype(np.float64), return_counts=True)
    allowed = ~np.isin(values, [*real, *np.array(list(real), np.float32)])
    coded = is_code(values) & allowed
    rest, found = values[~coded], []
    if len(rest) < 2 or np.median(np.abs(rest)) > HUGE / 1e6:
        return Found()
    for end, inside in (0, slice(1, None)), (-1, slice(-1)):
        place, others = values.searchsorted(rest[end]), rest[inside]
        repeated = FEWEST_REPEATS <= counts[place] < counts.sum() / 2 and allowed[place]
        if repeated and len(others) >= FEW_VALUES and _is_far(rest[end], others[0], others[-1]):
            found.append(float(rest[end]))
            rest = others
    sure = evident_codes(rest[0], rest[-1])
    for code in evident_codes(rest[0], rest[-1], len(rest) >= FEW_VALUES):
        # Among thousands of columns of whole numbers, some will reach a short code once.
        needed = 1 if code in sure or abs(code) > LONG else FEWEST_REPEATS
        found += [code] * bool(counts[coded & is_among([code], values)].sum() >= needed)
    gaps = is_among(found, values)
    low, high = values[~gaps][[0, -1]]
    return Found(tuple(sorted(found)), int(counts[gaps].sum()), low, high, len(rest) >= FEW_VALUES)


def likely(vector: Floats) -> float | None:
    """A usual code that lies clear of a column's other values, however few those are."""
    known = vector[np.isfinite(vector)].astype(np.float64)
    rest = known[~is_code(known)]
    for code in evident_codes(rest.min(), rest.max(), True) if 0 < len(rest) < len(known) else ():
        if len(held := np.unique(known[is_among([code], known)])):
            return float(f"{held[0]:.5g}") if abs(code) == HUGE and len(held) == 1 else code
    return None


def evident_codes(low: float, high: float, varied: bool = False) -> list[float]:
    """The usual codes that no column with this range of readings would hold as a reading."""
    reach = np.full(len(_CODES), (high - low) * (1 if varied else FAR))
    if varied and low >= 0:  # Below readings that are never negative, −200 needs no wide berth.
        reach[_CODES < 0] = 0
    clear = np.maximum(low - _CODES, _CODES - high) > reach
    return [*_CODES[clear].tolist(), *[-HUGE, HUGE] * bool(max(-low, high) < HUGE / 1e6)]


def real_numbers(given: object) -> list[float]:
    """The option `real` as numbers."""
    try:
        return list(map(float, as_words(given)))
    except ValueError:
        raise TamisError(f"--real is {given!r}. Give numbers, such as --real=-9999.") from None


def _is_far(value: Floats, low: Floats, high: Floats) -> Bools:
    return np.abs(value) > FAR * np.maximum(np.maximum(np.abs(low), np.abs(high)), high - low)
