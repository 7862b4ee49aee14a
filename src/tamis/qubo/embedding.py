"""A chip as a sampler of dense problems. This module needs the `dwave` extra to be imported."""

from typing import Any

import dimod
import minorminer
import networkx as nx
from dwave.system import FixedEmbeddingComposite
from minorminer.busclique import find_clique_embedding

from tamis.errors import TamisError

CHIP_FAMILIES = ("chimera", "pegasus", "zephyr")


class CliqueSampler(dimod.Sampler):
    """Gives each variable a chain of qubits that touches every other chain.

    Attributes:
        results: The sample set of each call, with its embedding and chain breaks.
    """

    def __init__(self, chip: Any, seed: int) -> None:
        self._chip, self._seed = chip, seed
        if hasattr(chip, "to_networkx_graph"):
            self._graph = chip.to_networkx_graph()
        else:
            self._graph = nx.Graph(chip.edgelist)
        self._cliques: dict[int, list[Any]] = {}
        self.results: list[Any] = []

    @property
    def parameters(self) -> dict[str, Any]:
        return {**self._chip.parameters, "chain_strength": [], "chain_break_method": []}

    @property
    def properties(self) -> dict[str, Any]:
        return self._chip.properties

    def capacity(self, most: int) -> int:
        """The size of the largest clique that fits, up to `most`."""
        if self._chains(most):
            return most
        fits, fails = 1, most
        while fails - fits > 1:
            middle = (fits + fails) // 2
            fits, fails = (middle, fails) if self._chains(middle) else (fits, middle)
        if fits < 2:
            raise TamisError(
                f"There is no embedding on {type(self._chip).__name__}, even for 2 variables: "
                "it has no working couplers. Choose another sampler."
            )
        return fits

    def sample(self, bqm: Any, **options: Any) -> Any:
        """Sample a model of no more variables than a `capacity` found earlier."""
        size = min(
            size for size, chains in self._cliques.items() if len(chains) >= len(bqm.variables)
        )
        embedding = dict(zip(bqm.variables, self._cliques[size], strict=False))
        embedded = FixedEmbeddingComposite(self._chip, embedding)
        self.results.append(embedded.sample(bqm, **{**options, "return_embedding": True}))
        return self.results[-1]

    def _chains(self, size: int) -> list[Any]:
        """A clique embedding; empty if none is found."""
        if size not in self._cliques:
            graph = self._graph
            if size * (size - 1) // 2 > graph.number_of_edges():
                found = {}
            elif graph.graph.get("family") in CHIP_FAMILIES:
                found = find_clique_embedding(size, graph, seed=self._seed, use_cache=False)
            else:
                clique = nx.complete_graph(size)
                found = minorminer.find_embedding(clique, graph, random_seed=self._seed, timeout=10)
            self._cliques[size] = list(found.values())
        return self._cliques[size]
