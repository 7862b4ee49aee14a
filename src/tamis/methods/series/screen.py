"""A quick, approximate z value for every signal at every dead time and time constant.

With W the whitener, H a response and e the whitened residual, a signal x has
z = (WHx)·e / (|WHx| σ). The numerator is Hx·v with v = Wᵀe, so products of x with shifted copies
of v give all dead times, and a recursion over those gives each time constant. |WHx| follows from
x's power in each octave.
"""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import fft

from tamis._kernels.lags import STRETCH, best_lags, local_gains, shifted_products
from tamis.arrays import Array, Floats, Ints
from tamis.data.scan import join, parallel
from tamis.methods.series.fit import Fit
from tamis.methods.series.responses import COSTS, USUAL_LAG, Response
from tamis.methods.series.sample import Sample, Scale, chunks
from tamis.model.terms import Term

_IN_OCTAVE = (np.arange(4) + 4.5) / 16  # frequencies across the top octave, in cycles a block
LADDER = 3.0  # from one time constant to the next. One between them loses under 4% of its z.
NULL_LAGS = 12  # the fewest from which the usual level of a signal's local gains is known


class Profile(NamedTuple):
    """How a signal and a residual move together.

    Attributes:
        term: The signal with the response that explains most.
        z: The evidence for it.
        z_later: The evidence for the best response of the signal to the residual.
        lateness: The steps after which the signal is most like the residual.
    """

    term: Term
    z: float
    z_later: float
    lateness: int


