"""From batches of rows to whole columns, by way of the disk."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tamis._engine.engine import engine
from tamis._engine.scratch import Scratch, Stowed, packed

T = TypeVar("T")

MOST_PACKED = 1000  # No file that is worth a look decodes to more than this times its size.
N_BANDS = 256  # at most, so a band that is read back holds about 1/256 of a wide table


class Spool:
    """Takes arrays or Polars frames from the top down, and gives their columns back whole.

    They are cut into bands of `width` columns, and a band is read back at a time.
    """

    def __init__(self, n_columns: int) -> None:
        self.width = n_columns // N_BANDS + 1
        self._scratch = Scratch()
        self._bands: list[list[Stowed[Any]]] = [[] for _ in range(0, n_columns, self.width)]
        self._band = functools.lru_cache(2)(functools.partial(_stacked, self._bands))

    def add(self, rows: Any, first: int = 0) -> None:
        """More rows for the columns from `first` on, which is a multiple of `width`."""
        for start in range(0, rows.shape[1], self.width):
            tile = self._scratch.put(packed(rows[:, start : start + self.width]))
            self._bands[(first + start) // self.width].append(tile)

    def column(self, position: int) -> Any:
        """An array or a series. It is quickest to ask for neighbours in turn."""
        return self._band(position // self.width)[:, position % self.width]


def in_pieces(items: Iterable[T], size: Callable[[T], float]) -> Iterator[list[T]]:
    """Consecutive items in lists of about as many bytes as may be decoded at a time."""
    piece = engine().piece
    waiting, total = list[T](), 0.0
    for item in items:
        waiting.append(item)
        if (total := total + size(item)) >= piece:
            yield waiting
            waiting, total = [], 0
    if waiting:
        yield waiting


def _stacked(bands: list[list[Stowed[Any]]], band: int) -> Any:
    tiles = [tile.fetch() for tile in bands[band]]
    if isinstance(tiles[0], pl.DataFrame):
        return pl.concat(tiles, how="vertical_relaxed", rechunk=True)
    vectors = np.empty((tiles[0].shape[1], sum(map(len, tiles))), tiles[0].dtype)
    return np.concatenate(tiles, out=vectors.T)
