"""The built-in feature maps. They follow Qiskit's conventions."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.errors import TamisError, counted, unknown, whole_number
from tamis.quantum.circuit import FeatureMap, Layer

Entanglement: TypeAlias = str | Iterable[Sequence[int]]


class PauliMap(FeatureMap):
    """Repetitions of H on every qubit, then exp(−i φ P) for each word P on each qubit tuple.

    Column j belongs to qubit j and has the trainable scale θ_j, 1 by default. With v = θ x,
    φ is v_j on one qubit and Π (π − v_j) on several.

    Args:
        n: Qubits, and columns.
        paulis: Words of I, X, Y and Z, each read from right to left.
        reps: Repetitions.
        entanglement: The tuples for words of several letters: "full", "linear",
            "reverse_linear", "circular", or a list of tuples.

    Examples:
        >>> PauliMap(3, ["Z", "YY"]).n_parameters
        3
    """

    def __init__(
        self,
        n: int,
        paulis: Sequence[str] = ("Z", "ZZ"),
        reps: int = 2,
        entanglement: Entanglement = "full",
    ) -> None:
        self.n_qubits = self.n_features = self.n_parameters = whole_number("n", n)
        self.paulis = [paulis] if isinstance(paulis, str) else list(paulis)
        self.reps = whole_number("reps", reps)
        self.entanglement = entanglement if isinstance(entanglement, str) else list(entanglement)
        self.default_theta = np.ones(n)
        if not self.paulis or any(
            not isinstance(word, str) or set(word) - set("IXYZ") or not word.strip("I")
            for word in self.paulis
        ):
            raise TamisError(f"paulis is {paulis!r}. Give words of X, Y and Z, such as 'Z', 'YY'.")
        self._tuples = [_tuples(n, word, self.entanglement) for word in self.paulis]
        ends = itertools.accumulate(map(len, self._tuples), initial=0)
        self._spans = [slice(*span) for span in itertools.pairwise(ends)]
        layers = [Layer("H", np.arange(n)[:, None])]
        for word, tuples, span in zip(self.paulis, self._tuples, self._spans, strict=True):
            acting = [letter != "I" for letter in word[::-1]]
            layers.append(Layer(word[::-1].replace("I", ""), tuples[:, acting], span))
        self.layers = layers * reps

    def angles(self, X: Array, theta: Array) -> Array:
        v = X * theta
        phis = [v if t.shape[1] == 1 else (np.pi - v)[:, t].prod(axis=2) for t in self._tuples]
        return 2 * np.hstack(phis)

    def chain(self, X: Floats, theta: Floats, slopes: Floats) -> Floats:
        gradient, factors = np.zeros(self.n_parameters), np.pi - X * theta
        for tuples, span in zip(self._tuples, self._spans, strict=True):
            sign = 1 if tuples.shape[1] == 1 else -1
            for place, columns in enumerate(tuples.T):
                others = factors[:, np.delete(tuples, place, axis=1)].prod(axis=2)
                terms = 2 * sign * (slopes[:, span] * others * X[:, columns]).sum(axis=0)
                np.add.at(gradient, columns, terms)
        return gradient

    def landmarks(self) -> Floats:
        return 2.0 ** np.arange(-8, 2)

    def __repr__(self) -> str:
        return f"PauliMap({self.n_qubits}, {self.paulis}, {self.reps}, {self.entanglement!r})"


class ZMap(PauliMap):
    """The Pauli map of Z alone. Its kernel is a product over qubits, so any width is cheap.

    Examples:
        >>> ZMap(500)
        ZMap(500, reps=2)
    """

    def __init__(self, n: int, reps: int = 2) -> None:
        super().__init__(n, ["Z"], reps)

    def __repr__(self) -> str:
        return f"ZMap({self.n_qubits}, reps={self.reps})"


class ZZMap(PauliMap):
    """The Pauli map of Z and ZZ.

    Examples:
        >>> ZZMap(4, entanglement="linear")
        ZZMap(4, reps=2, entanglement='linear')
    """

    def __init__(self, n: int, reps: int = 2, entanglement: Entanglement = "full") -> None:
        super().__init__(n, ["Z", "ZZ"], reps, entanglement)

    def __repr__(self) -> str:
        return f"ZZMap({self.n_qubits}, reps={self.reps}, entanglement={self.entanglement!r})"


class CovariantMap(FeatureMap):
    """RY(θ_q) on every qubit, CZ on each edge, then RZ(−2 x[2q+1]) and RX(−2 x[2q]) on qubit q.

    By default all qubits share θ = π/2, which prepares the graph state. If the edges form no
    cycle, the kernel needs no state vector and any width is cheap.

    Args:
        edges: Pairs of qubits, counted from 0. Direction and repeats do not matter.
        n: Qubits, if there are more than the edges name.

    Examples:
        >>> CovariantMap([(0, 1), (1, 2)]).n_features
        6
    """

    def __init__(self, edges: Iterable[Sequence[int]], n: int | None = None) -> None:
        self.edges = np.unique(np.sort(_qubit_tuples("edges", edges, 2), axis=1), axis=0)
        named = int(self.edges.max(initial=-1)) + 1
        n = whole_number("n, the number of qubits,", named if n is None else n, max(named, 1))
        self.n_qubits, self.n_features, self.n_parameters = n, 2 * n, n
        self.default_theta = np.array([np.pi / 2])
        each = np.arange(n)[:, None]
        self.layers = [
            Layer("Y", each, slice(0, n)),
            Layer("CZ", self.edges),
            Layer("Z", each, slice(n, 2 * n)),
            Layer("X", each, slice(2 * n, 3 * n)),
        ]

    def angles(self, X: Array, theta: Array) -> Array:
        return np.hstack([np.tile(theta, (len(X), 1)), -2 * X[:, 1::2], -2 * X[:, ::2]])

    def chain(self, X: Floats, theta: Floats, slopes: Floats) -> Floats:
        return slopes[:, : self.n_qubits].sum(axis=0)

    def landmarks(self) -> Floats:
        return np.arange(16) * np.pi / 8

    def __repr__(self) -> str:
        return f"CovariantMap({list(map(tuple, self.edges.tolist()))}, n={self.n_qubits})"


def _tuples(n: int, word: str, entanglement: Entanglement) -> Ints:
    """Tuples × letters: the qubits that a word acts on."""
    size = len(word)
    if size > n:
        raise TamisError(f"The word {word!r} needs {size} qubits, and n is {n}. Raise n.")
    line = np.arange(n - size + 1)[:, None] + np.arange(size)
    if size > 1 and not isinstance(entanglement, str):
        tuples = _qubit_tuples("entanglement", entanglement, size)
        if tuples.max(initial=0) >= n:
            raise TamisError(
                f"entanglement names qubit {tuples.max()}, but the map has {counted(n, 'qubit')}. "
                "Count them from 0."
            )
        return tuples
    names = ("full", "linear", "reverse_linear", "circular")
    if isinstance(entanglement, str) and entanglement not in names:
        raise unknown("entanglement", entanglement, names)
    if size in (1, n) or entanglement == "linear":
        return line
    if entanglement == "circular":
        return (np.arange(1 - size, n + 1 - size)[:, None] + np.arange(size)) % n
    return (
        np.array([*itertools.combinations(range(n), size)])
        if entanglement == "full"
        else line[::-1]
    )


def _qubit_tuples(name: str, given: Iterable[Any], size: int) -> Ints:
    tuples = [np.asarray(qubits) for qubits in given]
    for qubits in tuples:
        whole = qubits.shape == (size,) and qubits.dtype.kind in "iu"
        if not (whole and qubits.min() >= 0 and len(set(qubits)) == size):
            raise TamisError(
                f"{name} holds {qubits.tolist()!r}. "
                f"Give tuples of {size} different qubits, counted from 0."
            )
    return np.array(tuples, np.int64).reshape(-1, size)
