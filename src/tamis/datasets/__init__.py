"""Seeded simulators with known answers."""

from tamis.datasets.cosets import make_cosets
from tamis.datasets.genes import make_gene_pairs
from tamis.datasets.plant import make_plant

__all__ = ["make_cosets", "make_gene_pairs", "make_plant"]
