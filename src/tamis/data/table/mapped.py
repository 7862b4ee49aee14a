"""Memory-mapped arrays that are too large for memory. Pages are handed back once read."""

import mmap
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from tamis._engine.cluster import submit
from tamis._engine.engine import engine
from tamis._engine.threads import parallel
from tamis.arrays import Array, Ints
from tamis.data.table.block import Block
from tamis.data.table.shards import Shard, ShardedSource, shard_columns
from tamis.data.table.sources import as_matrix, as_slice
from tamis.data.table.streamed import StreamedSource, blank_cache
from tamis.data.table.table import Table

AROUND = 2**21  # Reading a byte can bring in the neighbours this far from it.


def mapping_of(data: Any) -> Any:
    """The `np.memmap` of a whole file that an array is a view of, if any."""
    while isinstance(data, np.ndarray) and not isinstance(data, np.ma.MaskedArray):
        if isinstance(data, np.memmap) and isinstance(data.base, mmap.mmap):
            return data
        data = data.base
    return None


def mapped_table(matrix: Array) -> Table:
    """A table over a view of a mapped file. One that lies by rows is turned once, in a cache."""
    source, client = MappedSource(matrix), engine().client
    whole = mapping_of(matrix)
    if client is not None and whole.filename and whole.mode != "c":
        return _on_workers(client, matrix, whole)
    if not source.row_major:
        return Table.over(StreamedSource(source, matrix.nbytes))
    cache, table = blank_cache(source.shape, as_matrix(matrix[:0]).dtype)

    def turn(rows: slice) -> None:
        strip = as_matrix(matrix[rows])
        # Floats have a kernel for this, and whole numbers should stay narrow.
        plain = Block(strip, None, slice(0), np.empty(0, bool))
        cache.write(plain.vectors() if strip.dtype.kind == "f" else strip.T, rows.start, 0)
        _release(matrix[rows])

    parallel(turn, _strips(matrix, engine().piece // engine().threads), "Reading")
    return table


@dataclass(frozen=True, eq=False)
class MappedSource:
    """A view of a mapped file, of which only the columns in hand take memory."""

    matrix: Array

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape

    @property
    def row_major(self) -> bool:
        return abs(self.matrix.strides[0]) > abs(self.matrix.strides[1])

    def read(self, columns: Ints) -> Array:
        vectors = np.empty((len(columns), self.shape[0]), self.matrix.dtype)
        if len(columns):
            span = slice(columns.min(), columns.max() + 1)
            for rows in _strips(self.matrix, 2**24) if self.row_major else [slice(None)]:
                vectors[:, rows] = self.matrix[rows, as_slice(columns)].T
                _release(self.matrix[rows, span])
        return as_matrix(vectors.T)


def _strips(matrix: Array, n_bytes: int) -> list[slice]:
    height = max(n_bytes // abs(matrix.strides[0]), 1)
    return [slice(start, start + height) for start in range(0, len(matrix), height)]


def _release(view: Array) -> None:
    """Take a view's pages out of this process's memory. The file keeps their content."""
    whole = mapping_of(view)
    # A copy-on-write mapping would lose the user's changes. Windows trims mappings by itself.
    if whole.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
        origin = np.frombuffer(whole.base, np.uint8).ctypes.data
        low, high = (address - origin for address in byte_bounds(view))
        start = max(low // AROUND - 1, 0) * AROUND
        whole.base.madvise(mmap.MADV_DONTNEED, start, high + AROUND - start)


def _on_workers(client: Any, matrix: Array, whole: Any) -> Table:
    """Each worker maps the file for itself."""
    whole.flush()
    offset = whole.offset + matrix.ctypes.data - whole.ctypes.data
    layout = whole.filename, matrix.shape, matrix.dtype, offset, matrix.strides
    spans = shard_columns(client, matrix.shape, matrix.itemsize)
    shards = [submit(client, partial(_read_shard, *layout, span)) for span in spans]
    starts = np.array([*(span.start for span in spans), matrix.shape[1]])
    return Table.over(ShardedSource(client, shards, starts, len(matrix)))


def _read_shard(path: str, shape: Any, dtype: Any, offset: int, strides: Any, span: slice) -> Shard:
    matrix = np.ndarray(shape, dtype, np.memmap(path, mode="r"), offset, strides)
    return Shard([MappedSource(matrix).read(np.arange(span.start, span.stop))])
