"""Scores from the table that counts a column's levels against the target's classes."""

from functools import partial

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.info.binned import Binned
from tamis.scores.significance import Scores, chi_squared_test


def independence(binned: Binned) -> Scores:
    """Pearson's χ² = Σ (observed − expected)² / expected, and its test."""
    statistic = binned.scan_counts(_chi_squared)
    statistic[binned.n_levels < 2] = np.nan
    return chi_squared_test(statistic, (binned.n_levels - 1) * (len(binned.class_rows) - 1))


def divergences(binned: Binned) -> Floats:
    """Columns × classes: KL(column within the class ‖ column overall), in nats.

    With `binned.correction`, each is less its first-order mean under a shuffled target.
    """
    return binned.scan_counts(partial(_divergences, binned.correction))


def _ratios(counts: Ints) -> Floats:
    """Observed ÷ expected in each cell that has rows, and above 0 in the others."""
    levels, classes = counts.sum(axis=2, keepdims=True), counts[:1].sum(axis=1, keepdims=True)
    ratios = np.maximum(counts, 1.0)
    ratios *= classes.sum()
    ratios /= classes
    ratios /= np.maximum(levels, 1)
    return ratios


def _chi_squared(counts: Ints) -> Floats:
    return np.maximum((counts * (_ratios(counts) - 1)).sum(axis=(1, 2)), 0)


def _divergences(correction: bool, counts: Ints) -> Floats:
    classes = counts[0].sum(axis=0)
    nats = (counts * np.log(_ratios(counts))).sum(axis=1) / classes
    if correction:
        spare_levels = np.count_nonzero(counts.sum(axis=2), axis=1) - 1
        return nats - np.outer(spare_levels, 1 / classes - 1 / classes.sum()) / 2
    return np.maximum(nats, 0)
