"""The least of I(X;Y|Xs) over chosen columns Xs, counted only as far as is needed to rank by it.

The least can only fall as columns are chosen, so a column whose value so far is below the best
finished one cannot win, and waits (Fleuret, 2004). Most pairs are never counted.
"""

import numpy as np

from tamis._kernels.layout import aligned_zeros
from tamis._kernels.planes import LANES, catch_up, copy_group
from tamis.arrays import Bools, Ints
from tamis.data.scan import engine, parallel
from tamis.data.table.table import TIE
from tamis.info.binned import Binned
from tamis.info.terms import UNIT

SHARE = 32  # columns that could still be the best, which are worth waking a thread for


class Conditionals:
    """Starts from one chosen column, against which all columns are counted in a pass.

    Attributes:
        bounds: For each column, an upper bound of its least I(X;Y|Xs), in bits.
    """

    def __init__(self, binned: Binned, first: int) -> None:
        joint = binned.joint(first)
        self.bounds = joint - joint[first]
        self._binned, self._chosen = binned, [first]
        self._met, self._alone = np.ones(len(joint), np.int64), np.nan_to_num(binned.relevance)
        parts = binned.prepared.parts
        shape = len(joint), max(parts[i].planes.shape[1] for i in range(len(parts)))
        words = LANES * np.r_[0, np.cumsum(-(-binned.class_rows // (64 * LANES)))]
        self._heights = np.zeros(len(joint), np.int64)
        sizes = np.zeros((*shape, len(binned.class_rows)), np.int64)
        self._copies = aligned_zeros((*shape, words[-1]), np.int64), sizes, self._heights, words
        self._copy(first)

    def add(self, column: int) -> None:
        self._copy(column)
        self._chosen.append(column)

    def settle(self, among: Bools) -> None:
        """Make the bounds exact for the best of these columns, and for all that tie with it."""
        columns, measure = np.flatnonzero(among), self._binned.measure
        queue, best = columns[np.argsort(-self.bounds[columns])], np.array([-np.inf])
        terms = measure.level_terms, measure.class_terms, measure.target_entropy, UNIT
        state = np.array(self._chosen), self._alone, self._met, self.bounds, best

        def work(some: Ints) -> None:
            while (missing := catch_up(some, self._copies, terms, state, 10 * TIE)) >= 0:
                self._copy(missing)

        work(queue[:1])  # The exact value under the highest bound rules out most other columns.
        rivals = int((self.bounds[queue] > best).sum())
        shares = min(engine().threads, rivals // SHARE + 1)
        parallel(work, [queue[start::shares].copy() for start in range(shares)])

    def _copy(self, column: int) -> None:
        """Copy the planes of this column's group, unless that is done."""
        if not self._heights[column]:
            prepared = self._binned.prepared
            part = prepared.parts[column // prepared.width]
            group, lane = divmod(column % prepared.width, LANES)
            first, heights = column - lane, part.heights[group * LANES : (group + 1) * LANES]
            stop = first + len(heights)
            copy_group(part.planes[group], part.classes.words, first, stop, self._copies)
            self._heights[first:stop] = heights
