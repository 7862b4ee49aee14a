"""From a sampler's samples to a solution: repair, polish, and an account of who did what."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tamis.arrays import Bools, Floats
from tamis.errors import TamisError
from tamis.qubo.grid import Grid
from tamis.qubo.local import PRECISION, Plan
from tamis.qubo.models import constrained, penalised, strength
from tamis.qubo.objective import Objective
from tamis.qubo.ocean import chain_report, draw, takes_constraints
from tamis.qubo.search import polished
from tamis.qubo.solution import Sampling, Solution, Subset

BATCH = 2**14  # samples repaired at once


def solve_by_sampling(
    objective: Objective,
    local: Solution,
    plan: Plan,
    sampler: Any,
    options: Mapping[str, Any],
    penalty: float | None,
) -> Solution:
    """The sampler's best set, repaired and polished. `local` gives only the bound."""
    labels = range(len(objective.free))  # The user's column names need not leave the machine.
    penalty = None if takes_constraints(sampler) else strength(objective, penalty)
    model = penalised(objective, penalty, labels) if penalty else constrained(objective, labels)
    samples, embedded, decomposed = draw(sampler, model, options, plan.seed)
    if not len(samples):
        raise TamisError(f"{type(sampler).__name__} returned no samples. Ask for more reads.")

    flags = samples.record.sample[:, np.argsort(list(samples.variables))] > 0
    right = flags.sum(axis=1) == objective.places
    batches = np.split(flags, range(BATCH, len(flags), BATCH))
    values = np.concatenate([repair(objective, batch) for batch in batches])
    order = np.argsort(-values, kind="stable")

    def subset(choice: Bools) -> Subset:
        items = objective.items(choice)
        return Subset(items, objective.value(items))

    grid = Grid.of(objective)
    winner = polished(grid, flags[order[0]] != grid.inverted) != grid.inverted
    if subset(winner).value < subset(flags[order[0]]).value:  # The grid was too coarse.
        winner = flags[order[0]]
    distinct = {winner.tobytes(): subset(winner)}
    for row in order:
        if len(distinct) == plan.n_best:
            break
        distinct.setdefault(flags[row].tobytes(), subset(flags[row]))
    best, *rest = distinct.values()

    chain_lengths, chain_breaks = chain_report(embedded)
    sampling = Sampling(
        sampler=type(sampler).__name__,
        reads=int(samples.record.num_occurrences.sum()),
        repaired=int(samples.record.num_occurrences[~right].sum()),
        own_best=subset(flags[order[right[order]][0]]) if right.any() else None,
        repaired_best=subset(flags[order[0]]),
        local_best=Subset(local.indices, local.value),
        penalty=penalty,
        decomposed=decomposed,
        chain_lengths=chain_lengths,
        chain_breaks=chain_breaks,
        # Ocean's embedding does not survive pickling, and a fitted selector must.
        info={key: entry for key, entry in samples.info.items() if key != "embedding_context"},
    )
    found = [entry.value for entry in (best, *rest)]
    optimal = [local.value, *(entry.value for entry in local.alternatives)]
    proven = local.proven and bool(np.allclose(found, optimal[: len(found)], PRECISION, 0))
    bound = best.value if proven else max(local.bound, best.value)
    return Solution(best.indices, best.value, bound, proven, tuple(rest), sampling)


def repair(objective: Objective, flags: Bools) -> Floats:
    """Bring each row to the right count, in place: drop its weakest item or add the best one.

    Returns what each row then adds to the forced items.
    """
    excess = flags.sum(axis=1) - objective.places
    gains = objective.linear + flags @ objective.pairs
    while len(rows := np.flatnonzero(excess)):
        step = -np.sign(excess[rows])[:, None]
        movable = flags[rows] == (step < 0)
        items = np.where(movable, step * gains[rows], -np.inf).argmax(axis=1)
        flags[rows, items] ^= True
        gains[rows] += step * objective.pairs[items]
        excess[rows] += step[:, 0]
    return ((objective.linear + gains) * flags).sum(axis=1) / 2
