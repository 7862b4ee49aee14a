"""The fidelity kernel: exact, with simulated shots, or measured by a Qiskit sampler."""

from typing import Any

import numpy as np

from tamis.arrays import Floats
from tamis.quantum.checks import ENTRY_BYTES, check_count, check_memory, check_rows, check_theta
from tamis.quantum.circuit import FeatureMap, Linearised
from tamis.quantum.device import Device
from tamis.quantum.interop import as_map
from tamis.quantum.maps import CovariantMap
from tamis.quantum.pairs import as_matrix, row_pairs
from tamis.quantum.product import is_product, product_kernel
from tamis.quantum.statevector import statevector_kernel
from tamis.quantum.tree import as_forest, tree_kernel

DEVICE_SHOTS = 1024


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
        self.shots = 0 if shots is None else check_count("shots", shots)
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

    def linearise(self, X: Floats, theta: Floats) -> Linearised:
        """The exact matrix of X, and the way back to θ."""
        K, pullback = self._exact(X, None, theta)
        shared = len(theta) < self.feature_map.n_parameters
        return K, (lambda weights: pullback(weights).sum(keepdims=True)) if shared else pullback

    def matrix(self, X: Floats, Z: Floats | None, theta: Floats) -> Floats:
        if self._device:
            rows = X if Z is None else np.vstack([X, Z])
            values = self._measure(rows, row_pairs(X, Z), self._each(theta))
        else:
            K = self._exact(X, Z, theta)[0].clip(0, 1)
            values = K[~np.tri(len(K), dtype=bool)] if Z is None else K.ravel()
            if self.shots:
                values = self._rng.binomial(self.shots, values) / self.shots
        K = as_matrix(values, X, Z)
        return _repaired(K) if self.shots and Z is None else K

    def _exact(self, X: Floats, Z: Floats | None, theta: Floats) -> Linearised:
        height, width = len(X), len(X if Z is None else Z)
        check_memory(ENTRY_BYTES * height * width, f"A kernel of {height:,} × {width:,} rows")
        if self._forest:
            return tree_kernel(self._forest, X, Z, self._each(theta))
        return self._simulate(self.feature_map, X, Z, self._each(theta))

    def _each(self, theta: Floats) -> Floats:
        return np.broadcast_to(theta, self.feature_map.n_parameters)


def _repaired(K: Floats) -> Floats:
    """Without the negative eigenvalues that sampling gives, and scaled back to a unit diagonal."""
    values, vectors = np.linalg.eigh(K)
    if values[0] >= 0:
        return K
    factor = vectors * np.sqrt(values.clip(0))
    factor /= np.linalg.norm(factor, axis=1, keepdims=True)
    return factor @ factor.T
