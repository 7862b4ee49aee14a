"""What a model says that a column does: its curve, its gain and its response in time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from tamis.arrays import Floats, Ints, commonest
from tamis.data.table import Target
from tamis.model.features import Features
from tamis.model.learners import Fit
from tamis.model.linear import centred, expected_events
from tamis.model.metrics import positive_class
from tamis.model.model import Model
from tamis.model.terms import SETTLED, Term
from tamis.rows.rows import Rows
from tamis.rows.timeline import Timeline

SAMPLE = 256  # rows, over which the other columns are averaged
CURVE_POINTS = 24
CONFIDENCE = 0.95  # of the interval of a gain


class Gain(NamedTuple):
    """The change in the prediction for one unit of a column, with its interval.

    Attributes:
        output: For classes, the one whose probability is meant.
    """

    value: float
    low: float
    high: float
    output: int


class _Settled(Features):
    """Each row as if its values had lasted for ever. A totaliser's values are its rates."""

    def rise(self, values: Floats) -> Floats:
        return values

    def _carried(self, values: Floats, term: Term) -> Floats:
        return values

    def _response(self, values: Floats, term: Term) -> Floats:
        if term.origin is None:
            return values
        leak = 1 - math.exp(-1 / term.time_constant) if term.time_constant else 1.0
        return (values - float(term.at)) / leak  # Without a leak: the rise in one step.


