"""Regression of a target on some terms, with noise that has a memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.methods.series.classes import Probit
from tamis.methods.series.cycles import cycle_basis
from tamis.methods.series.regression import Regression
from tamis.methods.series.sample import Sample
from tamis.model.terms import Term, columns_of
from tamis.rows.noise import EXACT, Whitener, is_smooth
from tamis.scores.least_squares import solve

MATERIAL = 0.001  # the share of the target's variance below which a term changes no prediction
DEPENDENT = 1e-9  # A vector with less than this share of its own is a sum of the others.


def regressions(sample: Sample) -> list[Regression]:
    """One for each output of the sample's target."""
    target, weights = sample.problem.target, sample.problem.rows.weights
    outputs = np.ascontiguousarray(target.outputs[sample.places].T, float)
    if len(target.classes) > 2 and len(sample.covariates):
        outputs = _cuts(target.codes[sample.places], sample.covariates, outputs)
    if target.classes:
        return [Probit(sample, vector, vector) for vector in outputs]
    weights = None if weights is None else weights[sample.places]
    (vector,) = outputs
    # The spectrum of a smooth target falls so steeply that its shoulder passes for a cycle, and
    # taking that out of every vector would give them all a sinusoid in common.
    rough = not is_smooth(np.delete(np.diff(vector), sample.breaks - 1))
    cycles = cycle_basis(vector, sample.slots) if sample.timeline.step and rough else None
    plain = Regression(sample, vector, vector - vector[0], weights, sample.decimation, cycles)
    if not len(sample.covariates):
        return [plain]
    levels = plain.pooled(np.vstack([sample.covariates, plain.working]))
    adjusted = plain.adjusted(Fit.of_vectors(plain, levels).whitener)
    return [replace(adjusted, output=adjusted.without_covariates(vector))]


def _cuts(codes: Ints, covariates: Floats, indicators: Floats) -> Floats:
    """Whether each reading's class is past each cut, with the classes in the covariates' order.

    Against all the rest, a middle class is no linear function of them, and proxies would fill in.
    """
    present, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    if len(present) < 3:
        return indicators
    means = np.array([np.bincount(codes, vector) for vector in covariates]) / counts
    axis = np.linalg.eigh(means * counts @ means.T)[1][:, -1]
    ranks = (axis @ means).argsort().argsort()[codes]
    return 1.0 * (ranks > np.arange(len(present) - 1)[:, None])


