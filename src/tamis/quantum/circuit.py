"""The one circuit description that every feature map gives and every simulator reads."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from tamis.arrays import Array, Floats, Ints

# A kernel matrix K, and a function from symmetric weights W to the gradient of Σ W K in θ. The
# function serves only a matrix of rows against themselves, and may overwrite W.
Linearised: TypeAlias = tuple[Floats, Callable[[Floats], Floats]]


class Layer(NamedTuple):
    """One kind of gate on each of several qubit tuples in turn.

    Attributes:
        gate: "H", "CZ", or a Pauli word P such as "XZ", for the rotation exp(−i t P / 2).
        qubits: Gates × letters. Letter i of a word acts on `qubits[:, i]`.
        angles: Which of the map's angles are the t of these gates. None for H and CZ.
    """

    gate: str
    qubits: Ints
    angles: slice | None = None


class FeatureMap(ABC):
    """A circuit U that turns a row x into the state U(x, θ)|0⟩.

    Attributes:
        n_qubits: The circuit's width.
        n_features: The columns that a row must have.
        n_parameters: The length of θ.
        layers: The gates, in the order in which they act.
        default_theta: θ where none is given. A single value stands for all parameters.
    """

    n_qubits: int
    n_features: int
    n_parameters: int
    layers: Sequence[Layer]
    default_theta: Floats

    @abstractmethod
    def angles(self, X: Array, theta: Array) -> Array:
        """Rows × angles, in radians."""

    @abstractmethod
    def chain(self, X: Floats, theta: Floats, slopes: Floats) -> Floats:
        """A gradient in θ, from `slopes`, the gradient in the rows × angles."""

    @abstractmethod
    def landmarks(self) -> Floats:
        """Values to try, for all parameters at once, before descending."""
