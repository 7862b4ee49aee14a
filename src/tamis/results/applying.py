"""Taking a selection's columns from new data."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tamis.errors import TamisError
from tamis.options.reading import ReadOptions
from tamis.plant.rebuild import rebuild
from tamis.plant.terms import Term
from tamis.results.record import Record
from tamis.table import Kind, Table
from tamis.table.convert import computed, is_frame, take_columns
from tamis.table.loading import load, paths_in


def read_again(record: Record, data: Any, changes: dict[str, Any]) -> Table:
    """New data, read with the options of the old. Labels belong to the old rows alone."""
    stored = {
        name: value for name, value in record["recipe"]["reading"].items() if name != "labels"
    }
    if not paths_in(data):  # A frame has no separators or layout, but may hold the same stand-ins.
        stored = {name: value for name, value in stored.items() if name == "missing"}
    return load(data, ReadOptions(**stored | changes)).table


def apply(record: Record, data: Any, reading: dict[str, Any]) -> Any:
    """See `Selection.transform`."""
    table, terms = read_again(record, data, reading), _terms(record)
    named = is_frame(data) or paths_in(data)
    if not named and table.n_columns != record["columns"]:
        raise TamisError(
            f"The array has {table.n_columns:,} columns, but the selection was made among "
            f"{record['columns']:,}. Give the same columns, or a frame with their names."
        )
    positions = [table.position(name) for name in terms]
    recoded = paths_in(data) or reading or "missing" in record["recipe"]["reading"]
    if not (recoded or _lagged(terms)) and (positions or not named):
        return take_columns(data, positions)
    columns = _inputs(record, table)
    if hasattr(data, "iloc"):
        import pandas as pd

        return pd.DataFrame({c.name: c.to_numpy() for c in columns}, computed(data.index))
    frame = pl.DataFrame(columns or np.empty((table.n_rows, 0)))
    return (
        frame.to_arrow() if hasattr(data, "column_names") else frame if named else frame.to_numpy()
    )


def reduced_table(records: Sequence[Record], table: Table) -> pl.DataFrame:
    """The time, the chosen inputs and, if the table has them, the targets."""

    def present(names: list[str]) -> list[pl.Series]:
        found = [name for name in names if name in table.positions]
        return [_series(table, n, n, table.gather([table.position(n)])[:, 0]) for n in found]

    times = [record["recipe"]["time"]["column"] for record in records if record["recipe"]["time"]]
    inputs = [column for record in records for column in _inputs(record, table)]
    columns = [*present(times[:1]), *inputs, *present([record["target"] for record in records])]
    return pl.DataFrame({column.name: column for column in columns})


def _terms(record: Record) -> dict[str, list[Term]]:
    return {pick["name"]: [Term(**term) for term in pick["terms"]] for pick in record["features"]}


def _lagged(terms: dict[str, list[Term]]) -> bool:
    return any(forms != [Term()] for forms in terms.values())


def _inputs(record: Record, table: Table) -> list[pl.Series]:
    terms, time = _terms(record), record["recipe"]["time"]
    column, step = (time["column"], time["step"]) if _lagged(terms) else (None, None)
    lines = rebuild(table, column, step, terms)
    return [
        _series(table, name, term.label(name), lines[term.label(name)], term.window == 1)
        for name, forms in terms.items()
        for term in forms
    ]


def _series(table: Table, name: str, label: str, line: Any, decode: bool = True) -> pl.Series:
    """Numbers back in the type of the column that they came from."""
    series, kind = pl.Series(label, line, nan_to_null=True), table.kinds[table.position(name)]
    if decode and kind == Kind.CATEGORY:
        return pl.Series(label, table.levels[name], pl.String).gather(series.cast(pl.Int64))
    if decode and kind == Kind.TIME:
        return (series * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return series.cast(pl.Boolean) if decode and kind == Kind.BOOLEAN else series
