"""Moments of ranks, for Spearman's correlation."""

from dataclasses import replace
from functools import partial

import numpy as np

from tamis._kernels.ranks import fill_ranks
from tamis.arrays import Array, Floats, Ints
from tamis.data.scan import scan
from tamis.data.table import Block, Table, Target
from tamis.data.table.encoding import encode_categories
from tamis.scores.moments import Moments, Summation


def rank_moments(table: Table, target: Target) -> tuple[Moments, Ints]:
    """The moments of each column's ranks with the target's, and its degrees of freedom.

    Both are ranked on the rows where the column is known. Classes and categories have no order,
    so they stay as they are.
    """
    if not target.classes:
        target = replace(target, values=column_ranks(target.values))
    freedom, *moments = scan(table, partial(_rank_block, target, Summation.against(target)))
    return Moments(*moments), np.asarray(freedom, np.int64)


def _rank_block(target: Target, summation: Summation, block: Block) -> tuple[Array, ...]:
    ranks = column_ranks(block.vectors())
    freedom: Ints = np.ones(len(ranks), np.int64)
    if block.categorical.any():
        ranks[block.categorical] = block.vectors()[block.categorical]
        ranks, freedom = encode_categories(ranks, block.categorical, target.outputs)
    moments = summation(Block(ranks.T, None, block.columns, block.categorical))
    if not target.classes and (holed := moments.count < len(target.values)).any():
        x = centred_ranks(ranks[holed])
        y = centred_ranks(np.where(np.isnan(ranks[holed]), np.nan, target.values))
        moments.cross[holed, 0] = (x * y).sum(axis=1)
        moments.target_squares[holed, 0] = (y * y).sum(axis=1)
    return freedom, *moments


def column_ranks(vectors: Floats) -> Floats:
    """Ranks from 1 along the last axis, equal values sharing their mean rank. A gap gets NaN."""
    # NumPy's vectorised sort gives way to a slow one if it meets NaN.
    values = np.ascontiguousarray(np.atleast_2d(np.where(np.isnan(vectors), np.inf, vectors)))
    ranks = np.empty(values.shape)
    fill_ranks(values, values.argsort(axis=1), ranks)
    return ranks.reshape(vectors.shape)


def centred_ranks(vectors: Floats) -> Floats:
    """`column_ranks` less their mean, with 0 for a gap."""
    known = np.isfinite(vectors)
    return np.where(known, column_ranks(vectors) - (known.sum(axis=-1, keepdims=True) + 1) / 2, 0)
