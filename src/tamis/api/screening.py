"""One pass over a table: columns that cannot be honest predictors, and hints of bad values."""

import re
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints, spaced
from tamis.data import sentinels
from tamis.data.scan import parallel, scan
from tamis.data.table import Block, Kind, Table
from tamis.rows.clock import may_be_times
from tamis.rows.identifiers import FEWEST_VALUES
from tamis.rows.interpolation import Interpolation, may_be_interpolated
from tamis.rows.timeline import Timeline

FINE, EMPTY, CONSTANT, TEXT_KEY, COUNTER, UNIQUE = range(6)
REASONS = {
    EMPTY: "empty",
    CONSTANT: "constant",
    TEXT_KEY: "identifier: nearly every row has its own text",
    COUNTER: "identifier: it counts the rows",
    UNIQUE: "identifier: named like one, with its own whole number in every row",
}
COPY = "a copy of the target"
FIRST_LOOK = 32  # evenly spaced rows, which rule out most columns without reading the rest
FEWEST_ROWS = 20  # Below this, distinct values are no sign of an identifier.

_KEY_NAME = re.compile(
    r"(?i:(^|[^a-z])([a-z]?id|key|uuid|no|nr|number|index|code|serial))$|[a-z]I[Dd]$|^(?i:id)[_. ]"
    r"|^(Unnamed: \d+|__index_level_\d+__)$"  # a pandas index, in a CSV or an Arrow table
)


class _Survey(NamedTuple):
    """For each column: what is wrong with it, some of its rows, and cheap hints."""

    findings: Array
    sample: Floats
    infinities: Ints
    lows: Floats
    highs: Floats
    whole: Bools
    far: Bools
    straight: Bools


class Screen:
    """One pass over a table, which serves every target.

    Only rows that are in order at a `regular` step are examined for interpolation.
    """

    def __init__(self, table: Table, regular: bool = False) -> None:
        self._table = table
        self._rows = spaced(table.n_rows, FIRST_LOOK)
        self._survey = scan(table, partial(_examine, self._rows, regular))
        findings, self.infinities = self._survey.findings, int(self._survey.infinities.sum())
        self.reasons = {
            int(column): REASONS[findings[column]]
            for column in np.flatnonzero(findings)
            if findings[column] != UNIQUE or _KEY_NAME.search(table.names[column])
        }
        self.reasons |= dict.fromkeys(np.flatnonzero(table.kinds == Kind.TIME).tolist(), "a time")

    @property
    def time_like(self) -> list[str]:
        """The numeric columns whose values are of the size of times."""
        some = may_be_times(self._survey.lows, self._survey.highs)
        return self._table.names[some[self._table.kinds[some] == Kind.NUMBER]].tolist()

    @property
    def labels(self) -> list[int]:
        """The columns of labels or whole numbers that may take enough values to identify."""
        survey = self._survey
        wide = survey.whole & (survey.highs >= survey.lows + FEWEST_VALUES - 1)
        return np.flatnonzero(wide & (self._table.kinds != Kind.TIME)).tolist()

    def with_sentinels(self, real: Collection[float]) -> dict[str, sentinels.Found]:
        """The sentinels of each column that has some."""
        some = self._table.keep(np.flatnonzero(self._survey.far & self._numeric))
        found: Any = scan(some, partial(_sentinels, real)) if some.n_columns else []
        return {name: one for name, one in zip(some.names, found, strict=True) if one.values}

    def impossible(self, name: str, found: sentinels.Found | None) -> list[float]:
        """The usual sentinels that could be no reading of this column, should they ever turn up."""
        column = self._table.position(name)
        if not self._numeric[column]:
            return []
        if found:
            return sentinels.evident_codes(found.low, found.high, found.varied)
        varied = len(np.unique(self._survey.sample[column])) >= sentinels.FEW_VALUES
        low, high = self._survey.lows[column], self._survey.highs[column]
        return sentinels.evident_codes(low, high, varied) if low < high else []

    def interpolated(self, table: Table, timeline: Timeline) -> dict[str, Interpolation]:
        """The columns that run in straight lines between samples, in a view of the same rows."""
        some = table.keep(np.flatnonzero(self._survey.straight & self._numeric))
        if not (timeline.step and some.n_columns):
            return {}
        found = scan(some, partial(_interpolations, timeline.steps))
        return {name: one for name, one in zip(some.names, found, strict=True) if one}

    @property
    def _numeric(self) -> Bools:
        return self._table.kinds == Kind.NUMBER

    def copies_of(self, values: Floats) -> Ints:
        """The columns that equal these values wherever those are known."""
        suspects = np.flatnonzero(_equal(values[self._rows], self._survey.sample))
        if not len(suspects):
            return suspects
        return suspects[scan(self._table.keep(suspects), partial(_equal_block, values))]


