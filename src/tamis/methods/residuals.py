"""The greedy criterion of least squares."""

import numpy as np
from scipy.special import fdtri

from tamis.arrays import Floats
from tamis.methods.linear import dimensions, linear, relevance
from tamis.methods.problem import Problem

SPENT = 1e-11  # A share of variance below this is rounding error.
HORIZON = 32  # picks that a step makes room for, and fetches correlations for


class Residuals:
    """A Cholesky factor of the picks' correlations, extended to every column.

    It gives each column's residual length and its product with the target's residual, so a step
    needs only the correlations of the new pick.

    Attributes:
        rank: How many picks have explained anything.
        unexplained: The share of the target's variance that the picks leave.
    """

    def __init__(self, problem: Problem, ridge: float, cross: Floats | None = None) -> None:
        """`cross` is outputs × columns of correlations, to explain in place of the target's."""
        self._linear = linear(problem)
        self._outputs = dimensions(problem)
        cross = relevance(problem).T / np.sqrt(self._outputs) if cross is None else cross
        self._cross = np.ascontiguousarray(np.where(self._linear.usable, cross, np.nan))
        self._last_resort = SPENT * (self._cross**2).sum(axis=0)
        self._squares = np.full(problem.table.n_columns, 1.0 + ridge)
        self._factor = np.empty((0, len(self._squares)))
        self.rank, self.unexplained = 0, 1.0
        self._n_rows, self._k = problem.effective_rows, problem.k
        self._spare = (self._linear.freedom - 1.0) * problem.correction
        self._gains = self._measure()

    def gains(self) -> Floats:
        return self._gains

    def significant(self, level: float) -> Floats:
        """The gains that pass an F test at this level, and NaN for the others."""
        dims = self._outputs
        free = self._n_rows - self.rank - 1 - dims
        f = dims * fdtri(dims, free, 1 - level)  # NaN once the rows run out
        needed = max(self.unexplained, 1e-9) * f / (f + free) / dims
        return np.where(self._gains > needed, self._gains, np.nan)

    def add(self, column: int) -> None:
        if not self._linear.usable[column] or min(self._squares[column], self.unexplained) < SPENT:
            return
        ahead = min(self._k - self.rank - 2, HORIZON)
        correlations = self._linear.against(column, self._gains, ahead)
        if self.rank == len(self._factor):
            room = np.empty((max(self.rank, HORIZON), len(self._squares)))
            self._factor = np.vstack([self._factor, room]) if self.rank else room
        factor, length = self._factor[: self.rank], np.sqrt(self._squares[column])
        vector = (correlations - np.einsum("i,ij->j", factor[:, column], factor)) / length
        fitted = self._cross[:, column] / length
        self._cross -= fitted[:, None] * vector
        self._squares -= vector**2
        self._squares[column] = 0
        self.unexplained -= fitted @ fitted
        self._factor[self.rank] = vector
        self.rank += 1
        self._gains = self._measure()

    def _measure(self) -> Floats:
        if self.unexplained < SPENT:
            return self._last_resort
        gains = np.einsum("ij,ij->j", self._cross, self._cross) / np.maximum(self._squares, SPENT)
        # Each further level of a category gains this much by chance.
        gains -= self._spare * (self.unexplained / max(self._n_rows - self.rank - 1, 1))
        np.copyto(gains, self._last_resort, where=(gains < SPENT) | (self._squares < SPENT))
        return gains
