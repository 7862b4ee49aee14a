"""Numbers that stand for a gap, such as -9999."""

import numpy as np
import polars as pl

from tamis.errors import listing
from tamis.io.numbers import parse_numbers
from tamis.io.reading import Reading, new_gaps

_USUAL = (
    *(-99, -99.9, -99.99, -200, -999, -999.25, -999.9, -999.99, -9999, -9999.9, -99999, -999999),
    *(999, 999.9, 9999, 9999.9, 99999, 999999, -32768, -32767, 32767, 65535, -(2**31), 2**31 - 1),
)
_HUGE = 1e20


def without_stand_ins(reading: Reading, missing: tuple[str, ...]) -> Reading:
    """With gaps in place of the numbers among `missing`."""
    numbers = parse_numbers(pl.Series(missing, dtype=pl.String), ".").drop_nulls().to_numpy()
    changed, gaps = [], []
    for column in reading.frame if len(numbers) else ():
        if column.dtype.is_numeric() and len(rows := np.flatnonzero(_is_among(column, numbers))):
            changed.append(column.clone().scatter(rows, None))
            gaps.append(new_gaps(column, changed[-1]))
    return reading.changing(changed, gaps)


def likely_stand_ins(frame: pl.DataFrame) -> dict[str, float]:
    """For each column that has one, a usual stand-in that lies far from its other values."""
    likely = {}
    for column in frame:
        if column.dtype.is_numeric():
            for extreme in (column.min(), column.max()):
                if isinstance(extreme, int | float) and _stands_apart(column, extreme):
                    likely[column.name] = float(
                        f"{extreme:.10g}" if column.dtype != pl.Float32 else f"{extreme:.7g}"
                    )
    return likely


def stand_in_note(likely: dict[str, float]) -> str:
    if not likely:
        return ""
    values = [f"{value:.10g}" for value in sorted(set(likely.values()))[:3]]
    return (
        f"{' and '.join(values)} may stand for a gap in {listing(likely)}. "
        f"If so, give {' '.join(f'--missing={value}' for value in values)}."
    )


def _is_among(column: pl.Series, numbers: np.ndarray) -> np.ndarray:
    values = column.to_numpy()
    with np.errstate(over="ignore"):  # 1e30 is another number in single precision.
        return np.isin(
            values, numbers.astype(np.float32) if column.dtype == pl.Float32 else numbers
        )


def _stands_apart(column: pl.Series, extreme: float) -> bool:
    if round(extreme, 2) not in _USUAL and not _HUGE <= abs(extreme) < np.inf:
        return False
    values = column.to_numpy()
    others = values[np.isfinite(values) & (values != extreme)].astype(np.float64)
    if not len(others):
        return extreme < 0
    low, high = others.min(), others.max()
    if abs(extreme) >= _HUGE:
        return bool(np.median(np.abs(others)) < _HUGE / 1e6)
    return bool(
        low - extreme > min(high - low, -extreme / 2)
        if extreme < 0
        else extreme - high > high - low
    )
