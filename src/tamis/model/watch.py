"""Predicting with sensors that may have failed.

A failed column is replaced by its substitute, where that is healthy. Otherwise its inputs take
their conditional mean given the other inputs, which for least squares equals a refit without them.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from tamis._kernels.watching import BEYOND, MISSING, OK, STUCK
from tamis.arrays import Array, Bools, Floats, Ints
from tamis.data.scan import parallel
from tamis.data.table.target import class_key
from tamis.model.features import Features
from tamis.model.model import Model, spans
from tamis.model.profiles import Profile
from tamis.model.terms import Term, columns_of
from tamis.rows.timeline import Timeline


@dataclass(frozen=True)
class Substitute:
    """A near-copy of a column, which gives it as intercept + slope × its own value."""

    name: str
    intercept: float
    slope: float

    def __call__(self, features: Features) -> Floats:
        return self.intercept + self.slope * features.columns[self.name]


class Watched(NamedTuple):
    """A model's outputs, and for each of its columns the code of its state on each row.

    Attributes:
        variances: Gives, for a number, the variance that failed inputs add to its error.
    """

    outputs: Floats
    states: dict[str, Array]
    variances: Callable[[], Floats | float] = lambda: 0.0


@dataclass(frozen=True)
class Watch:
    """What a model needs in order to notice a failed input, and to do without it. Plain data.

    Attributes:
        profiles: Of the model's columns and their substitutes.
        covariance: Of the model's inputs. Without it, a failed input takes its plain mean.
        serial: Whether rows are the readings of sensors, one after another.
    """

    profiles: dict[str, Profile] = field(default_factory=dict)
    substitutes: dict[str, Substitute] = field(default_factory=dict)
    covariance: tuple[tuple[float, ...], ...] = ()
    serial: bool = False

    @cached_property
    def precision(self) -> Floats | None:
        return np.linalg.inv(self.covariance) if self.covariance else None

    def validate(self, model: Model) -> None:
        spares = [substitute.name for substitute in self.substitutes.values()]
        if not {*model.columns, *spares} <= self.profiles.keys():
            raise ValueError("a column has no profile")
        if self.precision is not None and len(self.precision) != len(model.inputs):
            raise ValueError("the covariance does not fit the inputs")

    def respelt(self, features: Features) -> Features:
        """With each new label that has the `class_key` of a known one spelt as that one."""
        levels = dict(features.levels)
        for name in levels.keys() & self.profiles.keys():
            known = self.profiles[name].labels or ()
            spelling = {class_key(label): label for label in known} | {x: x for x in known}
            levels[name] = [spelling.get(x) or spelling.get(class_key(x), x) for x in levels[name]]
        return replace(features, levels=levels)

    def starts(self, features: Features) -> Ints | None:
        return series_starts(features.timeline) if self.serial and features.timeline else None

    def states(self, model: Model, features: Features, name: str) -> Array:
        vector, labels = watched_vector(model, features, name), features.levels.get(name, ())
        past = features.timeline.past if features.timeline else None
        states = self.profiles[name].states(vector, labels, self.starts(features), past, name)
        if any(f.bounds for term in model.terms for f in term.factors if f.column == name):
            # A glitch may yet prove to be the start of a real step.
            states[np.isnan(vector) & ~np.isnan(features.columns[name]) & (states == OK)] = BEYOND
        return states

    def outputs(self, model: Model, features: Features, n_rows: int, fallback: bool) -> Watched:
        """`Model.outputs`, which they equal on each row that reads no failed value."""
        each = parallel(partial(self.states, model, features), model.columns)
        states = dict(zip(model.columns, each, strict=True))
        failed = {
            name: own >= MISSING for name, own in states.items() if own.max(initial=0) >= MISSING
        }
        # In a long record, a column may fail in a later piece, and its substitute must be ready.
        ready = self.substitutes if features.timeline and features.timeline.past else ()
        spares = {n: self._spare(model, features, n) for n in {*failed, *ready} if fallback}
        if not (fallback and failed):
            return Watched(model.outputs(features, n_rows), states)
        # Where every sensor stands still, nothing is known better than their last values.
        moving = [own != STUCK for n, own in states.items() if self.profiles[n].longest_rest]
        still = ~np.any(moving, axis=0) if moving else False
        columns = dict(features.columns)
        for name, bad in failed.items():
            spare, healthy = spares[name]
            failed[name] = bad & ~healthy & ~(still & (states[name] == STUCK))
            columns[name] = np.where(bad & healthy, spare, columns[name])
            columns[name][failed[name]] = np.nan
        mended = replace(features, columns=columns)
        lost = np.zeros((len(model.inputs), n_rows), bool)
        for place, one in enumerate(model.inputs):
            per = one.term.per
            for factor in one.term.factors:
                if factor.column in failed and (factor is one.term or factor.column not in per):
                    lost[place] |= _share(failed[factor.column], factor, features) >= 1 / 2
            if per:  # A row's depth is known while most of its reference columns are.
                lost[place] |= 2 * sum(failed.get(name, 0) * 1 for name in per) > len(per)
        outputs = model.outputs(mended, n_rows)
        rows = np.flatnonzero(lost.any(axis=0) & ~np.isnan(outputs[:, 0]))
        vectors = {term: mended(term)[rows] for term in model.terms} if len(rows) else {}

        def on_lost(function: Callable[[Floats, Bools], Floats], into: Floats) -> Floats:
            for span in spans(len(rows)):
                own = {term: vector[span] for term, vector in vectors.items()}
                inputs, gone = model.inputs_from(own, features.levels), lost[:, rows[span]]
                into[rows[span]] = function(imputed(inputs, gone, self.precision), gone)
            return into

        fit = model.fit
        assert fit
        variances = partial(added_variance, fit, self.precision)
        on_lost(lambda inputs, _: fit(inputs), outputs)
        return Watched(outputs, states, lambda: on_lost(variances, np.zeros((n_rows, 1))))

    def _spare(self, model: Model, features: Features, name: str) -> tuple[Floats | float, Any]:
        """A column as its substitute gives it, and the rows on which that can be trusted."""
        substitute = self.substitutes.get(name)
        if substitute is None or substitute.name not in features.columns:
            return np.nan, np.False_
        spare = features.held(substitute(features), (name, substitute))
        return spare, (self.states(model, features, substitute.name) < MISSING) & ~np.isnan(spare)


def series_starts(timeline: Timeline, rows: Ints | slice = slice(None)) -> Ints:
    """Where each series begins among these rows, and then their number."""
    series = np.zeros(0) if timeline.series is None else timeline.series[rows]
    seams = np.flatnonzero(np.diff(series)) + 1
    return np.array([0, *seams, len(timeline.times[rows])], np.int64)


def watched_vector(model: Model, features: Features, name: str) -> Floats:
    """A column as the model reads it: less any glitches, per depth, or as a totaliser's rise."""
    forms = [f for term in model.terms for f in term.factors if f.column == name]
    if bounded := [form for form in forms if form.bounds]:
        return np.where(features.glitches(bounded[0], "watched"), np.nan, features.columns[name])
    if depths := [term.per for term in model.terms if name in columns_of([term]) and term.per]:
        return features(Term(name, per=depths[0]))
    counts = any(form.rate for form in forms)
    if not (counts and features.timeline):
        return features.columns[name]
    return features.timeline.recur((name, "rise"), features.rise(features.columns[name]))


