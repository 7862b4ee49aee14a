"""The seam between methods and data: map a function over a table's column blocks.

Functions given here may run in another process. They take all that they need as arguments
(`functools.partial` of a module's function), and return their results.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any, TypeVar

from tamis._engine.engine import engine
from tamis._engine.threads import parallel
from tamis.data.scan.prepared import Prepared, join
from tamis.data.scan.remote import RemotePrepared, on_workers
from tamis.data.scan.spill import SpillCache
from tamis.data.scan.sweeps import block_cells, sharing_passes, sweep
from tamis.data.table import Block, Table
from tamis.data.table.shards import ShardedSource
from tamis.data.table.streamed import StreamedSource

P = TypeVar("P")
R = TypeVar("R")

BLOCK_CELLS = 2**19  # A block of this size stays in cache while several loops go over it.
SETS_AT_ONCE = 128  # between reports: a few seconds of regressions


def scan(table: Table, work: Callable[[Block], R], width: int | None = None) -> R:
    """One pass over the table.

    Args:
        table: What to read.
        work: Returns an array, or a tuple of arrays, with one entry for each column of a block.
        width: The most columns in a block. By default a block fits in cache.

    Returns:
        The same for all columns.
    """
    spans = _spans(table, _affordable(table, width))
    if client := _client(table):
        return join(on_workers(client, table, work, spans).fetch())
    return join(_each(table, work, spans))


def each_set(
    table: Table, work: Callable[[Block], R], sets: Sequence[Sequence[int]], label: str
) -> list[R]:
    """`work` on each set of columns as one block, with reports of progress. Sets may overlap."""
    found: list[R] = []
    for start in range(0, len(sets), SETS_AT_ONCE):
        some = sets[start : start + SETS_AT_ONCE]
        chosen = table.keep([column for columns in some for column in columns])
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, some), initial=0))]
        client = _client(chosen)
        found += (
            on_workers(client, chosen, work, spans).fetch()
            if client
            else _each(chosen, work, spans)
        )
        engine().report(label, len(found), len(sets))
    return found


def prepare(table: Table, work: Callable[[Block], P], width: int | None = None) -> Prepared[P]:
    """Turn each block into a working form, such as bins, that later passes use instead."""
    width = _affordable(table, width)
    spans = _spans(table, width)
    if client := _client(table):
        return RemotePrepared(on_workers(client, table, work, spans), width)
    parts = cache_for(table)

    def stow(block: Block) -> None:
        parts[block.columns.start // width] = work(block)

    _each(table, stow, spans)
    return Prepared(parts, width)


def cache_for(table: Table) -> SpillCache[Any]:
    """A place for what is made from a table. If that is large, the overflow goes to disk."""
    if isinstance(table.source, StreamedSource):
        return SpillCache(table.source.budget // 4)
    small = engine().fits(8 * table.n_rows * table.n_columns)
    return SpillCache(None if small else engine().budget // 4)


def together(
    table: Table, jobs: Sequence[Callable[[], R]], label: str = "", n_rows: int | None = None
) -> list[R]:
    """Run jobs that each scan views of `table`, such as one method on several folds.

    On a streamed table they share their passes, as many at a time as the memory allows. That is
    more if each is known to work on `n_rows` rows at most.
    """
    if _is_streamed(table):
        return sharing_passes(table, jobs, label, n_rows or table.n_rows)
    return parallel(lambda job: job(), jobs, label)


def block_width(table: Table, cells: int = BLOCK_CELLS) -> int:
    """How many columns make a block of about `cells` values."""
    source, n_rows = table.source, max(table.source.shape[0], 1)
    if isinstance(source, StreamedSource):
        cells = min(cells, block_cells(source))
    whole_cache_lines = min(16, 2**24 // n_rows) if source.row_major else 1
    return max(cells // n_rows, whole_cache_lines, 1)


def _is_streamed(table: Table) -> bool:
    return isinstance(table.source, StreamedSource)


def _client(table: Table) -> Any:
    """Who does the work, if not this process. A cache on this machine cannot be shared out."""
    if not table.n_columns or _is_streamed(table):
        return None
    return table.source.client if isinstance(table.source, ShardedSource) else engine().client


def _affordable(table: Table, width: int | None) -> int:
    if width and _is_streamed(table):
        return block_width(table, width * table.source.shape[0])
    return width or block_width(table)


def _spans(table: Table, width: int) -> list[slice]:
    starts = range(0, max(table.n_columns, 1), width)
    return [slice(start, min(start + width, table.n_columns)) for start in starts]


def _each(table: Table, work: Callable[[Block], R], spans: Sequence[slice]) -> list[R]:
    if _is_streamed(table):
        return sweep(table, work, spans)
    return parallel(lambda span: work(table.block(span)), spans)
