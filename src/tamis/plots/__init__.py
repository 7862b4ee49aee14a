"""Plots as functions. Each takes Matplotlib axes as `ax`, or makes some, and returns them."""

from tamis.plots.answers import pick_against_target, predictions, score_curve
from tamis.plots.graphs import qubo_graph, signature_network
from tamis.plots.matrices import information_matrix, kernel_matrix
from tamis.plots.rankings import score_ranking, selection_grid
from tamis.plots.searches import alignment_loss, energy_landscape

__all__ = [
    "alignment_loss",
    "energy_landscape",
    "information_matrix",
    "kernel_matrix",
    "pick_against_target",
    "predictions",
    "qubo_graph",
    "score_curve",
    "score_ranking",
    "selection_grid",
    "signature_network",
]
