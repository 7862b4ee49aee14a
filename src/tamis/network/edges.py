"""From whatever edge list the user holds to numbered nodes in rank order."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.errors import TamisError, unknown
from tamis.network.graph import Edge
from tamis.network.pairs import Pairs
from tamis.table.convert import is_frame

GAPS = {"None", "nan", "<NA>", "NaT"}  # how Python, NumPy and pandas print a missing value


class RankedEdges(NamedTuple):
    """Edges × 2 node numbers, best first; the label of each number; each edge's score, if any."""

    ends: Ints
    labels: Sequence[Hashable]
    scores: Floats | None


def rank_edges(pairs: Any, by: str | int | None, ascending: bool) -> RankedEdges:
    """Sort the edges if asked, and drop self-loops and all but the best of repeated edges."""
    if by is None and ascending:
        raise TamisError("An ascending order needs scores. Name their column with `by`.")
    if isinstance(pairs, Pairs):
        pairs = np.rec.fromarrays([pairs.first, pairs.second, pairs.score], names=Edge._fields)
        by = "score" if by is None else by
    first, second, *scores = _columns(pairs, [0, 1] if by is None else [0, 1, by])
    ends, labels = _numbered(first, second)
    score = None if by is None else _numbers(scores[0], by)
    order = np.arange(len(ends))
    if score is not None:
        order = np.argsort(score if ascending else -score, kind="stable")
    low, high = np.minimum(*ends.T)[order], np.maximum(*ends.T)[order]
    once = np.sort(np.unique(low * len(labels) + high, return_index=True)[1])
    order = order[once[low[once] != high[once]]]
    return RankedEdges(ends[order], labels, None if score is None else score[order])


def _columns(pairs: Any, wanted: Sequence[str | int]) -> list[list[Any]]:
    try:
        if is_frame(pairs):
            import narwhals as nw

            frame = nw.from_native(pairs, eager_only=True)
            for name in wanted:
                if isinstance(name, str) and name not in frame.columns:
                    raise unknown("column", name, map(str, frame.columns))
            return [frame[:, column].to_list() for column in wanted]
        if isinstance(pairs, np.ndarray) and pairs.ndim == 2:
            return [pairs[:, column].tolist() for column in wanted]
        if isinstance(pairs, np.ndarray) and (fields := pairs.dtype.names):
            return [pairs[c if isinstance(c, str) else fields[c]].tolist() for c in wanted]
        rows = list(pairs)
        return [list(map(itemgetter(column), rows)) for column in wanted]
    except (LookupError, TypeError) as error:
        score = f", and a score in column {wanted[2]!r}" if wanted[2:] else ""
        raise TamisError(f"Each edge needs its two nodes first{score}: {error}.") from error


def _numbered(first: list[Any], second: list[Any]) -> tuple[Ints, list[Hashable]]:
    numbers: dict[Hashable, int] = defaultdict(itertools.count().__next__)
    ends = np.empty((len(first), 2), np.int64)
    for side, labels in enumerate([first, second]):
        ends[:, side] = np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))
    for label, number in numbers.items():
        if str(label) in GAPS and not isinstance(label, str):
            edge = np.argmax((ends == number).any(axis=1))
            raise TamisError(f"Edge {edge + 1:,} lacks a node. Fill it in, or remove that edge.")
    return ends, list(numbers)


def _numbers(scores: list[Any], by: str | int) -> Floats:
    try:
        return np.array(scores, np.float64)
    except (TypeError, ValueError) as error:
        raise TamisError(f"The scores in column {by!r} must be numbers: {error}.") from error
