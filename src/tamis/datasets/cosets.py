"""Labelling cosets with error: the problem that the covariant quantum kernel is built for."""

from collections.abc import Iterable, Sequence

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.errors import TamisError


def make_cosets(
    edges: Iterable[Sequence[int]],
    n_samples: int = 100,
    *,
    noise: float = 0.1,
    n_classes: int = 2,
    random_state: int | None = 0,
) -> tuple[Floats, Ints]:
    """Rows of angles whose class is a coset of a graph state's stabiliser.

    A row draws a bit s for each qubit, and t = adjacency · s mod 2. With its class's random
    centre c, x[2q] = c[2q] − s_q π/2 and x[2q+1] = (−1)^s_q c[2q+1] − t_q π/2. Without noise,
    `CovariantMap(edges)` at θ = π/2 gives all rows of a class the same state.

    Args:
        edges: Pairs of qubits, counted from 0.
        n_samples: Rows. They take the classes in turn, so any leading part is balanced.
        noise: The standard deviation of the error in each angle, in radians.
        n_classes: Cosets.
        random_state: The seed.

    Returns:
        Rows × (2 × qubits) angles, and each row's class from 0 up.

    Examples:
        >>> X, y = make_cosets([(0, 1), (1, 2)], 4)
        >>> X.shape, y.tolist()
        ((4, 6), [0, 1, 0, 1])
    """
    pairs = np.array(list(edges))
    whole = pairs.shape[1:] == (2,) and pairs.dtype.kind in "iu"
    if not whole or pairs.min() < 0 or (pairs[:, 0] == pairs[:, 1]).any():
        raise TamisError("edges must be pairs of different qubits, such as [(0, 1), (1, 2)].")
    if n_samples < 1 or n_classes < 2 or not noise >= 0:
        raise TamisError(
            f"n_samples is {n_samples}, n_classes {n_classes} and noise {noise}. "
            "Give at least 1, 2 and 0."
        )
    rng, n_qubits = np.random.default_rng(random_state), pairs.max() + 1
    adjacency = np.zeros((n_qubits, n_qubits))
    adjacency[*pairs.T] = adjacency.T[*pairs.T] = 1
    y = np.arange(n_samples) % n_classes
    X = rng.uniform(-np.pi / 2, np.pi / 2, (n_classes, 2 * n_qubits))[y]
    bits = rng.integers(2, size=(n_samples, n_qubits))
    X[:, ::2] -= np.pi / 2 * bits
    X[:, 1::2] = (1 - 2 * bits) * X[:, 1::2] - np.pi / 2 * (bits @ adjacency % 2)
    return X + rng.normal(0, noise, X.shape), y
