"""The one call for every solver."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tamis.errors import whole_number
from tamis.qubo.local import Plan, solve_locally
from tamis.qubo.objective import Objective, as_items, positive_number
from tamis.qubo.samplers import connect
from tamis.qubo.sampling import solve_by_sampling
from tamis.qubo.solution import Solution


def solve(
    Q: ArrayLike,
    k: int,
    *,
    forced: ArrayLike = (),
    n_best: int = 1,
    prove: bool | None = None,
    time_limit: float | None = None,
    effort: float = 1.0,
    start: ArrayLike | None = None,
    random_state: int | None = 0,
    sampler: Any = None,
    sampler_options: Mapping[str, Any] | None = None,
    penalty: float | None = None,
) -> Solution:
    """Maximise xᵀQx over the vectors x of zeros and exactly k ones.

    Args:
        Q: Any real n × n matrix. A chosen pair counts both Q[i, j] and Q[j, i].
        k: How many items to choose, the forced ones included.
        forced: Positions of items that must be chosen.
        n_best: How many distinct sets to return; all but the first are `alternatives`.
        prove: True runs branch and bound until it ends, False never, None while it is cheap.
        time_limit: Seconds after which the local solver returns what it has. Reaching it makes
            the result depend on the machine.
        effort: Scales the number of tabu runs. At 0 there is only a brief one.
        start: Positions of a good set, of any size, to search from as well.
        random_state: The seed. None draws a fresh one.
        sampler: A dimod sampler, or a name from `SOLVERS`. By default the local solver.
        sampler_options: Keywords for the sampler, such as `num_reads` or `chain_strength`.
        penalty: The strength of the constraint for a sampler; see `to_bqm`.

    Returns:
        The set, its value, an upper bound and whether the set is proved optimal.

    Examples:
        >>> best = solve([[3, 0, 0], [0, 2, 2], [0, 2, 1]], 2)
        >>> best.indices.tolist(), best.value, best.proven
        ([1, 2], 7.0, True)
    """
    seconds = np.inf if time_limit is None else positive_number("time_limit", time_limit)
    deadline = time.monotonic() + seconds
    objective = Objective.of(Q, k, forced)
    if random_state is None:
        random_state = int(np.random.default_rng().integers(2**31))
    plan = Plan(
        n_best=whole_number("n_best", n_best),
        prove=None if prove is None else bool(prove),
        effort=effort and positive_number("effort", effort),
        start=None if start is None else as_items(start, len(objective.matrix), "start"),
        seed=whole_number("random_state", random_state, 0),
        deadline=deadline,
    )
    with connect(sampler) as connected:
        local = solve_locally(objective, plan)
        if connected is None or objective.places in (0, len(objective.free)):
            return local
        return solve_by_sampling(objective, local, plan, connected, sampler_options or {}, penalty)
