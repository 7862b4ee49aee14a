"""The problem as dimod's models."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tamis.errors import TamisError, require
from tamis.qubo.objective import Objective, positive_number


def to_bqm(
    Q: ArrayLike,
    k: int,
    *,
    labels: Iterable[Hashable] | None = None,
    penalty: float | None = None,
    forced: ArrayLike = (),
) -> Any:
    """The `dimod.BinaryQuadraticModel` with energy −xᵀQx + s(Σx − k)².

    Args:
        Q: Any real n × n matrix.
        k: How many items to choose.
        labels: A name for each item. By default the columns of a data frame, or else positions.
        penalty: The strength s. By default `safe_penalty`.
        forced: Positions of items that must be chosen. They are not variables of the model.

    Examples:
        >>> bqm = to_bqm([[3, 0], [0, 2]], 1, labels=["age", "fare"])
        >>> round(float(bqm.energy({"age": 1, "fare": 0})), 9)
        -3.0
    """
    objective = Objective.of(Q, k, forced)
    return penalised(objective, strength(objective, penalty), _labels(Q, labels, objective))


def to_cqm(
    Q: ArrayLike, k: int, *, labels: Iterable[Hashable] | None = None, forced: ArrayLike = ()
) -> Any:
    """The `dimod.ConstrainedQuadraticModel` that minimises −xᵀQx subject to Σx = k.

    Leap's hybrid solver takes it as it is, with no penalty. The arguments are those of `to_bqm`.

    Examples:
        >>> to_cqm([[3, 0], [0, 2]], 1).check_feasible({0: 1, 1: 1})
        False
    """
    objective = Objective.of(Q, k, forced)
    return constrained(objective, _labels(Q, labels, objective))


def safe_penalty(Q: ArrayLike, k: int, *, forced: ArrayLike = ()) -> float:
    """A strength s with which every local minimum of −xᵀQx + s(Σx − k)² has exactly k ones.

    Examples:
        >>> round(safe_penalty([[3, 0], [0, 2]], 1), 9)
        2.03
    """
    return strength(Objective.of(Q, k, forced), None)


def strength(objective: Objective, penalty: float | None) -> float:
    """The user's penalty, or one under which some flip improves every set of the wrong size.

    An item adds to m others at most its linear weight plus its m largest pairs. The weakest of
    m + 1 members therefore adds at most the (m + 1)th largest of these sums, while dropping it
    saves s(2(m + 1 − k) − 1). Likewise the best outsider to m < k members adds at least the
    (m + 1)th largest sum with the m smallest pairs, and taking it saves s(2(k − m) − 1).
    """
    if penalty is not None:
        return positive_number("penalty", penalty)
    linear, pairs, k = objective.linear, objective.pairs, objective.places
    if not (n := len(linear)):
        return 1.0
    rising = np.sort(pairs[~np.eye(n, dtype=bool)].reshape(n, n - 1), axis=1)

    def marginals(ordered: Any) -> Any:
        sums = np.column_stack([linear, ordered]).cumsum(axis=1)
        return np.sort(sums, axis=0)[::-1].diagonal()

    m = np.arange(n)
    needed = np.where(m < k, marginals(rising), marginals(rising[:, ::-1])) / (2 * (m - k) + 1)
    margin = 0.01 * max(np.abs(linear).max(), np.abs(pairs).max()) or 1.0
    return float(max(needed.max(), 0) + margin)


def penalised(objective: Objective, penalty: float, labels: Sequence[Hashable]) -> Any:
    """The model over the free items. Since x² = x, s(Σx − k)² is linear and pair terms."""
    k = objective.places
    bqm = require("dimod", "dwave").BinaryQuadraticModel(
        penalty * (1 - 2 * k) - objective.linear,
        np.triu(2 * penalty - objective.pairs, 1),
        penalty * k * k - objective.value(objective.forced),
        "BINARY",
    )
    return bqm.relabel_variables(dict(enumerate(labels)))


def constrained(objective: Objective, labels: Sequence[Hashable]) -> Any:
    """The constrained model over the free items."""
    cqm = require("dimod", "dwave").ConstrainedQuadraticModel()
    cqm.set_objective(penalised(objective, 0.0, labels))
    cqm.add_constraint([(label, 1) for label in labels], "==", objective.places, label="size")
    return cqm


def _labels(Q: Any, labels: Iterable[Hashable] | None, objective: Objective) -> list[Hashable]:
    n_items = len(objective.matrix)
    names = list(getattr(Q, "columns", range(n_items)) if labels is None else labels)
    if not len(names) == len(set(names)) == n_items:
        raise TamisError(
            f"Q has {n_items:,} items, but there are {len(names):,} labels, of which "
            f"{len(set(names)):,} differ. Give each item a label of its own."
        )
    return [names[item] for item in objective.free]
