"""One output of a sample as a problem of least squares, on readings or on their sums."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.methods.series.checks import freedom, support
from tamis.methods.series.sample import Sample
from tamis.model.terms import Term
from tamis.rows.noise import Whitener, is_smooth, without_past
from tamis.scores.least_squares import solve

DECIMATIONS = (4, 16, 64)  # readings that are summed into one
# A dozen weights whiten a smooth series only roughly, which inflates z². It is divided by this.
ROUGH_WHITENING = 1.5
# Sums that a decimation must leave. Of 40, the noise model takes 7.5 degrees of freedom.
FEWEST_READINGS = 40
AMPLE_READINGS = 480  # A decimation adds nothing if the next one still leaves so many.


@dataclass(frozen=True, eq=False)
class Regression:
    """What is to be explained, and the model of its noise.

    Attributes:
        output: The target at each reading, or the indicator of one class.
        working: What least squares explains in its place.
        weights: Of each reading, or None if they are equal.
        decimation: How many neighbouring readings are summed into one. All else counts these sums.
        cycles: A basis of the target's steady cycles, which are taken out of every vector.
        adjustment: The covariates, and the vectors whose products with any other give their
            slopes in it. They are taken out of every vector too.
    """

    sample: Sample
    output: Floats
    working: Floats
    weights: Floats | None = None
    decimation: int = 1
    cycles: Floats | None = None
    adjustment: tuple[Floats, Floats] | None = None

    def __len__(self) -> int:
        return len(self.sample) // self.decimation

    @property
    def decimations(self) -> list[int]:
        """The further decimations, at which sensor noise has averaged out and slow effects show."""
        decimations = [n for n in DECIMATIONS if len(self) // n >= FEWEST_READINGS]
        return decimations[len(self) // DECIMATIONS[1] >= AMPLE_READINGS :]

    @property
    def denoised(self) -> "Regression":
        """Decimated so that sensor noise averages away, as far as the readings allow."""
        decimation = max((n for n in self.decimations if n <= DECIMATIONS[1]), default=1)
        return self.decimated(decimation) if decimation > 1 else self

    def decimated(self, factor: int) -> "Regression":
        sums, rest = self.decimation * factor, (self.cycles, self.adjustment)
        return Regression(self.sample, self.output, self.working, self.weights, sums, *rest)

    def adjusted(self, whitener: Whitener) -> "Regression":
        """The problem less the covariates, whose slopes are found under this model of the noise.

        Ordinary slopes would err by drift, and so leave the covariates' quick moves in all vectors.
        """
        covariates = self.sample.covariates
        whites = whitener(self.pooled(covariates).copy())
        duals = [self.spread(whitener.adjoint(one)) for one in solve(whites @ whites.T, whites)]
        return replace(self, adjustment=(covariates, np.array(duals)))

    def without_covariates(self, vectors: Floats) -> Floats:
        """Vectors over the sample's readings, less the covariates' part."""
        if self.adjustment is None:
            return vectors
        covariates, duals = self.adjustment
        return vectors - (vectors - vectors[..., :1]) @ duals.T @ covariates

    @cached_property
    def target(self) -> Floats:
        return self.pooled(self.working[None])[0]

    @cached_property
    def _smooth(self) -> bool:
        """Sums of a smooth target's readings look rough, but the filter rings on them as long."""
        slopes = np.delete(np.diff(self.working), self.sample.breaks - 1)
        return is_smooth(slopes) or is_smooth(np.diff(self.target))

    @cached_property
    def blanks(self) -> Ints:
        """The readings whose noise cannot be told from that of earlier ones."""
        after = self.sample.breaks - len(self.sample) % self.decimation
        # A sum of readings that straddles a break passes its jump on to the next one.
        after = np.union1d(after // self.decimation, -(-after // self.decimation))
        after = after[(after >= 0) & (after < len(self))]
        after = after if len(after) <= len(self) // 4 else after[:0]
        return without_past(len(self), after, self._smooth)

    def vectors(self, terms: Sequence[Term]) -> Floats:
        return self.pooled(self.sample.vectors(terms))

    def spread(self, vector: Floats) -> Floats:
        """The adjoint of `vectors`: from the sums back to the sample's readings."""
        if self.decimation > 1:
            vector = np.concatenate(
                [np.zeros(len(self.sample) % self.decimation), vector.repeat(self.decimation)]
            )
        if self.weights is not None:
            vector = vector * np.sqrt(self.weights)
            vector -= self.weights * (vector.sum() / self.weights.sum())
        vector = self._without_cycles(vector)
        if len(starts := self.sample.starts):
            vector = vector - self.sample.seams.T @ np.cumsum(vector[::-1])[::-1][starts]
        if self.adjustment is not None:
            vector = vector - self.adjustment[0] @ vector @ self.adjustment[1]
        return vector

    def about(self, terms: Sequence[Term]) -> Self:
        """The problem linearised at the fit of these terms. That of a number is linear already."""
        return self

    def whitener(self, residual: Floats) -> Whitener:
        ordered = self.sample.problem.rows.timeline is not None
        return Whitener.fit(residual, self.blanks) if ordered else Whitener.none()

    def whitened(self, levels: Floats, whitener: Whitener) -> Floats:
        """Some vectors and, last, the target."""
        return whitener(levels.copy())

    def freedom(self, n_terms: int, left: float) -> float:
        """What turns the logarithm of a ratio of whitened squares into z²."""
        return freedom(len(self) - len(self.blanks), n_terms)

    def loss(self, left: float) -> float:
        """How badly a fit does that leaves these whitened squares."""
        return left

    def evidence(self, terms: Sequence[Term], some: Bools, vector: Floats, rest: Floats) -> float:
        """The z² of `some` terms, given their own effect and what all the terms leave."""
        z2 = support(rest + vector, vector, 1.0, len(terms) - 1, self.blanks)
        return z2 * (1 - len(self.blanks) / len(self)) / (ROUGH_WHITENING if self._smooth else 1)

    def pooled(self, vectors: Floats) -> Floats:
        """Vectors over the sample's readings, weighted and summed."""
        vectors = self._without_cycles(self._spliced(self.without_covariates(vectors)))
        if self.weights is not None:
            means = vectors @ self.weights / self.weights.sum()
            vectors = (vectors - means[:, None]) * np.sqrt(self.weights)
        if self.decimation == 1:
            return vectors
        groups = vectors[:, len(self.sample) % self.decimation :].reshape(
            len(vectors), len(self), self.decimation
        )
        return groups @ np.ones(self.decimation)

    def _spliced(self, vectors: Floats) -> Floats:
        """With each series going on from where the last one ended, so that no offset counts."""
        if not len(starts := self.sample.starts):
            return vectors
        jumps = np.zeros_like(vectors)
        jumps[:, starts] = vectors @ self.sample.seams.T
        return vectors - np.cumsum(jumps, axis=1)

    def _without_cycles(self, vectors: Floats) -> Floats:
        return vectors if self.cycles is None else vectors - vectors @ self.cycles.T @ self.cycles
