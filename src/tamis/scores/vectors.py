"""Correlations among a few vectors in memory. Those of a whole table are in `linear`."""

import numpy as np

from tamis.arrays import Floats


def unit_vector(vector: Floats) -> Floats:
    """Centred and of length 1 along the last axis, with gaps at 0."""
    if np.count_nonzero(gaps := np.isnan(vector)):
        centred = np.where(gaps, 0.0, vector)
        count = np.maximum((~gaps).sum(axis=-1, keepdims=True), 1)
        centred -= centred.sum(axis=-1, keepdims=True) / count
        centred[gaps] = 0
    else:
        centred = vector - vector.sum(axis=-1, keepdims=True) / max(vector.shape[-1], 1)
    length = np.sqrt(np.einsum("...i,...i", centred, centred))[..., None]
    return centred / np.where(length > 0, length, 1)


def safe_unit_vector(vector: Floats) -> Floats:
    """The same for values of any size, whose squares might overflow or vanish."""
    return unit_vector(vector / np.fmax.reduce(np.abs(vector), axis=-1, keepdims=True).clip(1e-300))


def z_scores(vector: Floats) -> Floats:
    """Centred and of variance 1, with gaps at 0."""
    return unit_vector(vector) * vector.shape[-1] ** 0.5


def correlations(vectors: Floats) -> Floats:
    """Of the first vector with each of the others."""
    units = unit_vector(vectors)
    return units[1:] @ units[0]
