"""The one table type: named, typed columns over a borrowed source."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.table.block import Block
from tamis.data.table.sources import MatrixSource, Source
from tamis.errors import TamisError, unknown

# Scores this close, relative to their size, are a tie. Summation order alone moves them by less.
TIE = 1e-9
GATHERED = 2**22  # values that `gather` reads at a time


class Kind(IntEnum):
    """What a column's numbers stand for."""

    NUMBER = 0
    CATEGORY = 1  # codes into `Table.levels`
    TIME = 2  # seconds since 1970
    BOOLEAN = 3


@dataclass(frozen=True, eq=False)
class Table:
    """A view of some rows and columns of a source. Making a narrower view copies no data.

    Attributes:
        source: Where the numbers lie.
        given_names: Each column's name, or None if the source has none. See `names`.
        kinds: Each column's `Kind`.
        levels: The labels behind the codes of each category column, by name.
        precedence: Who wins a tie, lowest first: by name, or by position without names.
        columns: Each column's position in the source.
        rows: Each row's position in the source, or None for all of them.
    """

    source: Source
    given_names: Array | None
    kinds: Array
    levels: Mapping[str, Sequence[str]]
    precedence: Ints
    columns: Ints
    rows: Ints | None = None

    @classmethod
    def over(
        cls,
        source: Source,
        names: Sequence[str] | None = None,
        kinds: ArrayLike = Kind.NUMBER,
        levels: Mapping[str, Sequence[str]] | None = None,
    ) -> "Table":
        """The whole of a source. Columns without names are called x0, x1 and so on."""
        precedence = columns = np.arange(source.shape[1])
        if names is not None:
            order = sorted(range(len(names)), key=names.__getitem__)
            refuse_repeats([names[position] for position in order])
            precedence = np.argsort(order)
        kinds = np.full(len(columns), int(kinds) if isinstance(kinds, Kind) else kinds, np.int8)
        given = None if names is None else np.array(names, object)
        return cls(source, given, kinds, levels or {}, precedence, columns)

    @cached_property
    def names(self) -> Array:
        """Each column's name. Making them up can take longer than a pass, so it waits for need."""
        if self.given_names is not None:
            return self.given_names
        return np.array([f"x{position}" for position in self.precedence.tolist()], object)

    @property
    def n_rows(self) -> int:
        return self.source.shape[0] if self.rows is None else len(self.rows)

    @property
    def n_columns(self) -> int:
        return len(self.columns)

    @cached_property
    def categorical(self) -> Bools:
        return self.kinds == Kind.CATEGORY.value  # NumPy is slow to convert an enum.

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def position(self, name: str) -> int:
        """Where the column of this name stands."""
        if name not in self.positions:
            raise unknown("column", name, self.names)
        return self.positions[name]

    def take(self, rows: ArrayLike) -> "Table":
        """The view of these rows, given by position."""
        chosen = np.asarray(rows, np.int64)
        return replace(self, rows=chosen if self.rows is None else self.rows[chosen])

    def keep(self, columns: ArrayLike) -> "Table":
        """The view of these columns, given by position."""
        chosen = np.asarray(columns, np.int64)
        return replace(
            self,
            given_names=None if self.given_names is None else self.given_names[chosen],
            kinds=self.kinds[chosen],
            precedence=self.precedence[chosen],
            columns=self.columns[chosen],
        )

    def holding(self, vectors: Floats) -> "Table":
        """The same columns over these values, given as columns × rows."""
        return replace(
            self, source=MatrixSource(vectors.T), columns=np.arange(len(vectors)), rows=None
        )

    def block(self, columns: slice) -> Block:
        stored = self.source.read(self.columns[columns])
        return Block(stored, self.rows, columns, self.categorical[columns])

    def gather(self, columns: ArrayLike) -> Floats:
        """A float64 copy of a few columns, rows × columns in column order, with NaN for gaps."""
        chosen, source, rows = np.asarray(columns, np.int64), self.source, self.rows
        vectors = np.empty((len(chosen), self.n_rows))
        if rows is not None and 4 * len(rows) < source.shape[0] and hasattr(source, "sample"):
            vectors[:] = source.sample(self.columns[chosen], rows)
        else:
            width = max(GATHERED // max(source.shape[0], 1), 1)
            for start in range(0, len(vectors), width):
                some = chosen[start : start + width]
                stored, span = source.read(self.columns[some]), slice(start, start + width)
                vectors[span] = Block(stored, rows, span, self.categorical[some]).vectors()
        vectors[np.isinf(vectors)] = np.nan
        return vectors.T

    def best(self, scores: Floats) -> int:
        """The column with the highest score. `precedence` settles a tie; NaN never wins."""
        tied = (scores >= lowest_tie(np.fmax.reduce(scores))).nonzero()[0]
        return int(tied[self.precedence[tied].argmin()])

    def ranking(self, scores: Floats) -> Ints:
        """All columns from the highest score down, ties by `precedence`, NaN last."""
        order = np.argsort(-scores)
        falling, tier = scores[order], np.zeros(len(order), np.int64)
        apart = falling[1:] < lowest_tie(falling[:-1])
        np.cumsum(apart | (np.isnan(falling[1:]) > np.isnan(falling[:-1])), out=tier[1:])
        return order[np.lexsort((self.precedence[order], tier))]


def lowest_tie(scores: Any) -> Any:
    """The lowest scores that tie with these."""
    return scores * (1 - TIE * np.sign(scores))


def refuse_repeats(names: Sequence[str]) -> None:
    """Check names that are in sorted order."""
    for name, following in pairwise(names):
        if name == following:
            raise TamisError(f"Two columns are named {name!r}. Rename or drop one of them.")
