"""Tables that are put together from groups of whole columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Array, Ints
from tamis.data.table.sources import ColumnSource, Source
from tamis.data.table.table import Table


class Holding(NamedTuple):
    """Those of some wanted columns that lie in one part of a source.

    Attributes:
        places: Their positions among the wanted columns.
        columns: Their positions in the part.
    """

    part: int
    places: Ints
    columns: Ints


def locate(starts: Ints, columns: Ints) -> list[Holding]:
    """Which parts hold these columns, given the first column of each part."""
    parts = starts.searchsorted(columns, "right") - 1
    found = [(part, np.flatnonzero(parts == part)) for part in np.unique(parts).tolist() or [0]]
    return [Holding(part, places, columns[places] - starts[part]) for part, places in found]


def interleave(holdings: Sequence[Holding], pieces: Sequence[Any]) -> Any:
    """One matrix of the wanted columns, from what was read for each holding."""
    if len(pieces) == 1:
        return pieces[0]
    places = np.concatenate([holding.places for holding in holdings])
    if not isinstance(pieces[0], np.ndarray):
        from scipy.sparse import hstack

        return hstack(pieces, format="csc")[:, places.argsort()]
    vectors = np.empty((len(places), len(pieces[0])), np.result_type(*{p.dtype for p in pieces}))
    for holding, piece in zip(holdings, pieces, strict=True):
        vectors[holding.places] = piece.T
    return vectors.T


@dataclass(frozen=True, eq=False)
class JoinedSource:
    """Sources with the same rows, side by side."""

    parts: Sequence[Source]
    row_major = False

    @cached_property
    def starts(self) -> Ints:
        """The first column of each part, and the end."""
        return np.cumsum([0, *(part.shape[1] for part in self.parts)])

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts[0].shape[0], int(self.starts[-1])

    def read(self, columns: Ints) -> Any:
        holdings = locate(self.starts, columns)
        return interleave(holdings, [self.parts[part].read(own) for part, _, own in holdings])


class Outline(NamedTuple):
    """A group of columns without its numbers, and what its reader has to say."""

    names: Array
    kinds: Array
    levels: Mapping[str, Sequence[str]]
    remarks: Any

    @classmethod
    def of(cls, table: Table, remarks: Any) -> "Outline":
        return cls(table.names, table.kinds, table.levels, remarks)


def outlined(source: Source, outlines: Sequence[Outline]) -> Table:
    """The table of all groups."""
    names = [name for outline in outlines for name in outline.names]
    levels = {name: labels for outline in outlines for name, labels in outline.levels.items()}
    return Table.over(source, names, np.concatenate([o.kinds for o in outlines]), levels)


def runs(source: Source) -> Iterator[Ints]:
    """Stretches of columns of one float width, which can share a matrix without growing."""
    single = source.single if isinstance(source, ColumnSource) else np.zeros(source.shape[1])
    edges = np.unique([0, *np.flatnonzero(np.diff(single)) + 1, len(single)])
    return (np.arange(start, stop) for start, stop in pairwise(edges))
