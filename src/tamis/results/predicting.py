"""A selection's model on new data."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
import polars as pl

from tamis.arrays import Array, Floats
from tamis.errors import TamisError
from tamis.model.features import Features
from tamis.model.model import LEVELS, Model
from tamis.model.profiles import STATES
from tamis.model.terms import Term
from tamis.model.watch import Watch, Watched, read_states
from tamis.results.applying import as_read
from tamis.results.new_data import NewData
from tamis.results.record import SelectionRecord
from tamis.rows.layout import Arranged


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a model makes of each row of new data. Its methods give rows in the order given.

    Attributes:
        features: On the rows as they are `arranged`, and so is what was `watched`.
    """

    record: SelectionRecord
    model: Model
    watch: Watch
    data: NewData
    arranged: Arranged
    features: Features
    watched: Watched

    @classmethod
    def on(
        cls,
        record: SelectionRecord,
        model: Model,
        watch: Watch,
        new: NewData,
        fallback: bool = True,
    ) -> "Predictions":
        """For data that has been read. A column that it lacks is all gaps."""
        arranged = new.arranged(model.terms)
        table, n_rows = arranged.table, arranged.table.n_rows
        present = [Term(name) for name in watch.profiles if name in table.positions]
        features = watch.respelt(Features.read(table, arranged.timeline, present))
        gaps = {
            name: np.full(n_rows, np.nan) for name in model.columns if name not in table.positions
        }
        features = replace(features, columns={**features.columns, **gaps})
        watched = watch.outputs(model, features, n_rows, fallback)
        return cls(record, model, watch, new, arranged, features, watched)

    @cached_property
    def outputs(self) -> Floats:
        """See `Model.outputs`."""
        return self.arranged.as_given(self.watched.outputs)

    def flags(self) -> pl.Series:
        """For each row, the inputs in trouble that its prediction reads, or null."""
        parts = [pl.repeat(None, len(self.outputs), dtype=pl.String, eager=True).alias("flags")]
        for name, codes in read_states(self.model, self.features, self.watched.states).items():
            words = pl.Series([None, *(f"{state}: {name}" for state in STATES[1:])])
            parts.append(words.gather(np.nan_to_num(self.arranged.as_given(codes)).astype(int)))
        if len(parts) == 1:
            return parts[0]
        joined = pl.concat_str(parts, separator="; ", ignore_nulls=True).replace("", None)
        return pl.select(flags=joined).to_series()

    def values(self) -> Array:
        """Numbers, risks, or labels of the type that the target had."""
        if not self.model.shares:
            return self.outputs[:, 0]
        labels, unknown = labels_of(self.record), np.isnan(self.outputs[:, 0])
        values = labels[self.model.classes(self.outputs)]
        if unknown.any():
            values = values.astype(float if labels.dtype.kind in "if" else object)
            values[unknown] = np.nan
        return values

    def probabilities(self) -> Floats:
        return self.model.probabilities(self.outputs)

    def interval(self, level: float) -> Floats:
        """As wide as the held-out errors ask, and wider where an input had to be guessed."""
        added = NormalDist().inv_cdf((1 + level) / 2) ** 2 * self.watched.variances()
        margins = np.sqrt(self.model.margin(level) ** 2 + added)
        return self.arranged.as_given(self.watched.outputs + np.array([-1, 1]) * margins)

    def to_frame(self, level: float | None = None) -> pl.DataFrame:
        """The time and series, the prediction, its interval or probabilities, and flags."""
        target, present = self.record["target"], self.data.table.positions
        values: Any = self.values()
        if values.dtype == object:
            values = [None if value != value else value for value in values]
        made: dict[str, Any] = {prediction_name(self.record): values}
        if self.model.shares:
            made |= zip(probability_names(self.record), self.probabilities().T, strict=True)
        elif level is not None:
            made[f"{target}_low"], made[f"{target}_high"] = self.interval(level).T
        made["flags"] = self.flags()
        keys = [name for name in self.data.layout.columns if name in present and name not in made]
        frame = pl.DataFrame(made, nan_to_null=True)
        return pl.DataFrame([*(as_read(self.data.loaded, name) for name in keys), *frame])


def prediction_name(record: SelectionRecord) -> str:
    return f"{record['target']}_{'risk' if record['task'] == 'survival' else 'predicted'}"


def probability_names(record: SelectionRecord) -> list[str]:
    return [f"probability_{label}" for label in record["classes"]]


def labels_of(record: SelectionRecord) -> Array:
    """The classes, in the type that the target had."""
    classes = record["classes"]
    match record["source"]["types"].get(record["target"]):
        case "boolean":
            return np.array([label == "True" for label in classes])
        case "number":
            numbers = np.array(classes, float)
            return numbers if (numbers % 1).any() else numbers.astype(np.int64)
    return np.array(classes, object)


def check_probabilities(record: SelectionRecord) -> None:
    if not record["classes"]:
        raise TamisError(
            f"{record['target']!r} has no classes, so it has no probabilities. Use predict, or "
            "select with the task 'classification'."
        )


def check_interval(record: SelectionRecord, level: Any) -> None:
    if record["task"] != "regression":
        other = "predict_proba" if record["classes"] else "predict"
        raise TamisError(
            f"Intervals are for numbers, and the task of {record['target']!r} is "
            f"{record['task']}. Use {other}."
        )
    if not (isinstance(level, Real) and 0 < float(level) <= LEVELS[-1]):
        raise TamisError(f"The level is {level!r}. Give a share above 0 and up to {LEVELS[-1]:g}.")
