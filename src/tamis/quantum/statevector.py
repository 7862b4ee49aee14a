"""The batched simulator, for any circuit that fits in memory, with adjoint gradients."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from tamis.arrays import Array, Floats, Ints
from tamis.errors import counted
from tamis.kernels.states import hadamard, phase, rotate
from tamis.quantum.checks import check_memory
from tamis.quantum.circuit import FeatureMap, Layer, Linearised
from tamis.scan import engine, parallel

BATCH = 2**16  # amplitudes: a batch stays in cache from the first gate to the last


def statevector_kernel(
    feature_map: FeatureMap, X: Floats, Z: Floats | None, theta: Floats
) -> Linearised:
    """|⟨x|z⟩|² from one product of two matrices of states."""
    n_qubits, n_rows = feature_map.n_qubits, len(X) + len(X if Z is None else Z)
    check_memory(
        16 * (n_rows + 3 * engine().threads) << n_qubits,
        f"Simulating {n_qubits} qubits on {counted(len(X), 'row')}",
        "Use fewer qubits or rows, a ZMap, or a CovariantMap without cycles.",
    )
    steps, angles = list(_steps(feature_map.layers, n_qubits)), feature_map.angles(X, theta)
    left = _simulate(steps, angles, n_qubits)
    right = left if Z is None else _simulate(steps, feature_map.angles(Z, theta), n_qubits)
    overlaps = left @ right.conj().T

    def pullback(weights: Floats) -> Floats:
        pulls, slopes = (4 * weights * overlaps) @ left, np.zeros(angles.shape)

        def unwind(rows: slice) -> None:
            states = left[rows].copy()
            for step in reversed(steps):
                step.differentiate(states, pulls[rows], slopes[rows])
                step.apply(states, angles[rows], -1)
                step.apply(pulls[rows], angles[rows], -1)

        parallel(unwind, _batches(left))
        return feature_map.chain(X, theta, slopes)

    return overlaps.real**2 + overlaps.imag**2, pullback


class _Step(Protocol):
    """Gates that commute with each other, and so are applied and differentiated together."""

    def apply(self, states: Array, angles: Floats, direction: int) -> None:
        """Act on the states, or undo that if `direction` is −1."""

    def differentiate(self, states: Array, pulls: Array, slopes: Floats) -> None:
        """Add Re ⟨pull| −iP/2 |state⟩ to the slope of each rotation P."""


class _Hadamards:
    def __init__(self, layer: Layer) -> None:
        self.qubits = layer.qubits.ravel()

    def apply(self, states: Array, angles: Floats, direction: int) -> None:
        hadamard(states, self.qubits)

    def differentiate(self, states: Array, pulls: Array, slopes: Floats) -> None:
        """H has no angle."""


class _Rotation:
    def __init__(self, word: str, qubits: Ints, angle: int) -> None:
        bits = list(zip(word, 1 << qubits, strict=True))
        flips = sum(int(bit) for letter, bit in bits if letter != "Z")
        signs = sum(int(bit) for letter, bit in bits if letter != "X")
        self.pauli, self.angle = (flips, signs, 1j ** word.count("Y")), angle

    def apply(self, states: Array, angles: Floats, direction: int) -> None:
        rotate(states, *self.pauli, direction * angles[:, self.angle])

    def differentiate(self, states: Array, pulls: Array, slopes: Floats) -> None:
        turned = states.copy()
        rotate(turned, *self.pauli, np.full(len(states), np.pi))  # A half turn is −iP.
        slopes[:, self.angle] += np.vecdot(pulls, turned).real / 2


class _Phases:
    """A run of Z, ZZ and CZ layers, as one diagonal."""

    def __init__(self, layers: Sequence[Layer], n_qubits: int) -> None:
        ends, columns, fixed = [], list[int](), []
        for _, qubits, span in layers:
            if span:
                ends.append(qubits[:, [0, -1]])
                columns.extend(range(span.start, span.stop))
        for _, qubits, span in layers:
            if not span:  # Up to a global phase, CZ is three quarter turns.
                ends.append(qubits[:, [0, 0, 1, 1, 0, 1]].reshape(-1, 2))
                fixed.extend([np.pi / 2, np.pi / 2, -np.pi / 2] * len(qubits))
        self.first, self.second = np.sort(np.vstack(ends), axis=1).T.copy()
        self.columns, self.fixed, self.n_qubits = np.array(columns, np.int64), fixed, n_qubits

    def apply(self, states: Array, angles: Floats, direction: int) -> None:
        turns = np.empty((len(states), len(self.first)))
        turns[:, : len(self.columns)] = angles[:, self.columns]
        turns[:, len(self.columns) :] = self.fixed
        phase(states, self.first, self.second, direction * turns, self.n_qubits)

    def differentiate(self, states: Array, pulls: Array, slopes: Floats) -> None:
        # A Hadamard transform gives the expectation of every word of Zs at once.
        words = pulls.conj() * states
        hadamard(words, np.arange(self.n_qubits))
        masks = (1 << self.first | 1 << self.second)[: len(self.columns)]
        slopes[:, self.columns] += words.imag[:, masks] * 2 ** (self.n_qubits / 2 - 1)


def _steps(layers: Sequence[Layer], n_qubits: int) -> Iterator[_Step]:
    for diagonal, run in itertools.groupby(layers, lambda layer: layer.gate in ("Z", "ZZ", "CZ")):
        if diagonal:
            yield _Phases(list(run), n_qubits)
            continue
        for layer in run:
            if layer.angles is None:
                yield _Hadamards(layer)
            else:
                for angle, qubits in enumerate(layer.qubits, layer.angles.start):
                    yield _Rotation(layer.gate, qubits, angle)


def _simulate(steps: Sequence[_Step], angles: Floats, n_qubits: int) -> Array:
    states = np.zeros((len(angles), 1 << n_qubits), np.complex128)

    def run(rows: slice) -> None:
        states[rows, 0] = 1
        for step in steps:
            step.apply(states[rows], angles[rows], 1)

    parallel(run, _batches(states))
    return states


def _batches(states: Array) -> list[slice]:
    size = max(BATCH // states.shape[1], 1)
    return [slice(start, start + size) for start in range(0, len(states), size)]