def read_states(model: Model, features: Features, states: Mapping[str, Array]) -> dict[str, Array]:
    """For each column in trouble, the worst state among the values that each prediction reads."""
    worst = {name: np.zeros_like(own) for name, own in states.items() if own.any()}
    for term in model.terms:
        delays: list[Term] = []  # The response of an inner product delays its other factor too.
        for factor in term.factors:
            chain = [*delays, factor]
            lag, reach = sum(s.lag for s in chain), sum(s.window - 1 for s in chain) + factor.rate
            if (name := factor.column) in worst:
                for code in np.flatnonzero(np.bincount(states[name])[1:]) + 1:
                    read = _share(states[name] == code, Term(name, lag, reach + 1), features) > 0
                    worst[name] = np.maximum(worst[name], read * np.int8(code))
            delays += [factor] * factor.inner
    return worst


def imputed(inputs: Floats, lost: Bools, precision: Floats | None) -> Floats:
    """Centred inputs × rows, with each lost one at its mean given the others in its row."""
    inputs[lost] = 0
    if precision is not None:
        for gone, alike in _patterns(lost):
            pull = precision[gone] @ inputs[:, alike]
            inputs[np.ix_(gone, alike)] = -np.linalg.solve(precision[np.ix_(gone, gone)], pull)
    return inputs


def added_variance(
    fit: Callable[[Floats], Floats], precision: Floats | None, inputs: Floats, lost: Bools
) -> Floats:
    """Rows × outputs: the variance of `fit` over what the lost inputs may be, given the others.

    It is found by central differences at one standard deviation, and is exact for a linear model.
    """
    variances = np.zeros((inputs.shape[1], 1))
    for gone, alike in _patterns(lost):
        own = np.eye(gone.sum()) if precision is None else precision[np.ix_(gone, gone)]
        moves = np.zeros((len(own), len(inputs), 1))
        moves[:, gone, 0] = np.linalg.inv(np.linalg.cholesky(own))
        centre = inputs[:, alike]
        variances[alike] = sum((fit(centre + x) - fit(centre - x)) ** 2 / 4 for x in moves)
    return variances


def _patterns(lost: Bools) -> Iterator[tuple[Bools, Ints]]:
    """Each set of inputs that is lost together, with its rows."""
    if len(rows := np.flatnonzero(lost.any(axis=0))):
        packed = np.ascontiguousarray(np.packbits(lost[:, rows], axis=0).T)
        patterns = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)[1]
        for alike in np.split(rows[np.argsort(patterns)], np.bincount(patterns).cumsum()[:-1]):
            yield lost[:, alike[0]], alike


def _share(marked: Bools, term: Term, features: Features) -> Floats:
    """The weight that a term's response gives to the marked rows."""
    response = Term("", term.lag, term.window, time_constant=term.time_constant)
    return Features({"": marked * 1.0}, {}, features.timeline)(response)
