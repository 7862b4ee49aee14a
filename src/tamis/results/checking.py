"""Checking a selection's model on new data."""

import os
import shlex
from dataclasses import replace
from typing import Any

import numpy as np

from tamis.arrays import Bools, Floats, Ints
from tamis.data.scan import using
from tamis.data.table import Target, column_target
from tamis.data.table.loading import paths_in
from tamis.data.table.target import class_key
from tamis.errors import TamisError
from tamis.model.metrics import METRICS, measure
from tamis.model.model import Model
from tamis.model.watch import Watch, watched_vector
from tamis.notes import Note, note
from tamis.options.bundle import Options, given
from tamis.options.timing import TimeOptions
from tamis.results.check import CheckedInput, CheckedPeriod, CheckRecord
from tamis.results.exhibits import Trace
from tamis.results.new_data import NewData
from tamis.results.predicting import Predictions
from tamis.results.record import SCHEMA, SelectionRecord, Source, plain_data, remarks
from tamis.results.traces import trace
from tamis.rows.axis import Axis
from tamis.rows.conditions import satisfying
from tamis.rows.readings import readings

MOST_PERIODS = 6
FEWEST_ROWS = 30  # in a period
STRETCHES = 10  # of rows, whose errors count as independent
MOST_DRAWN = 12  # inputs
LOSSES = {"regression": "mae", "classification": "auc", "survival": "concordance"}


def check(
    record: SelectionRecord, model: Model, watch: Watch, data: Any, reading: dict[str, Any]
) -> CheckRecord:
    """See `Selection.check`."""
    with using(**vars(Options.of(**reading).running)):
        return _check(record, model, watch, data, reading)


