"""Every column as one or more signals on the grid of time steps, averaged over short blocks."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tamis._kernels.series import (
    CODES,
    GLITCH,
    LEVEL,
    LONGEST_GLITCH,
    RATE,
    STRETCH,
    block_means,
    coarsen,
)
from tamis.arrays import Bools, Floats, Ints, runs_of
from tamis.data.scan import scan
from tamis.data.table import Block, Table
from tamis.rows.timeline import Timeline

# The block means of a table may fill this many cells, and one screen may take this many products.
CELLS, PRODUCTS = 2**25, 2**30
FEWEST_BLOCKS = 512  # that averaging must leave. Their chance correlations have a spread of 0.044.
FINE_LAGS = 64  # Longer delays are screened on longer blocks.
MOST_GRADES = 8  # Values of a whole number that may be a mode. Each adds a signal to the screen.


@dataclass(frozen=True)
class Overview:
    """The block means of all signals. None depends on a later row, so all folds can share them.

    A signal is a column's level, its rate, or the indicator of one of its categories.

    Attributes:
        columns: The column of each signal, as a position in the table's source.
        forms: Its form: `LEVEL`, `RATE` or a code.
        means: Signals × blocks.
        width: The steps in a block: 1 unless the table is large.
    """

    columns: Ints
    forms: Ints
    means: Floats
    width: int
    _coarser: dict[int, Floats] = field(default_factory=dict, init=False, repr=False)
    _thinned: dict[int, Floats] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, table: Table, timeline: Timeline) -> "Overview":
        cells = table.n_columns * len(timeline.grid)
        width = max(cells / CELLS, np.sqrt(2 * cells * min(timeline.max_lag, FINE_LAGS) / PRODUCTS))
        width = int(max(min(np.ceil(width), len(timeline.grid) // FEWEST_BLOCKS), 1))
        work = partial(_overview, level_counts(table), timeline.slots, timeline.grid, width)
        columns, forms, means = scan(table, work)
        return cls(table.columns[columns], forms, means, width)

    def coarser(self, octaves: int) -> Floats:
        """Signals × blocks that are `2**octaves` times as long, made once."""
        if not octaves:
            return self.means
        if octaves not in self._coarser:
            known = max((made for made in list(self._coarser) if made < octaves), default=0)
            finer, size = self.coarser(known), 1 << (octaves - known)
            means = np.empty((len(finer), finer.shape[1] // size), np.float32)
            coarsen(finer, size, means)
            self._coarser[octaves] = means
        return self._coarser[octaves]

    def thinned(self, stride: int) -> Floats:
        """Every `stride`-th block × signals. It is a copy, made once, unless that were large."""
        if self.means.shape[1] > stride * FEWEST_BLOCKS:
            return self.means[:, ::stride].T
        if stride not in self._thinned:
            self._thinned[stride] = self.means[:, ::stride].T.copy()
        return self._thinned[stride]


def level_counts(table: Table) -> Ints:
    """How many indicators each column needs: none for a number, and one for two categories."""
    counts = np.zeros(table.n_columns, np.int64)
    levels = np.array([len(table.levels[name]) for name in table.names[table.categorical]], int)
    counts[table.categorical] = np.where(levels > 2, np.minimum(levels, CODES), 1)
    return counts


def averaged(
    vectors: Floats, which: Ints, forms: Ints, slots: Ints, grid: Ints, width: int
) -> Floats:
    """Signals × blocks, from columns × rows. See `block_means`."""
    means = np.empty((len(which), len(grid) // width), np.float32)
    block_means(np.require(vectors, requirements="W"), which, forms, slots, grid, width, means)
    return means


def totalises(vectors: Floats) -> Bools:
    """Whether each vector keeps rising, but for a rare reset."""
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(vectors)
    rises, falls = (steps > 0).sum(axis=-1), (steps < 0).sum(axis=-1)
    return (rises >= max(steps.shape[-1] // 5, 5)) & (falls <= rises // 10)


def without_early_glitches(vectors: Floats, numbers: Bools | bool = True) -> Floats:
    """Columns × rows, with gaps for the glitches of slow ones in their first rows.

    `hold_glitches` learns a tag's spread from those rows, so one there would blind it for good.
    """
    head, cleaned = vectors[:, : STRETCH + 1], vectors
    with np.errstate(invalid="ignore", over="ignore"):
        moves = np.fmax(np.abs(np.diff(head)), 0)
        leapt = moves.max(axis=1, initial=0) * STRETCH > GLITCH * moves.sum(axis=1)
    for place in np.flatnonzero(leapt & numbers) if head.shape[1] > STRETCH else ():
        low, middle, high = np.nanquantile(head[place], [0.16, 0.5, 0.84], method="nearest")
        spread = (high - low) / 2
        if np.median(moves[place]) < 0.7 * spread:  # White noise moves by 0.95 of its spread.
            for start, stop in runs_of(np.abs(head[place] - middle) > GLITCH * spread):
                if stop - start <= LONGEST_GLITCH and stop <= STRETCH:
                    cleaned = cleaned.copy() if cleaned is vectors else cleaned
                    cleaned[place, start:stop] = np.nan
    return cleaned


def _grades(vector: Floats) -> Ints:
    """The codes of a whole number that stays at one of a few values for long, as a grade does."""
    known = vector[np.isfinite(vector)]
    values = np.unique(known)
    steady = np.count_nonzero(np.diff(known)) <= len(known) / 10
    few = steady and 2 < len(values) <= MOST_GRADES and not (values % 1).any()
    return np.unique(values % CODES).astype(np.int64) if few else np.arange(0)


def _overview(
    counts: Ints, slots: Ints, grid: Ints, width: int, block: Block
) -> tuple[Ints, Ints, Floats]:
    vectors, counts = block.vectors(), counts[block.columns]
    numbers = np.flatnonzero(counts == 0)
    # Decided on rows that come before any held-out one. Each fit checks again on its own rows.
    early = vectors[numbers, : min(vectors.shape[1] // 8, 1024)]
    rising = numbers[totalises(early)]
    whole = numbers[~(early[:, :16] != np.floor(early[:, :16])).any(axis=1)]
    codes = {column: np.arange(counts[column]) for column in np.flatnonzero(counts)}
    codes |= {column: _grades(vectors[column]) for column in whole}
    indicated = np.repeat(np.array(list(codes), np.int64), [len(one) for one in codes.values()])
    which = np.concatenate([numbers, rising, indicated])
    forms = np.concatenate(
        [np.full(len(numbers), LEVEL), np.full(len(rising), RATE), *codes.values()]
    )
    vectors = without_early_glitches(vectors, counts == 0)
    return which + block.columns.start, forms, averaged(vectors, which, forms, slots, grid, width)
