"""Tables over Dask frames and arrays. Each of their chunks is computed once."""

import itertools
from functools import partial
from typing import Any

import dask
import numpy as np
import polars as pl

from tamis._engine.cluster import results, submit
from tamis._engine.engine import engine
from tamis.data.readers.large.spool import Spool, in_pieces
from tamis.data.table.block import Block
from tamis.data.table.frames import as_polars, frame_table
from tamis.data.table.shards import Shard, ShardedSource, read_shard, shard_columns, spread
from tamis.data.table.sources import as_matrix, float_type
from tamis.data.table.streamed import blank_cache, stream
from tamis.data.table.table import Table, refuse_repeats


def lazy_table(data: Any) -> Table | None:
    """The table on the workers or in a cache. None if the data may as well be computed whole."""
    client = engine().client
    if data.ndim != 2 or not data.shape[1]:
        return None
    if hasattr(data, "columns"):
        refuse_repeats(sorted(map(str, data.columns)))
        return _cached_frame(data) if client is None else _spread_frame(data, client)
    if data.dtype.kind not in "biuf" or not data.size:
        return None
    if client is not None:
        return _spread_array(data, client)
    return None if engine().fits(data.nbytes) else _cached_array(data)


def _cached_array(array: Any) -> Table:
    cache, table = blank_cache(array.shape, float_type(array.dtype))
    corners = itertools.product(*(np.cumsum([0, *sizes[:-1]]).tolist() for sizes in array.chunks))
    chunks = zip(corners, array.to_delayed().flat, strict=True)
    n_bytes = np.prod(array.chunksize) * array.itemsize
    for some in in_pieces(chunks, lambda _: n_bytes):
        for (row, column), chunk in dask.compute(*some):
            block = Block(as_matrix(chunk), None, slice(0), np.empty(0, bool))
            cache.write(block.vectors(), row, column)
    return table


def _spread_array(array: Any, client: Any) -> Table:
    spans = shard_columns(client, array.shape, array.itemsize)
    bands = array.rechunk((-1, tuple(span.stop - span.start for span in spans))).to_delayed()[0]
    shards = client.compute([dask.delayed(_matrix_shard)(band) for band in bands])
    starts = np.array([*(span.start for span in spans), array.shape[1]])
    return Table.over(ShardedSource(client, shards, starts, len(array)))


def _matrix_shard(matrix: Any) -> Shard:
    return Shard([as_matrix(matrix)])


def _cached_frame(frame: Any) -> Table:
    parts = (as_polars(part.compute()) for part in frame.to_delayed())
    slabs = map(_stacked, in_pieces(parts, pl.DataFrame.estimated_size))
    first = next(slabs)
    if first.estimated_size() < engine().piece:
        return frame_table(_stacked([first, *slabs]))
    spool, n_rows, n_columns = Spool(first.width), 0, first.width
    for slab in itertools.chain([first], slabs):
        spool.add(slab)
        n_rows += slab.height

    def group(columns: list[int]) -> tuple[Table, None]:
        return frame_table(pl.DataFrame([spool.column(j) for j in columns])), None

    return stream(
        [partial(group, some) for some in in_pieces(range(n_columns), lambda _: 8 * n_rows)]
    )[0]


def _spread_frame(frame: Any, client: Any) -> Table:
    parts = client.compute(frame.to_delayed())
    n_rows = sum(results([submit(client, len, part) for part in parts]))
    shards = [
        submit(client, _frame_shard, *(submit(client, partial(_band, span), p) for p in parts))
        for span in shard_columns(client, (n_rows, frame.shape[1]))
    ]
    return spread(client, shards)[0]


def _band(span: slice, part: Any) -> Any:
    return part.iloc[:, span].copy()


def _frame_shard(*bands: Any) -> Shard:
    return read_shard(lambda: (frame_table(_stacked(list(map(as_polars, bands)))), None))


def _stacked(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """An empty partition has no say in the types."""
    return pl.concat([p for p in parts if p.height] or parts[:1], how="vertical_relaxed")
