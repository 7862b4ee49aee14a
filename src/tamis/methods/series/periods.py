"""Choosing terms by the error in periods that are left out in turn."""

from collections.abc import Sequence

import numpy as np

from tamis.arrays import Floats
from tamis.methods.series.fit import MATERIAL, Fit
from tamis.model.terms import Term, columns_of
from tamis.scores.least_squares import solve

PERIODS = 5  # Each model learns from four fifths, and an odd number always has a majority.
MOST_READINGS = 4096  # enough to know an error within a few percent
USEFUL = 0.01  # of the target's variance, for a term to join that the search did not ask for
BY_CHANCE = 10  # z², which the best of a few dozen useless terms seldom reaches
MOST_ADDED = 8  # terms in one extension, which bounds how far the same periods can be overfitted
RIDGE = 1e-6  # only so that copies can be solved for


class Periods:
    """The squared errors of models of some terms in periods left out, as shares of the variance."""

    def __init__(self, fit: Fit, terms: Sequence[Term]) -> None:
        self._terms = list(dict.fromkeys(terms))
        self._forecast = bool(fit.sample.timeline.horizon)
        self._kept = set(fit.sample.record.names[list(fit.sample.problem.keep)])
        stride = len(fit.sample) // MOST_READINGS + 1
        vectors = np.vstack(
            [fit.sample.vectors(self._terms, stride), fit.regression.output[::stride]]
        )
        if len(covariates := fit.sample.covariates[:, ::stride]):
            vectors -= vectors.mean(axis=1, keepdims=True)
            vectors -= solve(covariates @ covariates.T, covariates @ vectors.T).T @ covariates
        for series in np.split(vectors, np.unique(-(-fit.sample.starts // stride)), axis=1):
            series -= series.sum(axis=1, keepdims=True) / max(series.shape[1], 1)
        weights = fit.regression.weights
        roots = np.sqrt(np.ones(len(fit.sample)) if weights is None else weights)[::stride]
        self._n_readings = len(roots)
        vectors *= roots
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None] + 1e-300
        vectors = np.vstack([vectors, roots / np.linalg.norm(roots)])
        self._tests = np.array([part @ part.T for part in np.array_split(vectors, PERIODS, axis=1)])
        self._trains = self._tests.sum(axis=0) - self._tests

    def errors(self, terms: Sequence[Term]) -> Floats:
        given, found = [*map(self._terms.index, terms), -1], []
        for train, test in zip(self._trains, self._tests, strict=True):
            weights = np.append(solve(train[given][:, given], train[given, -2], RIDGE), -1)
            found.append(weights @ test[[*given, -2]][:, [*given, -2]] @ weights)
        return np.array(found)

    def error(self, terms: Sequence[Term]) -> float:
        return float(self.errors(terms).sum())

    def trimmed(self, terms: Sequence[Term], unproven: Sequence[Term] = ()) -> list[Term]:
        """Without the curves, products and second responses that do not lower the error.

        A curve or a product can go far wrong on new values, so it has to help in a typical period,
        and by more. So has an `unproven` term, even if it is the last of its column.
        """
        terms = list(dict.fromkeys([*terms, *unproven]))
        while True:
            errors, margins = self.errors(terms), {}
            for term in terms:
                rest = [one for one in terms if one != term]
                lost = set(columns_of([term])) - set(columns_of(rest))
                straight = term.basis in ("plain", "level") and not term.times
                straight |= term.basis == "carried"
                straight &= term not in unproven
                # A driver stays, unless it acts too soon to help a forecast.
                if not (lost & self._kept or (lost and straight and not self._forecast)):
                    falls = self.errors(rest) - errors
                    worth = (
                        falls.sum() if straight else min(falls.sum(), PERIODS * np.median(falls))
                    )
                    bent = np.clip(errors.sum() / 20, MATERIAL, USEFUL)
                    margins[term] = worth - (MATERIAL if straight else bent)
            if min(margins.values(), default=0) >= 0:
                return terms
            terms.remove(min(margins, key=margins.__getitem__))

    def extended(self, terms: Sequence[Term], offered: Sequence[Term], least: float) -> list[Term]:
        """With the offered terms that lower the error in most periods, and by `least` in all."""
        terms, places = list(terms), [self._terms.index(term) for term in offered]
        for _ in range(MOST_ADDED * bool(offered)):
            given = [*map(self._terms.index, terms), -1]
            falls = np.array(
                [
                    _falls(*pair, given)[places]
                    for pair in zip(self._trains, self._tests, strict=True)
                ]
            )
            totals = np.where((falls > 0).sum(axis=0) > PERIODS / 2, falls.sum(axis=0), 0)
            if totals.max() < max(least, BY_CHANCE * self.error(terms) / self._n_readings):
                break
            terms.append(offered[int(np.round(totals, 9).argmax())])
        return terms


def _falls(train: Floats, test: Floats, given: Sequence[int]) -> Floats:
    """By how much each vector would lower the squared error of a test period, beside those given.

    Both are Gram matrices of the candidates, the target and a constant.
    """
    # Column j holds the weights that give what the given vectors leave of vector j.
    rests = np.eye(len(train))
    rests[given] -= solve(train[np.ix_(given, given)], train[given], RIDGE)
    learnt, tested = (rests.T @ gram @ rests for gram in (train, test))
    slopes = learnt[:-2, -2] / (learnt.diagonal()[:-2] + 100 * RIDGE)
    return slopes * (2 * tested[:-2, -2] - slopes * tested.diagonal()[:-2])