def _equal(values: Floats, vectors: Floats) -> Bools:
    return ((vectors == values) | np.isnan(values)).all(axis=1)


def _equal_block(values: Floats, block: Block) -> Bools:
    return _equal(values, block.vectors())


def _sentinels(real: Collection[float], block: Block) -> Array:
    return np.fromiter((sentinels.find(vector, real) for vector in block.vectors()), object)


def _interpolations(steps: Ints, block: Block) -> Array:
    vectors = np.where(np.isfinite(vectors := block.vectors()), vectors, np.nan).astype(np.float64)
    return np.fromiter(parallel(lambda vector: Interpolation.find(vector, steps), vectors), object)


def _examine(rows: Ints, regular: bool, block: Block) -> _Survey:
    sample = block.take(rows).vectors()
    known = np.where(np.isfinite(sample), sample, np.nan)
    rising = np.sort(known, axis=1)
    varies = np.fmax.reduce(known, axis=1) > rising[:, 0]
    whole = ~(np.abs(known - np.round(known)) > 0).any(axis=1)
    unrepeated = (rising[:, 1:] == rising[:, :-1]).sum(axis=1) <= 2 * block.categorical
    findings = np.zeros(len(sample), np.int8)
    if len(suspects := np.flatnonzero(~varies | (whole & unrepeated))):
        vectors = block.keep(suspects).vectors()
        findings[suspects] = list(map(_finding, vectors, block.categorical[suspects]))
    lows, highs, infinities = _extremes(block.values)
    # Sparse matrices hold counts and indicators, in which no source writes a code for a gap.
    far = sentinels.suspects(lows, highs, known) & (not block.sparse)
    straight = np.zeros(len(sample), bool)
    if regular:
        before, after = (block.take(np.clip(rows + by, 0, rows[-1])).vectors() for by in (-1, 1))
        straight = may_be_interpolated(before, sample, after)
    return _Survey(findings, sample, infinities, lows, highs, np.asarray(whole), far, straight)


def _extremes(values: Floats) -> tuple[Floats, Floats, Ints]:
    """Each column's least and greatest finite value, and its number of infinite ones."""
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    infinities = np.zeros(len(lows), np.int64)
    if len(some := np.flatnonzero(np.isinf(lows) | np.isinf(highs))):
        infinite = np.isinf(values[:, some])
        lows[some], highs[some], _ = _extremes(np.where(infinite, np.nan, values[:, some]))
        infinities[some] = infinite.sum(axis=0)
    return lows.astype(np.float64), highs.astype(np.float64), infinities


def _finding(vector: Floats, categorical: bool) -> int:
    values = vector[np.isfinite(vector)].astype(np.float64)
    if not len(values):
        return EMPTY
    if values.min() == values.max():
        # A lone label against blanks, as in a column of ticks, still tells rows apart.
        return FINE if categorical and len(values) < len(vector) else CONSTANT
    if len(values) < max(FEWEST_ROWS, len(vector) / 2):
        return FINE
    distinct = np.unique(values)
    if categorical:
        return TEXT_KEY if len(distinct) >= 0.9 * len(values) else FINE
    if len(distinct) < len(values) or (distinct != np.round(distinct)).any():
        return FINE
    spacing, steps = np.diff(distinct), np.diff(values)
    in_order = (steps > 0).all() or (steps < 0).all()
    if spacing.max() == 1 or (in_order and (np.ptp(spacing) == 0 or np.median(spacing) <= 2)):
        return COUNTER
    return UNIQUE
