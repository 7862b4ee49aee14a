"""A greedy criterion for classes: pull apart the two that are still hardest to tell apart."""

import numpy as np

from tamis.arrays import Floats
from tamis.methods.linear import linear
from tamis.methods.problem import Problem

HARDEST = 60  # pairs of classes that a step looks at
REACH = 2.0  # the divisor of d² in the criterion
ROOM = 32  # picks, before the factor has to grow
RIDGE = 30  # rows a class, at and below which the ridge is as large as a column's variance


class Separation:
    """The fall in Σ exp(−d²/2) over pairs of classes, d being the distance between their means.

    Distances are Mahalanobis's, under the pooled covariance within classes plus a ridge. Two
    classes that are far apart already count for almost nothing, so later picks go to the others.
    """

    def __init__(self, problem: Problem) -> None:
        self._linear = linear(problem)
        counts, correlation = problem.class_sizes, np.nan_to_num(self._linear.correlation.T)
        if len(counts) == 2:
            correlation = np.vstack([-correlation, correlation])
        shares = counts[counts > 0, None] / counts.sum()
        means = correlation[counts > 0] * np.sqrt((1 - shares) / shares)  # of standardised columns
        self._ridge = min(RIDGE * len(means) / counts.sum(), 1)
        self._between = means * np.sqrt(shares)
        self._means = means.astype(np.float32)  # what the picks leave unexplained of them
        self._spread = np.maximum(1 - (self._between**2).sum(axis=0), 0) + self._ridge
        self._first, self._second = np.triu_indices(len(means), 1)
        self._distances = np.zeros(len(self._first))
        self._factor, self._rank = np.empty((ROOM, means.shape[1])), 0
        self._gains = self._measure()

    def gains(self) -> Floats:
        return self._gains

    def add(self, column: int) -> None:
        if not self._linear.usable[column]:
            return
        total = np.nan_to_num(self._linear.against(column, self._gains))
        within = total - self._between[:, column] @ self._between
        length = np.sqrt(self._spread[column])
        factor = self._factor[: self._rank]
        vector = (within - factor[:, column] @ factor) / length
        step = self._means[:, column] / length
        self._distances += (step[self._first] - step[self._second]) ** 2
        self._means -= np.outer(np.float32(step), np.float32(vector))
        self._spread = np.maximum(self._spread - vector**2, self._ridge)
        if self._rank == len(self._factor):
            self._factor = np.vstack([self._factor] * 2)
        self._factor[self._rank], self._rank = vector, self._rank + 1
        self._gains = self._measure()

    def _measure(self) -> Floats:
        last = min(HARDEST, len(self._distances)) - 1
        hardest = np.flatnonzero(self._distances <= np.partition(self._distances, last)[last])
        hardest = hardest[np.argsort(self._distances[hardest], kind="stable")[:HARDEST]]
        weights = np.exp((self._distances.min() - self._distances[hardest]) / REACH)
        gaps = self._means[self._first[hardest]] - self._means[self._second[hardest]]
        closed = -np.expm1(gaps**2 * (-1 / REACH / self._spread).astype(np.float32))
        return np.where(self._linear.usable, np.einsum("i,ij->j", weights, closed), np.nan)
