"""Models fitted on the training sets of one problem. Each input and prediction is made once."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.scan import block_width, cache_for
from tamis.data.table import Target
from tamis.data.table.encoding import RARE
from tamis.methods.path import Pick
from tamis.methods.problem import Problem
from tamis.model.features import Features, indicators
from tamis.model.inputs import Input, as_codes, fit_inputs
from tamis.model.learners import NO_SKILL, Fit, Learner
from tamis.model.model import Model
from tamis.model.terms import Term
from tamis.rows.outliers import outliers
from tamis.scores.least_squares import solve
from tamis.validation.plan import MOST_ROWS, Training, thinned
from tamis.validation.readings import Reader

LOADED_CELLS = 2**21  # that are read at a time: 16 MB
# Series that get an indicator each. A fit costs the square of its inputs, so more series share one
# input of their means.
MOST_INTERCEPTS = 128


class _Built(NamedTuple):
    """Inputs, and their values on the training rows followed by the rows that are asked for."""

    inputs: list[Input]
    vectors: Floats
    reach: int


class _FitRows(NamedTuple):
    """The places among the training rows of those with enough past, their target and weights."""

    usable: Ints | slice
    target: Target
    weights: Floats | None


class Fitter:
    """Builds the inputs of picks, and fits learners to them."""

    def __init__(self, problem: Problem, taught: Problem) -> None:
        self.problem, self.reader = problem, Reader(taught)
        self._terms: dict[Hashable, Sequence[Term]] = {}
        self._taught: dict[Training, Ints] = {}
        self._fit_rows: dict[tuple[Training, int], _FitRows] = {}
        self._pasts: dict[int, Bools] = {}
        self._vectors, self._built, self._predictions = map(cache_for, [problem.record] * 3)

    def terms(self, picks: Iterable[Pick]) -> list[Term]:
        return [term for pick in picks for term in pick.forms(self.problem.record)]

    def load(self, picks: Iterable[Pick]) -> None:
        """Build the terms of these picks, many at a time."""
        record, rows = self.problem.record, self.problem.rows
        new = list({_key(pick): pick for pick in picks if _key(pick) not in self._vectors}.values())
        width = block_width(record, LOADED_CELLS)
        for batch in (new[start : start + width] for start in range(0, len(new), width)):
            needed = [*self.terms(batch), *map(Term, self.reader.references)]
            features = Features.read(record, rows.timeline, needed)
            for pick in batch:
                terms = self._terms[_key(pick)] = self.reader(pick.forms(record), features)
                vectors = [features(term)[rows.positions] for term in terms]
                self._vectors[_key(pick)] = np.array(vectors)

    def vectors(self, pick: Pick) -> Floats:
        """A pick's terms × the problem's rows."""
        self.load([pick])
        return self._vectors[_key(pick)]

    def with_past(self, rows: Ints, reach: int) -> Ints | slice:
        """The places among these rows of those that have this much past; all if none has."""
        timeline = self.problem.rows.timeline
        if not (timeline and reach):
            return slice(None)
        if reach not in self._pasts:
            self._pasts[reach] = timeline.has_past(reach)[self.problem.rows.positions]
        known = self._pasts[reach][rows]
        return np.flatnonzero(known) if known.any() and not known.all() else slice(None)

    def taught(self, training: Training) -> Ints:
        """The rows that models learn from."""
        if training not in self._taught:
            rows = thinned(training.rows, max(len(training.asked) * 4, MOST_ROWS))
            self._taught[training] = rows[~outliers(self.problem.target.take(rows))]
        return self._taught[training]

    def predict(self, training: Training, picks: Sequence[Pick], learner: Learner) -> Floats:
        """The predictions for `training.asked`."""
        if (key := (training, learner, *map(_key, picks))) not in self._predictions:
            _, vectors, fit_rows, _ = self._prepare(training, picks, learner)
            taught, asked = np.hsplit(vectors, [len(self.taught(training))])
            fit = learner.fit(taught[:, fit_rows.usable], fit_rows.target, fit_rows.weights)
            self._predictions[key] = fit(asked)
        return self._predictions[key]

    def model(self, training: Training, picks: Sequence[Pick], learner: Learner) -> Model:
        """The model that makes those predictions."""
        parts, vectors, (usable, target, weights), adjustment = self._prepare(
            training, picks, learner
        )
        fit = learner.fit(vectors[:, : len(self.taught(training))][:, usable], target, weights)
        shares: Array = np.zeros(0)
        if target.classes:
            shares = np.bincount(target.codes, weights, len(target.classes))
        return Model(
            tuple(one for part in parts for one in part.inputs),
            cast(Fit, fit),  # or a user's estimator
            tuple(self._covariates(training).inputs if adjustment.size else ()),
            adjustment,
            tuple((shares / (shares.sum() or 1)).tolist()),
        )

    def _prepare(
        self, training: Training, picks: Sequence[Pick], learner: Learner
    ) -> tuple[list[_Built], Floats, _FitRows, Floats]:
        """The picks' inputs, their values less the covariates' part, and that part's slopes."""
        self.load(picks)
        parts, n_taught = [self._pick(training, pick) for pick in picks], len(self.taught(training))
        if self.problem.rows.keys is not None and learner is not NO_SKILL:
            parts.append(self._offsets(training, parts))
        empty = np.empty((0, n_taught + len(training.asked)))
        vectors = np.concatenate([empty, *(part.vectors for part in parts)])
        fit_rows = self._rows_for(training, max((part.reach for part in parts), default=0))
        if not (len(vectors) and self.problem.covariate_terms):
            return parts, vectors, fit_rows, np.zeros(0)
        covariates, (usable, target, _) = self._covariates(training).vectors, fit_rows
        vectors, adjustment = adjusted(vectors, covariates, n_taught)
        if self.problem.rows.serial and target.task == "regression":
            # Whitened inputs are no longer orthogonal to the covariates, whose part would leak in.
            values = self.problem.target.values[None, self.taught(training)]
            left = adjusted(values, covariates[:, :n_taught], n_taught)[0][0, usable]
            fit_rows = fit_rows._replace(target=replace(target, values=left))
        return parts, vectors, fit_rows, adjustment

    def _rows_for(self, training: Training, reach: int) -> _FitRows:
        if (training, reach) not in self._fit_rows:
            rows, weights = self.taught(training), self.problem.rows.weights
            usable = self.with_past(rows, reach)
            weights = None if weights is None else weights[rows[usable]]
            target = self.problem.target.take(rows[usable])
            self._fit_rows[training, reach] = _FitRows(usable, target, weights)
        return self._fit_rows[training, reach]

    def _pick(self, training: Training, pick: Pick) -> _Built:
        if (key := (training, _key(pick))) not in self._built:
            own = _key(pick)
            self._built[key] = self._build(training, self._terms[own], self._vectors[own])
        return self._built[key]

    def _covariates(self, training: Training) -> _Built:
        if training not in self._built:
            assert self.problem.covariates is not None
            terms, vectors = self.problem.covariate_terms, self.problem.covariates.T
            self._built[training] = self._build(training, terms, vectors)
        return self._built[training]

    def _offsets(self, training: Training, parts: Sequence[_Built]) -> _Built:
        """The series' intercepts. Their means are taken of what the picks leave within them."""
        (terms, vectors), taught = self.series_terms, self.taught(training)
        target = self.problem.target.take(taught)
        if parts and target.task == "regression" and any(term.basis == "plain" for term in terms):
            reach = max(part.reach for part in parts)
            usable, timeline = self.with_past(taught, reach), self.problem.rows.timeline
            assert timeline is not None
            assert timeline.series is not None
            series = timeline.series[self.problem.rows.positions[taught[usable]]]
            inputs = np.vstack([part.vectors[:, : len(taught)][:, usable] for part in parts])
            left = _less_within(inputs, target.values[usable], series)
            return self._build(training, terms, vectors, (usable, Target(target.name, left)))
        if (key := (training, "offsets")) not in self._built:
            self._built[key] = self._build(training, terms, vectors, (slice(None), target))
        return self._built[key]

    @cached_property
    def series_terms(self) -> tuple[list[Term], Floats]:
        """The terms that give each series its own intercept, and their values on the rows."""
        keys, rows = self.problem.rows.keys, self.problem.rows.positions
        assert keys is not None
        features = Features.read(keys, None, map(Term, keys.names))
        terms = [term for name in keys.names for term in _indicators(features, name)]
        return terms, np.array([features(term)[rows] for term in terms])

    def _build(
        self,
        training: Training,
        terms: Sequence[Term],
        vectors: Floats,
        offsets: tuple[Ints | slice, Target] | None = None,
    ) -> _Built:
        """`offsets` gives the rows and target for terms that name series, perhaps by number."""
        taught, inputs, values = self.taught(training), [], []
        vectors = vectors[:, np.concatenate([taught, training.asked])]
        for term, vector in zip(terms, vectors, strict=True):
            labels = self.problem.record.levels.get(term.column) if term.basis == "plain" else None
            if offsets and term.basis == "plain" and labels is None:
                vector, labels = as_codes(vector)
            usable, target = offsets or self._rows_for(training, term.reach)[:2]
            for one in fit_inputs(
                term, vector[: len(taught)][usable], target, labels, 1 if offsets else RARE
            ):
                inputs.append(one)
                values.append(one(vector, labels or ()))
        reach = max(term.reach for term in terms)
        return _Built(inputs, np.reshape(values, (len(inputs), vectors.shape[1])), reach)


def _indicators(features: Features, name: str) -> list[Term]:
    """A term for each value of a column. Many values make one term, which holds their means."""
    vector, labels = features.columns[name], features.levels.get(name)
    if len(np.unique(vector[~np.isnan(vector)])) > MOST_INTERCEPTS:
        return [Term(name)]
    return indicators(name, vector, labels, MOST_INTERCEPTS)


def _less_within(inputs: Floats, values: Floats, series: Ints) -> Floats:
    """The values less the inputs' effects, as least squares finds those within series."""
    sizes = np.maximum(np.bincount(series), 1)
    within = np.array([x - (np.bincount(series, x) / sizes)[series] for x in (*inputs, values)])
    return values - solve(within[:-1] @ within[:-1].T, within[:-1] @ within[-1], 1e-6) @ inputs


def _key(pick: Pick) -> Hashable:
    return pick.column, pick.terms


def adjusted(inputs: Floats, covariates: Floats, n_taught: int) -> tuple[Floats, Floats]:
    """Inputs less their regression on the covariates over the first rows, and its slopes."""
    known = covariates[:, :n_taught]
    slopes = solve(known @ known.T, known @ inputs[:, :n_taught].T).T
    return inputs - slopes @ covariates, slopes
