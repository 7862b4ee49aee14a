"""The leave-one-out score of column pairs under a diagonal discriminant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tamis._kernels.discriminant import LANES, add_hits, add_sums, tabulate
from tamis._kernels.layout import reused_zeros
from tamis.arrays import Floats, Ints
from tamis.data.scan import Prepared, engine, parallel, prepare
from tamis.data.table import Block, Table, Target
from tamis.network.best import BestPairs, PairScores

TILE = 512  # columns: wide enough that tabulating margins afresh for each tile costs little
BATCH = 2**17  # margins tabulated at once
COPIED = 2**13  # values at a time, which the allocator serves without asking for new pages
LEAST_VARIANCE = 1e-9  # of the column's overall variance


class Grouped(NamedTuple):
    """A block of columns, ready to give margins.

    Attributes:
        start: The position of its first column.
        stored: Rows × columns in row order: a CSR matrix, or an array that may be the user's.
        classes: The rows of each class.
        moments: As `tabulate` takes them.
        least: The floor of each column's variances.
        strength: The share of each column's variance that lies between classes.
    """

    start: int
    stored: Any
    classes: Sequence[Ints]
    moments: Floats
    least: Floats
    strength: Floats

    def margins(self, own: int, rows: slice, side: str) -> Floats:
        """They last until this thread asks for the same `side` of a tile again."""
        members = self.classes[own][rows]
        values = reused_zeros("values", (len(members), len(self.least)), np.float64)
        step = COPIED // len(self.least) if isinstance(self.stored, np.ndarray) else len(members)
        for start in range(0, len(members), step):
            values[start : start + step] = _dense(self.stored[members[start : start + step]])
        shape = -(-values.shape[1] // LANES), len(values), len(self.classes) - 1, LANES
        panels = reused_zeros(side, shape, np.float32)
        tabulate(values, own, self.moments, self.least, panels)
        return panels


@dataclass(frozen=True)
class Discriminant:
    """A table whose pairs of columns can be scored.

    Attributes:
        weights: What a rightly classified row of each class adds to a score.
    """

    prepared: Prepared[Grouped]
    weights: Floats

    @classmethod
    def of(cls, table: Table, target: Target, balanced: bool) -> "Discriminant":
        """A class of one row vanishes when that row is left out, so it takes no part."""
        members = [np.flatnonzero(target.codes == code) for code in np.flatnonzero(target.counts)]
        sizes = np.array([len(rows) for rows in members])
        weights = 1 / sizes / max(np.count_nonzero(sizes > 1), 1) if balanced else sizes**0.0
        # Multiples of 2⁻⁵² add up without rounding, so batches and threads change nothing.
        weights = np.round(weights * 2**52) / 2**52
        prepared = prepare(table, partial(_group, members), TILE)
        return cls(prepared, weights[sizes > 1])

    @property
    def strength(self) -> Floats:
        """Each column's worth alone, from 0 to 1; NaN if it is constant or empty."""
        return self.prepared.scan(_strength)

    def pairs(self, best: BestPairs) -> PairScores:
        return best.collect(self.prepared.pairs(partial(_tile, self.weights, best)))


def _group(members: Sequence[Ints], block: Block) -> Grouped:
    block = _with_flags(block)
    stored = block.stored.tocsr() if block.sparse else block.stored
    stored = stored if block.sparse or stored.strides[0] >= stored.strides[1] else stored.copy()
    classes = [rows if block.rows is None else block.rows[rows] for rows in members]
    sums = np.zeros((4, len(members), stored.shape[1]))
    for code, own in enumerate(classes):
        for rows in _batches(len(own), stored.shape[1]):
            add_sums(_dense(stored[own[rows]]), *sums[:, code])
    origin, total, squares, count = sums
    with np.errstate(all="ignore"):  # Classes with no known value give NaN, which abstains.
        mean = total / count
        variance = squares / count - mean**2
        centre = origin - np.fmax.reduce(np.where(count > 0, origin, np.nan)) + mean
        share = count / count.sum(axis=0)
        between = np.nansum(share * (centre - np.nansum(share * centre, axis=0)) ** 2, axis=0)
        within = np.nansum(share * variance, axis=0)
        least = LEAST_VARIANCE * (between + within)
        stretch = np.where(count > 1, count / (count - 1), np.nan)
        precision = 1 / np.maximum(variance, least)
        base, slope = variance * stretch, stretch / (count - 1)
        moments = np.stack([origin, mean, precision, stretch, base, slope], axis=1)
        strength = between / (between + within)
    scored = [code for code, rows in enumerate(members) if len(rows) > 1]
    classes = [classes[code] for code in scored]
    return Grouped(block.columns.start, stored, classes, moments[scored], least, strength)


def _with_flags(block: Block) -> Block:
    """A category with one label is a flag, and its gaps are the other value."""
    if not block.categorical.any():
        return block
    vectors = block.vectors()
    flags = block.categorical & (np.fmin.reduce(vectors, axis=1) == np.fmax.reduce(vectors, axis=1))
    return replace(
        block, stored=np.where(flags[:, None], np.isfinite(vectors), vectors).T, rows=None
    )


def _strength(part: Grouped) -> Floats:
    return part.strength


def _tile(weights: Floats, best: BestPairs, left: Grouped, right: Grouped) -> PairScores:
    width, n_rivals = len(right.least), len(weights) - 1
    padded, diagonal = width + -width % LANES, left.start == right.start
    batches = [
        (own, rows)
        for own, members in enumerate(left.classes if n_rivals else [])
        for rows in _batches(len(members), n_rivals * max(padded, len(left.least)))
    ]

    def score(share: Sequence[tuple[int, slice]]) -> Floats:
        shape = len(left.least), padded
        scores = reused_zeros("scores", shape, np.float64) if n_shares == 1 else np.zeros(shape)
        for own, rows in share:
            ones = left.margins(own, rows, "left")
            others = ones if diagonal else right.margins(own, rows, "right")
            add_hits(ones, others, diagonal, weights[own], scores)
        return scores

    # A tall table has fewer tiles than there are threads, so they share its rows.
    n_shares = min(engine().threads, len(batches) // 8 + 1)
    scores, *rest = parallel(score, (batches[i::n_shares] for i in range(n_shares)))
    return best.sift(sum(rest, scores)[:, :width], left.start, right.start)


def _batches(n_rows: int, cells_per_row: int) -> Iterator[slice]:
    step = max(BATCH // max(cells_per_row, 1), 16)
    return (slice(start, start + step) for start in range(0, n_rows, step))


def _dense(values: Any) -> Floats:
    values = values if isinstance(values, np.ndarray) else values.toarray()
    return np.ascontiguousarray(values, np.float64)
