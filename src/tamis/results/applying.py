"""Taking a selection's columns from new data."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
import polars as pl

from tamis.arrays import Floats, Ints
from tamis.data.sentinels import is_among
from tamis.data.table import Kind
from tamis.data.table.convert import as_table, computed, is_frame, take_columns
from tamis.data.table.loading import Loaded, paths_in
from tamis.model.terms import Term
from tamis.results.new_data import NewData, layout_of, needs_past, places_in
from tamis.results.record import SelectionRecord


def apply(record: SelectionRecord, data: Any, reading: dict[str, Any]) -> Any:
    """See `Selection.transform`."""
    new, names = NewData.read(record["source"], data, reading), _names(record)
    new.require(names)
    named, n_rows = is_frame(data) or paths_in(data), new.table.n_rows
    options = paths_in(data) or reading or "missing" in record["recipe"]["reading"]
    coded = any(len(_sentinel_rows(new, name)) for name in names)
    changed = options or coded or needs_past(terms_of(record))
    if not changed and (names or not named):
        return take_columns(data, _places(record, data))
    columns = _inputs(record, new, [record["target"]])
    if hasattr(data, "iloc"):
        import pandas as pd

        index = computed(data.index)
        if "every" in reading or len(index) != n_rows:  # These are other rows.
            index = range(n_rows)
        return pd.DataFrame({c.name: c.to_numpy() for c in columns}, index)
    frame = pl.DataFrame(columns or np.empty((n_rows, 0)))
    if hasattr(data, "column_names"):
        return frame.to_arrow()
    return frame if named else frame.to_numpy()


def reduced_table(records: Sequence[SelectionRecord], data: NewData) -> pl.DataFrame:
    """The time and series, the chosen inputs and, if the table has them, the targets."""

    loaded = data.loaded

    def present(names: Collection[str]) -> list[pl.Series]:
        return [as_read(loaded, name) for name in names if name in loaded.table.positions]

    news = [replace(data, layout=layout_of(record["source"])) for record in records]
    targets = [record["target"] for record in records]
    taken = {*targets, *(name for record in records for name in _names(record))}
    inputs = [c for one, new in zip(records, news, strict=True) for c in _inputs(one, new, taken)]
    keys = [name for new in news for name in new.layout.columns]
    columns = [*present(dict.fromkeys(keys)), *inputs, *present(targets)]
    return pl.DataFrame({column.name: column for column in columns})


def terms_of(record: SelectionRecord) -> list[Term]:
    return [msgspec.convert(term, Term) for pick in record["features"] for term in pick["terms"]]


def as_read(loaded: Loaded, name: str) -> pl.Series:
    """A column as it is. Whole numbers come from the frame, since floats would round long ones."""
    table, place = loaded.table, loaded.table.position(name)
    plain_times = loaded.frame is not None and loaded.frame.dtypes[place] == pl.Datetime("us", None)
    if plain_times or _is_whole(loaded, place):
        return loaded.frame.to_series(place)
    return _decoded(loaded, name, table.gather([place])[:, 0])


def _names(record: SelectionRecord) -> list[str]:
    return [pick["name"] for pick in record["features"]]


def _places(record: SelectionRecord, data: Any) -> list[int]:
    """Where the picks stand in the user's own table."""
    table = as_table(data)
    if table.given_names is not None:
        return [table.position(name) for name in _names(record)]
    places = places_in(table.n_columns, record["source"])
    return [places[name] for name in _names(record)]


def _inputs(record: SelectionRecord, new: NewData, taken: Collection[str]) -> list[pl.Series]:
    """The model's terms if any has a delay, and else the picks. A label in use gets `_` added."""
    terms, names = terms_of(record), _names(record)
    new.require(names)
    features, arranged = new.features(terms) if needs_past(terms) else (None, None)
    columns, used = [], {*names, *taken}
    for name, pick in zip(names, record["features"], strict=True):
        own = [msgspec.convert(term, Term) for term in pick["terms"]]
        if not (features and arranged) or own == [Term(name)]:
            column, coded = as_read(new.loaded, name), _sentinel_rows(new, name)
            columns.append(column.clone().scatter(coded, None) if len(coded) else column)
            continue
        for term in own:
            label, vector = term.label, arranged.as_given(features(term))
            while term != Term(term.column) and label in used:
                label += "_"
            used.add(label)
            delayed = term == Term(term.column, term.lag)  # Its values are the column's own.
            numbers = pl.Series(vector, nan_to_null=True)
            column = _decoded(new.loaded, term.column, vector) if delayed else numbers
            columns.append(column.alias(label))
    return columns


def _sentinel_rows(new: NewData, name: str) -> Ints:
    values = new.table.gather([new.table.position(name)])[:, 0]
    return np.flatnonzero(is_among(new.layout.sentinels.get(name, ()), values))


def _is_whole(loaded: Loaded, place: int) -> bool:
    return loaded.frame is not None and loaded.frame.dtypes[place].is_integer()


def _decoded(loaded: Loaded, name: str, vector: Floats) -> pl.Series:
    """Numbers back in the type of the column that they came from."""
    table, place = loaded.table, loaded.table.position(name)
    series, kind = pl.Series(name, vector, nan_to_null=True), table.kinds[place]
    if kind == Kind.CATEGORY and not _is_whole(loaded, place):
        return pl.Series(name, table.levels[name], pl.String).gather(series.cast(pl.Int64))
    if _is_whole(loaded, place):  # They may be codes, where 1.0 is not 1.
        return series.cast(loaded.frame.dtypes[place], strict=False)
    if kind == Kind.TIME:
        return (series * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    return series.cast(pl.Boolean) if kind == Kind.BOOLEAN else series
