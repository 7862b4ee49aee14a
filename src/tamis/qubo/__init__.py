"""Choose exactly k items to maximise xᵀQx: on this machine, or with any dimod sampler."""

from tamis.qubo.models import safe_penalty, to_bqm, to_cqm
from tamis.qubo.samplers import SOLVERS, connect, is_costly
from tamis.qubo.solution import Sampling, Solution, Subset
from tamis.qubo.solver import solve
from tamis.qubo.spectral import spectral_ranking, spectral_weights

__all__ = [
    "SOLVERS",
    "Sampling",
    "Solution",
    "Subset",
    "connect",
    "is_costly",
    "safe_penalty",
    "solve",
    "spectral_ranking",
    "spectral_weights",
    "to_bqm",
    "to_cqm",
]
