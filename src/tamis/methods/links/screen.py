"""The few tags worth a regression, for every tag at once.

Each tag is filtered to white noise by its own past, once. All pairs are then correlated at all
lags by products of short spectra, at a cost of tags² × rows whatever the longest lag.
"""

from functools import partial
from math import isqrt
from typing import NamedTuple

import numpy as np
from scipy import fft

from tamis._kernels.crosslags import window_peaks
from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.scan import prepare
from tamis.data.table import Block, Table
from tamis.methods.links.grid import Grid, Vectors
from tamis.rows.noise import Whitener

CLIP = 4.0  # standard deviations, so that one event cannot own a correlation
TILE_CELLS = 2**21  # pairs × lags in hand at once


class Spectra(NamedTuple):
    """Frequencies × tags × segments, for the tags from `start` on."""

    start: int
    values: Array


def candidates(table: Table, grid: Grid, least: float, sizes: tuple[int, int]) -> list[list[int]]:
    """For each tag, those that lead it or move with it most clearly.

    Args:
        table: The tags, in an order that settles ties.
        grid: Their steps in time.
        least: The z² below which a tag is no candidate.
        sizes: The most that lead it, and the most that move in the same step.
    """
    # Correlations wrap round within a segment, which loses at most a quarter of the longest lag's.
    length = fft.next_fast_len(4 * (grid.max_lag + 1), real=True)
    width = min(isqrt(TILE_CELLS // length), 4 * TILE_CELLS // len(grid.settled)) + 1
    prepared = prepare(table, partial(_spectra, grid, length), width)
    lists = [np.zeros((table.n_columns, size), np.int64) for size in sizes]
    for tile in prepared.pairs(partial(_tile, grid.max_lag, length, sizes)):
        for kind, start, keys in tile:
            own = lists[kind][start : start + len(keys)]
            own[:] = _highest(np.hstack([own, keys]), sizes[kind])
    keys = np.hstack(lists)
    clear = (keys >> 32).astype(np.int32).view(np.float32) > least
    return [
        np.unique(~own[high].astype(np.int32)).tolist()
        for own, high in zip(keys, clear, strict=True)
    ]


def innovations(vectors: Vectors, settled: Bools) -> Floats:
    """What each tag's own past leaves of it, scaled so that the product of two is a z value."""
    white = np.empty_like(vectors.values)
    for vector, known, out in zip(vectors.values, vectors.known, white, strict=True):
        noise = Whitener.fit(vector, np.flatnonzero(~settled))(vector[None].copy())[0] * known
        limit = CLIP * np.sqrt(noise @ noise / max(known.sum(), 1))
        noise = noise.clip(-limit, limit)
        out[:] = noise * np.sqrt(np.sqrt(settled.sum()) / max(noise @ noise, 1e-290))
    return white


def _spectra(grid: Grid, length: int, block: Block) -> Spectra:
    white = innovations(grid.vectors(block), grid.settled).astype(np.float32)
    white = np.pad(white, ((0, 0), (0, -white.shape[1] % length)))
    spectra = fft.rfft(white.reshape(len(white), -1, length))
    return Spectra(block.columns.start, spectra.transpose(2, 0, 1).copy())


def _tile(
    max_lag: int, length: int, sizes: tuple[int, int], left: Spectra, right: Spectra
) -> list[tuple[int, int, Ints]]:
    """The best candidates that each side has in the other: their kind, first target and keys.

    A key has the bits of z² above those of the column, inverted. So keys sort by z², and a tie
    goes to the first column in whatever order the tiles come.
    """
    z = fft.irfft(left.values @ right.values.conj().swapaxes(1, 2), length, axis=0)
    same_step, (led, leading) = z[0] ** 2, np.zeros((2, *z.shape[1:]), z.dtype)
    lags = z.reshape(length, -1)
    window_peaks(lags[1 : max_lag + 1], led.reshape(-1))
    sides = [(0, left, right, led), (1, left, right, same_step)]
    if left.start == right.start:
        np.fill_diagonal(led, 0)
        np.fill_diagonal(same_step, 0)
    else:
        window_peaks(lags[: -max_lag - 1 : -1].copy(), leading.reshape(-1))
        sides += [(0, right, left, leading.T), (1, right, left, same_step.T)]
    found = []
    for kind, targets, sources, z2 in sides:
        columns = ~(sources.start + np.arange(z2.shape[1], dtype=np.uint32))
        keys = z2.view(np.int32).astype(np.int64) << 32 | columns
        found.append((kind, targets.start, _highest(keys, sizes[kind])))
    return found


def _highest(keys: Ints, count: int) -> Ints:
    return np.sort(keys, axis=1)[:, -count:].copy()
