"""Kernel alignment: the θ at which a feature map suits a target best."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tamis.arrays import Floats
from tamis.data.table import Target, Task, as_target
from tamis.errors import TamisError, unknown, whole_number
from tamis.quantum.checks import ENTRY_BYTES, check_memory, check_rows, check_theta
from tamis.quantum.fidelity import FidelityKernel
from tamis.quantum.losses import Loss, LossName, make_loss

GRADIENT_METHODS = ("L-BFGS-B", "BFGS", "CG", "SLSQP")
OPTIMIZERS = ("auto", "spsa", *GRADIENT_METHODS)


@dataclass(frozen=True)
class Alignment:
    """What training found.

    Attributes:
        theta: The best parameters seen.
        loss: Their loss.
        history: The loss at every evaluation, the start first.
        kernel: The matrix of the training rows at `theta`.
    """

    theta: Floats
    loss: float
    history: list[float]
    kernel: Floats


def align(
    feature_map: Any,
    X: Any,
    y: Any,
    theta: Any = None,
    *,
    loss: LossName = "svm",
    C: float = 1.0,
    task: Task | None = None,
    optimizer: str = "auto",
    max_iter: int = 50,
    scan: bool = True,
    shots: int | None = None,
    sampler: Any = None,
    random_state: Any = 0,
) -> Alignment:
    """Train a feature map's parameters on labelled rows.

    Args:
        feature_map: One of Tamis's maps.
        X: Rows × features.
        y: A class or a number for each row.
        theta: Where to start. One number is shared by all parameters and stays so; one for
            each parameter trains them separately.
        loss: "svm" for the SVM's dual optimum; "plain" or "centred" for 1 − alignment;
            "ratio" for the optimum over the centred alignment.
        C: The SVM's penalty.
        task: "classification" or "regression". Inferred from y by default.
        optimizer: "spsa", or SciPy's "L-BFGS-B", "BFGS", "CG" or "SLSQP" with exact gradients.
            "auto" is L-BFGS-B for an exact kernel and SPSA for a sampled one.
        max_iter: The most steps of the optimizer. 0 trains nothing, and only evaluates `theta`.
        scan: First try a coarse range of shared values, and descend from the best. The loss has
            several minima, and for wide maps it is flat between them.
        shots: As in `fidelity_kernel`.
        sampler: As in `fidelity_kernel`.
        random_state: The seed of SPSA and of simulated shots.

    Examples:
        >>> from tamis.datasets.cosets import make_cosets
        >>> from tamis.quantum import CovariantMap
        >>> edges = [(0, 1), (1, 2), (2, 3)]
        >>> result = align(CovariantMap(edges), *make_cosets(edges, 20), theta=0.1)
        >>> result.loss < result.history[0] / 2
        True
    """
    rng = np.random.default_rng(random_state)
    kernel = FidelityKernel(feature_map, shots, sampler, rng)
    start, rows = check_theta(kernel.feature_map, theta), check_rows(kernel.feature_map, X)
    if optimizer not in OPTIMIZERS:
        raise unknown("optimizer", str(optimizer), OPTIMIZERS)
    if optimizer == "auto":
        optimizer = "spsa" if kernel.shots else GRADIENT_METHODS[0]
    if kernel.shots and optimizer != "spsa":
        raise TamisError(f"{optimizer} needs a gradient, which shots do not give. Use 'spsa'.")
    n_steps = whole_number("max_iter", max_iter, 0) if len(start) else 0
    check_memory(2 * ENTRY_BYTES * len(rows) ** 2, f"Training on {len(rows):,} rows")
    if n_steps and optimizer != "spsa":
        kernel.check_gradient(len(rows))
    objective = _Objective(kernel, rows, make_loss(loss, _check_target(y, task, X), C))

    landmarks = list(kernel.feature_map.landmarks()) if scan and n_steps else []
    kernel.announce(rows, None, 1 + len(landmarks) + (2 * n_steps + 1 if n_steps else 0))
    for point in [start, *(np.full_like(start, value) for value in landmarks)]:
        objective.value(point)
    if n_steps and optimizer == "spsa":
        _spsa(objective.value, objective.best.theta, n_steps, rng)
    elif n_steps:
        from scipy.optimize import minimize

        settings = {"jac": True, "method": optimizer, "options": {"maxiter": n_steps}}
        minimize(objective.value_and_gradient, objective.best.theta, **settings)
    return objective.best


class _Objective:
    """The loss as a function of θ, which remembers every value and the best point."""

    best: Alignment

    def __init__(self, kernel: FidelityKernel, X: Floats, loss: Loss) -> None:
        self._kernel, self._X, self._loss, self._exact = kernel, X, loss, kernel.exact(X)
        self._history: list[float] = []

    def value(self, theta: Floats) -> float:
        sampled = self._kernel.shots
        K = self._kernel.matrix(self._X, None, theta) if sampled else self._exact(theta)[0]
        return self._record(theta, K)[0]

    def value_and_gradient(self, theta: Floats) -> tuple[float, Floats]:
        K, pullback = self._exact(theta)
        value, weights = self._record(theta, K)
        return value, pullback(weights)

    def _record(self, theta: Floats, K: Floats) -> tuple[float, Floats]:
        value, weights = self._loss(K)
        if not self._history or value < self.best.loss:
            self.best = Alignment(theta.copy(), value, self._history, K)
        self._history.append(value)
        return value, weights


def _spsa(
    loss: Callable[[Floats], float], theta: Floats, n_steps: int, rng: np.random.Generator
) -> None:
    """Simultaneous perturbation: two evaluations a step, however many parameters there are.

    Steps are measured against the differences seen so far, so the loss's units do not matter,
    and against θ if that is small, as scales often are.
    """
    reach, squares = 0.1 * np.clip(np.abs(theta).max(), 0.01, 1), 0.0
    for step in range(1, n_steps + 1):
        direction = rng.choice([-reach, reach], len(theta))
        probe = direction / step**0.101
        rise = loss(theta + probe) - loss(theta - probe)
        squares += rise**2
        theta = theta - 2 * direction / step**0.602 * rise / (np.sqrt(squares / step) or 1)
    loss(theta)


def _check_target(y: Any, task: Task | None, X: Any) -> Target:
    target = as_target(y, task, like=X)
    if not target.known.all():
        raise TamisError(f"The target has a gap in row {target.known.argmin()}. Drop such rows.")
    if np.ptp(target.values) == 0:
        raise TamisError("The target has one class only. Add rows where it differs.")
    return target