@dataclass(frozen=True, eq=False)
class Fit:
    """Feasible generalised least squares.

    Attributes:
        levels: The terms and, last, the target, at each reading.
        whites: The same vectors, whitened.
        gram: Their products with each other.
    """

    regression: Regression
    terms: tuple[Term, ...]
    whitener: Whitener
    levels: Floats
    whites: Floats
    gram: Floats

    @classmethod
    def of(cls, regression: Regression, terms: Sequence[Term] = ()) -> "Fit":
        """Fit slopes and whitener in turn, starting from the target's own filter."""
        regression = regression.about(terms)
        levels = np.vstack([regression.vectors(terms), regression.target])
        return cls.of_vectors(regression, levels, terms)

    @classmethod
    def of_vectors(
        cls, regression: Regression, levels: Floats, terms: Sequence[Term] = ()
    ) -> "Fit":
        fit = cls._under(regression, terms, levels, regression.whitener(levels[-1]))
        return fit._refined()._refined() if len(levels) > 1 else fit

    @classmethod
    def _under(
        cls, regression: Regression, terms: Sequence[Term], levels: Floats, whitener: Whitener
    ) -> "Fit":
        whites = regression.whitened(levels, whitener)
        return cls(regression, tuple(terms), whitener, levels, whites, whites @ whites.T)

    def _refined(self) -> "Fit":
        whitener = self.regression.whitener(self.unexplained)
        if whitener is self.whitener:
            return self
        return self._under(self.regression, self.terms, self.levels, whitener)

    def with_terms(self, terms: Sequence[Term], refit: bool = True) -> "Fit":
        """The fit on other terms. Unless `refit`, the model of the noise stays as it is."""
        if tuple(terms) == self.terms:
            return self
        regression = self.regression.about(terms) if refit else self.regression
        if regression is not self.regression:
            return Fit.of(regression, terms)
        new = [term for term in terms if term not in self.terms]
        vectors, known = regression.vectors(new), [*self.terms, None, *new]
        places = [known.index(term) for term in (*terms, None)]
        levels, whites = (
            np.array([[*old, *added][place] for place in places])
            for old, added in [(self.levels, vectors), (self.whites, self.whitener(vectors.copy()))]
        )
        fit = Fit(regression, tuple(terms), self.whitener, levels, whites, whites @ whites.T)
        return fit._refined() if refit else fit

    @property
    def sample(self) -> Sample:
        return self.regression.sample

    @cached_property
    def slopes(self) -> Floats:
        return solve(self.gram[:-1, :-1], self.gram[:-1, -1])

    @cached_property
    def unexplained(self) -> Floats:
        """What is left of the target."""
        return np.append(-self.slopes, 1) @ self.levels

    @cached_property
    def residual(self) -> Floats:
        """What is left of the whitened target."""
        return np.append(-self.slopes, 1) @ self.whites

    @cached_property
    def left(self) -> float:
        """The sum of squares of the residual."""
        return max(float(self.residual @ self.residual), EXACT * self.gram[-1, -1], 1e-300)

    @cached_property
    def freedom(self) -> float:
        return self.regression.freedom(len(self.terms), self.left)

    @cached_property
    def columns(self) -> set[str]:
        return set(columns_of(self.terms))

    @property
    def exact(self) -> bool:
        """Whether nothing is left to explain."""
        left = min(self.unexplained.var(), 1e3 * self.residual.var())
        return (
            bool(left <= EXACT * self.levels[-1].var()) and not self.sample.problem.target.classes
        )

    def gains(self, terms: Sequence[Term], instead_of: Term | None = None) -> Floats:
        """The z² that each of these terms would add, perhaps in the place of a chosen one."""
        whites = self.whitener(self.regression.vectors(terms))
        rest = np.flatnonzero([term != instead_of for term in self.terms])
        cross = (self.whites @ whites.T)[[*rest, -1]]
        sides = np.c_[cross[:-1], self.gram[rest, -1]]
        weights = solve(self.gram[np.ix_(rest, rest)], sides)
        totals = np.einsum("ij,ij->i", whites, whites)
        squares = np.append(totals, self.gram[-1, -1]) - np.einsum("ij,ij->j", sides, weights)
        products = cross[-1] - weights[:, -1] @ cross[:-1]
        own = np.where(squares[:-1] > DEPENDENT * totals, squares[:-1], np.inf)
        floor = EXACT * self.gram[-1, -1] + 1e-300
        before = max(squares[-1], floor)
        return self.freedom * np.log(
            before / np.maximum(before - products * (products / own), floor)
        )

    def involving(self, column: str) -> Bools:
        return np.array([column in columns_of([term]) for term in self.terms], bool)

    def terms_without(self, column: str) -> list[Term]:
        return [term for term in self.terms if column not in columns_of([term])]

    def own_weights(self, some: Bools) -> Floats:
        """Weights on the vectors that give the part of some terms' effect which no other has."""
        rest = np.append(~some, False)
        weights = np.append(self.slopes * some, 0)
        weights[rest] = -solve(self.gram[np.ix_(rest, rest)], self.gram[rest] @ weights)
        return weights

    def worth(self, some: Bools) -> float:
        """The z² that some terms add to the others, under this model of the noise."""
        weights = self.own_weights(some)
        return self.freedom * float(np.log1p(abs(weights @ self.gram @ weights) / self.left))

    def evidence(self, some: Bools) -> float:
        """The same with the noise fitted afresh on either side, so that drift earns nothing."""
        vector = self.own_weights(some) @ self.levels
        return self.regression.evidence(self.terms, some, vector, self.unexplained)

    def shares(self) -> Floats:
        """The share of the target's variance that each term's effect has, and no other term."""
        gram = self._level_gram
        return self.slopes**2 / inverse_diagonal(gram[:-1, :-1]) / max(gram[-1, -1], 1e-300)

    @cached_property
    def in_levels(self) -> tuple[Floats, float]:
        """The slopes of ordinary least squares, and the share of the variance that they leave."""
        gram = self._level_gram
        slopes = solve(gram[:-1, :-1], gram[:-1, -1])
        return slopes, max(1 - float(slopes @ gram[:-1, -1]) / (gram[-1, -1] or np.inf), EXACT)

    @cached_property
    def _level_gram(self) -> Floats:
        centred = self.levels - self.levels.mean(axis=1, keepdims=True)
        return centred @ centred.T


def inverse_diagonal(gram: Floats) -> Floats:
    return np.maximum(solve(gram, np.eye(len(gram))).diagonal(), 1e-300)
