"""Rows that stand in a table twice, exactly or nearly, as after oversampling or repeated assays.

A held-out row whose copy is among the training rows would make any column look predictive.
"""

from dataclasses import replace

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.data.table import Table, Target
from tamis.methods.problem import Problem
from tamis.rows.near import near_replicates

MOST_COLUMNS = 256  # that are compared
BATCH = 8  # columns that are read at once
HARMLESS = 0.01  # share of rows
TELLING = 0.9  # the share of the distinct rows that each half of the columns must tell apart
FEWEST_DISTINCT = 10  # rows that each half must tell apart. Fewer are the cells of a design.


def grouping_repeats(problem: Problem, rows: Ints) -> tuple[Problem, int]:
    """The problem with each of these rows tied to its copies, and the number of copies."""
    table, target = problem.table.take(rows), problem.target.take(rows)
    codes = _exact(table, target)
    codes = near_replicates(table, target) if codes is None else codes
    if codes is None:
        return problem, 0
    _, first, which = np.unique(codes, return_index=True, return_inverse=True)
    groups = np.arange(len(problem.rows))
    groups[rows] = rows[first[which]]
    related = problem.rows
    tied = replace(related, twins=groups) if related.forward else replace(related, groups=groups)
    return replace(problem, rows=tied), len(rows) - len(first)


def _exact(table: Table, target: Target) -> Array | None:
    """A digest of each row, if enough rows are copies of others.

    In a narrow table of codes, rows coincide by chance and are evidence all the same. They are
    taken for copies only if either half of the columns tells nearly as many rows apart as all do,
    and the target agrees too.
    """
    step = -(-table.n_columns // MOST_COLUMNS)
    columns, halves = table.precedence.argsort()[::step], np.zeros((2, table.n_rows), np.uint64)
    for start in range(0, len(columns), BATCH):
        for place, vector in enumerate(table.gather(columns[start : start + BATCH]).T):
            halves[place % 2] = _mixed(halves[place % 2], vector)
        if _count(whole := _mixed(*halves)) > (1 - HARMLESS) * table.n_rows:
            return None
    with_target = _count(_mixed(whole, target.values))
    telling = min(map(_count, halves)) >= max(TELLING * with_target, FEWEST_DISTINCT)
    return whole if telling else None


def _mixed(digests: Array, vector: Floats) -> Array:
    """Each row's digest, with the 64 bits of its value stirred in."""
    stirred = (digests ^ (digests >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    return stirred + np.ascontiguousarray(vector).view(np.uint64)


def _count(digests: Array) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(digests))))
