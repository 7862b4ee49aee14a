"""Graphs, with their nodes on a circle, where no name can hide another."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from numpy.typing import ArrayLike

from tamis.arrays import Bools, Floats, Ints
from tamis.errors import TamisError
from tamis.plots.inputs import at_most, marked, names_for, numbers
from tamis.plots.style import ACCENT, GREY, VERBATIM, label, prepared

MOST_NODES = 200
MOST_LEVEL = 16  # nodes whose names are written level; more are written as spokes


def qubo_graph(
    Q: ArrayLike,
    names: Iterable[object] | None = None,
    *,
    chosen: Iterable[str | int] = (),
    ax: Axes | None = None,
) -> Axes:
    """The problem as a graph: a node's area is |Q[i,i]|, an edge's width |Q[i,j] + Q[j,i]|.

    Args:
        Q: Items × items.
        names: The items' names.
        chosen: Names or positions of a set to colour, with the edges that count for it.
        ax: Where to draw.

    Examples:
        >>> ax = qubo_graph([[3, 0, 0], [0, 2, 2], [0, 2, 1]], "abc", chosen=[1, 2])
        >>> [name.get_text() for name in ax.texts]
        ['a', 'b', 'c']
    """
    matrix = np.nan_to_num(numbers(Q, "Q", 2))
    labels, pairs = names_for(len(matrix), names), np.abs(np.triu(matrix + matrix.T, 1))
    areas, widths = _shares(np.abs(matrix.diagonal())), _shares(pairs[pairs > 0])
    return _circle(ax, labels, marked(labels, chosen), areas, np.argwhere(pairs), widths)


def signature_network(
    network: Any, *, chosen: Iterable[Hashable] | None = None, ax: Axes | None = None
) -> Axes:
    """A network of pairs. Better edges are wider, and nodes with more edges larger.

    Args:
        network: A `tamis.network.Network`, such as `DNetPRO.signature_`; or its edges, best
            first, as tuples or as dictionaries of `source` and `target`.
        chosen: The nodes to colour. By default all.
        ax: Where to draw.

    Examples:
        >>> ax = signature_network([("a", "b"), ("c", "d"), ("b", "e")])
        >>> [name.get_text() for name in ax.texts]
        ['a', 'b', 'e', 'c', 'd']
    """
    try:
        edges = [
            (edge["source"], edge["target"]) if isinstance(edge, Mapping) else (edge[0], edge[1])
            for edge in getattr(network, "edges", network)
        ]
    except (TypeError, LookupError) as error:
        raise TamisError("network must be a Network, or a list of pairs of nodes.") from error
    places = _walk(edges, getattr(network, "nodes", ()))
    ends = np.array([[places[a], places[b]] for a, b in edges], np.int64).reshape(-1, 2)
    wanted = set(places if chosen is None else chosen)
    coloured = np.array([node in wanted for node in places], bool)
    areas = 0.4 * _shares(np.bincount(ends.ravel(), minlength=len(places)))
    return _circle(ax, list(places), coloured, areas, ends, np.linspace(1, 0.35, len(ends)))


def _walk(edges: list[tuple[Any, Any]], nodes: Iterable[Hashable]) -> dict[Hashable, int]:
    """Each node's place in a depth-first walk, which keeps components together and edges short."""
    neighbours: dict[Hashable, list[Hashable]] = {node: [] for node in nodes}
    for first, second in edges:
        neighbours.setdefault(first, []).append(second)
        neighbours.setdefault(second, []).append(first)
    places: dict[Hashable, int] = {}
    waiting = list(reversed(neighbours))
    while waiting:
        if (node := waiting.pop()) not in places:
            places[node] = len(places)
            waiting += reversed(neighbours[node])
    return places


def _shares(sizes: Floats | Ints) -> Floats:
    return sizes / (sizes.max(initial=0) or 1)


def _circle(
    ax: Axes | None,
    names: Sequence[object],
    coloured: Bools,
    areas: Floats,
    ends: Ints,
    widths: Floats,
) -> Axes:
    """Draw nodes clockwise from the top. Areas and widths run from 0 to 1."""
    at_most(MOST_NODES, len(names), "nodes")
    ax = prepared(ax, (6, 6))
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(names)) + 0.5) / max(len(names), 1)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    inside = coloured[ends].all(axis=1)
    for edges, colour, alpha in ((~inside, GREY, 0.45), (inside, ACCENT, 0.9)):
        codes = [Path.MOVETO, Path.CURVE3, Path.CURVE3]
        arcs = [Path([a, 0.3 * (a + b), b], codes) for a, b in points[ends[edges]]]
        lines = PathCollection(arcs, edgecolors=colour, facecolors="none", alpha=alpha)
        lines.set(linewidths=3 * widths[edges], transform=ax.transData)
        ax.add_collection(lines)
    colours = [ACCENT if flag else GREY for flag in coloured]
    ax.scatter(points[:, 0], points[:, 1], 20 + 280 * areas, colours, edgecolors="white", zorder=3)

    labels, spokes = [label(name, 20) for name in names], len(names) > MOST_LEVEL
    for text, angle, (x, y) in zip(labels, angles, points, strict=True):
        turn = np.degrees(angle) + 180 * (x < 0) if spokes else 0
        side = "center" if abs(x) < 0.01 and not spokes else "left" if x >= 0 else "right"
        name = ax.text(1.1 * x, (1.1 if spokes else 1.16) * y, text, **VERBATIM)
        name.set(ha=side, va="center", rotation=turn, rotation_mode="anchor")
    reach = 1.2 + 0.05 * max(map(len, labels), default=0)
    tall = reach if spokes else 1.3
    ax.set(xlim=(-reach, reach), ylim=(-tall, tall), aspect="equal", xticks=[], yticks=[])
    return ax
