"""Samples of the data behind an answer, so that its report can be drawn without the data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tamis.api import profiles
from tamis.api.features import rate_tests
from tamis.api.history import History
from tamis.api.residuals import confusion, guesses, largest_misses, periods
from tamis.api.study import Study
from tamis.arrays import Floats, Ints
from tamis.methods.bands import spectrum
from tamis.methods.path import Pick
from tamis.methods.problem import Problem
from tamis.model.effects import Effects
from tamis.model.features import Features
from tamis.model.metrics import positive_class
from tamis.model.terms import Term
from tamis.results.exhibits import Columns, Curve, Exhibits, PickSample, Predictions
from tamis.results.traces import extremes, rounded
from tamis.validation.plan import thinned
from tamis.validation.pooled import Pooled
from tamis.validation.verdict import Verdict

MOST_DRAWN = 12  # picks
MOST_MISSES = 8
SCATTER_ROWS = 500
PREDICTED_ROWS = 1200
RESPONSE_POINTS = 200


def exhibits(
    study: Study, verdict: Verdict, effects: Effects, overlap: Floats, columns: Columns
) -> Exhibits:
    """The samples that suit this kind of study."""
    problem, picks = verdict.trials.problem, verdict.picks[:MOST_DRAWN]
    timeline, positions, target = problem.rows.timeline, problem.rows.positions, problem.target
    terms = [_delayed(pick, problem) for pick in picks]
    features = Features.read(problem.record, timeline, terms)
    inputs = [features(term)[positions] for term in terms]

    history, readings = History(study, verdict), target.task != "survival"
    held_out, rows = history.held_out, thinned(np.arange(len(positions)), SCATTER_ROWS)
    misses = largest_misses(held_out, MOST_MISSES, bool(timeline)) if picks and readings else []
    made: Exhibits = {
        "columns": columns,
        "target": rounded(target.values[rows]),
        "picks": [
            _pick(effects, term.column, vector[rows], problem.record.levels.get(term.column))
            for term, vector in zip(terms, inputs, strict=True)
        ],
        "overlap": overlap[[pick.column for pick in picks], : len(picks)].round(3).tolist(),
        "in_sample": _sample(history, verdict.in_sample),
        "held_out": _sample(history, held_out, misses),
        "misses": [
            {
                "at": history.at[positions[row]],
                "actual": target.values[row],
                "predicted": guess,
                "inputs": [vector[row] for vector in inputs],
            }
            for row, guess in zip(held_out.rows[misses], guesses(held_out)[misses], strict=True)
        ],
    }
    if target.classes:
        made["confusion"] = confusion(held_out)
    if timeline and readings:
        made["trace"] = history.trace(features.columns, held_out.rows[misses])
        made["periods"] = periods(held_out, problem.rows, history.at, history.series)
    if picks and not readings:
        made["risk_groups"] = profiles.risk_groups(held_out)
    if picks and not timeline and (waves := spectrum(verdict.trials.taught)) is not None:
        made["spectra"] = profiles.spectra(verdict.trials.taught, waves)
    if tests := rate_tests(verdict):
        made["volcano"] = profiles.volcano(tests)
    for name in ("edges", "loss_history"):  # What methods find that is small and worth drawing.
        if name in verdict.path.details:
            made[name] = verdict.path.details[name]
    return made


def _delayed(pick: Pick, problem: Problem) -> Term:
    """A pick's column after its main response in time, in its own units."""
    name = problem.record.names[pick.column]
    factors = (factor for term in pick.forms(problem.record) for factor in term.factors)
    own = next(factor for factor in factors if factor.column == name)
    if name in problem.record.levels:
        return Term(name, own.typical_lag)
    if own.origin is not None:  # A running sum is not in the column's units.
        return Term(name, own.lag)
    return replace(own, basis="plain", at=0.0, times=None, inner=False)


def _pick(
    effects: Effects, column: str, values: Floats, levels: Sequence[str] | None
) -> PickSample:
    """A column's values, and what the model makes of it for the class that its gain is for."""
    sample: PickSample = {
        "values": rounded(values),
        "levels": None if levels is None else [*levels],
    }
    if not (effects.model.fit and column in effects.model.readers):
        return sample
    (grid, means), classes = effects.curve(column), effects.target.classes
    if not len(grid):
        return sample
    if len(classes) == 2:
        output = positive_class(effects.target)
    elif classes and (gain := effects.gain(column)):
        output = gain.output
    else:
        output = int(np.ptp(means, axis=0).argmax())
    sample["effect"] = {"x": grid.tolist(), "y": rounded(means[:, output])}
    if effects.rows.max_lag and (response := effects.step_response(column)) is not None:
        sample["response"] = _from_rest(response[:, output])
    return sample | {"effect_of": classes[output] if classes else None}


def _from_rest(response: Floats) -> Curve:
    """A response from step 0 on, with a moment of rest before it."""
    steps = thinned(np.arange(len(response)), RESPONSE_POINTS)
    return {"x": [-max(len(response) // 20, 1), *steps.tolist()], "y": [0, *response[steps]]}


def _sample(history: History, outcome: Pooled, keep: Sequence[int] = ()) -> Predictions:
    """Actual and predicted values in row order: in time their extremes, or else an even sample."""
    truth, predicted, rows = outcome.truth, guesses(outcome), history.problem.rows
    first = np.unique(outcome.rows, return_index=True)[1]
    shown: Ints
    if rows.timeline and not truth.classes:
        shown = first[extremes([truth.values[first], predicted[first]], PREDICTED_ROWS)]
    else:
        shown = thinned(first, PREDICTED_ROWS)
    both = np.union1d(shown, keep).astype(np.int64)
    shown = both[np.argsort(outcome.rows[both], kind="stable")]
    return {
        "at": history.at[rows.positions[outcome.rows[shown]]].tolist(),
        "actual": rounded(truth.values[shown]),
        "predicted": rounded(predicted[shown]),
    }
