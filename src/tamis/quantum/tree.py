"""The covariant map on a graph without cycles, contracted qubit by qubit."""

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.kernels.overlaps import tree_fidelities
from tamis.quantum.circuit import Linearised
from tamis.quantum.maps import CovariantMap
from tamis.quantum.pairs import as_matrix, row_pairs
from tamis.scan import parallel

BATCH = 2**16  # pairs × qubits in one call


def as_forest(feature_map: CovariantMap) -> tuple[Ints, Ints] | None:
    """The qubits with children before parents, and each one's parent's place; None for a cycle.

    A root's parent is one past the end.
    """
    n = feature_map.n_qubits
    neighbours: list[set[int]] = [set() for _ in range(n)]
    for a, b in feature_map.edges.tolist():
        neighbours[a].add(b)
        neighbours[b].add(a)
    order, parents = [q for q in range(n) if len(neighbours[q]) <= 1], []
    for leaf in order:  # The list grows as plucking leaves makes new ones.
        parents.append(parent := neighbours[leaf].pop() if neighbours[leaf] else n)
        if parent < n:
            neighbours[parent].remove(leaf)
            if len(neighbours[parent]) == 1:
                order.append(parent)
    return (np.array(order), np.argsort([*order, n])[parents]) if len(order) == n else None


def tree_kernel(
    forest: tuple[Ints, Ints], X: Floats, Z: Floats | None, theta: Floats
) -> Linearised:
    """The kernel in time proportional to pairs × qubits."""
    order, parents = forest
    rows = X if Z is None else np.vstack([X, Z])
    about_x, spin = rows[:, 2 * order], np.exp(1j * rows[:, 2 * order + 1])
    turns = np.stack([np.cos(about_x) * spin, 1j * np.sin(about_x) * spin], axis=2).copy()
    cos, sin = np.cos(theta[order]), np.sin(theta[order])
    starts = np.array([[1 + cos, sin, sin, 1 - cos], [-sin, cos, cos, sin]]).mT.copy() / 2
    pairs, size = row_pairs(X, Z), max(BATCH // len(order), 1)

    def contract(some: Ints, differentiate: bool = False) -> tuple[Floats, Floats]:
        values, slopes = np.empty(len(some)), np.empty((len(some) * differentiate, len(order)))
        tree_fidelities(turns, some, parents, starts, values, slopes)
        return values, slopes

    def batches(chosen: Ints) -> list[Ints]:
        return np.split(chosen, range(size, len(chosen), size))

    def pullback(weights: Floats) -> Floats:
        def pull(some: Ints) -> Floats:
            return 2 * np.einsum("p,pq->q", weights[*some.T], contract(some, True)[1])

        supported = pairs[weights[*pairs.T] != 0]
        return np.sum(parallel(pull, batches(supported)), axis=0)[np.argsort(order)]

    values = np.concatenate(parallel(lambda some: contract(some)[0], batches(pairs)))
    return as_matrix(values, X, Z), pullback
