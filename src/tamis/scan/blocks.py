"""The seam between methods and data: map a function over a table's column blocks.

Functions given here may run in another process. They take all that they need as arguments
(`functools.partial` of a module's function), and return their results.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from tamis.scan.engine import engine
from tamis.scan.threads import parallel
from tamis.table import Block, Table

P = TypeVar("P")
R = TypeVar("R")

BLOCK_CELLS = 2**19  # A block of this size stays in cache while several loops go over it.


def scan(table: Table, work: Callable[[Block], R], width: int | None = None) -> R:
    """One pass over the table.

    Args:
        table: What to read.
        work: Returns an array, or a tuple of arrays, with one entry for each column of a block.
        width: Columns in a block. By default a block fits in cache.

    Returns:
        The same for all columns.
    """
    return join(prepare(table, work, width).parts)


def prepare(table: Table, work: Callable[[Block], P], width: int | None = None) -> "Prepared[P]":
    """Turn each block into a working form, such as bins, that later passes use instead."""
    width = width or block_width(table)
    starts = range(0, max(table.n_columns, 1), width)
    spans = [slice(start, min(start + width, table.n_columns)) for start in starts]
    return Prepared(parallel(lambda span: work(table.block(span)), spans), width)


@dataclass(frozen=True)
class Prepared(Generic[P]):
    """The working form of each block of a table. Part i starts at column `i * width`."""

    parts: Sequence[P]
    width: int

    def scan(self, work: Callable[[P], R]) -> R:
        """Like `scan`, over the parts."""
        return join(parallel(work, self.parts))

    def holding(self, column: int) -> tuple[P, int]:
        """The part with this column in it, and the column's place there."""
        return self.parts[column // self.width], column % self.width

    def pairs(self, work: Callable[[P, P], R]) -> Iterator[R]:
        """`work(left, right)` on every tile of pairs, each part with itself and the later ones.

        Results come in a fixed order, a wave at a time, so the caller can reduce them as they
        arrive, and can tighten what `work` keeps between waves.
        """
        count = len(self.parts)
        tiles = [(left, right) for left in range(count) for right in range(left, count)]
        wave = 16 * engine().threads
        for start in range(0, len(tiles), wave):
            yield from parallel(
                lambda tile: work(self.parts[tile[0]], self.parts[tile[1]]),
                tiles[start : start + wave],
            )


def together(table: Table, jobs: Sequence[Callable[[], R]], label: str = "") -> list[R]:
    """Run jobs that each scan views of `table`, such as one method on several folds."""
    return parallel(lambda job: job(), jobs, label)


def block_width(table: Table, cells: int = BLOCK_CELLS) -> int:
    """How many columns make a block of about `cells` values."""
    n_rows = max(table.source.shape[0], 1)
    whole_cache_lines = min(16, 2**24 // n_rows) if table.source.row_major else 1
    return max(cells // n_rows, whole_cache_lines, 1)


def join(parts: Sequence[Any]) -> Any:
    """Concatenate arrays, or tuples of arrays field by field."""
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, tuple):
        fields = [join(field) for field in zip(*parts, strict=True)]
        return type(first)(*fields) if hasattr(first, "_fields") else tuple(fields)
    return np.concatenate(parts)
