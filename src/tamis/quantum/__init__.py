"""Quantum fidelity kernels: feature maps, their simulation and training, and Qiskit."""

from typing import TYPE_CHECKING, Any

from tamis.quantum.circuit import FeatureMap
from tamis.quantum.device import Device
from tamis.quantum.fidelity import fidelity_kernel
from tamis.quantum.interop import CircuitMap, to_qiskit
from tamis.quantum.maps import CovariantMap, PauliMap, ZMap, ZZMap
from tamis.quantum.training import Alignment, align

if TYPE_CHECKING:
    from tamis.quantum.classifier import AlignedSVC

__all__ = [
    "AlignedSVC",
    "Alignment",
    "CircuitMap",
    "CovariantMap",
    "Device",
    "FeatureMap",
    "PauliMap",
    "ZMap",
    "ZZMap",
    "align",
    "fidelity_kernel",
    "to_qiskit",
]


def __getattr__(name: str) -> Any:
    if name != "AlignedSVC":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tamis.quantum.classifier import AlignedSVC  # scikit-learn takes a second to load.

    return AlignedSVC