def _check(
    record: SelectionRecord, model: Model, watch: Watch, data: Any, reading: dict[str, Any]
) -> CheckRecord:
    new = NewData.read(_with_weights(record), data, reading)
    absent = [name for name in model.columns if name not in new.table.positions]
    if absent == model.columns:
        new.require(absent)
    made = Predictions.on(record, model, watch, new)
    if not made.arranged.table.n_rows:
        raise TamisError("The new data has no rows to check. Give a period that has some.")
    truth, running, notes = _truth(made)
    kept = _not_skipped(made, notes)
    if not (running := running & kept).any():
        raise TamisError("The model's --skip leaves no row of the new data. Give another period.")
    weights = _weights(made)
    scored = np.flatnonzero(
        kept & truth.known & (weights > 0) & ~np.isnan(made.watched.outputs[:, 0])
    )
    if timeline := made.arranged.timeline:
        scored = scored[np.argsort(timeline.times[scored], kind="stable")]
    count = np.clip(len(scored) // FEWEST_ROWS, 1, MOST_PERIODS) if timeline else 1
    parts = np.array_split(scored, count) if len(scored) else []
    periods = [_period(made, truth, weights, rows) for rows in parts]
    whole = _period(made, truth, weights, scored) if periods else None
    inputs = [_input(made, name, running, name in absent) for name in model.columns]
    worse = bool(whole and (whole["worse"] or periods[-1]["worse"]))
    notes += [note("check.absent", names=absent)] if absent else []
    notes += [] if whole else [note("check.unscored", target=record["target"])]
    files = paths_in(data)
    checked: CheckRecord = {
        "schema": SCHEMA,
        "kind": "check",
        "target": record["target"],
        "task": record["task"],
        "classes": record["classes"],
        "shown": record["verdict"]["shown"],
        "rows": new.table.n_rows,
        "holds": not worse and all(one["state"] == "ok" for one in inputs),
        "worse": worse,
        "scores": whole["scores"] if whole else {},
        "held_out": record["verdict"]["held_out"],
        "periods": periods,
        "inputs": inputs,
        "notes": remarks([*new.loaded.notes, *notes]),
        "recipe": {
            "command": shlex.join(["tamis", "check", "SAVED", *(files or ["FILE"])]),
            "inputs": list(map(os.path.abspath, Options.of(**reading).inputs(files))),
            "reading": dict(given(Options.of(**reading).reading)),
            "time": record["recipe"]["time"] if timeline else None,
        },
        "exhibits": {"trace": _trace(made, truth, inputs)},
    }
    return plain_data(checked)


def _weights_name(record: SelectionRecord) -> str | None:
    return record["recipe"].get("options", {}).get("weights")


def _with_weights(record: SelectionRecord) -> Source:
    """What to read of new data: the model's columns, and that of the run's weights."""
    source = record["source"].copy()
    if name := _weights_name(record):
        source["places"] = {name: None, **source["places"]}
    return source


def _weights(made: Predictions) -> Floats:
    """Each row's weight in the scores, as in the verdict. Without that column rows count alike."""
    name, table = _weights_name(made.record), made.arranged.table
    if name is None or name not in table.positions:
        return np.ones(table.n_rows)
    weights = np.nan_to_num(column_target(table, name, "regression").values)
    if weights.min() < 0:
        raise TamisError(f"The weight {name!r} goes down to {weights.min():g}. Give none below 0.")
    return weights


def _not_skipped(made: Predictions, notes: list[Note]) -> Bools:
    """The rows that the run's own conditions would have kept. Those left out are added to notes."""
    table = made.arranged.table
    kept = np.ones(table.n_rows, bool)
    for condition in made.record["recipe"].get("options", {}).get("skip", ()):
        if count := int((skipped := kept & satisfying(table, condition, strict=False)).sum()):
            notes.append(note("rows.skipped", count=count, condition=condition))
            kept &= ~skipped
    return kept


def _truth(made: Predictions) -> tuple[Target, Bools, list[Note]]:
    """The target's real readings in the model's codes, and the rows outside shutdowns."""
    record, table, timeline = made.record, made.arranged.table, made.arranged.timeline
    name, classes, event = record["target"], record["classes"], record["source"].get("event")
    running, notes = np.ones(table.n_rows, bool), list[Note]()
    needed = [name, event and event[0]] if record["task"] == "survival" else [name]
    if not all(column in table.positions for column in needed):
        return Target(name, np.full(table.n_rows, np.nan)), running, notes
    if classes:
        values, unknown = _codes(column_target(table, name, "classification"), classes)
        notes += [note("check.new_classes", labels=unknown)] if unknown else []
        return Target(name, values, tuple(classes)), running, notes
    truth = column_target(table, name, "regression")
    if event:
        events = column_target(table, event[0], "classification")
        values = np.where(events.known, truth.values, np.nan)
        return Target(name, values, events=_codes(events, [event[1]])[0] == 0), running, notes
    if timeline and truth.known.sum() >= FEWEST_ROWS:
        axis = Axis(table, made.data.layout, timeline, [], made.arranged.order)
        usable, values = readings(axis, truth, TimeOptions()), np.full(table.n_rows, np.nan)
        values[usable.rows] = truth.values[usable.rows]
        assert usable.timeline
        truth, notes, outages = replace(truth, values=values), usable.notes, usable.timeline.outages
        # A shutdown that is over is no sensor's fault. A lasting one may be a frozen feed.
        running = running if outages is None or outages[-1] else ~outages
    return truth, running, notes


def _codes(target: Target, classes: list[str]) -> tuple[Floats, list[str]]:
    """Each row's place among these classes, NaN for none, and the labels that are none of them."""
    places = {class_key(label): code for code, label in enumerate(classes)}
    exact = {label: code for code, label in enumerate(classes)}
    codes = [exact.get(label, places.get(class_key(label), np.nan)) for label in target.classes]
    unknown = [label for label, code in zip(target.classes, codes, strict=True) if np.isnan(code)]
    return np.array([*codes, np.nan])[np.nan_to_num(target.values, nan=-1).astype(int)], unknown


def _period(made: Predictions, truth: Target, weights: Floats, rows: Ints) -> CheckedPeriod:
    truth, outputs, weights = truth.take(rows), made.watched.outputs[rows], weights[rows]
    bias = np.average(outputs[:, 0] - truth.values, weights=weights)
    return CheckedPeriod(
        start=_moment(made, rows[0]),
        end=_moment(made, rows[-1]),
        rows=len(rows),
        scores=dict(measure(truth, outputs, weights)),
        bias=bias if truth.task == "regression" else None,
        worse=_is_worse(made, truth, outputs, weights),
    )


def _is_worse(made: Predictions, truth: Target, outputs: Floats, weights: Floats) -> bool:
    """Whether the loss is over its limit by more than two standard errors.

    An AUC or concordance may fall halfway to chance. A mean error may double, unless it is then
    also above that of always guessing the training mean. Both start from a poor fold's value.
    """
    metric, verdict = METRICS[LOSSES[truth.task]], made.record["verdict"]
    before, spread = verdict["held_out"][metric.name], verdict["spread"][metric.name] or 0
    losses = metric.losses(truth, outputs, weights)
    if before is None or len(losses) < STRETCHES:
        return False
    if truth.task == "regression":
        usual = made.model.fit(np.zeros((len(made.model.inputs), 1))).item()  # type: ignore[misc]
        guessing, before = np.average(np.abs(truth.values - usual), 0, weights), before + spread
        limit = np.clip(guessing, before, 2 * before) + 1e-6 * guessing  # An exact fit rounds.
    else:
        limit = (1 - before + spread + 1 / 2) / 2
    means = [part.mean() for part in np.array_split(losses, STRETCHES)]
    return bool(losses.mean() - 2 * np.std(means, ddof=1) / STRETCHES**0.5 > limit)


def _input(made: Predictions, name: str, running: Bools, absent: bool) -> CheckedInput:
    profile, states = made.watch.profiles[name], made.watched.states[name] * running
    vector = watched_vector(made.model, made.features, name)[running]
    in_time = made.watch.starts(made.features) is not None
    state: Any = "missing" if absent else profile.state(vector, states[running], in_time)
    fallbacks = {pick["name"]: pick.get("fallback") for pick in made.record["features"]}
    numeric, known = profile.labels is None, vector[~np.isnan(vector)]
    return CheckedInput(
        name=name,
        state=state,
        rows=int(np.count_nonzero(states)),
        since=_moment(made, (states > 0).argmax()) if in_time and states.any() else None,
        trained=[profile.low, profile.high] if numeric else None,
        now=[known.min(), known.max()] if numeric and len(known) else None,
        fallback=fallbacks.get(name),
    )


def _moment(made: Predictions, row: Any) -> str:
    timeline = made.arranged.timeline
    return timeline.moment(row) if timeline else str(row)


def _trace(made: Predictions, truth: Target, inputs: list[CheckedInput]) -> Trace | None:
    """The target, its prediction and the inputs, those in trouble first."""
    timeline, features = made.arranged.timeline, made.features
    if timeline is None or timeline.series is not None:
        return None
    model, outputs = made.model, made.watched.outputs
    predicted = outputs[:, 0]
    if len(model.shares) == 2:
        predicted = model.probabilities(outputs)[:, 1]
    elif model.shares:
        predicted = np.where(np.isnan(predicted), np.nan, model.classes(outputs))
    names = [one["name"] for one in sorted(inputs, key=lambda one: one["state"] == "ok")]
    return trace(
        timeline.times,
        actual=truth.values if truth.known.any() else None,
        predicted=predicted,
        inputs={name: features.columns[name] for name in names[:MOST_DRAWN]},
        levels=features.levels,
    )
