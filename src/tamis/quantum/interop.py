"""To and from Qiskit's circuits."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from tamis.arrays import Array, Floats
from tamis.errors import TamisError, listing, require
from tamis.quantum.checks import check_theta
from tamis.quantum.circuit import FeatureMap, Layer

# Qiskit's names for the gates that a `Layer` can hold.
GATES = {"h": "H", "cz": "CZ", "rx": "X", "ry": "Y", "rz": "Z", "rzz": "ZZ"}


class CircuitMap(FeatureMap):
    """Your own parameterised Qiskit circuit as a feature map, with exact gradients.

    Args:
        circuit: Unitary gates only, without measurements.
        trainable: The parameters that make up θ, in order. They are 1 by default. The others
            take the columns, in the order of `circuit.parameters`.

    Examples:
        >>> from qiskit.circuit.library import zz_feature_map
        >>> CircuitMap(zz_feature_map(3)).n_features
        3
    """

    def __init__(self, circuit: Any, trainable: Iterable[Any] = ()) -> None:
        qiskit = require("qiskit", "qiskit")
        self.circuit, self.trainable = circuit.copy(), list(trainable)
        if absent := [p for p in self.trainable if p not in set(circuit.parameters)]:
            raise TamisError(f"The circuit has no parameter {listing(absent)}. Pass its own.")
        self.features = [p for p in circuit.parameters if p not in self.trainable]
        if not self.features:
            raise TamisError("The circuit has no parameter left for the data. Add one a column.")
        self.n_qubits, self.n_features = circuit.num_qubits, len(self.features)
        self.n_parameters, self.default_theta = len(self.trainable), np.ones(len(self.trainable))
        self._places = {p: place for place, p in enumerate([*self.features, *self.trainable])}
        try:
            plain = qiskit.transpile(circuit, basis_gates=list(GATES), optimization_level=0)
        except qiskit.QiskitError as error:
            raise TamisError(f"The circuit must hold unitary gates only. {error}") from error
        self._formulas: list[Any] = []
        self.layers = [self._layer(plain, step) for step in plain.data if step.name != "barrier"]

    def angles(self, X: Array, theta: Array) -> Array:
        return np.column_stack([self._evaluate(formula, X, theta) for formula in self._formulas])

    def chain(self, X: Floats, theta: Floats, slopes: Floats) -> Floats:
        gradient = np.zeros(len(self._places))
        for formula, slope in zip(self._formulas, slopes.T, strict=True):
            for p in _parameters(formula).intersection(self.trainable):
                gradient[self._places[p]] += slope @ self._evaluate(formula.gradient(p), X, theta)
        return gradient[self.n_features :]

    def landmarks(self) -> Floats:
        """A parameter may be a scale or an angle, so both kinds."""
        return np.r_[2.0 ** np.arange(-6, -1), np.arange(1, 16) * np.pi / 8]

    def __repr__(self) -> str:
        return f"CircuitMap({self.circuit.name!r}, trainable={list(map(str, self.trainable))})"

    def _layer(self, circuit: Any, step: Any) -> Layer:
        if step.name not in GATES:
            raise TamisError(f"The circuit holds {step.name!r}, which is not a gate. Remove it.")
        qubits = np.array([[circuit.find_bit(qubit).index for qubit in step.qubits]])
        self._formulas.extend(step.params)
        count = len(self._formulas)
        return Layer(GATES[step.name], qubits, slice(count - 1, count) if step.params else None)

    def _evaluate(self, formula: Any, X: Floats, theta: Floats) -> Floats:
        """One value a row. Qiskit binds a row at a time, which a linear formula can skip."""
        used = sorted(_parameters(formula), key=self._places.__getitem__)
        if not used:
            return np.full(len(X), float(formula))
        columns = [*X.T, *np.tile(theta[:, None], len(X))]
        rows = np.column_stack([columns[self._places[p]] for p in used])
        slopes = [formula.gradient(p) for p in used]
        if any(map(_parameters, slopes)):
            return np.array([_bound(formula, used, row) for row in rows.tolist()])
        return _bound(formula, used, [0.0] * len(used)) + rows @ np.array(slopes, np.float64)


def as_map(given: Any) -> FeatureMap:
    """A feature map as it is, or a Qiskit circuit as one with nothing to train."""
    if isinstance(given, FeatureMap):
        return given
    if hasattr(given, "assign_parameters"):
        return CircuitMap(given)
    raise TamisError(f"{given!r} is not a feature map. Give one such as ZZMap(4), or a circuit.")


def to_qiskit(feature_map: FeatureMap, theta: Any = None, *, trainable: bool = False) -> Any:
    """A feature map as a `QuantumCircuit` with the parameters x[0], x[1] and so on.

    Args:
        feature_map: What to export.
        theta: The values to bind. The map's own by default.
        trainable: Leave the parameters θ[0], θ[1] and so on unbound instead.

    Examples:
        >>> from tamis.quantum import ZZMap
        >>> to_qiskit(ZZMap(3)).num_parameters
        3
    """
    vector, size = require("qiskit.circuit", "qiskit").ParameterVector, feature_map.n_parameters
    values = np.broadcast_to(check_theta(feature_map, theta), size).tolist()
    x = vector("x", feature_map.n_features)
    return build_circuit(feature_map, x, vector("θ", size) if trainable else values)


def build_circuit(feature_map: FeatureMap, x: Iterable[Any], theta: Iterable[Any]) -> Any:
    """U(x, θ), where each entry is a number or a Qiskit parameter."""
    if isinstance(feature_map, CircuitMap):
        own = [*feature_map.features, *feature_map.trainable]
        return feature_map.circuit.assign_parameters(dict(zip(own, [*x, *theta], strict=True)))
    circuit = require("qiskit", "qiskit").QuantumCircuit(feature_map.n_qubits)
    angles = feature_map.angles(np.fromiter(x, object)[None], np.fromiter(theta, object))[0]
    names = {gate: name for name, gate in GATES.items()}
    for gate, tuples, span in feature_map.layers:
        for place, qubits in enumerate(tuples.tolist()):
            if gate in names:
                getattr(circuit, names[gate])(*([angles[span][place]] if span else []), *qubits)
            else:
                _rotate(circuit, gate, qubits, angles[span][place])
    return circuit


def _rotate(circuit: Any, word: str, qubits: list[int], angle: Any) -> None:
    """Any Pauli rotation: turn each letter into Z, gather their parity, rotate, and undo."""
    gather = circuit.copy_empty_like()
    for letter, qubit in zip(word, qubits, strict=True):
        if letter == "X":
            gather.h(qubit)
        elif letter == "Y":
            gather.rx(np.pi / 2, qubit)
    for control, target in itertools.pairwise(qubits):
        gather.cx(control, target)
    circuit.compose(gather, inplace=True)
    circuit.rz(angle, qubits[-1])
    circuit.compose(gather.inverse(), inplace=True)


def _parameters(formula: Any) -> set[Any]:
    return set(getattr(formula, "parameters", ()))


def _bound(formula: Any, parameters: list[Any], values: list[float]) -> float:
    bindings = dict(zip(parameters, values, strict=True))
    try:
        return float(formula.bind(bindings))
    except (ArithmeticError, RuntimeError, TypeError) as error:
        where = ", ".join(f"{parameter} = {value:g}" for parameter, value in bindings.items())
        raise TamisError(
            f"{formula}, an angle of the circuit or its slope, has no real value at {where}. "
            "Rescale that column, or change the formula."
        ) from error
