"""Each column as one straight line against the target, and against other columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import Prepared, prepare, scan
from tamis.data.table import Block, Table, Target
from tamis.data.table.encoding import encode_categories
from tamis.errors import TamisError
from tamis.scores.moments import Moments, Summation
from tamis.scores.passes import WIDE, Route
from tamis.scores.products import all_products, in_eights, products_with

# These sizes choose how correlations are fetched, and change no result.
NARROW = 64  # columns
SHORT, TALL, LONG = 2**7, 2**15, 2**19  # rows
ALL_AT_ONCE = 2**19  # products: all pairs of such a table cost less than setting up one pass

LARGEST = 1e140  # A target's squares, summed over any number of rows, must stay finite.


class _Encoded(NamedTuple):
    """A block of categories as vectors of numbers."""

    block: Block
    freedom: Ints


@dataclass(frozen=True, eq=False)
class Linear:
    """What one pass tells of each column. A category counts as its target encoding.

    Attributes:
        moments: Each column's moments with the target, on the rows where it is known.
        freedom: Degrees of freedom spent: 1 for a number, levels − 1 for a category.
        target_norm: The length of each centred output of the target, over all rows.
        known: The answers of `against` so far, by column.
    """

    table: Table
    moments: Moments
    freedom: Ints
    target_norm: Floats
    _categories: Prepared[_Encoded] | None
    weights: Floats | None = None
    known: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def fit(cls, table: Table, target: Target, weights: Floats | None = None) -> "Linear":
        """Measure every column against a target without gaps. `weights` count rows, above 0."""
        summation = Summation.against(target, weights)
        target_norm = _target_norm(target, summation, weights)
        route = Route.through(table, reordered=summation.order is not None, any_format=True)
        moments = Moments(*(m[route.wanted] for m in scan(route.table, summation, route.width)))
        freedom, categories = np.ones(table.n_columns, np.int64), None
        if len(columns := table.categorical.nonzero()[0]):
            categories = prepare(table.keep(columns), partial(_encode, target.outputs, weights))
            freedom[columns], *encoded = categories.scan(partial(_sum_encoded, summation))
            moments = Moments(*map(np.array, moments))
            for whole, part in zip(moments, encoded, strict=True):
                whole[columns] = part
        return cls(table, moments, freedom, target_norm, categories, weights)

    @property
    def count(self) -> Floats:
        """Rows where each column is known."""
        return self.moments.count

    @cached_property
    def mean(self) -> Floats:
        return self.moments.origin + self.moments.offset

    @cached_property
    def norm(self) -> Floats:
        """The length of each centred column; 0 if it is constant or empty."""
        return np.sqrt(np.where(self.usable, self.moments.squares, 0))

    @cached_property
    def usable(self) -> Bools:
        """Which columns vary."""
        return self.moments.varies

    @cached_property
    def correlation(self) -> Floats:
        """Columns × outputs, with a gap counted as the column's mean; NaN if it does not vary.

        Gaps shrink it, so it is safe to rank by. `moments.correlation` leaves their rows out.
        """
        norm = np.where(self.target_norm > 0, self.target_norm, np.inf)
        return (self.moments.cross * self._scale[:, None] / norm).clip(-1, 1)

    def correlations(self, columns: Sequence[int] | Ints) -> Floats:
        """Every column against these few, in one pass: columns × len(columns).

        A gap counts as the column's mean. A column that does not vary gives NaN.
        """
        chosen = np.asarray(columns, np.int64)
        vectors = np.zeros((in_eights(len(chosen)), self.table.n_rows))
        self.centre(chosen, vectors)
        if self.weights is not None:
            vectors *= self.weights
        route, categories = self._route, self.table.categorical
        work = partial(products_with, self._means, vectors, len(chosen))
        products = scan(route.table, work, route.width)[route.wanted]
        if self._categories:
            work = partial(_multiply_encoded, self.mean[categories], vectors, len(chosen))
            products[categories] = self._categories.scan(work)
        products *= self._scale[:, None]
        products *= self._scale[chosen]
        return products.clip(-1, 1, out=products)

    def against(self, column: int, priority: Floats, ahead: int = 8) -> Floats:
        """Every column's correlation with this one, remembered.

        The pass that finds it also serves the columns of highest `priority`, which are likely to
        be asked for next. `ahead` is how many more the caller expects to ask for.
        """
        n_rows, n_columns = self.table.n_rows, self.table.n_columns
        if not self.known and n_rows * n_columns**2 <= ALL_AT_ONCE:
            self.centre(np.arange(n_columns), vectors := np.empty((n_columns, n_rows)))
            vectors *= self._scale[:, None]
            products = np.vecdot(
                vectors[:, None], vectors if self.weights is None else vectors * self.weights
            )
            self.known.update(enumerate(products.clip(-1, 1)))
        elif not self.known and self.weights is None and self._is_tall_and_narrow:
            route = self._route
            products = scan(route.table, partial(all_products, self._means), route.width)
            products = products[route.wanted][:, route.wanted] * np.outer(self._scale, self._scale)
            self.known.update(enumerate(products.clip(-1, 1)))
        if column not in self.known:
            batch = self._batch(column, priority, ahead)
            self.known.update(zip(batch.tolist(), self.correlations(batch).T.copy(), strict=True))
        return self.known[column]

    def _batch(self, column: int, priority: Floats, ahead: int) -> Ints:
        """Further vectors cost little beside the reading, unless they are very short or long."""
        n_rows = self.table.n_rows
        if n_rows <= SHORT and len(priority) > WIDE:
            return np.array([column])
        waiting = np.where(np.isnan(priority), -np.inf, priority)
        waiting[list(self.known)] = -np.inf
        waiting[column] = np.inf
        count = min(in_eights(3 * ahead // 2 + 1), 24 if n_rows < LONG else 8, len(waiting))
        batch = np.argpartition(-waiting, count - 1)[:count]
        return np.union1d(batch[waiting[batch] > -np.inf], [column])

    @cached_property
    def _route(self) -> Route:
        return Route.through(self.table)

    @cached_property
    def _means(self) -> Floats:
        """The mean of each column on the route."""
        means = np.zeros(self._route.table.n_columns)
        means[self._route.wanted] = self.mean
        return means

    @property
    def _is_tall_and_narrow(self) -> bool:
        """Whether all pairs, from one block, cost less than copying a few columns would."""
        table = self._route.table
        narrow = table.n_columns <= min(self._route.width, NARROW) and not self._categories
        return narrow and table.n_rows > TALL and not table.block(slice(0, 1)).sparse

    @cached_property
    def _scale(self) -> Floats:
        return 1 / np.where(self.usable, self.norm, np.nan)

    def centre(self, columns: Ints, vectors: Floats) -> None:
        """Fill the first vectors with these columns, centred, and with gaps at 0."""
        vectors[: len(columns)] = self.table.keep(columns).block(slice(0, len(columns))).vectors()
        if self._categories:
            among = self.table.categorical.cumsum() - 1
            for place in np.flatnonzero(self.table.categorical[columns]):
                vectors[place] = self._categories.pick(
                    [int(among[columns[place]])], _encoded_column
                )[0]
        some = vectors[: len(columns)]
        some -= self.mean[columns, None]
        some[~np.isfinite(some)] = 0


def _target_norm(target: Target, summation: Summation, weights: Floats | None) -> Floats:
    if len(target.classes) > 2:
        sizes = np.bincount(target.codes, weights, len(target.classes))
        return np.sqrt(sizes * (1 - sizes / sizes.sum()))
    if not target.classes and (largest := np.abs(target.values).max()) > LARGEST:
        raise TamisError(
            f"The target {target.name!r} reaches {largest:g}, which is too large to square. "
            "Rescale it, or make such values gaps."
        )
    centred = summation.y
    if weights is not None:
        centred = (centred - np.average(centred, weights=weights)) * np.sqrt(weights)
    return np.sqrt([np.einsum("i,i", centred, centred)])


def _encode(outputs: Floats, weights: Floats | None, block: Block) -> _Encoded:
    vectors, freedom = encode_categories(block.vectors(), block.categorical, outputs, weights)
    return _Encoded(Block(vectors.T, None, block.columns, ~block.categorical), freedom)


def _encoded_column(part: _Encoded, place: int) -> Floats:
    return part.block.stored[:, place]


def _sum_encoded(summation: Summation, part: _Encoded) -> tuple[Floats | Ints, ...]:
    return part.freedom, *summation(part.block)


def _multiply_encoded(mean: Floats, vectors: Floats, count: int, part: _Encoded) -> Floats:
    return products_with(mean, vectors, count, part.block)
