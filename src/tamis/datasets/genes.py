"""Genes that say little alone, and separate two classes in pairs."""

from typing import NamedTuple

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.errors import TamisError


class GenePairs(NamedTuple):
    """Samples × genes in float32, each sample's class, and pairs × 2 positions that matter."""

    X: Floats
    y: Ints
    pairs: Ints


def make_gene_pairs(
    n_samples: int = 200,
    n_genes: int = 2000,
    n_pairs: int = 3,
    *,
    shift: float = 0.4,
    correlation: float = -0.95,
    random_state: int | None = 0,
) -> GenePairs:
    """Standard normal genes, among which a few anti-correlated pairs tell two equal classes apart.

    Both genes of a pair are `shift` higher in class 1. Their noise mostly cancels in their sum,
    whose class means are shift · √(2 / (1 + correlation)) standard deviations apart: 2.5 by
    default, against 0.4 for either gene.

    Args:
        n_samples: Rows.
        n_genes: Columns, with the pairs at random places among them.
        n_pairs: How many pairs matter. Within a class they are independent of each other.
        shift: The difference between the class means of a gene that matters.
        correlation: Between the genes of a pair, within a class.
        random_state: The seed.

    Examples:
        >>> X, y, pairs = make_gene_pairs(n_samples=60, n_genes=100, n_pairs=2)
        >>> X.shape, pairs.shape
        ((60, 100), (2, 2))
    """
    if not 0 <= 2 * n_pairs <= n_genes:
        raise TamisError(f"n_pairs is {n_pairs}. With {n_genes} genes, give 0 to {n_genes // 2}.")
    if not -1 <= correlation <= 1:
        raise TamisError(f"correlation is {correlation}. Give a number from -1 to 1.")
    rng = np.random.default_rng(random_state)
    X = rng.standard_normal((n_samples, n_genes), np.float32)
    y = rng.permutation(n_samples) % 2
    pairs = rng.choice(n_genes, (n_pairs, 2), replace=False)
    first, second = pairs.T
    X[:, second] = correlation * X[:, first] + (1 - correlation**2) ** 0.5 * X[:, second]
    X[:, pairs.ravel()] += shift * y[:, None]
    return GenePairs(X, y, pairs)
