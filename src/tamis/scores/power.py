"""Power transforms that make skewed columns more nearly normal."""

from functools import partial

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import scan
from tamis.data.table import Block, Table
from tamis.data.table.derived import on_reading

SAMPLE = 2048  # rows that settle a power
SKEW = 0.5  # With many rows every column fails a test, so the departure must also be this large.
CRITICAL = 2.58  # standard errors of the skewness: the two-sided 1% level
LOWEST, HIGHEST = -3.0, 5.0  # powers: as far on either side of 1, which changes nothing


def normalised(table: Table) -> tuple[Table, Floats]:
    """A view with the clearly skewed columns transformed, and each column's power; 1 for none.

    A positive column that spans a wide range takes the Box-Cox transform. Any other is
    standardised and takes Yeo-Johnson's. The power is that of greatest normal likelihood.
    """
    powers = scan(table, _fit)
    return on_reading(table, partial(_transformed, powers)), powers


def _transformed(powers: Floats, vectors: Floats, columns: Ints) -> Floats:
    if (skewed := powers[columns] != 1).any():
        vectors[skewed] = _power_transform(*_logarithms(vectors[skewed]), powers[columns][skewed])
    return vectors


def _fit(block: Block) -> Floats:
    vectors = block.vectors().astype(np.float64)
    vectors[np.isinf(vectors)] = np.nan
    count, z = np.isfinite(vectors).sum(axis=1), _standardised(vectors)
    skew = np.abs(_mean(z * z * z)[:, 0])
    skewed = (skew > SKEW) & (skew * np.sqrt(count / 6) > CRITICAL) & ~block.categorical
    # No power changes the shape of a column with two values.
    ends = np.fmin.reduce(vectors, axis=1)[:, None], np.fmax.reduce(vectors, axis=1)[:, None]
    skewed &= ((vectors > ends[0]) & (vectors < ends[1])).any(axis=1)
    powers = np.ones(len(vectors))
    if skewed.any():
        logs, mirrored = _logarithms(vectors[skewed])
        step = -(-vectors.shape[1] // SAMPLE)
        powers[skewed] = _likeliest(logs[:, ::step], mirrored[:, ::step])
    return powers


def _likeliest(logs: Floats, mirrored: Bools) -> Floats:
    """Bisect on the slope of the log-likelihood, which is concave in the power."""
    jacobian = _mean(logs)[:, 0]

    def likelihood(powers: Floats) -> Floats:
        transformed = _power_transform(logs, mirrored, powers)
        variance = _mean((transformed - _mean(transformed)) ** 2)[:, 0]
        return powers * jacobian - np.log(variance + 1e-300) / 2

    # Steps of this size never land on 0 or 2, where the formula has a removable pole.
    powers, step = np.full(len(logs), (LOWEST + HIGHEST) / 2), (HIGHEST - LOWEST) / 4 * 0.999
    for _ in range(10):
        powers += np.where(likelihood(powers + 1e-4) > likelihood(powers), step, -step)
        step /= 2
    return powers


def _logarithms(vectors: Floats) -> tuple[Floats, Bools]:
    """Each value's signed logarithm, and whether it lies on Yeo-Johnson's negative side."""
    low, high = np.fmin.reduce(vectors, axis=1), np.fmax.reduce(vectors, axis=1)
    positive, z = (low > 0) & (high > 4 * low), _standardised(vectors)
    logs = np.sign(z) * np.log1p(np.abs(z))
    plain = np.log(vectors[positive])
    logs[positive] = plain - _mean(plain)
    return logs, (z < 0) & ~positive[:, None]


def _power_transform(logs: Floats, mirrored: Bools, powers: Floats) -> Floats:
    exponent = powers[:, None] - 2 * mirrored
    return np.expm1(np.minimum(exponent * logs, 150)) / exponent  # Its square must stay finite.


def _standardised(vectors: Floats) -> Floats:
    centred = vectors - _mean(vectors)
    spread = np.sqrt(_mean(centred**2))
    return centred / np.where(spread > 0, spread, 1)


def _mean(vectors: Floats) -> Floats:
    known = ~np.isnan(vectors)
    return vectors.sum(axis=1, where=known, keepdims=True) / known.sum(axis=1, keepdims=True).clip(
        1
    )
