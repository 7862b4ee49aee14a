"""What drives what, among the tags of a record."""

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict
from xml.etree import ElementTree

import numpy as np

from tamis.errors import require, unknown
from tamis.results.record import Excluded, Recipe, Remark
from tamis.results.report.wording import duration
from tamis.results.result import Result

if TYPE_CHECKING:
    import polars as pl


class Tag(TypedDict):
    name: str
    unit: str | None
    description: str | None


class Link(TypedDict):
    """One tag's direct effect on another.

    Attributes:
        lag: The steps until the target answers.
        gain: The change in the target for one unit of the source, with its other sources held.
        strength: The share of the target's otherwise unexplained variance that it accounts for.
        directed: False if both move within one step. The pair is then listed both ways.
        curved: Whether it acts through a square or a product, so that the gain varies.
    """

    source: str
    target: str
    lag: int
    delay: str
    gain: float
    strength: float
    directed: bool
    curved: bool


class Indirect(TypedDict):
    """A source that helps to predict a target, but only by way of another tag."""

    source: str
    target: str
    through: str


class Path(TypedDict):
    """Links in a row. Their lags add up, and gains and strengths multiply."""

    tags: list[str]
    lag: int
    delay: str
    gain: float
    strength: float
    directed: bool


class Focus(TypedDict):
    tag: str
    paths: list[Path]


class GraphRecord(TypedDict):
    schema: int
    kind: Literal["graph"]
    rows: int
    columns: int
    max_lag: int
    tags: list[Tag]
    links: list[Link]
    indirect: list[Indirect]
    loops: list[list[str]]
    focus: Focus | None
    excluded: list[Excluded]
    notes: list[Remark]
    recipe: Recipe


_GRAPHML_TYPES = {int: "int", float: "double", bool: "boolean", str: "string"}


class Graph(Result[GraphRecord]):
    """The direct links among tags. `print` shows what the command does."""

    RECORD = GraphRecord

    @property
    def links(self) -> list[Link]:
        """Strongest first."""
        return self.stored["links"]

    @property
    def loops(self) -> list[list[str]]:
        """Each set of tags that all reach each other by directed links, the largest first."""
        return self.stored["loops"]

    def upstream(self, tag: str) -> list[Path]:
        """The strongest path to a tag from each tag that reaches it, strongest first."""
        if tag not in (names := [one["name"] for one in self.stored["tags"]]):
            raise unknown("tag", tag, names)
        into = defaultdict(list)
        for link in self.links:
            into[link["target"]].append(link)
        paths: dict[str, Path] = {}
        waiting = [(-1.0, [tag], 0, 1.0, True)]
        while waiting:  # Dijkstra's search, since no link adds strength
            weakness, tags, lag, gain, directed = heapq.heappop(waiting)
            if tags[0] in paths:
                continue
            paths[tags[0]] = Path(
                tags=tags,
                lag=lag,
                delay=duration(lag, self.stored["recipe"]["time"]),
                gain=gain,
                strength=-weakness,
                directed=directed,
            )
            for link in into[tags[0]]:
                figures = lag + link["lag"], gain * link["gain"], directed and link["directed"]
                heapq.heappush(
                    waiting, (weakness * link["strength"], [link["source"], *tags], *figures)
                )
        return list(paths.values())[1:]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each link."""
        import polars as pl

        return pl.DataFrame(self.links, Link.__annotations__)

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` of all tags, with the fields of tags and links as attributes."""
        graph = require("networkx", "networkx").DiGraph()
        graph.add_nodes_from((tag["name"], _attributes(tag)) for tag in self.stored["tags"])
        graph.add_edges_from((one["source"], one["target"], _attributes(one)) for one in self.links)
        return graph

    def to_graphml(self, path: Any) -> None:
        """Write the same as GraphML, which Gephi, Cytoscape and yEd open."""
        from tamis.network.graph import xml_text  # It loads Numba, which a report does not need.

        add = ElementTree.SubElement
        root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
        owners = {
            "node": {"unit": str, "description": str},
            "edge": _attributes(Link.__annotations__),
        }
        for owner, fields in owners.items():
            for name, kind in fields.items():
                spelled = {"for": owner, "attr.name": name, "attr.type": _GRAPHML_TYPES[kind]}
                add(root, "key", spelled, id=name)
        graph = add(root, "graph", edgedefault="directed")
        items: list[tuple[ElementTree.Element, Tag | Link]]
        items = [(add(graph, "node", id=xml_text(tag["name"])), tag) for tag in self.stored["tags"]]
        for link in self.links:
            edge = add(
                graph, "edge", source=xml_text(link["source"]), target=xml_text(link["target"])
            )
            items.append((edge, link))
        for element, item in items:
            for name, value in _attributes(item).items():
                text = xml_text(value) if isinstance(value, str) else str(value).lower()
                add(element, "data", key=name).text = text
        ElementTree.indent(root)
        self._write(ElementTree.tostring(root, "unicode"), path)

    def validate(self) -> None:
        super().validate()
        names = {tag["name"] for tag in self.stored["tags"]}
        if any({link["source"], link["target"]} - names for link in self.links):
            raise ValueError("a link has an unknown tag")


def loops(pairs: Sequence[tuple[str, str]]) -> list[list[str]]:
    """The strongly connected sets of two or more tags, given each link's source and target.

    >>> loops([("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")])
    [['a', 'b', 'c']]
    """
    from scipy.sparse import csgraph, csr_array

    if not pairs:
        return []
    names, ends = np.unique(np.array(pairs, object), return_inverse=True)
    matrix = csr_array((np.ones(len(pairs)), ends.reshape(-1, 2).T), (len(names),) * 2)
    labels = csgraph.connected_components(matrix, connection="strong")[1]
    found = [names[labels == label].tolist() for label in np.flatnonzero(np.bincount(labels) > 1)]
    return sorted(found, key=lambda loop: (-len(loop), loop))


def _attributes(item: Mapping[str, Any]) -> dict[str, Any]:
    keys = ("name", "source", "target")
    return {key: value for key, value in item.items() if key not in keys and value is not None}
