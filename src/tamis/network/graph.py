"""A small labelled graph, and its export."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from xml.etree import ElementTree

if TYPE_CHECKING:
    from tamis.data.writing import Location

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Edge(NamedTuple):
    """Two nodes, and the score that ranked them, if there was one."""

    first: Any
    second: Any
    score: float | None = None


@dataclass(frozen=True)
class Network:
    """Nodes in order of arrival, and the edges among them, best first.

    Examples:
        >>> Network(["a", "b"], [Edge("a", "b", 0.9)]).to_dict()
        {'nodes': ['a', 'b'], 'edges': [{'source': 'a', 'target': 'b', 'score': 0.9}]}
    """

    nodes: list[Any]
    edges: list[Edge]

    def to_dict(self) -> dict[str, list[Any]]:
        """Plain lists for JSON. A score that is absent or not finite is None."""
        edges = [{"source": a, "target": b, "score": _finite(score)} for a, b, score in self.edges]
        return {"nodes": list(self.nodes), "edges": edges}

    def to_graphml(self) -> str:
        """The network as GraphML, which Cytoscape, Gephi and NetworkX read."""
        add = ElementTree.SubElement
        root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
        for name, owner, kind in [("name", "node", "string"), ("score", "edge", "double")]:
            add(root, "key", {"id": name, "for": owner, "attr.name": name, "attr.type": kind})
        graph = add(root, "graph", edgedefault="undirected")
        for node in self.nodes:
            add(add(graph, "node", id=xml_text(node)), "data", key="name").text = xml_text(node)
        for first, second, score in self.edges:
            edge = add(graph, "edge", source=xml_text(first), target=xml_text(second))
            if _finite(score) is not None:
                add(edge, "data", key="score").text = str(score)
        ElementTree.indent(root)
        return ElementTree.tostring(root, "utf-8", xml_declaration=True).decode() + "\n"

    def write_graphml(self, path: "Location") -> None:
        """Save `to_graphml()` in a file."""
        from tamis.data.writing import write_text

        write_text(self.to_graphml(), path)


def _finite(score: float | None) -> float | None:
    return score if score is not None and math.isfinite(score) else None


def xml_text(label: Hashable) -> str:
    """The label, with the characters that XML forbids spelled out."""
    return _NOT_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), str(label))
