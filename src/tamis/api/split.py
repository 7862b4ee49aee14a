"""A target's change between two periods, shared among the drivers of a saved model."""

from typing import Any

import numpy as np

from tamis.api.plant import Plant
from tamis.arrays import Bools, Floats
from tamis.data.table import Table
from tamis.data.table.target import class_key
from tamis.errors import TamisError
from tamis.model.effects import split
from tamis.options.bundle import given
from tamis.results.contrast import Split
from tamis.results.new_data import NewData
from tamis.results.selection import Selection


def split_change(selection: Selection, data: Any, plant: Plant, good: Bools, bad: Bools) -> Split:
    """The record's `split`, between these rows of the plant.

    The model reads the data in its own way, so rows are matched by their place as given.
    """
    model, record = selection.model, selection.stored
    new = NewData.read(record["source"], data, dict(given(plant.study.options.reading)))
    if new.table.n_rows != plant.study.as_read.table.n_rows:
        raise TamisError(
            "The model reads this data as other rows than contrast does. Give the reading options "
            f"that it was made with, such as --every: {record['recipe']['command']}"
        )
    features, arranged = new.features(model.terms)
    known = np.isfinite(model.outputs(features, arranged.table.n_rows)).all(axis=1)
    before, after = (
        np.flatnonzero(known & np.isin(arranged.order, plant.axis.order[rows]))
        for rows in (good, bad)
    )
    if not (len(before) and len(after)):
        raise TamisError(
            "The model can predict no row of one of the periods, which lacks the past that it "
            "needs. Give data that starts earlier."
        )
    shares = split(model, features, before, after) if model.terms else {}
    total = sum(shares.values(), np.zeros(max(len(record["classes"]), 1)))
    output, target = int(total.argmax()), record["target"]
    label = record["classes"][output] if record["classes"] else None
    change = None
    if target in arranged.table.positions and record["task"] != "survival":
        values = _as_numbers(arranged.table, target, label)
        old, recent = (values[rows[~np.isnan(values[rows])]] for rows in (before, after))
        change = recent.mean() - old.mean() if len(old) and len(recent) else None
    ranked = sorted(shares, key=lambda name: -abs(shares[name][output]))
    return {
        "target": target,
        "of": label,
        "change": change,
        "predicted": total[output],
        "drivers": [{"name": name, "contribution": shares[name][output]} for name in ranked],
    }


def _as_numbers(table: Table, name: str, label: str | None) -> Floats:
    """A target's values, or whether each is of this class."""
    values = table.gather([table.position(name)])[:, 0]
    if label is None:
        return values
    if name in table.levels:
        codes = np.flatnonzero([class_key(own) == class_key(label) for own in table.levels[name]])
    else:
        codes = np.array([{"True": "1", "False": "0"}.get(label, label)], float)
    return np.where(np.isnan(values), np.nan, np.isin(values, codes))
