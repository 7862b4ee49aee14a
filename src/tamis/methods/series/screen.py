"""A quick, approximate z value for every signal at every lag and window.

With W the whitener and e the whitened residual, an input x has z = (Wx)·e / (|Wx| σ). The
numerator is x·v with v = Wᵀe, so one matrix product with shifted copies of v gives all lags, and
running sums over the lags give all windows. |Wx| follows from x's power in each octave.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tamis.arrays import Array, Floats, Ints
from tamis.kernels.series import best_lags
from tamis.methods.series.fit import Fit
from tamis.methods.series.sample import CHUNK, Lines, Sample, chunks
from tamis.scan import parallel
from tamis.table import Table

_IN_OCTAVE = (np.arange(8) + 8.5) / 32  # frequencies across the top octave, in cycles a block


class Peaks(NamedTuple):
    """Signals × windows: the highest z of each window and its lag. z is NaN for a flat signal."""

    z: Floats
    lags: Ints
    windows: Ints

    def best(self, table: Table, columns: Ints, count: int) -> Ints:
        """The places of the highest peaks, given each one's column, or −1 to pass it over."""
        z = self.z.max(axis=1)
        places = np.flatnonzero(~np.isnan(z) & (columns >= 0))
        if len(places) > count:
            places = places[z[places] >= 0.99 * np.partition(z[places], -count)[-count]]
        rounded = np.round(np.log(z[places] + 1e-9), 3)  # so that equal columns go by name
        return places[np.lexsort((table.precedence[columns[places]], -rounded))[:count]]

    def spans(self, place: int, plain: bool = False) -> list[tuple[int, int]]:
        """The lag and window of a signal's two highest peaks, or with `plain` of its best step."""
        order = [0] if plain else np.argsort(-self.z[place], kind="stable")[:2]
        return [(int(self.lags[place, j]), int(self.windows[j])) for j in order]


def screen(sample: Sample, lines: Lines, fit: Fit) -> Peaks:
    """How well each of `lines` explains what a fit leaves."""
    whitener, white = fit.whitener, fit.residual
    stride = max(lines.width // 2, 1)
    n_lags = sample.max_lag // stride + 1
    windows = ladder(n_lags)
    v = whitener.adjoint(white / (np.linalg.norm(white) + 1e-300))
    shifted = _shifted(
        np.bincount(sample.slots, v.repeat(sample.pace)), lines.width, stride, n_lags
    )
    peaks, lags = map(
        np.concatenate,
        zip(*parallel(partial(_peaks, shifted, windows), chunks(lines.means)), strict=True),
    )
    frequencies = _IN_OCTAVE / lines.width / 2.0 ** np.arange(lines.powers.shape[1])[:, None]
    angles = np.pi * frequencies * stride
    boxes = np.sin(windows[:, None, None] * angles) / np.sin(angles) / windows[:, None, None]
    turns = np.pi * frequencies * sample.spacing
    boxes = boxes * np.sin(turns) / np.sin(turns / sample.pace) if sample.pace > 1 else boxes
    gains = (boxes**2 * whitener.gain(frequencies * sample.spacing)).mean(axis=2)
    norms = np.sqrt(lines.powers @ gains.T)
    return Peaks(peaks / np.where(norms > 0, norms, np.nan), lags * stride, windows * stride)


def ladder(longest: int) -> Ints:
    """Windows to try: 1, 2, 4 and so on, and the longest."""
    return np.unique(np.r_[2 ** np.arange(int(longest).bit_length()), longest])


def _shifted(v: Array, width: int, stride: int, n_lags: int) -> Floats:
    """A view of blocks × lags: the sum of v over each block, moved later by each lag."""
    reach = (n_lags - 1) * stride
    sums = np.convolve(np.r_[v, np.zeros(reach + width)], np.ones(width), "valid")
    return sliding_window_view(sums.astype(np.float32), reach + 1)[::width, ::stride][
        : len(v) // width
    ]


def _peaks(shifted: Floats, windows: Ints, means: Floats) -> tuple[Floats, Ints]:
    products = np.zeros((len(means), shifted.shape[1]), np.float32)
    length = max(CHUNK // 4 // shifted.shape[1], 64)
    for start in range(0, len(shifted), length):
        part = np.ascontiguousarray(shifted[start : start + length])
        products += means[:, start : start + len(part)] @ part
    peaks, lags = np.empty((len(means), len(windows))), np.empty((len(means), len(windows)), int)
    best_lags(products, windows, peaks, lags)
    return peaks, lags
