"""Tables that stay on disk, and are read a block of columns at a time."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tamis._engine.engine import engine
from tamis._engine.memory import spell_size
from tamis._engine.scratch import Scratch
from tamis._engine.threads import parallel
from tamis.arrays import Array, Ints
from tamis.data.table.joined import JoinedSource, Outline, outlined, runs
from tamis.data.table.sources import Source
from tamis.data.table.table import Table
from tamis.notes import Note, note

Group = Callable[[], tuple[Table, Any]]  # reads some whole columns, and remarks on them

WRITE_CELLS = 2**19  # values that are converted and written while they are in cache


class StreamedSource:
    """A source that is too large for memory. It counts how much of it is read.

    Attributes:
        n_bytes: Its size on disk.
        budget: The memory for its blocks, its working forms and the jobs that read it.
        limit: The memory that it was found too large for, as the user would put it.
    """

    row_major = False

    def __init__(self, source: Source, n_bytes: int) -> None:
        self._source, self.shape = source, source.shape
        self.n_bytes, self.budget = n_bytes, engine().budget
        self.limit = engine().memory or self.budget
        self._columns_read, self._lock = 0, threading.Lock()

    @property
    def passes(self) -> float:
        """All that has been read so far, in multiples of the whole."""
        return self._columns_read / self.shape[1]

    def read(self, columns: Ints) -> Any:
        with self._lock:
            self._columns_read += len(columns)
        return self._source.read(columns)


def streaming_notes(table: Table) -> list[Note]:
    """How a table was streamed, if it was."""
    if not isinstance(source := table.source, StreamedSource):
        return []
    size, limit = spell_size(source.n_bytes), spell_size(source.limit)
    streamed = note("reading.streamed", size=size, limit=limit, passes=round(source.passes))
    return [streamed] if engine().client is None else [streamed, note("reading.not_shared_out")]


@dataclass(frozen=True, eq=False)
class CachedSource:
    """A matrix in a scratch file, one column after another."""

    scratch: Scratch
    offset: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    row_major = False

    def read(self, columns: Ints) -> Array:
        vectors = np.empty((len(columns), self.shape[0]), self.dtype)
        jumps = np.flatnonzero(np.diff(columns, prepend=-2) != 1)
        for start, stop in pairwise([*jumps, len(columns)]):
            self.scratch.read_into(vectors[start:stop], self._position(0, int(columns[start])))
        return vectors.T

    def write(self, vectors: Array, row: int, column: int) -> None:
        """Set a rectangle, given as columns × rows, from this row and column on."""
        vectors = np.ascontiguousarray(vectors, self.dtype)
        for place, vector in enumerate([vectors] if vectors.shape[1] == self.shape[0] else vectors):
            self.scratch.write(vector, self._position(row, column + place))

    def _position(self, row: int, column: int) -> int:
        return self.offset + (column * self.shape[0] + row) * self.dtype.itemsize


def blank_cache(shape: tuple[int, int], dtype: np.dtype[Any]) -> tuple[CachedSource, Table]:
    """A cache for a matrix, to be written in any order, and the table that reads it."""
    n_bytes = shape[0] * shape[1] * dtype.itemsize
    cache = CachedSource(Scratch(n_bytes), 0, shape, dtype)
    return cache, Table.over(StreamedSource(cache, n_bytes))


def stream(groups: Sequence[Group], expected: int = 0) -> tuple[Table, list[Any]]:
    """Decode each group once into a cache of about `expected` bytes. Gives their remarks too."""
    scratch = Scratch(expected)

    def store(group: Group) -> tuple[list[CachedSource], Outline]:
        table, remarks = group()
        parts = [_cached(table.source, run, scratch) for run in runs(table.source)]
        return parts, Outline.of(table, remarks)

    # One group is written while the next is decoded.
    parts, outlines = zip(*parallel(store, groups, "Reading", most=2), strict=True)
    source = StreamedSource(JoinedSource([part for some in parts for part in some]), scratch.size)
    return outlined(source, outlines), [outline.remarks for outline in outlines]


def _cached(source: Source, columns: Ints, scratch: Scratch) -> CachedSource:
    n_rows, dtype = source.shape[0], source.read(columns[:1]).dtype
    chunks = np.split(columns, range(0, len(columns), max(WRITE_CELLS // n_rows, 1))[1:])
    offset = scratch.append(np.ascontiguousarray(source.read(chunk).T) for chunk in chunks)
    return CachedSource(scratch, offset, (n_rows, len(columns)), dtype)
