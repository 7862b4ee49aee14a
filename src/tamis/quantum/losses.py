"""How badly a kernel matrix suits a target. A loss maps K to its value and its gradient in K."""

import numbers
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeAlias, get_args

import numpy as np

from tamis._kernels.centring import add_shifted, shifted_squares
from tamis._kernels.svm import add_outer, improve, residuals
from tamis.arrays import Floats, Ints
from tamis.data.table import Target
from tamis.errors import TamisError, unknown
from tamis.scores.vectors import z_scores

LossName: TypeAlias = Literal["svm", "centred", "plain", "ratio"]
Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]

CALL_BUDGET = 2**24  # kernel entries that the solver reads before Python can see Ctrl-C
MOST_CALLS = 100  # of that budget, after which the solver's answer so far is used


def make_loss(name: LossName, target: Target, C: float = 1.0, tolerance: float = 1e-7) -> Loss:
    """The loss of this name. `C` and `tolerance` are the SVM's."""
    if name not in get_args(LossName):
        raise unknown("loss", str(name), get_args(LossName))
    if not (isinstance(C, numbers.Real) and 0 < C < np.inf):
        raise TamisError(f"C is {C!r}. Give a positive number.")
    if name == "ratio":
        return partial(_ratio, SVMLoss(target, C, tolerance), Misalignment(target, centred=True))
    return SVMLoss(target, C, tolerance) if name == "svm" else Misalignment(target, name != "plain")


class Misalignment:
    """1 − ⟨K, T⟩ / (‖K‖ ‖T‖) with T = YYᵀ, after centring both if asked.

    Y is the standardised target, or puts c classes at the corners of a simplex: T is then 1
    within a class and −1 / (c − 1) between classes.
    """

    def __init__(self, target: Target, centred: bool) -> None:
        Y: Floats
        if target.classes:
            Y = np.eye(len(target.classes))[target.codes][:, target.counts > 0]
            Y -= 1 / Y.shape[1]
        else:
            Y = z_scores(target.values)[:, None]
        Y = Y - Y.mean(axis=0) if centred else Y
        self._Y, self._centred = Y / np.sqrt(np.linalg.norm(Y.T @ Y) or 1), centred

    def __call__(self, K: Floats) -> tuple[float, Floats]:
        means = K.mean(axis=0)
        shifts = (means - means.mean() / 2) * self._centred
        norm = np.sqrt(shifted_squares(K, shifts))
        if norm < 1e-12 * len(K):  # A constant kernel: all that is left is rounding.
            return 1.0, np.zeros_like(K)
        alignment = np.vdot(self._Y, K @ self._Y) / norm
        gradient = np.dot(self._Y / -norm, self._Y.T)
        add_shifted(K, shifts, alignment / norm**2, gradient)
        return float(1 - alignment), gradient


class SVMLoss:
    """The SVM's dual optimum: the most of yᵀβ − ½ βᵀKβ with Σβ = 0. Its gradient is −½ ββᵀ.

    For two classes y is ±1 and 0 ≤ yβ ≤ C. More classes add up the optima of every pair of them,
    the machines that scikit-learn's `SVC` trains. A numeric y is standardised and |β| ≤ C, which
    is support vector regression with ε = 0. Each call starts from the last one's β.
    """

    def __init__(self, target: Target, C: float, tolerance: float) -> None:
        if target.classes:
            starts, rows, self._y = _one_against_one(target.codes)
            self._bounds = np.minimum(C * self._y, 0), np.maximum(C * self._y, 0)
        else:
            self._y, n = z_scores(target.values), len(target.values)
            starts, rows = np.array([0, n]), np.arange(n)
            self._bounds = np.full(n, -float(C)), np.full(n, float(C))
        self._machines = starts, rows.astype(np.uint32)  # Unsigned indices need no wrap-around.
        self._beta, self._tolerance = np.zeros(len(rows)), tolerance

    def __call__(self, K: Floats) -> tuple[float, Floats]:
        optimum, gradient = self.solve(K), np.zeros(K.shape)
        self.add_gradient(1.0, gradient)
        return optimum, gradient

    def solve(self, K: Floats) -> float:
        beta, slope = self._beta, np.empty(len(self._y))
        residuals(K, *self._machines, self._y, beta, slope)
        for _ in range(MOST_CALLS):
            if improve(
                K, *self._machines, *self._bounds, beta, slope, self._tolerance, CALL_BUDGET
            ):
                break
        return float((beta * (self._y + slope)).sum() / 2)

    def add_gradient(self, factor: float, out: Floats) -> None:
        add_outer(*self._machines, self._beta, -factor / 2, out)


def _ratio(svm: SVMLoss, misalignment: Loss, K: Floats) -> tuple[float, Floats]:
    """The SVM's optimum divided by the centred alignment.

    With noisy labels the SVM's optimum falls when useless columns tell every row from every
    other. Alignment is not fooled by that, but alone it overlooks weak columns beside strong ones.
    """
    optimum, (miss, gradient) = svm.solve(K), misalignment(K)
    alignment = max(1 - miss, 1e-12)
    gradient *= optimum / alignment**2
    svm.add_gradient(1 / alignment, gradient)
    return optimum / alignment, gradient


def _one_against_one(codes: Ints) -> tuple[Ints, Ints, Floats]:
    """A machine for each pair of classes: where each starts, then all their rows and signs."""
    present = np.unique(codes)
    rows, others = np.nonzero(codes[:, None] != present)
    own, other = codes[rows], present[others]
    machines = np.minimum(own, other) * (present[-1] + 1) + np.maximum(own, other)
    order = np.argsort(machines, kind="stable")
    starts = np.r_[np.unique(machines[order], return_index=True)[1], len(rows)]
    return starts, rows[order], np.where(own > other, 1.0, -1.0)[order]