@dataclass(frozen=True, eq=False)
class Effects:
    """A model at steady state, among the rows that it learnt from.

    Predictions are numbers, probabilities of classes, or log hazard ratios.
    """

    model: Model
    features: Features
    rows: Rows
    target: Target

    @cached_property
    def _factors(self) -> dict[str, Term]:
        """The first form of each column."""
        factors = [factor for term in self.model.terms for factor in term.factors]
        return {factor.column: factor for factor in factors[::-1]}

    @cached_property
    def _values(self) -> dict[str, Floats]:
        """Each column after its response, so without the noise that the target never sees."""
        return {
            name: self.features(
                Term(name)
                if name in self.features.levels or term.basis == "level" or term.origin is not None
                else replace(term, basis="plain", times=None, inner=False, per=())
            )[self.rows.positions]
            for name, term in self._factors.items()
        }

    @cached_property
    def _sample(self) -> dict[str, Floats]:
        rows = np.random.default_rng(0).permutation(len(self.rows))[:SAMPLE]
        return {name: values[rows] for name, values in self._values.items()}

    @cached_property
    def _usual(self) -> Floats:
        return self.model.design(_Settled(self._sample, self.features.levels))

    def _design(self, column: str, value: float | Floats) -> Floats:
        """The sample's inputs, with a column held at a value."""
        held = self._sample | {column: np.full(len(self._sample[column]), value)}
        settled = _Settled(held, self.features.levels)
        if self.model.covariates:
            return self.model.design(settled)
        inputs = self._usual.copy()
        for place in self.model.readers.get(column, ()):
            one = self.model.inputs[place]
            inputs[place] = one(settled(one.term), settled.levels.get(one.term.column, ()))
        return inputs

    def _predict(self, inputs: Floats) -> Floats:
        assert self.model.fit
        outputs = self.model.fit(inputs)
        return self.model.probabilities(outputs) if self.model.shares else outputs

    def _scores(self, inputs: Floats) -> Floats:
        """Predictions, but log odds for a discriminant, whose probabilities may all be 0 or 1."""
        if isinstance(fit := self.model.fit, Fit) and fit.link == "softmax":
            return inputs.T @ (fit.slopes - fit.slopes.mean(axis=1, keepdims=True))
        return self._predict(inputs)

    def _middle(self, column: str) -> tuple[float, float] | None:
        """The quartiles of a numeric column, or its ends if it mostly has one value."""
        values = self._values.get(column, np.zeros(0))
        if column in self.features.levels or not len(values := values[~np.isnan(values)]):
            return None
        low, high = np.quantile(values, [0.25, 0.75], method="nearest")
        low, high = (low, high) if low < high else (values.min(), values.max())
        return (low, high) if low < high else None

    def curve(self, column: str) -> tuple[Floats, Floats]:
        """Values of a column, or its commonest codes, and values × outputs of mean predictions.

        A category's gaps count as one of its levels.
        """
        values = self._values.get(column, np.zeros(0))
        values = values if column in self.features.levels else values[~np.isnan(values)]
        grid, counts = np.unique(values, return_counts=True)
        if column in self.features.levels:
            grid = grid[commonest(counts, CURVE_POINTS)]
        elif len(grid) > CURVE_POINTS:
            grid = np.unique(np.quantile(values, np.linspace(0.01, 0.99, CURVE_POINTS)))
        return grid, np.array([self._predict(self._design(column, x)).mean(axis=0) for x in grid])

    def gain(self, column: str) -> Gain | None:
        """The slope of `curve` across the middle half of a column. A category has none.

        Of several classes it is for the one that the column raises or lowers most.
        """
        if not (middle := self._middle(column)):
            return None
        # Each row starts near the lower quartile and ends near the upper, but at values of its
        # own, which evens out the steps of trees.
        starts = np.linspace(0.1, 0.4, len(self._sample[column]))
        ends = np.nanquantile(self._values[column], [starts, starts + 0.5], method="nearest")
        ends = ends if (ends[0] < ends[1]).all() else np.array(middle)
        below, above = (self._design(column, value) for value in ends)
        width = np.mean(ends[1] - ends[0])
        slopes = (self._predict(above) - self._predict(below)).mean(axis=0) / width
        binary = len(self.target.classes) == 2
        output = positive_class(self.target) if binary else int(np.abs(slopes).argmax())
        margin = self._margin((above - below).mean(axis=1) / width, output)
        return Gain(slopes[output], slopes[output] - margin, slopes[output] + margin, output)

    def importances(self, columns: Sequence[str]) -> Floats:
        """Each column's share of how far predictions move when the columns are shuffled in turn.

        The movement is a root mean square, so a linear effect has |gain| × the column's spread.
        """
        moves = np.zeros(len(columns))
        usual = self._scores(self._usual) if self.model.inputs else np.zeros(0)
        for place, column in enumerate(columns):
            if column in self._sample:
                shuffled = self._scores(self._design(column, np.roll(self._sample[column], 1)))
                moves[place] = np.linalg.norm(shuffled - usual)
        return moves / (moves.sum() or 1)

    def _margin(self, direction: Floats, output: int) -> float:
        """Half the interval of a sum of linear slopes, by the sandwich rule over clusters."""
        influence, residuals = self._influence
        sums = np.bincount(self.rows.clusters, (direction @ influence) * residuals[output])
        n_clusters = max(len(np.unique(self.rows.clusters)), 2)
        spread = np.linalg.norm(sums) * n_clusters / (n_clusters - 1)
        return float(stdtrit(n_clusters - 1, (1 + CONFIDENCE) / 2) * spread)

    @cached_property
    def _influence(self) -> tuple[Floats, Floats]:
        """Inputs × rows: how each row moves the slopes; and outputs × rows of residuals."""
        inputs, target = self.model.design(self.features, self.rows.positions), self.target
        weights = np.ones(len(self.rows)) if self.rows.weights is None else self.rows.weights
        outputs = (
            np.eye(len(target.classes))[target.codes].T if target.classes else target.outputs.T
        )
        if target.events is not None:  # Cox's fit is least squares with these weights and values.
            risks = self._predict(inputs)[:, 0]
            expected = np.maximum(expected_events(target, risks, weights), 1e-9)
            outputs, weights = (risks + target.events / expected - 1)[None], weights * expected
        vectors, values = centred(inputs, weights)[1], centred(outputs, weights)[1]
        # A penalty would narrow the interval, so there is one only where rows are too few.
        penalty = len(vectors) if 2 * len(vectors) > len(weights) else 1e-8 * len(weights)
        influence = np.linalg.solve(vectors @ vectors.T + penalty * np.eye(len(vectors)), vectors)
        leverage = np.minimum(np.einsum("ij,ij->j", vectors, influence), 1 - 1e-6)
        return influence, (values - values @ influence.T @ vectors) / (1 - leverage)

    def step_response(self, column: str) -> Floats | None:
        """Steps × outputs: the change in the prediction after a column rises by one unit.

        The column crosses its middle half while the others stay at their usual values.
        """
        if not (self.features.timeline and (middle := self._middle(column))):
            return None
        factors = [factor for term in self.model.terms for factor in term.factors]
        own = [factor for factor in factors if factor.column == column]
        slow = max(factor.time_constant * SETTLED for factor in own)
        before = self.model.reach + 1
        after = int(max(max(factor.reach for factor in own), slow) * 1.25) + 5
        start = min((f.origin for f in factors if f.origin is not None), default=0.0)
        timeline = Timeline(start + np.arange(before + after, dtype=float), 1.0)

        def run(value: float) -> Floats:
            columns = {name: np.full(before + after, _usual(x)) for name, x in self._sample.items()}
            columns[column] = np.repeat([middle[0], value], [before, after])
            for name in (name for name, term in self._factors.items() if term.rate):
                columns[name] = columns[name].cumsum()
            features = replace(self.features, columns=columns, timeline=timeline)
            return self._predict(self.model.design(features, slice(before, None)))

        return (run(middle[1]) - run(middle[0])) / (middle[1] - middle[0])


def _usual(values: Floats) -> float:
    known = np.sort(values[~np.isnan(values)])
    return float(known[len(known) // 2]) if len(known) else np.nan


def split(model: Model, features: Features, before: Ints, after: Ints) -> dict[str, Floats]:
    """Share the change in the mean outputs between two sets of rows among the model's columns.

    The columns take their later values one after another, in the model's order and in reverse, and
    each gets the mean of the two changes that it made. The shares add up to the whole change.
    """
    assert model.fit
    size = min(max(len(before), len(after)), 16 * SAMPLE)
    old, new = (rows[np.arange(size) * len(rows) // size] for rows in (before, after))
    terms = {term: features(term) for term in model.terms}

    def mean(changed: list[str]) -> Floats:
        vectors = {
            term: vector[new if term.column in changed else old] for term, vector in terms.items()
        }
        assert model.fit
        outputs = model.fit(model.inputs_from(vectors, features.levels))
        return (model.probabilities(outputs) if model.shares else outputs).mean(axis=0)

    names = list(dict.fromkeys(term.column for term in model.terms))
    forward, backward = (
        np.diff([mean(order[:n]) for n in range(len(names) + 1)], axis=0)
        for order in (names, names[::-1])
    )
    return dict(zip(names, (forward + backward[::-1]) / 2, strict=True))
