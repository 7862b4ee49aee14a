"""Search and proof on this machine."""

import math
from dataclasses import dataclass, replace

import numpy as np

from tamis._kernels.subsets import LOWEST
from tamis.arrays import Ints
from tamis.qubo.grid import Grid, Incumbents
from tamis.qubo.objective import Objective
from tamis.qubo.proof import Proof
from tamis.qubo.search import Search, polished
from tamis.qubo.solution import Solution, Subset

PRECISION = 1e-9  # of a proof, relative to the size of the terms in the answer


@dataclass(frozen=True)
class Plan:
    """How hard to try, from the arguments of `solve`. `deadline` is on the monotonic clock."""

    n_best: int
    prove: bool | None
    effort: float
    start: Ints | None
    seed: int
    deadline: float


def solve_locally(objective: Objective, plan: Plan) -> Solution:
    """A brief search and a brief try at the proof; if that does not settle it, both at length."""
    n_free = len(objective.free)
    if objective.places in (0, n_free):
        items = objective.items(np.arange(objective.places))
        return Solution(items, objective.value(items), objective.value(items), True)

    grid = Grid.of(objective)
    search, proof = Search(grid, plan.seed, plan.deadline), Proof(grid, plan.deadline)
    start = None
    if plan.start is not None:
        start = np.flatnonzero(np.isin(objective.free, plan.start) != grid.inverted)
    incumbents = search.brief(min(plan.n_best, math.comb(n_free, grid.k)), proof.promising, start)
    if plan.prove is not False:
        incumbents = proof.glance(incumbents)
    if not proof.done:
        incumbents = search.thorough(incumbents, proof.promising, plan.effort)
        if plan.prove is not False:
            incumbents = proof.pursue(incumbents, insist=bool(plan.prove))

    best, *rest = _subsets(objective, grid, incumbents)
    gap = max(proof.bound - int(incumbents.values[0]), 0)
    rounding = math.ldexp(2 * grid.slack, grid.exponent)
    coarse = rounding > PRECISION * _magnitude(objective, best.indices)
    if coarse and (clipped := _clipped(objective, [best, *rest][-1].value)):
        return solve_locally(clipped, replace(plan, start=best.indices))
    proven = not coarse and (proof.done or (gap == 0 and len(incumbents.values) == 1))
    bound = best.value if proven else best.value + math.ldexp(gap, grid.exponent) + rounding
    return Solution(best.indices, best.value, bound, proven, tuple(rest))


def _subsets(objective: Objective, grid: Grid, incumbents: Incumbents) -> list[Subset]:
    """The incumbents in the caller's terms, with the best one polished."""
    listed = incumbents.sets[incumbents.values > LOWEST]
    winner = polished(grid, listed[0])
    others = listed[(listed != winner).any(axis=1)][: len(listed) - 1]
    sets = [objective.items(flags != grid.inverted) for flags in [winner, *others]]
    return [Subset(items, objective.value(items)) for items in sets]


def _magnitude(objective: Objective, items: Ints) -> float:
    """The size of a set's terms; if they are all zero, that of the least entry which is not."""
    matrix = objective.matrix
    terms = np.abs(matrix[np.ix_(items, items)]).sum()
    return float(terms or np.abs(matrix).min(where=matrix != 0, initial=np.inf))


def _clipped(objective: Objective, reached: float) -> Objective | None:
    """The same problem without the huge negative weights that made the grid too coarse, if any.

    Such weights are a usual way to forbid a pair. They rise to a level at which every set that
    has one is still worth less than `reached`.
    """
    linear, pairs = objective.linear, objective.pairs
    most = objective.places**2 * max(linear.max(), pairs.max())
    level = -2 * (abs(reached - objective.value(objective.forced)) + most)
    if not min(linear.min(), pairs.min()) < 2 * level < 0:
        return None
    return replace(objective, linear=np.maximum(linear, level), pairs=np.maximum(pairs, level))
