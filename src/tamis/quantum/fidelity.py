"""The fidelity kernel: exact, with simulated shots, or measured by a Qiskit sampler."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tamis.arrays import Floats
from tamis.errors import whole_number
from tamis.quantum.checks import ENTRY_BYTES, check_memory, check_rows, check_theta
from tamis.quantum.circuit import FeatureMap, Linearised
from tamis.quantum.device import Device
from tamis.quantum.interop import as_map
from tamis.quantum.maps import CovariantMap
from tamis.quantum.pairs import RowPairs
from tamis.quantum.product import is_product, product_kernel
from tamis.quantum.statevector import check_room, statevector_kernel
from tamis.quantum.tree import TreeKernel, as_forest

DEVICE_SHOTS = 1024  # They give a fidelity a standard error of at most 1/64.


def fidelity_kernel(
    feature_map: Any,
    X: Any,
    Z: Any = None,
    theta: Any = None,
    *,
    shots: int | None = None,
    sampler: Any = None,
    random_state: Any = 0,
) -> Floats:
    """K(x, z) = |⟨0|U†(x) U(z)|0⟩|² for each row x of X and z of Z.

    Args:
        feature_map: One of Tamis's maps, or a Qiskit circuit whose parameters are the columns.
        X: Rows × features.
        Z: Other rows × features. X by default.
        theta: The map's parameters: one value each, or one for all. Its own by default.
        shots: Estimate each entry from this many runs. Exact by default; 1,024 with a sampler.
        sampler: A Qiskit `BaseSamplerV2`, or a `Device`, to run the circuits on.
        random_state: The seed of simulated shots.

    Returns:
        Rows of X × rows of Z. Without Z, even a sampled matrix is symmetric and positive
        semi-definite, with ones on its diagonal.

    Examples:
        >>> from tamis.quantum import ZMap
        >>> fidelity_kernel(ZMap(3), [[0.3, 1.1, 2.0]], [[0.5, 0.9, 1.7]]).round(6)
        array([[0.784109]])
    """
    kernel = FidelityKernel(feature_map, shots, sampler, random_state)
    X = check_rows(kernel.feature_map, X)
    Z = None if Z is None else check_rows(kernel.feature_map, Z, "Z")
    theta = check_theta(kernel.feature_map, theta)
    kernel.announce(X, Z)
    return kernel.matrix(X, Z, theta)


class FidelityKernel:
    """A feature map and a way to evaluate it, on rows and a θ that are already checked."""

    def __init__(
        self, feature_map: Any, shots: int | None = None, sampler: Any = None, random_state: Any = 0
    ) -> None:
        self.feature_map: FeatureMap = as_map(feature_map)
        self.shots = 0 if shots is None else whole_number("shots", shots)
        self._device = (
            sampler if sampler is None or isinstance(sampler, Device) else Device(sampler)
        )
        if self._device:
            self.shots = self.shots or DEVICE_SHOTS
            self._measure = self._device.load(self.feature_map, self.shots)
        self._rng = np.random.default_rng(random_state)
        covariant = self.feature_map if isinstance(self.feature_map, CovariantMap) else None
        self._forest = covariant and as_forest(covariant)
        self._simulate = product_kernel if is_product(self.feature_map) else statevector_kernel

    def announce(self, X: Floats, Z: Floats | None, times: int = 1) -> None:
        """Tell the user what this many matrices will cost, if a device is to measure them."""
        if self._device:
            entries = len(X) * (len(X) - 1) // 2 if Z is None else len(X) * len(Z)
            self._device.announce(entries, self.shots, times)

    def matrix(self, X: Floats, Z: Floats | None, theta: Floats) -> Floats:
        """X against Z, or against itself."""
        height, width = len(X), len(X if Z is None else Z)
        check_memory(ENTRY_BYTES * height * width, f"A kernel of {height:,} × {width:,} rows")
        pairs = RowPairs(X, Z)
        if self._device:
            values = self._measure(pairs.rows, pairs.positions, self._each(theta))
        else:
            values = self.exact(X, Z)(theta)[0][pairs.wanted].clip(0, 1)
            if self.shots:
                values = self._rng.binomial(self.shots, values) / self.shots
        K = pairs.matrix(values)
        return _repaired(K) if self.shots and Z is None else K

    def linearise(self, X: Floats, theta: Floats) -> Linearised:
        """The exact matrix of X, and the way back to θ."""
        self.check_gradient(len(X))
        return self.exact(X)(theta)

    def check_gradient(self, n_rows: int) -> None:
        """Refuse now if a gradient on this many rows would not fit in memory."""
        if not self._forest and self._simulate is statevector_kernel:
            check_room(self.feature_map.n_qubits, n_rows, gradient=True)

    def exact(self, X: Floats, Z: Floats | None = None) -> Callable[[Floats], Linearised]:
        """Like `linearise`, for many values of θ on the same rows."""
        simulate: Callable[[Floats], Linearised] = partial(self._simulate, self.feature_map, X, Z)
        if self._forest:
            simulate = TreeKernel(self._forest, X, Z)

        def at(theta: Floats) -> Linearised:
            K, pullback = simulate(self._each(theta))
            if len(theta) == self.feature_map.n_parameters:
                return K, pullback
            return K, lambda weights: pullback(weights).sum(keepdims=True)

        return at

    def _each(self, theta: Floats) -> Floats:
        return np.full(self.feature_map.n_parameters, theta)


def _repaired(K: Floats) -> Floats:
    """Without the negative eigenvalues that sampling gives, and scaled back to a unit diagonal."""
    values, vectors = np.linalg.eigh(K)
    if values[0] >= 0:
        return K
    factor = vectors * np.sqrt(values.clip(0))
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    return factor @ factor.T
