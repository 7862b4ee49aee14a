"""From whatever edge list the user holds to numbered nodes in rank order."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table.convert import is_frame, is_gap
from tamis.errors import TamisError, unknown
from tamis.network.graph import Edge
from tamis.network.pairs import Pairs

MANY = 100_000  # edges, from which numbering text in Polars repays its import


class RankedEdges(NamedTuple):
    """Edges × 2 node numbers, best first; the label of each number; each edge's score, if any."""

    ends: Ints
    labels: Sequence[Hashable]
    scores: Floats | None


def rank_edges(pairs: Any, by: str | int | None, ascending: bool) -> RankedEdges:
    """Sort the edges if asked, and drop self-loops and all but the best of repeated edges."""
    if by is None and ascending:
        raise TamisError("An ascending order needs scores. Name their column with `by`.")
    if by is None and isinstance(pairs, Pairs):
        by = "score"
    first, second, *scores = _columns(pairs, [0, 1] if by is None else [0, 1, by])
    ends, labels = _numbered(first, second)
    score = None if by is None else _numbers(scores[0], by)
    order = np.arange(len(ends))
    if score is not None:
        order = np.argsort(score if ascending else -score, kind="stable")
    low, high = np.minimum(*ends.T)[order], np.maximum(*ends.T)[order]
    once = _first_of_each(low * len(labels) + high)
    order = order[once[low[once] != high[once]]]
    return RankedEdges(ends[order], labels, None if score is None else score[order])


def _first_of_each(keys: Ints) -> Ints:
    """Where each key first occurs, ascending. `np.unique` would use a slow, stable sort."""
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return np.sort(np.minimum.reduceat(order, starts))


def _columns(pairs: Any, wanted: Sequence[Any]) -> list[Any]:
    try:
        if is_frame(pairs):
            return _frame_columns(pairs, wanted)
        if isinstance(pairs, np.ndarray) and pairs.ndim == 2:
            return [pairs[:, column] for column in wanted]
        if isinstance(pairs, Pairs):
            return [vars(pairs)[c if isinstance(c, str) else Edge._fields[c]] for c in wanted]
        rows = list(pairs)
        return [list(map(itemgetter(column), rows)) for column in wanted]
    except (LookupError, TypeError) as error:
        score = f", and a score in column {wanted[2]!r}" if wanted[2:] else ""
        raise TamisError(f"Each edge needs its two nodes first{score}: {error}.") from error


def _frame_columns(frame: Any, wanted: Sequence[Any]) -> list[Any]:
    from tamis.data.table.frames import as_polars

    # A pandas column may hold labels of any type, which a conversion would change.
    cells = frame.iloc if hasattr(frame, "iloc") else (frame := as_polars(frame))
    names = list(map(str, frame.columns))
    for name in wanted:
        if isinstance(name, str) and name not in names:
            raise unknown("column", name, names)
    return [cells[:, names.index(c) if isinstance(c, str) else c].to_list() for c in wanted]


def _numbered(first: Any, second: Any) -> tuple[Ints, list[Hashable]]:
    """A dictionary serves any labels. Whole numbers and text have faster ways."""
    if isinstance(first, np.ndarray):
        if first.dtype == second.dtype and first.dtype.kind in "iu":
            values, ends = np.unique(np.column_stack([first, second]), return_inverse=True)
            return ends.reshape(-1, 2), values.tolist()
        first, second = first.tolist(), second.tolist()
    if len(first) > MANY and set(map(type, first)) == set(map(type, second)) == {str}:
        import polars as pl

        words = pl.DataFrame({"word": first + second}).with_row_index()
        earliest = words.select(pl.col("index").first().over("word")).to_series().to_numpy()
        new = earliest == np.arange(len(words))
        codes = (np.cumsum(new) - 1)[earliest]
        return np.column_stack(np.split(codes, 2)), words["word"].filter(new).to_list()
    numbers: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    ends = np.empty((len(first), 2), np.int64)
    for side, labels in enumerate([first, second]):
        ends[:, side] = np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))
    for label, number in numbers.items():
        if is_gap(label):
            edge = np.argmax((ends == number).any(axis=1))
            raise TamisError(f"Edge {edge + 1:,} lacks a node. Fill it in, or remove that edge.")
    return ends, list(numbers)


def _numbers(scores: Any, by: str | int) -> Floats:
    try:
        numbers = np.array(scores, np.float64)
    except (TypeError, ValueError) as error:
        raise TamisError(f"The scores in column {by!r} must be numbers: {error}.") from error
    if len(numbers) and np.isnan(numbers).all():
        raise TamisError(f"Column {by!r} holds no numbers. Sort by a column of scores.")
    return numbers