def screen(fit: Fit) -> Floats:
    """How well each signal of the overview explains what a fit leaves. NaN for a flat one."""
    sample, v = fit.sample, _on_grid(fit)
    best = np.full(len(sample.owners), np.nan)
    for scale in _scales(fit):
        stride, n_lags = _lags_on(scale, sample.max_lag)
        spreads = _ladder(n_lags // 2)
        # Averaging v joins the blocks by straight lines, whose corners the whitener passes over.
        shifts = _Shifts.of(moving_mean(v, scale.width), scale.width, stride, n_lags)
        peaks = join(parallel(partial(_peaks, shifts, spreads), chunks(scale.means)))
        z = peaks / _norms(fit, scale, spreads * stride)
        best = np.fmax(best, z.T.copy().max(axis=0))  # NumPy is slow along a short last axis.
    return best


def shortlist(sample: Sample, z: Floats, count: int, passed: Collection[str] = ()) -> Ints:
    """The places in the overview of the highest z values, but for some columns."""
    record, owners = sample.record, sample.owners
    shut = np.isin(owners, [-1, *(record.positions[name] for name in passed)])
    places = np.flatnonzero(~np.isnan(z) & ~shut)
    if len(places) > count:
        places = places[z[places] >= 0.99 * np.partition(z[places], -count)[-count]]
    rounded = np.round(np.log(z[places] + 1e-9), 3)  # so that equal columns go by name
    return places[np.lexsort((record.precedence[owners[places]], -rounded))[:count]]


def profiles(fit: Fit, signals: Sequence[Term]) -> list[Profile]:
    """A few signals step by step, both before the residual and after it."""
    if not signals:
        return []
    sample, v = fit.sample, _on_grid(fit)
    scale, reach = sample.on_grid(signals), sample.max_lag
    # By parts, x·v is the product of x's changes with v's sums, which single precision can bear.
    changes, sums = np.diff(scale.means, prepend=np.float32(0)), np.cumsum(v[::-1])[::-1]
    length = fft.next_fast_len(len(v) + 2 * reach, real=True)
    spectra = fft.rfft(changes, length).conj() * fft.rfft(sums.astype(np.float32), length)
    products = fft.irfft(spectra, length, overwrite_x=True)
    spreads, span = _ladder(reach), min(2 * reach, sample.longest) + 1
    norms = np.nan_to_num(_norms(fit, scale, spreads), nan=np.inf)
    peaks, lags = _best(products[:, : int(span)].astype(float), reach + 1, spreads)
    later, lateness = _best(products[:, -np.arange(int(span))].astype(float), reach + 1, spreads)
    z, z_later = peaks / norms, (later / norms).max(axis=1)
    net = z**2 - 2 * np.log1p(lags / USUAL_LAG) - COSTS["first order"] * (spreads > 0)
    return [
        Profile(
            Response(int(lags[i, j]), spreads[j]).given_to(signal, sample),
            z[i].max(),
            z_later[i],
            lateness[i, 0],
        )
        for i, (signal, j) in enumerate(zip(signals, net.argmax(axis=1), strict=True))
    ]


def varying_gains(fit: Fit) -> tuple[Floats, Ints, Ints]:
    """For each signal: the z value of an effect whose gain varies, its lag, and the block's width.

    Over a short stretch any smooth function is a straight line, of either sign. So the squared
    correlations of changes within stretches show curves, factors of products and gains that depend
    on a mode, none of which need correlate with the target overall.
    """
    sample, regression = fit.sample, fit.regression
    slots = sample.slots[len(sample) % regression.decimation :: regression.decimation]
    residual = np.interp(np.arange(sample.slots[-1] + 1), slots, fit.unexplained)
    found = [np.zeros((3, len(sample.owners)))]
    for scale in sample.scales:
        stride, n_lags = _lags_on(scale, sample.max_lag)
        n_stretches = (len(residual) // scale.width - 1) // STRETCH
        if 2 * scale.width <= sample.spacing or n_stretches < NULL_LAGS:
            continue
        shifts = _Shifts.of(residual - residual[-1], scale.width, stride, max(n_lags, NULL_LAGS))
        taken = shifts.starts[: shifts.n_lags, None] + np.arange(n_stretches * STRETCH + 1)
        moves = np.diff(shifts.flat[taken]).reshape(-1, n_stretches, STRETCH).swapaxes(1, 2)
        moves = np.ascontiguousarray(moves / (np.linalg.norm(moves, axis=1, keepdims=True) + 1e-30))
        z, lags = join(parallel(partial(_local, moves, n_lags), chunks(scale.means)))
        found.append(np.array([z, lags * stride, np.full(len(z), scale.width)]))
    every = np.array(found)
    z, lags, widths = np.take_along_axis(every, every[:, :1].argmax(axis=0)[None], 0)[0]
    return z, lags.astype(np.int64), widths.astype(np.int64)


def _scales(fit: Fit) -> list[Scale]:
    """Those that the decimated readings resolve, up to the first that covers all lags."""
    scales, decimation = fit.sample.scales, fit.regression.decimation
    first = max(sum(scale.width < 2 * decimation for scale in scales) - 1, 0)
    return scales[first : max(sum(scale.reach < fit.sample.max_lag for scale in scales), first) + 1]


def _lags_on(scale: Scale, max_lag: int) -> tuple[int, int]:
    """The steps between the lags that are screened, which is half a block, and their number."""
    stride = max(scale.width // 2, 1)
    return stride, min(scale.reach, max_lag) // stride + 1


def _on_grid(fit: Fit) -> Floats:
    """The vector v, for a whitened residual of length 1."""
    v = fit.whitener.adjoint(fit.residual / np.sqrt(fit.left))
    return np.bincount(fit.sample.slots, fit.regression.spread(v)) * np.sqrt(fit.freedom)


def _ladder(longest: int) -> Floats:
    """Time constants to try, from none up."""
    return np.r_[0, LADDER ** np.arange(0.5, np.log(max(longest, 1)) / np.log(LADDER))]


def _norms(fit: Fit, scale: Scale, spreads: Floats) -> Floats:
    """Signals × time constants: |WHx|, or NaN for a flat signal."""
    regression, spacing = fit.regression, fit.sample.spacing
    frequencies = _IN_OCTAVE / scale.width / 2.0 ** np.arange(scale.powers.shape[1])[:, None]
    keeps = _keeps(spreads)[:, None, None]
    responses = (1 - keeps) ** 2 / (1 + keeps**2 - 2 * keeps * np.cos(2 * np.pi * frequencies))
    turns = frequencies * spacing
    pooled = regression.decimation**2 * np.sinc(np.minimum(turns * regression.decimation, 0.5)) ** 2
    # Beyond half a cycle a sum, the lobes of its response are taken at their mean.
    pooled /= np.clip(2 * turns * regression.decimation, 1, regression.decimation) ** 2
    pooled = pooled if regression.decimation > 1 else 1.0
    gains = (responses * pooled * fit.whitener.gain(turns * regression.decimation)).mean(axis=2)
    weight = 1.0 if regression.weights is None else regression.weights.mean()
    norms = np.sqrt(scale.powers @ gains.T * (len(regression) * weight))
    return np.where(norms > 0, norms, np.nan)


def _keeps(spreads: Floats) -> Floats:
    return np.exp(-1 / np.maximum(spreads, 1e-3))


def moving_mean(vector: Floats, width: int) -> Floats:
    sums = np.cumsum(np.r_[np.zeros((width + 1) // 2), vector, np.zeros(width // 2)])
    return (sums[width:] - sums[:-width]) / width


class _Shifts(NamedTuple):
    """The sums of a vector over each block, moved later by each lag: `flat[start:][:n_blocks]`."""

    flat: Floats
    starts: Ints
    n_blocks: int
    n_lags: int
    unit: float  # of `flat`, which single precision might not hold otherwise

    @classmethod
    def of(cls, v: Array, width: int, stride: int, n_lags: int) -> "_Shifts":
        lags = stride * np.minimum(np.arange(n_lags + -n_lags % 4), n_lags - 1)
        length = (len(v) + lags[-1]) // width + 1
        running = np.zeros((length + 1) * width)
        running[1 : len(v) + 1] = v / (scale := np.abs(v).max() or 1.0)
        running = running.cumsum()
        # The sums that start at the same place within a block lie together.
        sums = (running[width:] - running[:-width]).reshape(length, width).T
        starts = lags % width * length + lags // width
        return cls(sums.astype(np.float32).ravel(), starts, len(v) // width, n_lags, scale)


def _best(products: Floats, n_lags: int, spreads: Floats) -> tuple[Floats, Ints]:
    peaks = np.empty((len(products), len(spreads)))
    lags = np.empty(peaks.shape, np.int64)
    best_lags(np.ascontiguousarray(products), n_lags, _keeps(spreads), peaks, lags)
    return peaks, lags


def _peaks(shifts: _Shifts, spreads: Floats, means: Floats) -> Floats:
    products = np.zeros((len(means) + -len(means) % 4, len(shifts.starts)))
    shifted_products(means, shifts.flat, shifts.starts, shifts.n_blocks, products)
    return shifts.unit * _best(products[: len(means), : shifts.n_lags], shifts.n_lags, spreads)[0]


def _local(moves: Floats, n_lags: int, means: Floats) -> tuple[Floats, Ints]:
    sums = np.empty((len(means), len(moves)))
    local_gains(means, moves, sums)
    # A squared correlation of so many independent pairs has about this spread.
    error = np.sqrt(2 * moves.shape[2]) / STRETCH
    searched = sums[:, :n_lags]
    return (searched.max(axis=1) - sums.mean(axis=1)) / error, searched.argmax(axis=1)
