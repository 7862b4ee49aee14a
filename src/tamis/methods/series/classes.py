"""Class targets, such as an alarm: the sign of a hidden quantity that drifts as any other does.

Only the readings near the boundary tell what moves that quantity, and an episode of a thousand
rows is not a thousand pieces of evidence. A probit model with first-order noise knows both.
Linearised at its best fit, it is a problem of least squares like that of a number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from tamis._kernels.latent import innovations, innovations_adjoint, probit_filter
from tamis.arrays import Floats
from tamis.methods.series.regression import Regression
from tamis.model.terms import Term
from tamis.scores.association import orthonormal
from tamis.scores.least_squares import solve

PRIOR = 0.01  # the precision of a standardised slope, which keeps it finite for separable classes
CONVERGED = 0.5  # of the log likelihood
MOST_STEPS = 12  # bounds the time of a fit that does not converge


@dataclass(frozen=True)
class Filter:
    """The whitener of the hidden quantity, which weighs each reading by its information.

    Attributes:
        fixed: The vectors that every fit has: the covariates and, last, a constant.
    """

    keeps: Floats
    gains: Floats
    roots: Floats
    fixed: Floats

    def raw(self, vectors: Floats) -> Floats:
        innovations(vectors, self.keeps, self.gains, self.roots)
        return vectors

    @cached_property
    def _basis(self) -> Floats:
        whites = self.raw(self.fixed.copy())
        if len(whites) > 1:
            return orthonormal(whites.T).T
        return whites / (np.linalg.norm(whites) or 1)

    def __call__(self, vectors: Floats) -> Floats:
        vectors -= vectors[:, :1].copy()
        return self.centred(self.raw(vectors))

    def centred(self, whites: Floats) -> Floats:
        for vector in self._basis:
            whites -= np.multiply.outer(whites @ vector, vector)
        return whites

    def adjoint(self, white: Floats) -> Floats:
        return innovations_adjoint(white, self.keeps, self.gains, self.roots)

    def gain(self, frequencies: Floats) -> Floats:
        """How much power passes at each frequency, in cycles a reading."""
        tried, passed = self._gains
        return np.exp(np.interp(np.log(frequencies), np.log(tried), np.log(passed + 1e-300)))

    @cached_property
    def _gains(self) -> tuple[Floats, Floats]:
        frequencies = np.geomspace(0.5 / len(self.keeps), 0.4, 8)
        angles = np.outer(2 * np.pi * frequencies, np.arange(len(self.keeps))).astype(np.float32)
        powers = sum(
            (self(wave(angles).astype(float)) ** 2).mean(axis=1) for wave in (np.sin, np.cos)
        )
        return frequencies, np.asarray(powers)


class _Noise(NamedTuple):
    """The hidden noise: its spread beside that of one reading, and its memory in readings."""

    spread: float = 1.0
    memory: float = 64.0


@dataclass(frozen=True, eq=False)
class Probit(Regression):
    """One class against the rest, linearised at the best fit of some terms.

    Attributes:
        slopes: Those of that fit, by term.
        offsets: Those of the covariates and, last, the hidden quantity's mean. None before a fit.
        likelihood: Its log likelihood.
    """

    slopes: Mapping[Term, float] = field(default_factory=dict)
    offsets: Floats | None = None
    noise: _Noise = field(default_factory=_Noise)
    likelihood: float = -np.inf
    filter: Filter | None = None
    white_target: Floats | None = None

    @property
    def decimations(self) -> list[int]:
        return []

    def pooled(self, vectors: Floats) -> Floats:
        return vectors

    def spread(self, vector: Floats) -> Floats:
        return vector

    def whitener(self, residual: Floats) -> Filter:  # type: ignore[override]
        assert self.filter
        return self.filter

    def whitened(self, levels: Floats, whitener: Filter) -> Floats:  # type: ignore[override]
        assert self.white_target is not None
        return np.vstack([whitener(levels[:-1].copy()), self.white_target])

    def freedom(self, n_terms: int, left: float) -> float:
        return left  # The noise's scale is known, so z² is the fall in the squares.

    def loss(self, left: float) -> float:
        return -self.likelihood

    def evidence(
        self, terms: Sequence[Term], some: np.ndarray, vector: Floats, rest: Floats
    ) -> float:
        others = [term for term, tested in zip(terms, some, strict=True) if not tested]
        return max(2 * (self.about(terms).likelihood - self.about(others).likelihood), 0.0)

    def about(self, terms: Sequence[Term]) -> "Probit":
        """Maximise the likelihood, by Gauss-Newton steps and a pattern search for the noise."""
        if self.offsets is not None and self.slopes.keys() == set(terms):
            return self
        vectors = self.vectors(terms)
        vectors -= vectors.mean(axis=1, keepdims=True)
        scales, n_terms = vectors.std(axis=1) + 1e-300, len(terms)
        vectors = np.vstack([vectors / scales[:, None], self._fixed])
        usual = NormalDist().inv_cdf(np.clip(self.output.mean(), 1e-9, 1 - 1e-9))
        offsets = self.offsets
        if offsets is None:
            offsets = np.append(np.zeros(len(self._fixed) - 1), usual * np.sqrt(2))
        known = {term.kind: slope for term, slope in self.slopes.items()}
        start = [self.slopes.get(t, known.get(t.kind, 0) * self._replaces(t, terms)) for t in terms]
        best = self._at(vectors, np.append(scales * start, offsets), self.noise)
        for _ in range(MOST_STEPS):
            before, best = best, self._better_noise(vectors, self._newton(vectors, best))
            if best.likelihood < before.likelihood + CONVERGED:
                break
        effect = best.slopes[:n_terms] @ vectors[:n_terms] + best.slopes[-1]
        white = best.filter(effect[None].copy())[0] + best.filter.centred(best.pearson.copy())
        return replace(
            self,
            working=effect + best.state,
            slopes=dict(zip(terms, best.slopes[:n_terms] / scales, strict=True)),
            offsets=best.slopes[n_terms:],
            noise=best.noise,
            likelihood=best.likelihood,
            filter=best.filter,
            white_target=white,
        )

    def _replaces(self, term: Term, terms: Sequence[Term]) -> bool:
        """Whether a term only has another response than one that has left."""
        return any(old.kind == term.kind and old not in terms for old in self.slopes)

    @cached_property
    def _fixed(self) -> Floats:
        return np.vstack([self.sample.covariates, np.ones(len(self))])

    @cached_property
    def _counts(self) -> Floats | None:
        """Each reading's share of a full one. They drift together, so none counts as several."""
        if (weights := self.sample.problem.rows.weights) is None:
            return None
        weights = weights[self.sample.places]
        return np.minimum(weights * (weights.sum() / (weights @ weights)), 1)

    @cached_property
    def _moves(self) -> Floats:
        sample = self.sample
        if sample.problem.rows.timeline is None:
            return np.full(len(self), np.inf)
        return np.diff(sample.timeline.steps[sample.rows], prepend=-np.inf) / sample.spacing

    def _at(self, vectors: Floats, slopes: Floats, noise: _Noise) -> "_Point":
        keeps, out = np.exp(-self._moves / noise.memory), np.empty((4, len(self)))
        total = probit_filter(self.output, slopes @ vectors, keeps, noise.spread**2, out)
        if self._counts is not None:  # A label with Pearson residual r had the chance 1 / (1 + r²).
            total = -float(self._counts @ np.log1p(out[2] ** 2))
            out[1:3] *= np.sqrt(self._counts)
        total -= PRIOR * (slopes[:-1] @ slopes[:-1]) / 2
        return _Point(
            total, slopes, noise, Filter(keeps, out[3], out[1], self._fixed), out[0], out[2]
        )

    def _newton(self, vectors: Floats, point: "_Point") -> "_Point":
        whites = point.filter.raw(vectors.copy())
        prior = np.append(np.full(len(vectors) - 1, PRIOR), 0)
        step = solve(
            whites @ whites.T + np.diag(prior), whites @ point.pearson - prior * point.slopes
        )
        for size in (1, 0.3, 0.1):
            new = self._at(vectors, point.slopes + size * step, point.noise)
            if new.likelihood > point.likelihood:
                return new
        return point

    def _better_noise(self, vectors: Floats, point: "_Point") -> "_Point":
        """The slopes grow with the noise, so that the share of each class stays as it is."""
        for louder, longer in [(1.5, 1), (1, 2.5)]:
            for sign in (1, -1):
                start = point
                while True:
                    spread, memory = point.noise
                    memory = float(np.clip(memory * longer**sign, 2, len(self) + 2))
                    noise = _Noise(spread * louder**sign, memory)
                    growth = np.hypot(1, noise.spread) / np.hypot(1, spread)
                    new = self._at(vectors, growth * point.slopes, noise)
                    if new.likelihood < point.likelihood + CONVERGED / 4:
                        break
                    point = new
                if point is not start:
                    break
        return point


class _Point(NamedTuple):
    likelihood: float
    slopes: Floats
    noise: _Noise
    filter: Filter
    state: Floats
    pearson: Floats
