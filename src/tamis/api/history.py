"""A target and its predictions on every row, for the plot over time.

The verdict scores a sample of a long record. That is ample for a mean, but the worst event may
lie between its rows, so each fold's model predicts the rest of its period here.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from tamis.api.residuals import guesses
from tamis.api.study import Study
from tamis.arrays import Floats, Ints
from tamis.model.features import Features
from tamis.model.model import Model
from tamis.results.exhibits import AROUND_A_MISS, Trace
from tamis.results.traces import trace
from tamis.validation import plan
from tamis.validation.pooled import Pooled
from tamis.validation.verdict import Verdict


class History:
    """The predictions of a verdict, laid out along the record.

    Attributes:
        at: Where each row of the table is drawn: at its time, or else at its number.
    """

    def __init__(self, study: Study, verdict: Verdict) -> None:
        self.study, self.verdict, self.problem = study, verdict, verdict.trials.problem
        timeline = self.problem.rows.timeline
        if timeline and timeline.series is None:
            self.at = timeline.times
        elif study.axis and not timeline:
            self.at = study.axis.order.astype(np.float64)
        else:
            self.at = np.arange(float(self.problem.record.n_rows))

    @cached_property
    def series(self) -> dict[str, int]:
        """The first row of each series of a panel, by name."""
        timeline, table = self.problem.rows.timeline, self.study.table
        if timeline is None or timeline.series is None:
            return {}
        starts = np.flatnonzero(np.diff(timeline.series, prepend=-1))
        keys = self.study.layout.series
        cells = table.take(starts).gather([table.position(key) for key in keys])

        def label(key: str, cell: float) -> str:
            named = key in table.levels and not np.isnan(cell)
            return table.levels[key][int(cell)] if named else f"{key} {cell:.15g}"

        names = [", ".join(map(label, keys, row)) for row in cells]
        if len(set(names)) < len(starts):
            names = [f"Series {place + 1}" for place in range(len(starts))]
        return dict(zip(names, starts.tolist(), strict=True))

    @cached_property
    def held_out(self) -> Pooled:
        """The verdict's predictions, and those of the rows between them."""
        verdict, scored, rows = self.verdict, self.verdict.held_out, self.problem.rows
        if not (rows.timeline and verdict.picks and any(map(_sampled, verdict.folds))):
            return scored
        parts = [(scored.rows, scored.predictions, scored.folds)]
        order = np.argsort(scored.rows)
        tested, owners = scored.rows[order], np.r_[-1, scored.folds[order], -1]
        # The fold of the nearest scored row before each row, and after it.
        earlier = tested.searchsorted(np.arange(len(rows)))
        before, after = owners[earlier], owners[earlier + 1]
        unscored = np.bincount(tested, minlength=len(rows)) == 0
        for place, fold in enumerate(verdict.folds):
            between = unscored & (before == place) & (after == place)
            between[fold.training.rows] = False
            model = verdict.trials.fitter.model(fold.training, *verdict.decisions[fold])
            own, predictions = self._predict(model, np.flatnonzero(between))
            parts.append((own, predictions, np.full(len(own), place)))
        places, predictions, folds = map(np.concatenate, zip(*parts, strict=True))
        weights = None if rows.weights is None else rows.weights[places]
        truth = self.problem.target.take(places)
        return Pooled(truth, predictions, places, folds, rows.clusters[places], weights)

    def _predict(self, model: Model, places: Ints) -> tuple[Ints, Floats]:
        """Those of the problem's rows that have the past that a model needs, and its outputs."""
        rows = self.problem.rows
        features = Features.read(self.study.table, rows.timeline, model.terms)
        outputs = model.outputs(features, self.problem.record.n_rows)[rows.positions[places]]
        known = ~np.isnan(outputs[:, 0])
        return places[known], outputs[known]

    def trace(self, inputs: Mapping[str, Floats], missed: Ints) -> Trace:
        """The plot over time, with every row around the problem's rows `missed`."""
        problem, at, fitted = self.problem, self.at, self.verdict.in_sample
        positions, timeline = problem.rows.positions, problem.rows.timeline
        assert timeline
        actual, predicted = np.full((2, len(at)), np.nan)
        actual[positions] = problem.target.values
        if self.verdict.picks and _sampled(self.verdict.trials.plan.seen):
            places, outputs = self._predict(self.verdict.model, np.arange(len(positions)))
            fitted = replace(
                fitted, truth=problem.target.take(places), predictions=outputs, rows=places
            )
        for outcome in (fitted, self.held_out):
            chance = len(outcome.truth.classes) == 2
            predicted[positions[outcome.rows]] = (
                outcome.predictions[:, 1] if chance else guesses(outcome)
            )
        around = positions[missed, None] + np.arange(-AROUND_A_MISS, AROUND_A_MISS + 1)
        made = trace(
            at,
            actual=actual,
            predicted=predicted,
            inputs=inputs,
            levels=problem.record.levels,
            keep=around.ravel().clip(0, len(at) - 1),
        )
        tested = np.sort(positions[self.held_out.rows])
        parts = np.split(tested, tested.searchsorted(list(self.series.values())))
        made["held_out"] = [[at[part[0]], at[part[-1]]] for part in parts if len(part)]
        if self.series:
            made["series"] = {name: at[row] for name, row in self.series.items()}
            made["times"] = timeline.times[at.searchsorted(made["at"])].tolist()
        return made


def _sampled(fold: plan.Fold) -> bool:
    return len(fold.test) == plan.MOST_ROWS // 2
