"""The default method."""

from tamis.methods.forward import forward
from tamis.methods.information import jmi
from tamis.methods.kbest import kbest
from tamis.methods.path import SelectionPath
from tamis.methods.problem import Problem


def auto(problem: Problem, *, fdr: float | None = None) -> SelectionPath:
    """Forward selection for a number, and joint mutual information for classes."""
    if fdr is not None:
        return kbest(problem, fdr=fdr)
    return jmi(problem) if problem.target.classes else forward(problem)
