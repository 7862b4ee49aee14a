"""A table and its target as levels: what every information method works on."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, combinations_with_replacement, product
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from tamis._kernels.planes import LANES
from tamis.arrays import Floats, Ints
from tamis.data.scan import Prepared, block_width, engine, join, parallel, prepare, using
from tamis.data.table import Block, Table, Target
from tamis.data.table.sources import float_type
from tamis.info.levels import Binning, Strategy
from tamis.info.parts import MOST_PLANES, Classes, Part, pair_sums, stable_order
from tamis.info.terms import UNIT, chance_bits, entropy_terms, in_units

R = TypeVar("R")

# These sizes change no result. They only keep the work in cache and the calls few.
WIDEST_TILE, WIDEST_PART = 512, 4096  # columns
PART_CELLS = 2**18, 3 * 2**20  # the least and the most
STRIP_CELLS, MOST_CELLS = 2**18, 2**24  # binned at once: where rows allow, and at the most
STRIP_BYTES = 256  # Shorter runs along a row are slow to read.
TALL = 2**19  # rows, from which a strip of copied columns overflows every cache
SORTED_ROWS = 1024  # A shorter column is sorted faster than its quantiles are selected.
THREAD_CELLS = 2**21  # A pass over fewer values is over before a second thread has woken.


@dataclass(frozen=True, eq=False)
class Measure:
    """Turns counts into bits: I(X;Y) = H(Y) + Σ level_terms[rows] + Σ class_terms[rows]."""

    entropy_terms: Ints
    level_terms: Ints
    class_terms: Ints
    target_entropy: int

    @classmethod
    def of(cls, class_rows: Ints, correction: bool) -> "Measure":
        terms = entropy_terms(int(class_rows.sum()))
        chance = in_units(chance_bits(np.arange(len(terms)), class_rows)) if correction else 0
        return cls(terms, terms - chance, -terms, int(terms[class_rows].sum()))

    def single(self, counts: Ints) -> tuple[Floats, Ints, Ints]:
        """I(X;Y), H(X) in units and the levels that occur, from columns × levels × classes."""
        totals = counts.sum(axis=2)
        sums = self.level_terms[totals].sum(axis=1) + self.class_terms[counts].sum(axis=(1, 2))
        entropy = self.entropy_terms[totals].sum(axis=1)
        return (sums + self.target_entropy) * UNIT, entropy, np.count_nonzero(totals, axis=1)

    def joint(self, left: Part, right: Part) -> Floats:
        """I(Xi,Xj;Y) for left × right."""
        sums = pair_sums(left, right, self.level_terms, self.class_terms)
        sums += self.target_entropy
        return sums * UNIT


@dataclass(frozen=True, eq=False)
class Binned:
    """The columns of a table as levels, beside a target as classes. Information is in bits.

    With `correction`, each information about the target is less what a shuffled target would give
    on average. Noise then scores 0 however many levels it has, and so may fall a little below.

    Attributes:
        class_rows: Rows in each class that has any, or in each bin of a numeric target.
    """

    prepared: Prepared[Part]
    class_rows: Ints
    correction: bool

    @classmethod
    def fit(
        cls,
        table: Table,
        target: Target,
        bins: int | None = None,
        correction: bool = True,
        strategy: Strategy = "quantile",
    ) -> "Binned":
        """Fit bins on the rows of `table`. The target has a value for each of them."""
        choose = partial(Binning.choose, bins=bins, correction=correction, strategy=strategy)
        if target.classes:
            labels = target.codes
        else:
            binning = choose(table.n_rows, n_classes=5)  # about as many as it will make
            labels = binning.levels(np.array([target.values]), np.array([False]))[0]
        sizes = np.bincount(labels)
        classes = Classes(sizes[sizes > 0])
        small = table.n_rows < SORTED_ROWS or table.n_rows * table.n_columns < THREAD_CELLS
        binning = replace(choose(table.n_rows, len(classes.sizes)), sorting=small)
        work = partial(_bin_block, binning, stable_order(labels), classes)
        prepared = prepare(table, work, _part_width(table))
        return cls(prepared, classes.sizes, correction)

    @cached_property
    def measure(self) -> Measure:
        return Measure.of(self.class_rows, self.correction)

    @cached_property
    def _singles(self) -> tuple[Floats, Ints, Ints]:
        return self.scan_counts(self.measure.single)

    @cached_property
    def relevance(self) -> Floats:
        """I(X;Y) for each column; NaN for a column of one level."""
        return np.where(self.n_levels > 1, self._singles[0], np.nan)

    @property
    def n_levels(self) -> Ints:
        """How many levels occur in each column."""
        return self._singles[2]

    def scan_counts(self, work: Callable[[Ints], R]) -> R:
        """Like `scan`, over arrays of columns × levels × classes. Some levels have no rows."""
        with self._threads():
            return self.prepared.scan(partial(_on_counts, work))

    def redundancy(self, column: int) -> Floats:
        """I(X;Xs) for each column X. `correction` takes off the first-order bias."""
        entropy = self._singles[1]
        with self._threads():
            pair = self.prepared.scan(partial(_pair_entropy, self.measure, self._column(column)))
        bits = (entropy + entropy[column] - pair) * UNIT
        if self.correction:
            freedom = (self.n_levels - 1) * (self.n_levels[column] - 1)
            bits -= freedom / (2 * np.log(2) * self.class_rows.sum())
        return np.maximum(bits, 0)

    def joint(self, column: int) -> Floats:
        """I(X,Xs;Y) for each column X. A constant X adds nothing: it gets I(Xs;Y)."""
        with self._threads():
            return self.prepared.scan(partial(_joint_row, self.measure, self._column(column)))

    @property
    def suits_single_pairs(self) -> bool:
        """Whether `Conditionals` can be used, and counts a pair as fast as a whole pass does.

        It needs a second copy of the planes in this process, and classes that fill its vectors.
        """
        n_rows, heights = int(self.class_rows.sum()), self.n_levels
        return (
            n_rows >= 64 * LANES * len(self.class_rows)
            and type(self.prepared) is Prepared
            and engine().fits(n_rows * len(heights) * min(heights.max(), MOST_PLANES) / 2)
            and not any(self.prepared.parts[i].unpacked for i in range(len(self.prepared.parts)))
        )

    def pairs(self, work: Callable[[int, int, Floats], R]) -> Iterator[R]:
        """`work(left_start, right_start, joint)` for each tile of the upper triangle.

        `joint[i, j]` is I(Xi,Xj;Y), counted from the two starts, and `work` may overwrite it.
        Where the starts are equal it is a whole symmetric square, with I(Xi;Y) on its diagonal.
        """
        tiles = partial(_on_tiles, self.measure, work)
        return chain.from_iterable(self.prepared.pairs(tiles))

    def matrix(self, columns: ArrayLike | None = None) -> Floats:
        """Q[i,i] = I(Xi;Y) and Q[i,j] = I(Xj;Y|Xi), for these columns or all."""
        relevance = self._singles[0]
        if columns is not None:
            chosen = np.asarray(columns, np.int64)
            if len(relevance) > min(2 * len(chosen), WIDEST_TILE):
                return self.take(chosen).matrix()
            return self.matrix()[np.ix_(chosen, chosen)]  # To pack them anew would cost more.
        matrix = np.empty((len(relevance), len(relevance)))
        for left, right, joint in self.pairs(_whole_tile):
            rows, others = slice(left, left + len(joint)), slice(right, right + joint.shape[1])
            np.subtract(joint, relevance[rows, None], out=matrix[rows, others])
            if left != right:
                np.subtract(joint.T, relevance[others, None], out=matrix[others, rows])
        np.fill_diagonal(matrix, relevance)
        return matrix

    def take(self, columns: ArrayLike) -> "Binned":
        """These columns alone, in this order, with the same levels."""
        chosen, width = np.asarray(columns, np.int64), self.prepared.width

        def part(start: int) -> Part:
            singles = self.prepared.pick(chosen[start : start + width].tolist(), Part.column)
            codes = np.vstack([one.codes() for one in singles])
            return Part.of(start, [codes], np.arange(codes.shape[1]), singles[0].classes)

        some = replace(self, prepared=Prepared(parallel(part, range(0, len(chosen), width)), width))
        vars(some)["measure"] = self.measure
        return some

    def _column(self, column: int) -> Part:
        return self.prepared.pick([column], Part.column)[0]

    def _threads(self) -> AbstractContextManager[None]:
        n_parts = len(self.prepared.parts)
        few = n_parts > 1 and n_parts * self.prepared.width * self.class_rows.sum() < THREAD_CELLS
        return using(n_jobs=1) if few else nullcontext()


def _part_width(table: Table) -> int:
    """Wide parts, because each greedy step calls on all of them, but two for each thread."""
    if (
        table.n_rows >= TALL
        and table.n_columns <= 4 * LANES
        and table.source.row_major
        and not engine().client
    ):
        return 4 * LANES  # Each part would read all of the array, so threads share a single one.
    least, most = (block_width(table, cells) for cells in PART_CELLS)
    width = min(max(table.n_columns // (2 * engine().threads), least), most)
    width = min(width, max(min(least, WIDEST_PART), WIDEST_TILE))
    return -(-width // LANES) * LANES


def _bin_block(binning: Binning, order: Ints, classes: Classes, block: Block) -> Part:
    """A few columns at a time, so that their numbers stay in cache and take little memory."""
    n_rows = int(classes.rows[-1])
    if (
        _is_tall_and_strided(block)
        and (table := binning.strided_levels(block.stored.T)) is not None
    ):
        return Part.of(
            block.columns.start, np.split(table, range(LANES, len(table), LANES)), order, classes
        )
    run = STRIP_BYTES // block.stored.dtype.itemsize
    width = max(STRIP_CELLS // n_rows, min(run, MOST_CELLS // n_rows), 1)
    strips = list(block.strips(width))

    def levels(some: list[Block]) -> list[Ints]:
        # The strips share one buffer, since fresh memory would cost as much as the copy.
        spare = np.empty((len(some[0].categorical), n_rows), float_type(block.stored.dtype))
        return [binning.levels(strip.vectors(spare), strip.categorical) for strip in some]

    share = -(-len(strips) // engine().threads) if n_rows >= TALL else len(strips)
    codes = parallel(levels, [strips[i : i + share] for i in range(0, len(strips), share)])
    return Part.of(block.columns.start, [*chain(*codes)], order, classes)


def _is_tall_and_strided(block: Block) -> bool:
    values = block.stored
    if block.sparse or block.rows is not None or len(values) < TALL:
        return False
    return (
        values.dtype.kind == "f"
        and values.strides[0] > values.strides[1]
        and not block.categorical.any()
    )


def _on_counts(work: Callable[[Ints], R], part: Part) -> R:
    return join([work(counts) for counts in part.counts()])


def _pair_entropy(measure: Measure, column: Part, part: Part) -> Ints:
    return pair_sums(column, part, measure.entropy_terms, None)[0]


def _joint_row(measure: Measure, column: Part, part: Part) -> Floats:
    return measure.joint(column, part)[0]


def _on_tiles(
    measure: Measure, work: Callable[[int, int, Floats], R], left: Part, right: Part
) -> list[R]:
    def on_tile(sides: tuple[Part, ...]) -> R:
        return work(sides[0].start, sides[1].start, measure.joint(*sides))

    if left.start == right.start:
        return parallel(on_tile, combinations_with_replacement(left.split(WIDEST_TILE), 2))
    return parallel(on_tile, product(left.split(WIDEST_TILE), right.split(WIDEST_TILE)))


def _whole_tile(left: int, right: int, joint: Floats) -> tuple[int, int, Floats]:
    return left, right, joint
