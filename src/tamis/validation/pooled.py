"""The predictions of several folds, taken together."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.data.table import Target
from tamis.model.metrics import Metric, measure
from tamis.scores.ranks import centred_ranks

ENOUGH_IN_A_FOLD = 20  # rows of each class


@dataclass(frozen=True, eq=False)
class Pooled:
    """Predictions for each fold's test rows, one fold after another.

    Attributes:
        rows: Their positions among the problem's rows. Repeated folds repeat them.
        folds: The fold of each.
        clusters: Rows in one cluster do not count as separate evidence: the same row again, one
            group, or one stretch of time.
    """

    truth: Target
    predictions: Floats
    rows: Ints
    folds: Ints
    clusters: Ints
    weights: Floats | None = None
    _losses: dict[Metric, Floats] = field(default_factory=dict, init=False)

    @cached_property
    def n_distinct(self) -> int:
        return len(np.unique(self.rows))

    def losses(self, metric: Metric) -> Floats:
        """Each row's loss, for comparing outcomes.

        Across folds, ties are broken against the truth, since a fold that holds more of a class
        learns from less of it. That would reward any column that blurs them. So where every fold
        has enough of both classes, each is ranked by itself.
        """
        if metric not in self._losses:
            apart = len(self.truth.classes) == 2 and metric.name in ("auc", "average_precision")
            if apart:
                cells = np.bincount(2 * self.folds + self.truth.codes, None, 2 * self.folds[-1] + 2)
                apart = cells.min() >= ENOUGH_IN_A_FOLD
            self._losses[metric] = np.concatenate(
                [
                    metric.losses(part.truth, part.predictions, part.weights)
                    for part in (self.by_fold if apart else [self])
                ]
            )
        return self._losses[metric]

    @cached_property
    def scores(self) -> dict[str, float]:
        return measure(self.truth, self.predictions, self.weights)

    def score(self, metric: Metric) -> float:
        return metric.score(self.truth, self.predictions, self.weights)

    def take(self, places: Ints) -> "Pooled":
        return Pooled(
            self.truth.take(places),
            self.predictions[places],
            self.rows[places],
            self.folds[places],
            self.clusters[places],
            None if self.weights is None else self.weights[places],
        )

    def on_rows_of(self, other: "Pooled") -> "Pooled":
        """The first prediction for each row of an outcome that has only some of these rows."""
        if np.array_equal(self.rows, other.rows):
            return self
        rows, first = np.unique(self.rows, return_index=True)
        return self.take(first[rows.searchsorted(other.rows)])

    @property
    def by_fold(self) -> list["Pooled"]:
        return [self.take(np.flatnonzero(self.folds == fold)) for fold in np.unique(self.folds)]

    @cached_property
    def spread(self) -> dict[str, float]:
        """The standard deviation of each metric from fold to fold."""
        values = np.array([list(part.scores.values()) for part in self.by_fold]).T
        known = [vector[np.isfinite(vector)] for vector in values]
        spreads = [float(vector.std(ddof=1)) if len(vector) > 1 else np.nan for vector in known]
        return dict(zip(self.scores, spreads, strict=True))

    def error(self, values: Floats) -> float:
        """The standard error of the mean of one value for each row."""
        sums = np.bincount(self.clusters, values - values.mean())
        return float(np.linalg.norm(sums) / len(values))

    def evidence(self) -> float:
        """A t value for the correlation of prediction and truth, by ranks or by values.

        Ranks are blind to a large effect on a few rows, and values to much else.
        """
        return max(self._rank_evidence(), self._value_evidence())

    def _value_evidence(self) -> float:
        outputs = self.truth.outputs
        predicted = self.predictions[:, -outputs.shape[1] :].copy()
        for fold in np.unique(self.folds):  # Their intercepts differ, which says nothing.
            predicted[self.folds == fold] -= predicted[self.folds == fold].mean(axis=0)
        products = (predicted * (outputs - outputs.mean(axis=0))).sum(axis=1)
        # Normalised by its own squares, the sum has normal tails whatever those of the rows are.
        return float(products.sum() / (np.linalg.norm(np.bincount(self.clusters, products)) or 1))

    def _rank_evidence(self) -> float:
        outputs = self.truth.outputs
        predicted, actual = (
            centred_ranks(part.T) for part in (self.predictions[:, -outputs.shape[1] :], outputs)
        )
        products = (predicted * actual).sum(axis=0)
        if products.sum() <= 0:
            return 0.0
        r = min(products.sum() / np.linalg.norm(predicted) / np.linalg.norm(actual), 1 - 1e-12)
        # Clusters, and rows that several folds predict, hold less evidence than their number.
        repeats = len(products) / self.n_distinct
        inflation = self.error(products) ** 2 * len(products) / (products.var() or 1)
        worth = len(products) / max(inflation, repeats) * max(len(actual) - 1, 1)
        return float(r * np.sqrt(max(worth - 2, 0) / (1 - r * r)))
