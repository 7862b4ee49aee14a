"""A block of columns as levels, and the one way to count pairs of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tamis.arrays import Ints
from tamis.kernels.counting import sum_terms
from tamis.kernels.planes import LANES, pack, sum_pair_terms

MOST_PLANES = 32  # Beyond this, planes take more memory than the numbers did.
WORDS_A_ROW = 24  # So many words of planes are counted in the time of one row of codes.


@dataclass(frozen=True, eq=False)
class Classes:
    """Where each class lies, in rows sorted by class and in the words of a bit plane.

    Attributes:
        sizes: Rows in each class; never 0.
    """

    sizes: Ints

    @cached_property
    def rows(self) -> Ints:
        """The first row of each class, and the end."""
        return np.r_[0, np.cumsum(self.sizes)]

    @cached_property
    def words(self) -> Ints:
        """The first word of each class, and the end."""
        return np.r_[0, np.cumsum(-(-self.sizes // 64))]

    @cached_property
    def codes(self) -> Ints:
        """The class of each row."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def bits(self) -> Ints:
        """The bit of each row."""
        return np.arange(self.rows[-1]) + (64 * self.words - self.rows)[self.codes]


@dataclass(frozen=True, eq=False)
class Part:
    """Some binned columns, on rows sorted by class.

    Attributes:
        start: The position of the first column.
        heights: One more than each column's highest code.
        stored: Bit planes (see `kernels.planes`), or with many levels, codes as columns × rows.
    """

    start: int
    heights: Ints
    stored: Ints
    classes: Classes

    @classmethod
    def of(cls, start: int, codes: Ints, classes: Classes) -> "Part":
        """Store columns × rows of codes in whichever form is counted faster."""
        heights = codes.max(axis=1).astype(np.int64) + 1
        height, n_words = int(heights.max()), int(classes.words[-1])
        if height > MOST_PLANES or height**2 * n_words > WORDS_A_ROW * max(codes.shape[1], 64):
            return cls(start, heights, codes.astype(np.uint32), classes)
        padded = np.empty((len(codes), codes.shape[1] + 64), np.uint8)
        padded[:, :-64] = codes
        planes = _aligned_zeros((-(-len(codes) // LANES), height, n_words, LANES))
        pack(padded, classes.rows, classes.words, planes)
        return cls(start, heights, planes, classes)

    def __len__(self) -> int:
        return len(self.heights)

    @property
    def packed(self) -> bool:
        return self.stored.ndim == 4

    def column(self, place: int) -> "Part":
        """One of the columns, to stand on the left of `pair_sums`."""
        heights = self.heights[place : place + 1]
        if self.packed:
            group, lane = divmod(place, LANES)
            stored = self.stored[group : group + 1, : heights[0], :, lane : lane + 1].copy()
        else:
            stored = self.stored[place : place + 1]
        return Part(self.start + place, heights, stored, self.classes)

    def planes(self) -> Ints:
        """Columns × levels × words."""
        by_column = self.stored.transpose(0, 3, 1, 2).reshape(-1, *self.stored.shape[1:3])
        return np.ascontiguousarray(by_column[: len(self)])

    def codes(self) -> Ints:
        """Columns × rows."""
        if not self.packed:
            return self.stored
        planes = self.planes().view(np.uint8)
        codes = np.zeros((len(self), 8 * planes.shape[2]), np.uint8)
        for level in range(1, planes.shape[1]):
            codes += np.unpackbits(planes[:, level], axis=1, bitorder="little") * np.uint8(level)
        return codes.take(self.classes.bits, axis=1).astype(np.uint32)

    def counts(self) -> list[Ints]:
        """Columns × levels × classes: one array, or one a column where levels are many."""
        if self.packed:
            bits = np.bitwise_count(self.stored.view(np.uint64))
            counts = np.add.reduceat(bits, self.classes.words[:-1], axis=2, dtype=np.int64)
            return [counts.transpose(0, 3, 1, 2).reshape(-1, *counts.shape[1:3])[: len(self)]]
        n_classes = len(self.classes.sizes)
        cells = (line.astype(np.int64) * n_classes + self.classes.codes for line in self.stored)
        return [
            np.bincount(cell, minlength=height * n_classes).reshape(1, height, n_classes)
            for cell, height in zip(cells, self.heights, strict=True)
        ]

    @cached_property
    def group_heights(self) -> Ints:
        return np.maximum.reduceat(self.heights, np.arange(0, len(self), LANES))


def pair_sums(left: Part, right: Part, pair_terms: Ints, class_terms: Ints | None) -> Ints:
    """Σ pair_terms[rows with a, b] + Σ class_terms[rows with a, b, class], for left × right.

    a and b are the levels of the two columns. Without `class_terms`, classes are ignored.
    """
    if not (left.packed and right.packed):
        return _sums_by_rows(left, right, pair_terms, class_terms)
    words, triangle = left.classes.words, left is right
    if class_terms is None:  # With all rows in one class, both kinds of cell are the same.
        words, class_terms = words[[0, -1]], np.zeros(len(pair_terms), np.int64)
    sums = np.empty((len(left), len(right.stored) * LANES), np.int64)
    heights = right.group_heights
    sum_pair_terms(
        left.planes(), right.stored, heights, words, pair_terms, class_terms, triangle, sums
    )
    sums = sums[:, : len(right)]
    return np.where(np.tri(len(left), dtype=bool), sums.T, sums) if triangle else sums


def _sums_by_rows(left: Part, right: Part, pair_terms: Ints, class_terms: Ints | None) -> Ints:
    codes, counts = right.codes(), np.zeros(right.heights.max(), np.int64)
    sums = np.zeros((len(left), len(right)), np.int64)
    for line, height, out in zip(left.codes(), left.heights, sums, strict=True):
        order = np.argsort(line.astype(np.min_scalar_type(height)), kind="stable")  # a radix sort
        new_level = np.diff(line[order]) != 0
        sum_terms(codes, order, _bounds(new_level), pair_terms, counts, out)
        if class_terms is not None:
            new_class = np.diff(left.classes.codes[order]) != 0
            sum_terms(codes, order, _bounds(new_level | new_class), class_terms, counts, out)
    return sums


def _bounds(changes: Ints) -> Ints:
    return np.flatnonzero(np.r_[True, changes, True])


def _aligned_zeros(shape: tuple[int, ...]) -> Ints:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + LANES, np.int64)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + size].reshape(shape)
