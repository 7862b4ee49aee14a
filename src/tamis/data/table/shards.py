"""Tables whose columns lie on the workers of a Dask cluster."""

import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tamis._engine.cluster import cluster_threads, results, submit, upload
from tamis.arrays import Ints
from tamis.data.table.joined import JoinedSource, Outline, interleave, locate, outlined, runs
from tamis.data.table.sources import MatrixSource, Source
from tamis.data.table.streamed import Group
from tamis.data.table.table import Table

LARGEST_SHARD = 2**27  # bytes
SHARDS_A_THREAD = 4  # so that no worker is left with much to do when the others are done


@dataclass(frozen=True, eq=False)
class Shard:
    """Some whole columns, as a worker holds them."""

    matrices: Sequence[Any]
    outline: Outline | None = None

    @property
    def source(self) -> Source:
        return JoinedSource([MatrixSource(matrix) for matrix in self.matrices])

    def __sizeof__(self) -> int:
        """By this Dask sends work to the data, and knows when to spill it."""
        return sum(m.nbytes if isinstance(m, np.ndarray) else m.data.nbytes for m in self.matrices)


@dataclass(frozen=True, eq=False)
class ShardedSource:
    """A source that is cut into shards. Reading it fetches columns from the workers.

    Attributes:
        shards: The future of each `Shard`.
        starts: The first column of each, and the end.
    """

    client: Any
    shards: Sequence[Any]
    starts: Ints
    n_rows: int
    row_major = False

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, int(self.starts[-1])

    def cut(self, shard: int, columns: Ints) -> Any:
        """The future of a shard that has only these columns of another."""
        return submit(self.client, partial(_cut, columns), self.shards[shard])

    def read(self, columns: Ints) -> Any:
        holdings = locate(self.starts, columns)
        pieces = results([self.cut(shard, own) for shard, _, own in holdings])
        return interleave(holdings, [piece.matrices[0] for piece in pieces])


def shard_bytes(client: Any, n_bytes: float) -> int:
    """The size of each shard of a table of this size."""
    share = np.ceil(n_bytes / (SHARDS_A_THREAD * cluster_threads(client)))
    return int(np.clip(share, 1, LARGEST_SHARD))


def shard_columns(client: Any, shape: tuple[int, int], itemsize: float = 8) -> list[slice]:
    """The columns of each shard of a matrix."""
    vector = max(shape[0] * itemsize, 1)
    width = int(np.ceil(shard_bytes(client, vector * shape[1]) / vector))
    return [slice(start, min(start + width, shape[1])) for start in range(0, shape[1], width)]


def read_shard(group: Group) -> Shard:
    """Runs on a worker."""
    table, remarks = group()
    matrices = [table.source.read(run) for run in runs(table.source)]
    return Shard(matrices, Outline.of(table, remarks))


def spread(client: Any, shards: Sequence[Any]) -> tuple[Table, list[Any]]:
    """The table over futures of `read_shard`, and the remarks on each."""
    heights, outlines = zip(*results([submit(client, _survey, s) for s in shards]), strict=True)
    starts = np.cumsum([0, *(len(outline.names) for outline in outlines)])
    source = ShardedSource(client, shards, starts, max(heights))
    return outlined(source, outlines), [outline.remarks for outline in outlines]


_uploads: weakref.WeakKeyDictionary[Source, ShardedSource] = weakref.WeakKeyDictionary()
_uploading = threading.Lock()


def sharded(source: Source, client: Any) -> ShardedSource:
    """Any source as shards. One in local memory is sent once, and stays as long as it lives."""
    if isinstance(source, ShardedSource):
        return source
    with _uploading:
        if source not in _uploads or _uploads[source].client is not client:
            columns, spans = np.arange(source.shape[1]), shard_columns(client, source.shape)
            shards = [upload(client, _cut_out(source, columns[span])) for span in spans]
            starts = np.array([*(span.start for span in spans), len(columns)])
            _uploads[source] = ShardedSource(client, shards, starts, source.shape[0])
        return _uploads[source]


def _cut(columns: Ints, shard: Shard) -> Shard:
    return _cut_out(shard.source, columns)


def _cut_out(source: Source, columns: Ints) -> Shard:
    """A contiguous array travels without further copies, and keeps no larger one alive."""
    matrix = source.read(columns)
    return Shard([matrix.copy("K") if isinstance(matrix, np.ndarray) else matrix])


def _survey(shard: Shard) -> tuple[int, Outline | None]:
    return max((matrix.shape[0] for matrix in shard.matrices), default=0), shard.outline
