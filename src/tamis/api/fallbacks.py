"""What a model needs in order to watch its inputs, and what doing without each would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tamis.api.features import MOST_DETAILED, names_of, shown_metric
from tamis.api.study import Study
from tamis.arrays import Floats, Ints
from tamis.data.table import Kind
from tamis.model.features import Features
from tamis.model.metrics import METRICS
from tamis.model.model import Model
from tamis.model.profiles import Profile
from tamis.model.terms import Term
from tamis.model.watch import Substitute, Watch, imputed, series_starts, watched_vector
from tamis.results.record import Fallback
from tamis.validation.plan import thinned
from tamis.validation.verdict import Verdict

MOST_INPUTS = 200  # whose covariance is kept. Among more, one input is little missed.
ENOUGH_ROWS = 4000  # for a covariance, or for the difference between two scores
MOST_FOLDS = 3  # each of which takes one more fit


def watch_over(
    study: Study, verdict: Verdict, features: Features, substitutes: Mapping[int, Sequence[int]]
) -> tuple[Watch, Features]:
    """The watch for a verdict's model, and the model's `features` with its substitutes added."""
    model, taught, table = verdict.model, verdict.trials.taught, study.table
    timeline, names, rows = taught.rows.timeline, taught.record.names, taught.rows.positions
    totalisers = {f.column for term in model.terms for f in term.factors if f.rate}
    spares = {
        names[column]: names[others[0]]
        for column, others in substitutes.items()
        if others
        and names[column] in set(model.columns) - totalisers
        and (taught.record.kinds[[column, others[0]]] == Kind.NUMBER).all()
    }
    more = Features.read(table, timeline, map(Term, spares.values()))
    features, starts = replace(features, columns={**features.columns, **more.columns}), None
    if timeline and (timeline.step or taught.rows.serial):  # with the rows between readings
        times = timeline.times
        inside = (times[rows].min() <= times) & (times <= times[rows].max())
        rows = np.flatnonzero(inside if timeline.outages is None else inside & ~timeline.outages)
        starts = series_starts(timeline, rows)
    profiles = {
        name: Profile.learn(
            watched_vector(model, features, name)[rows], table.levels.get(name), starts
        )
        for name in features.columns
    }
    rows = thinned(taught.rows.positions, ENOUGH_ROWS)
    found = {name: _substitute(features, name, spare, rows) for name, spare in spares.items()}
    vectors = {term: features(term)[rows] for term in model.terms}
    covariance = _covariance(model, vectors, features)
    watch = Watch(
        profiles,
        {name: substitute for name, substitute in found.items() if substitute},
        () if covariance is None else tuple(map(tuple, covariance.tolist())),
        starts is not None,
    )
    return watch, features


def as_deployed(study: Study, verdict: Verdict, watch: Watch, features: Features) -> None:
    """Have a stated test period scored on what `predict` gives for it, fallbacks and all."""
    if verdict.trials.whole in verdict.folds and verdict.picks:
        timeline = features.timeline and features.timeline.with_outages(None)
        recorded = Features.read(study.table, timeline, map(Term, features.columns))
        outputs = watch.outputs(verdict.model, recorded, study.table.n_rows, True).outputs
        outputs = outputs[verdict.trials.problem.rows.positions[verdict.held_out.rows]]
        verdict.score_as(np.where(np.isnan(outputs), verdict.held_out.predictions, outputs))


def fallbacks(verdict: Verdict, watch: Watch, features: Features) -> dict[str, Fallback]:
    """For each pick, the held-out score that each fallback loses, with the final picks."""
    trials, metric = verdict.trials, METRICS[shown_metric(verdict)]
    positions, terms = trials.problem.rows.positions, verdict.model.terms
    names = [
        n for n in names_of(trials.problem, verdict.picks[:MOST_DETAILED]) if n in watch.profiles
    ]
    if not names:
        return {}
    folds = list(verdict.scored.values())[-MOST_FOLDS:]
    folds = [replace(fold, test=thinned(fold.test, ENOUGH_ROWS // len(folds))) for fold in folds]
    vectors = {term: features(term) for term in terms}
    swapped = {}
    for name in watch.substitutes.keys() & set(names):
        other = replace(
            features, columns={**features.columns, name: watch.substitutes[name](features)}
        )
        swapped[name] = vectors | {
            t: other(t) for t in terms if name in (f.column for f in t.factors)
        }

    predictions: dict[tuple[str | None, bool], list[Floats]] = {}
    for fold in folds:
        whole = fold.training is trials.whole.training
        model = verdict.model if whole else trials.fitter.model(fold.training, *verdict.decision)
        if not (model.fit and model.inputs):
            return {}
        taught, asked = positions[thinned(fold.training.rows, ENOUGH_ROWS)], positions[fold.test]
        covariance = _covariance(model, _on(vectors, taught), features)
        precision = None if covariance is None else np.linalg.inv(covariance)
        usual = model.inputs_from(_on(vectors, asked), features.levels)
        cases: dict[tuple[str | None, bool], Floats] = {(None, False): usual}
        for name in names:
            lost = np.zeros(usual.shape, bool)
            lost[model.readers.get(name, [])] = True
            cases[name, False] = imputed(usual.copy(), lost, precision)
        for name, own in swapped.items():
            cases[name, True] = model.inputs_from(_on(own, asked), features.levels)
        for case, inputs in cases.items():
            predictions.setdefault(case, []).append(model.fit(inputs))

    pooled = trials.pool(folds, np.vstack(predictions[None, False]))
    scores = {
        case: metric.sign * metric.score(pooled.truth, np.vstack(parts), pooled.weights)
        for case, parts in predictions.items()
    }
    return {
        name: Fallback(
            substitute=watch.substitutes[name].name if name in swapped else None,
            cost_with=scores[None, False] - scores[name, True] if name in swapped else None,
            cost_without=scores[None, False] - scores[name, False],
        )
        for name in names
    }


def _on(vectors: Mapping[Term, Floats], rows: Ints) -> dict[Term, Floats]:
    return {term: vector[rows] for term, vector in vectors.items()}


def _covariance(model: Model, vectors: Mapping[Term, Floats], features: Features) -> Floats | None:
    """Of a model's inputs, with one row's worth of ridge so that it has an inverse."""
    if not 0 < len(model.inputs) <= MOST_INPUTS:
        return None
    inputs = model.inputs_from(vectors, features.levels)
    return (inputs @ inputs.T + np.eye(len(inputs))) / inputs.shape[1]


def _substitute(features: Features, name: str, spare: str, rows: Ints) -> Substitute | None:
    """The line that gives the spare the column's mean and spread, so that gains are kept."""
    pair = np.array([features.columns[name][rows], features.columns[spare][rows]])
    pair = pair[:, ~np.isnan(pair).any(axis=0)]
    if pair.shape[1] < 2 or not np.ptp(pair, axis=1).all():
        return None
    means, widths = pair.mean(axis=1), np.ptp(pair, axis=1)
    own, other = (pair - means[:, None]) / widths[:, None]
    slope = np.copysign(widths[0] / widths[1] * own.std() / other.std(), own @ other)
    return Substitute(spare, float(means[0] - slope * means[1]), float(slope))
