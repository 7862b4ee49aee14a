"""Products of a block's centred columns. A gap counts as its column's mean."""

import numpy as np

from tamis._kernels.layout import flatten
from tamis._kernels.products import product_across, products_across, products_down, products_within
from tamis.arrays import Floats
from tamis.data.table import Block
from tamis.scores.passes import row_starts, sparse_columns, sum_over_runs


def products_with(mean: Floats, vectors: Floats, count: int, block: Block) -> Floats:
    """The block's centred columns times the first `count` vectors: columns × count."""
    mean = mean[block.columns]
    if block.sparse:
        matrix = sparse_columns(block, fill=mean)
        lengths = np.diff(matrix.indptr)
        shift = mean * (lengths == matrix.shape[0])  # Only a column without zeros can be centred.
        matrix.data -= np.repeat(shift, lengths)
        return matrix.T @ vectors[:count].T - np.outer(mean - shift, vectors[:count].sum(axis=1))
    by_rows = row_starts(block)
    flat, where = by_rows or flatten(block.vectors().T)[::2]

    def run(start: int, stop: int) -> Floats:
        if by_rows and count == 1:
            product = np.zeros(len(mean))
            product_across(flat, by_rows[1][start:stop], mean, vectors[0, start:stop], product)
            return product[None]
        products = np.zeros((len(vectors), len(mean)))
        some = np.ascontiguousarray(vectors[:, start:stop])
        if by_rows:
            products_across(flat, by_rows[1][start:stop], mean, some, products)
        else:
            products_down(flat[start:], where, mean, some, products)
        return products[:count]

    return sum_over_runs(run, vectors.shape[1], len(mean)).T


def all_products(mean: Floats, block: Block) -> Floats:
    """Each centred column of a narrow block times every other, a cached tile of rows at a time."""
    flat, row_step, column_step = flatten(block.stored)
    rows = np.arange(len(block.stored)) if block.rows is None else block.rows

    def run(start: int, stop: int) -> Floats:
        products = np.zeros((in_eights(len(mean)), len(mean)))
        products_within(flat, rows[start:stop] * row_step, column_step, mean, products)
        return products[: len(mean)]

    return sum_over_runs(run, len(rows), len(mean))


def in_eights(count: int) -> int:
    """The kernels take vectors in eights, so the last few may be zeros."""
    return count + -count % 8
