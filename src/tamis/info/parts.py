"""A block of columns as levels, and the one way to count pairs of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tamis._kernels.counting import sum_terms
from tamis._kernels.layout import aligned_zeros
from tamis._kernels.planes import LANES, count_levels, pack, sum_pair_terms
from tamis.arrays import Bools, Ints
from tamis.data.scan import parallel

RUN = 2**12  # words that a thread packs at a time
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
        return np.concatenate([[0], self.sizes.cumsum()])

    @cached_property
    def words(self) -> Ints:
        """The first word of each class, and the end."""
        return np.concatenate([[0], (-(-self.sizes // 64)).cumsum()])

    @cached_property
    def bounds(self) -> Ints:
        """The first row of each word, and the end."""
        shifts = np.repeat(64 * self.words[:-1] - self.rows[:-1], self.words[1:] - self.words[:-1])
        return np.append(64 * np.arange(len(shifts)) - shifts, self.rows[-1])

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
        heights: How many planes each column uses.
        planes: The columns as bit planes; see `_kernels.planes`.
        unpacked: The codes of each column with too many levels for planes, by its place. In
            `planes` such a column is constant.
    """

    start: int
    heights: Ints
    planes: Ints
    unpacked: Mapping[int, Ints]
    classes: Classes

    @classmethod
    def of(cls, start: int, strips: Sequence[Ints], order: Ints, classes: Classes) -> "Part":
        """Store strips of codes, as columns × rows, each column in the form that counts faster.

        `order` sorts their rows by class. Any further rows are padding, and hold 0.
        """
        heights = np.concatenate([codes.max(axis=1) for codes in strips]).astype(np.int64) + 1
        n_rows, n_words = len(order), int(classes.words[-1])
        many = heights > min(math.isqrt(WORDS_A_ROW * n_rows // n_words), MOST_PLANES)
        heights[many] = 1
        shape = -(-len(heights) // LANES), int(heights.max()), n_words, LANES
        planes, unpacked, first = aligned_zeros(shape, np.int64), dict[int, Ints](), 0
        for codes in strips:
            if len(places := many[first : first + len(codes)].nonzero()[0]):
                unpacked |= {first + j: codes[j, order].astype(np.uint32) for j in places.tolist()}
                codes = codes.astype(np.uint8)
                codes[places] = 0
            codes = codes.astype(np.uint8, copy=False)
            parallel(partial(_pack, codes, first, order, classes, planes), range(0, n_words, RUN))
            first += len(codes)
        return cls(start, heights, planes, unpacked, classes)

    def __len__(self) -> int:
        return len(self.heights)

    @cached_property
    def group_heights(self) -> Ints:
        return np.maximum.reduceat(self.heights, np.arange(0, len(self), LANES))

    def column(self, place: int) -> "Part":
        """One of the columns, to stand on the left of `pair_sums`."""
        heights, (group, lane) = self.heights[place : place + 1], divmod(place, LANES)
        planes = self.planes[group : group + 1, : heights[0], :, lane : lane + 1].copy()
        unpacked = {0: self.unpacked[place]} if place in self.unpacked else {}
        return Part(self.start + place, heights, planes, unpacked, self.classes)

    def split(self, width: int) -> list["Part"]:
        """Views of `width` columns each, a multiple of `LANES`."""
        return [
            Part(
                self.start + first,
                self.heights[first : first + width],
                self.planes[first // LANES : (first + width) // LANES],
                {
                    j - first: vector
                    for j, vector in self.unpacked.items()
                    if 0 <= j - first < width
                },
                self.classes,
            )
            for first in range(0, len(self), width)
        ]

    def masks(self) -> Ints:
        """The planes as columns × levels × words."""
        if self.planes.shape[3] == 1:  # a `column`
            return self.planes[..., 0]
        by_column = self.planes.transpose(0, 3, 1, 2).reshape(-1, *self.planes.shape[1:3])
        return np.ascontiguousarray(by_column[: len(self)])

    def codes(self) -> Ints:
        """Columns × rows."""
        masks = self.masks().view(np.uint8)
        levels = np.zeros((len(self), 8 * masks.shape[2]), np.uint8)
        for level in range(1, masks.shape[1]):
            levels += np.unpackbits(masks[:, level], axis=1, bitorder="little") * np.uint8(level)
        codes = levels.take(self.classes.bits, axis=1).astype(np.uint32)
        for place, vector in self.unpacked.items():
            codes[place] = vector
        return codes

    def counts(self) -> Iterator[Ints]:
        """Columns × levels × classes, for runs of columns. Each unpacked column is a run."""
        done, n_classes = 0, len(self.classes.sizes)
        # Columns lie side by side in memory, so that sums over the short axes are quick.
        counts = np.empty((self.planes.shape[1], n_classes, len(self.planes) * LANES), np.int64)
        count_levels(self.planes, self.classes.words, counts)
        counts = counts.transpose(2, 0, 1)[: len(self)]
        for place, vector in self.unpacked.items():
            if done < place:
                yield counts[done:place]
            cells = vector.astype(np.int64) * n_classes + self.classes.codes
            height, done = int(vector.max()) + 1, place + 1
            yield np.bincount(cells, minlength=height * n_classes).reshape(1, height, n_classes)
        if done < len(self):
            yield counts[done:]


def _pack(codes: Ints, first: int, order: Ints, classes: Classes, planes: Ints, word: int) -> None:
    tile, stop = np.empty((len(codes), 64), np.uint8), min(word + RUN, planes.shape[2])
    pack(codes, first, order, classes.bounds, word, stop, tile, planes)


def pair_sums(left: Part, right: Part, pair_terms: Ints, class_terms: Ints | None) -> Ints:
    """Σ pair_terms[rows with a, b] + Σ class_terms[rows with a, b, class], for left × right.

    a and b are the levels of the two columns. Without `class_terms`, classes are ignored.
    """
    sums = _sums_by_planes(left, right, pair_terms, class_terms)
    if not (left.unpacked or right.unpacked):
        return sums
    for part, other, vectors in ((left, right, sums), (right, left, sums.T)):
        if part.unpacked:
            unpacked = np.array(list(part.unpacked.values()))
            found = _sums_by_rows(unpacked, other.codes(), part.classes, pair_terms, class_terms)
            vectors[list(part.unpacked)] = found
            if left is right:
                vectors[:, list(part.unpacked)] = found.T
                break
    return sums


def _sums_by_planes(left: Part, right: Part, pair_terms: Ints, class_terms: Ints | None) -> Ints:
    words, triangle = left.classes.words, left is right
    if class_terms is None:  # With all rows in one class, both kinds of cell are the same.
        words, class_terms = words[[0, -1]], np.zeros(len(pair_terms), np.int64)
    sums = np.empty((len(left), len(right.planes) * LANES), np.int64)
    most, terms = np.empty((left.planes.shape[1], len(words)), np.int64), (pair_terms, class_terms)
    sum_pair_terms(
        left.masks(), right.planes, right.group_heights, words, *terms, triangle, most, sums
    )
    sums = sums[:, : len(right)]
    return np.where(np.tri(len(left), dtype=bool), sums.T, sums) if triangle else sums


def _sums_by_rows(
    left: Ints, right: Ints, classes: Classes, pair_terms: Ints, class_terms: Ints | None
) -> Ints:
    if len(left) > len(right):  # Each vector on the left costs a sort.
        return _sums_by_rows(right, left, classes, pair_terms, class_terms).T
    counts = np.zeros(int(right.max()) + 1, np.int64)
    sums = np.zeros((len(left), len(right)), np.int64)
    for vector, out in zip(left, sums, strict=True):
        order = stable_order(vector)
        new_level = np.diff(vector[order]) != 0
        sum_terms(right, order, _bounds(new_level), pair_terms, counts, out)
        if class_terms is not None:
            new_class = np.diff(classes.codes[order]) != 0
            sum_terms(right, order, _bounds(new_level | new_class), class_terms, counts, out)
    return sums


def stable_order(codes: Ints) -> Ints:
    """The rows in order of their code. NumPy sorts narrow types by radix, in linear time."""
    narrow = codes.astype(np.min_scalar_type(top := codes.max()))
    if top < 3:  # A search for each code is quicker still.
        return np.concatenate([(narrow == code).nonzero()[0] for code in range(top + 1)])
    return narrow.argsort(kind="stable")


def _bounds(changes: Bools) -> Ints:
    return np.flatnonzero(np.r_[True, changes, True])
