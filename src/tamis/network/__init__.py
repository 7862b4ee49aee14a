"""Networks of column pairs: the best pairs of a table, and the core of any ranked edge list."""

from tamis.network.graph import Edge, Network
from tamis.network.growth import grow, signature
from tamis.network.pairs import Pairs, top_pairs

__all__ = ["Edge", "Network", "Pairs", "grow", "signature", "top_pairs"]
